import json

import pytest
from synthetic import texts_and_labels

import fasttextcat as ftc


@pytest.fixture
def data(jsonl, examples):
    texts, labels = examples
    return jsonl(
        "data.jsonl", text=[*texts, "x"], label=[*labels, None], author=[i // 4 for i in range(161)]
    )


def test_tune_saves_what_the_library_chooses(command, data, examples):
    axes = "--grid", "C=0.01, 1", "--grid", "ngram_range=(1,1),(1,2)"
    outcome = command("tune", data, "-o", "model.ftc", *axes, "--folds", 3, "--json")
    grid = {"learner__C": [0.01, 1], "vectorizer__ngram_range": [(1, 1), (1, 2)]}
    expected = ftc.tune(*examples, grid, cv=3)
    assert json.loads(outcome.out)["best_score"] == expected.best_score
    assert ftc.load("model.ftc").get_params().items() >= expected.best_params.items()


def test_tune_leaves_a_set_value_alone(command, data):
    outcome = command("tune", data, "--set", "C=3", "--group", "author")
    assert "2 trials on 5 folds" in outcome.out


@pytest.mark.parametrize(("axis", "status"), [("C", 2), ("size=1", 2), ("C=1,x", 1)])
def test_tune_refuses_a_bad_grid(command, data, axis, status):
    outcome = command("tune", data, "--grid", axis)
    assert (outcome.status, "Unexpected" in outcome.err) == (status, False)


def test_compare(command, data, examples):
    learners = "--learner", "default", "--learner", "nb"
    results = json.loads(command("compare", data, *learners, "--json").out)["results"]
    scores = {result["name"]: result["score"] for result in results}
    assert scores["default"] == ftc.cross_validate(*examples).accuracy
    assert f"{scores['nb']:.3f}" in command("compare", data, *learners).out


def test_compare_learns_from_the_unlabelled_records_of_both_inputs(command, data, jsonl, examples):
    pool = texts_and_labels(n_rows=30)[0]
    line = "compare", data, "--unlabelled", jsonl("pool.jsonl", text=pool), "--learner", "svm"
    results = json.loads(command(*line, "--learner", "em", "--json").out)["results"]
    expected = ftc.cross_validate(
        [*examples[0], "x", *pool], [*examples[1], *[None] * 31], ftc.EM()
    )
    assert {result["name"]: result["macro_f1"] for result in results}["em"] == expected.macro_f1
    assert "31 unlabelled texts" in command(*line, "--learner", "em").out
    assert "does not learn from unlabelled" in command(*line).err
    assert "GradientCoTraining" in command("compare", data, "--folds", 2).out


def test_audit_names_records_by_id_and_keeps_text_as_text(command, jsonl, tmp_path):
    texts, labels = texts_and_labels(length=60)
    texts[7], true = f"=1 \x1b[2J {texts[7]}", labels[7]
    labels[7] = next(label for label in labels if label != true)
    ids = [f"t{row}" for row in range(242)]
    path = jsonl("data.jsonl", id=ids, text=["x", *texts, texts[7]], label=[None, *labels, true])
    outcome = command("audit", path, "-o", "suspects.csv")
    assert f"t8: {labels[7]} -> {true}" in outcome.out
    assert f"t8: {labels[7]}; t241: {true}" in outcome.out
    assert "\x1b" not in outcome.out
    assert ",'=1" in (tmp_path / "suspects.csv").read_text().splitlines()[1]
    assert json.loads(command("audit", path, "--json").out)["suspects"][0]["id"] == "t8"
    assert command("audit", path, "-o", path).status == 1


def test_audit_of_clean_labels_writes_an_empty_table(command, jsonl, tmp_path):
    path = jsonl("data.jsonl", text=["good", "bad"] * 10, label=[1, 0] * 10)
    assert command("audit", path, "-o", "suspects.csv").status == 0
    assert (tmp_path / "suspects.csv").read_text() == "id,label,suggested,score,text\n"
