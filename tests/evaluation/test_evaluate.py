import json
import pickle
import tracemalloc
from io import StringIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from rich.console import Console
from sklearn import metrics as peer
from sklearn.preprocessing import MultiLabelBinarizer
from synthetic import rows_and_label_sets, texts_and_labels, unit_rows_and_labels

import fasttextcat as ftc
from fasttextcat import InputError, Report, metrics
from fasttextcat.metrics import ranks


def fitted(learner, X, labels):
    """The learner fitted on the first rows, then the other rows and their labels."""
    return learner.fit(X[:100], labels[:100]), X[100:], labels[100:]


@pytest.fixture(scope="module")
def case():
    return fitted(ftc.LinearSVM(), *unit_rows_and_labels(length=6))


@pytest.mark.parametrize("n_classes", [2, 6])
@pytest.mark.parametrize("learner", [ftc.LinearSVM, ftc.MultinomialNB])
def test_single_label_figures_match_their_definitions(learner, n_classes):
    model, X, labels = fitted(learner(), *unit_rows_and_labels(n_classes=n_classes, length=6))
    report, predicted = ftc.evaluate(model, X, labels), model.predict(X)
    scores = getattr(model, "predict_proba", model.decision_function)(X)
    assert report.accuracy == peer.accuracy_score(labels, predicted) < 1
    assert report.macro_f1 == pytest.approx(peer.f1_score(labels, predicted, average="macro"))
    assert report.break_even == pytest.approx(metrics.break_even(labels, scores))
    assert report.intervals["macro_f1"] == metrics.bootstrap_interval(labels, predicted, "macro_f1")
    expected = np.array(peer.precision_recall_fscore_support(labels, predicted)).T
    assert np.allclose([figures[1:5] for figures in report.per_class], expected)
    if n_classes > 2:
        assert report.recall_at[3] == pytest.approx(peer.top_k_accuracy_score(labels, scores, k=3))
    has_probabilities = learner is ftc.MultinomialNB
    error = metrics.calibration_error(labels, scores) if has_probabilities else None
    assert report.calibration_error == error


@pytest.mark.parametrize("as_matrix", [False, True])
def test_multilabel_figures_match_their_definitions(as_matrix):
    X, sets = rows_and_label_sets()
    true = MultiLabelBinarizer().fit_transform(sets)
    model, X, labels = fitted(ftc.LinearSVM(), X, true if as_matrix else sets)
    report, scores, true = ftc.evaluate(model, X, labels), model.decision_function(X), true[100:]
    assert report.micro_f1 == pytest.approx(peer.f1_score(true, scores > 0, average="micro"))
    assert report.precision_at[3] == pytest.approx(metrics.precision_at_k(true, scores, 3))
    assert report.eleven_point_precision == pytest.approx(
        metrics.eleven_point_precision(true, scores)
    )
    assert report.unlabelled == {"counted": (true.sum(axis=1) == 0).sum(), "skipped": 0}
    assert "Precision at 1" in str(report)


@pytest.mark.parametrize("make", [unit_rows_and_labels, rows_and_label_sets])
def test_batches_and_bare_predictions_give_the_same_report(make, monkeypatch):
    model, X, labels = fitted(ftc.LinearSVM(), *make(length=6))
    labels = [None, *labels[1:]]
    whole = ftc.evaluate(model, X, labels).to_dict()
    bare = Report.from_predictions(
        labels, model.predict(X), model.decision_function(X), classes=model.classes_
    )
    monkeypatch.setattr(ranks, "SCORES_PER_BATCH", 64)
    assert ftc.evaluate(model, X, labels).to_dict() == whole == bare.to_dict()
    assert json.loads(json.dumps(whole, allow_nan=False)) == whole
    assert pickle.loads(pickle.dumps(bare)).to_dict() == whole


@pytest.mark.parametrize("column", [list, iter, pa.array, lambda x: pd.Series(x[::-1])[::-1]])
def test_a_text_classifier_takes_any_column(column, monkeypatch):
    model, texts, labels = fitted(ftc.TextClassifier(), *texts_and_labels(length=6))
    texts[3], labels[5] = None, None
    expected = Report.from_predictions(
        labels, model.predict(texts), probabilities=model.predict_proba(texts)
    )
    monkeypatch.setattr(ranks, "SCORES_PER_BATCH", 200)
    report = ftc.evaluate(model, column(texts), column(labels))
    assert report.to_dict() == expected.to_dict()
    assert pickle.loads(pickle.dumps(report)).to_dict() == expected.to_dict()


