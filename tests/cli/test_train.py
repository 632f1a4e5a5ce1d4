import re

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file
from synthetic import texts_and_labels, unit_rows_and_labels

import fasttextcat as ftc
from fasttextcat.classifier import trainer_for
from fasttextcat.cli.models import learner_names, make_learner, make_model


@pytest.fixture
def data(jsonl, examples):
    return jsonl("data.jsonl", text=examples[0][:120], label=examples[1][:120])


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_model_is_the_librarys(command, data, saved, tmp_path, jobs):
    status, out, err = command("train", data, "-o", "m.ftc", "--jobs", jobs)
    assert (status, err) == (0, "")
    assert "120 texts" in out
    assert "4 classes" in out
    assert (tmp_path / "m.ftc").read_bytes() == saved.read_bytes()


def test_several_files_with_gaps_and_bad_records_give_the_same_answers(
    command, jsonl, examples, saved, tmp_path
):
    texts, labels = examples
    first = jsonl("a.jsonl", text=["secret", *texts[:50]], label=[" ", *labels[:50]])
    rows = (f"{label.upper()} ;{text}\r\n" for text, label in zip(texts, labels, strict=True))
    shouted, plain = next(iter(list(rows)[50:])), zip(texts[51:120], labels[51:120], strict=True)
    body = shouted + "a;b;c\r\n" + "".join(f"{label};{text}\r\n" for text, label in plain)
    (tmp_path / "b.csv").write_text("\ufeffLabel;Text\r\n" + body, encoding="utf-8", newline="")
    stopped = command("train", first, "b.csv", "-o", "m.ftc")
    assert stopped.status == 1
    assert "b.csv, line 3" in stopped.err
    assert not (tmp_path / "m.ftc").exists()
    status, _, err = command("train", first, "b.csv", "-o", "m.ftc", "--on-error", "mark")
    assert status == 0
    assert all(part in err for part in ("b.csv, line 3", "unlabelled: 1.", "'CLASS"))
    assert b"secret" not in (tmp_path / "m.ftc").read_bytes()
    expected = ftc.load(saved).predict_proba(texts)
    np.testing.assert_allclose(ftc.load("m.ftc").predict_proba(texts), expected, atol=1e-4)


@pytest.mark.parametrize("name", [*learner_names(), "ecoc:nb", "Hierarchy(logistic)"])
def test_every_learner_trains_predicts_and_is_inspected(command, data, examples, name):
    assert command("train", data, "-o", "m.ftc", "--learner", name).status == 0
    assert type(ftc.load("m.ftc").learner_) is type(make_learner(name))
    answers = [record["label"] for record in command("predict", "m.ftc", data).records]
    assert np.mean(np.array(answers) == examples[1][:120]) > 0.6
    assert command("inspect", "m.ftc").status == 0
    assert command("explain", "m.ftc", examples[0][0]).status == 0


def test_learners_go_by_class_names_and_nest():
    assert repr(make_learner("linearsvm")) == repr(make_learner("SVM")) == "LinearSVM()"
    assert repr(make_learner("ecoc")) == "ECOC(learner=LinearSVM())"
    assert repr(make_learner("hierarchy:Complement_NB")) == "Hierarchy(learner=ComplementNB())"


def test_settings_reach_every_part():
    settings = ["c=4", "n_bits=15", "ngram-range=1,3", "vectorizer.norm=none", "quantise=false"]
    model = make_model("ecoc:svm", [*settings, "random_state=7", "stop_words=english"])
    assert (model.learner.learner.C, model.learner.n_bits, model.quantise) == (4, 15, False)
    assert model.random_state == model.learner.random_state == 7
    expected = ftc.Vectorizer.recommended(ngram_range=(1, 3), norm=None, stop_words="english")
    assert model.vectorizer.get_params() == expected.get_params()


def test_a_setting_changes_nothing_else_of_the_default_model():
    plan, default = trainer_for(make_model(None, ["C=9"])), trainer_for(ftc.TextClassifier())
    assert plan.learner.get_params() == default.learner.get_params() | {"C": 9}
    assert plan.quantises == default.quantises


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--learner", "forest"], "kernel-svm"),
        (["--learner", "knn:svm"], "does not wrap another learner"),
        (["--set", "C"], "NAME=VALUE"),
        (["--set", "C=-1"], "C must"),
        (["--set", "depth=3"], "min_df"),
        (["--learner", "complement-nb", "--set", "norm=l1"], "vectorizer.norm"),
        (["--jobs", "0"], "--jobs"),
    ],
)
def test_wrong_usage_is_status_2_before_any_reading(command, options, words):
    status, out, err = command("train", "absent.csv", "-o", "m.ftc", *options)
    assert (status, out) == (2, "")
    assert words in err


