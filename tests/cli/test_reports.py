"""evaluate, explain and inspect."""

import json

import numpy as np
import pytest

import fasttextcat as ftc


def test_evaluate_gives_the_librarys_figures(command, saved, jsonl, examples):
    texts, labels = examples[0][120:], examples[1][120:]
    shouted = [label.upper() for label in labels]
    data = jsonl("t.jsonl", text=texts, label=shouted, id=[f"t{n}" for n in range(40)])
    report = ftc.evaluate(ftc.load(saved), texts, labels, ids=[f"t{n}" for n in range(40)])
    report.model_name, report.data_name = f"{saved} (LinearSVM, trained on 120 texts)", str(data)
    assert command("evaluate", saved, data).out.strip() == str(report).strip()
    figures = json.loads(command("evaluate", saved, data, "--json").out)
    assert (figures["accuracy"], figures["macro_f1"]) == (report.accuracy, report.macro_f1)
    assert figures["mistakes"]
    assert all(mistake["id"] == f"t{mistake['row']}" for mistake in figures["mistakes"])


def test_whether_unlabelled_texts_count_is_a_choice(command, saved, jsonl, examples):
    data = jsonl("t.jsonl", text=examples[0][:10], label=[None, "", *examples[1][2:10]])

    def accuracy(*options):
        return json.loads(command("evaluate", saved, data, "--json", *options).out)["accuracy"]

    assert (accuracy(), accuracy("--unlabelled", "count")) == (1, 0.8)


def test_the_report_is_a_page_and_never_replaces_an_input(
    command, saved, jsonl, examples, tmp_path
):
    data = jsonl("t.jsonl", text=examples[0], label=examples[1])
    assert command("evaluate", saved, data, "--report", saved).status == 1
    assert command("evaluate", saved, data, "--report", "r.html").status == 0
    assert "class 3" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_explain_sums_to_the_score(command, saved, examples, jsonl):
    text = examples[0][130]
    expected = ftc.load(saved).explain(text, "class 1")
    (record,) = command("explain", saved, text, "--json", "--label", "class 1", "--top", 2).records
    assert [term["term"] for term in record["terms"]] == [one.term for one in expected.terms[:2]]
    parts = [record["bias"], record["other_terms"], *(t["contribution"] for t in record["terms"])]
    assert sum(parts) == pytest.approx(expected.score)
    data = jsonl("d.jsonl", id=["a", "b"], text=[text, ""])
    out = command("explain", saved, "--data", data).out
    assert f"[a] {ftc.load(saved).classify(text).label}" in out
    assert "[b] No label: empty" in out
    assert command("explain", saved, data).status == 2


def test_inspect_shows_each_classs_largest_weights(command, examples):
    model = ftc.TextClassifier(ftc.LinearSVM(C=3), ftc.Vectorizer()).fit(*examples)
    model.save("m.ftc")
    terms = model.vectorizer_.get_feature_names_out()[np.argsort(-model.learner_.coef_)[:, :3]]
    found = json.loads(command("inspect", "m.ftc", "--json", "--top", 3).out)
    assert [[t["term"] for t in one["terms"]] for one in found["strongest_terms"]] == terms.tolist()
    assert (found["settings"]["learner__C"], found["n_texts"]) == (3, 160)
    out = command("inspect", "m.ftc", "--label", "class 2").out
    assert ", ".join(terms[2]) in out
    assert "class 1" not in out


@pytest.mark.parametrize(
    "learner",
    [None, ftc.MultinomialNB(), ftc.KNN(3), ftc.ECOC(ftc.LinearSVM()), ftc.MLP()],
    ids=repr,
)
@pytest.mark.parametrize("words", [["apple", "tiger"], ["apple", "tiger", "violin"]])
def test_describe_finds_the_word_that_makes_each_class(learner, words):
    labels = [word.upper() for word in words] * 20
    texts = [f"{label.lower()} number{n % 7} thing{n % 5}" for n, label in enumerate(labels)]
    model = ftc.TextClassifier(learner).fit(texts, labels)
    strongest = ftc.describe(model, 1).strongest_terms
    assert {label: terms[0].term for label, terms in strongest.items()} == {
        word.upper(): word for word in words
    }


def test_texts_and_labels_never_act_on_the_terminal(command, jsonl):
    odd = "\x1b]0;x\x07\x9b[/bold]:smile:"
    data = jsonl("d.jsonl", text=[f"red {odd}", "blue"] * 5, label=[odd, "b"] * 5)
    for line in (
        ["train", data, "-o", "m.ftc"],
        ["evaluate", "m.ftc", data],
        ["inspect", "m.ftc"],
        ["explain", "m.ftc", f"red {odd}"],
        ["predict", "m.ftc", odd],
        ["inspect", "m.ftc", odd],
    ):
        printed = "".join(command(*line)[1:])
        assert "[/bold]:smile:" in printed
        assert not set(printed) & set("\x1b\x07\x9b")