def test_a_hierarchy_supplies_its_separator():
    texts, labels = texts_and_labels(length=6)
    paths = [f"{int(label[-1]) % 2}>{label}" for label in labels]
    model, texts, paths = fitted(
        ftc.TextClassifier(ftc.Hierarchy(ftc.LinearSVM(), ">")), texts, paths
    )
    expected = metrics.hierarchical_f1(paths, model.predict(texts), separator=">")
    assert ftc.evaluate(model, texts, paths).hierarchical_f1 == expected


def test_memory_stays_below_the_size_of_the_scores(monkeypatch):
    X, labels = unit_rows_and_labels(n_rows=6000, n_classes=1000, length=6)
    model = ftc.MultinomialNB().fit(X, labels)
    monkeypatch.setattr(ranks, "SCORES_PER_BATCH", 100_000)
    tracemalloc.start()
    ftc.evaluate(model, X, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000 * 1000 * 4 / 3


@pytest.mark.parametrize(
    ("choice", "precision", "said"),
    [
        ("auto", 1 / 2, ["Counted 1 unlabelled text", "Skipped 1 unlabelled text"]),
        ("count", 1 / 3, ["Counted 2 unlabelled texts"]),
        ("skip", 1, ["Skipped 2 unlabelled texts"]),
    ],
)
def test_unlabelled_texts_count_as_asked(choice, precision, said):
    report = Report.from_predictions([None, [], ["a"]], [["a"]] * 3, unlabelled=choice)
    assert report.micro_precision == precision
    assert all(words in str(report) for words in said)


def test_unseen_labels_are_missed_and_named(case):
    model, X, labels = case
    labels = np.where(labels == 0, 99, labels)
    report = ftc.evaluate(model, X, labels)
    assert report.accuracy == (model.predict(X) == labels).mean()
    assert report.unseen_labels == [99]
    assert report.per_class[-1] == (99, 0, 0, 0, (labels == 99).sum(), 0, 0, 0)
    assert "never saw 1 test label" in str(report)


def test_mistakes_come_surest_first_with_their_rows():
    report = Report.from_predictions(
        [None, ["a", "b"], ["a"], ["b"], ["a"]],
        [["a"], ["a"], ["a", "b"], ["a"], ["a"]],
        probabilities=[[1, 0], [0.9, 0.1], [0.99, 0.6], [0.8, 0.2], [1, 0]],
    )
    assert report.mistakes == [
        (3, ["b"], ["a"], "a", 0.8),
        (2, ["a"], ["a", "b"], "b", 0.6),
        (1, ["a", "b"], ["a"], None, None),
    ]


def test_a_separator_adds_hierarchical_f1():
    assert Report.from_predictions(["a/b"], ["a/c"], separator="/").hierarchical_f1 == 0.5
    assert Report.from_predictions(["a/b"], ["a/c"]).hierarchical_f1 is None


def test_two_reports_of_the_same_texts_can_be_paired(case):
    model, X, labels = case
    weak = ftc.MultinomialNB().fit(X[labels > 0][:9], labels[labels > 0][:9])
    first, second = ftc.evaluate(model, X, labels), ftc.evaluate(weak, X, labels)
    for measure in ("accuracy", "macro_f1"):
        expected = metrics.paired_test(labels, model.predict(X), weak.predict(X), measure)
        assert first.paired_test(second, measure)[1:] == pytest.approx(expected[1:])
    with pytest.raises(InputError, match="same texts"):
        first.paired_test(ftc.evaluate(model, X[::-1], labels[::-1]))


def test_labels_stay_text_in_a_terminal():
    labels = ["[red]x[/nothing]", "\x1b[2J\x9b\r:smile:", "\u202eb\ud83d"]
    report = Report.from_predictions(labels, labels[::-1], classes=labels[:1])
    screen = StringIO()
    Console(file=screen, width=100).print(report)
    for shown in (screen.getvalue(), str(report)):
        assert shown.replace("\n", "").isprintable()
        assert "[red]x[/nothing]" in shown
        assert r"\x1b[2J\x9b\r:smile:" in shown


def test_the_table_keeps_to_the_worst_classes():
    labels = [*range(200), 199, 150]
    shown = str(Report.from_predictions(labels, [*range(200), 0, 150]))
    assert "The 50 worst of 200 classes" in shown
    assert shown.index("\n199 ") < shown.index("\n150 ") < shown.index("\n1 ")
    assert "\n100 " not in shown


def test_unusable_input_names_the_cause(case):
    model, X, labels = case
    with pytest.raises(InputError, match="'0' is a string but the class 0 is a number"):
        ftc.evaluate(model, X, labels.astype(str))
    with pytest.raises(InputError, match="139 labels but 140 texts"):
        ftc.evaluate(model, X, labels[1:])
    with pytest.raises(InputError, match="None of the 140 texts has a label"):
        ftc.evaluate(model, X, [None] * 140)
    with pytest.raises(ValueError, match="not fitted"):
        ftc.evaluate(ftc.LinearSVM(), X, labels)