@pytest.mark.parametrize(
    ("output", "words"),
    [("data.jsonl", "also an input"), ("no/m.ftc", "Cannot write"), (".", "name of a file")],
)
def test_the_output_is_checked_before_the_data_is_read(command, tmp_path, output, words):
    (tmp_path / "data.jsonl").write_text("{broken")
    status, _, err = command("train", "data.jsonl", "-o", output)
    assert (status, err.count("\n")) == (1, 1)
    assert words in err
    assert (tmp_path / "data.jsonl").read_text() == "{broken"


def test_a_model_never_replaces_other_data(command, data, jsonl):
    other = jsonl("test.jsonl", text=["kept"])
    assert command("train", "-o", other, data).status == 1
    assert "kept" in other.read_text()


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"text": []}, "no records"),
        ({"text": ["a"], "topic": ["x"]}, "--label"),
        ({"text": ["a", "b"], "label": ["", None]}, "No record has a label"),
        ({"text": ["a", "b"], "label": ["x", "x"]}, "class"),
    ],
)
def test_data_that_cannot_train_gets_one_error(command, jsonl, columns, words):
    status, _, err = command("train", jsonl("d.jsonl", **columns), "-o", "m.ftc")
    assert (status, err.count("Error")) == (1, 1)
    assert words in err.splitlines()[-1]


def test_several_text_columns_are_remembered(command, jsonl, examples, printed):
    texts, labels = examples
    fields = {"subject": [text[:9] for text in texts], "body": texts}
    data = jsonl("d.jsonl", label=labels, **fields)
    assert command("train", data, "-o", "m.ftc", "--text", "subject", "--text", "body").status == 0
    expected = printed(ftc.TextClassifier().fit(fields, labels).classify_many(fields))
    assert command("predict", "m.ftc", data).records == expected
    assert (
        command("predict", "m.ftc", data, "--text", "body", "--text", "subject").records == expected
    )


@pytest.mark.parametrize("columns", [["--text=body"], ["--text=subject", "--text=body"]])
@pytest.mark.parametrize("trainer", [["train"], ["tune", "--grid=C=1", "--folds=2"]])
def test_remembered_columns_come_before_a_plain_text(
    command, jsonl, examples, printed, tmp_path, columns, trainer
):
    texts, labels = examples
    data = jsonl("d.jsonl", subject=[""] * 160, body=texts, text=texts[::-1], label=labels)
    assert command(*trainer, data, "-o", "m.ftc", *columns).status == 0
    expected = printed(ftc.load("m.ftc").classify_many(texts))
    files = {"a.txt": "", "a.csv": "Text\n", "a.arff": "@attribute words string\n@data\n"}
    for name, header in files.items():
        (tmp_path / name).write_text(header + "\n".join(texts))
    for path in data, jsonl("a.jsonl", text=texts), *files:
        assert command("predict", "m.ftc", path).records == expected
    assert command("predict", "m.ftc", data, "--text", "text").records == expected[::-1]
    assert "--text" in command("predict", "m.ftc", jsonl("b.jsonl", other=texts)).err


def test_evaluate_remembers_the_label_separator_of_training(command, jsonl, examples):
    data = jsonl("d.jsonl", text=examples[0], label=[f"{x}; all" for x in examples[1]])
    assert command("train", data, "-o", "m.ftc", "--label-separator", ";").status == 0
    assert "5 classes, multi-label" in command("evaluate", "m.ftc", data).out
    assert command("evaluate", "m.ftc", data, "--label-separator", ";").status == 0


def test_svmlight_files_train_and_use_bare_learners(command, tmp_path, data, saved):
    X, y = unit_rows_and_labels()
    dump_svmlight_file(X, y, str(tmp_path / "d.svm"))
    assert command("train", "d.svm", "-o", "m.ftc", "--learner", "logistic").status == 0
    model = ftc.load("m.ftc")
    X = X[:, : model.n_features_in_]
    records = command("predict", "m.ftc", "d.svm").records
    assert [record["label"] for record in records] == model.predict(X).tolist()
    chances = [record["probability"] for record in records]
    np.testing.assert_allclose(chances, model.predict_proba(X).max(axis=1), rtol=1e-5)
    accuracy = model.score(X, y.astype(str))
    assert f"{accuracy:.4f}" in command("evaluate", "m.ftc", "d.svm").out
    assert "reads svmlight files" in command("predict", "m.ftc", data).err
    assert "reads texts" in command("predict", saved, "d.svm").err


def test_a_supervised_learner_refuses_unlabelled_files(command, data):
    status, _, err = command("train", data, "-o", "m.ftc", "--unlabelled", data)
    assert status == 1
    assert "--learner em" in err


def test_a_long_value_comes_from_a_json_file(command, data, tmp_path):
    (tmp_path / "stop.json").write_text('["ba", "da"]')
    assert command("train", data, "-o", "m.ftc", "--set", "stop_words=@stop.json").status == 0
    assert ftc.load("m.ftc").vectorizer_.stop_words == ["ba", "da"]


def test_em_learns_from_unlabelled_rows_and_files(command, jsonl, examples):
    texts, labels = examples[0], examples[1][:20] + [None] * 140
    some = jsonl("some.jsonl", text=texts[:60], label=labels[:60])
    more = jsonl("more.jsonl", text=texts[60:], label=["ignored"] * 100)
    out = command("train", some, "-o", "m.ftc", "--learner", "em", "--unlabelled", more).out
    assert "20 texts and 140 unlabelled texts" in out
    expected = ftc.TextClassifier(ftc.EM()).fit(texts, labels).predict_proba(texts)
    np.testing.assert_array_equal(ftc.load("m.ftc").predict_proba(texts), expected)


@pytest.fixture
def plenty(jsonl):
    texts, labels = texts_and_labels(n_rows=3000, n_terms=3000, n_classes=3, length=12)
    jsonl("new.jsonl", text=texts[1500:], label=labels[1500:])
    return jsonl("old.jsonl", text=texts[:1500], label=labels[:1500], thread=[*range(500)] * 3)


def test_it_says_how_good_the_model_is_and_so_does_inspect(command, plenty):
    out = command("train", plenty, "-o", "m.ftc", "--group", "thread").out
    data = ftc.read(plenty)
    model = ftc.TextClassifier().fit(data.texts, data.labels, groups=[*range(500)] * 3)
    low, high = model.held_out_interval_
    said = f"accuracy {model.held_out_score_:.3f} (95% interval {low:.3f} to {high:.3f}"
    assert said in out
    assert said in command("inspect", "m.ftc").out


def test_it_counts_copies_with_conflicting_labels(command, jsonl, examples):
    texts, labels = examples
    data = jsonl("d.jsonl", text=texts + texts[:5], label=labels + labels[:3] + ["other"] * 2)
    assert "2 texts in 4 records. `fasttextcat audit`" in command("train", data, "-o", "m").out


@pytest.mark.parametrize("more", [[], ["--per-class"]])
def test_a_precision_is_saved_and_evaluate_measures_it(command, plenty, more):
    out = command("train", plenty, "-o", "m.ftc", "--precision", 0.95, *more).out
    new = ftc.read("new.jsonl")
    coverage = ftc.evaluate(ftc.load("m.ftc"), new.texts, new.labels).coverage
    assert coverage.precision >= 0.94
    assert abs(int(re.search(r"about (\d+)%", out)[1]) / 100 - coverage.share_answered) < 0.08
    assert f"{coverage.share_answered:.1%}" in command("evaluate", "m.ftc", "new.jsonl").out
    answers = command("predict", "m.ftc", "new.jsonl").records
    assert sum(one["label"] is not None for one in answers) == coverage.n_answered
    assert "of 0.4," in command("evaluate", "m.ftc", "new.jsonl", "--min-probability", 0.4).out


def test_costs_are_saved_and_a_wrong_one_is_named(command, data):
    assert command("train", data, "-o", "m.ftc", "--cost", "class 1=20").status == 0
    assert ftc.load("m.ftc").costs == {"class 1": 20}
    for cost, cause in ("class 1", "such as fraud=20"), ("froud=2", "froud"):
        assert cause in command("train", data, "-o", "n.ftc", "--cost", cost).err
