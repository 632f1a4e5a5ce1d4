"""Automation, the baseline and the classes' intervals."""

from itertools import combinations
from typing import get_args

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics as peer
from sklearn.dummy import DummyClassifier
from synthetic import as_texts, rows_and_label_sets, texts_and_labels

import fasttextcat as ftc
from fasttextcat import Report, metrics
from fasttextcat.evaluation.figures import ranked_answers
from fasttextcat.metrics.outcomes import MEASURES, Measure
from fasttextcat.pipeline.fitted import FittedPipeline


@pytest.fixture(scope="module")
def case():
    texts, labels = texts_and_labels(n_rows=900, length=6)
    return ftc.TextClassifier().fit(texts[:200], labels[:200]), texts[200:], labels[200:]


def test_automation_is_what_classify_does_at_the_threshold(case):
    model, texts, labels = case
    texts, labels = [*texts, *[""] * 20], [*labels, *[model.predict([""])[0]] * 20]
    reached = [one for one in ftc.evaluate(model, texts, labels).automation if one.share]
    assert len({one.share for one in reached}) > 1
    for precision, least, share in reached:
        answers = [one.label for one in model.classify_many(texts, least - 1e-9)]
        right = [x == label for x, label in zip(answers, labels, strict=True) if x is not None]
        assert share == len(right) / len(texts)
        assert binomtest(sum(right), len(right), precision, "greater").pvalue <= 0.1


def test_a_text_that_classify_refuses_is_never_automated():
    model = ftc.TextClassifier().fit(["good"] * 50 + ["bad"] * 5, [1] * 50 + [0] * 5)
    report = ftc.evaluate(model, ["good"] * 60 + [""] * 40, [1] * 100)
    assert (report.accuracy, report.automation[0].share) == (1, 0.6)


def test_the_plotted_curve_is_the_best_threshold_at_each_precision():
    rng = np.random.default_rng(0)
    sure = rng.uniform(0.5, 1, 200).round(2)
    labels = (rng.random(200) < sure).astype(int)
    report = Report.from_predictions(labels, [1] * 200, probabilities=np.c_[1 - sure, sure])
    precisions = np.linspace(0.6, 1, 41)
    cuts = [(labels[sure >= cut].mean(), (sure >= cut).mean()) for cut in sure]
    expected = [max([0] + [share for x, share in cuts if x >= p - 1e-12]) for p in precisions]
    assert ranked_answers(report).measured_shares(precisions) == pytest.approx(expected)


def test_too_few_texts_promise_nothing():
    report = Report.from_predictions([0, 1], [0, 1], probabilities=[[0.9, 0.1], [0.1, 0.9]])
    assert {one[1:] for one in report.automation} == {(None, 0)}
    assert Report.from_predictions([0, 1], [0, 1]).automation == []


def test_multilabel_automation_counts_labels():
    X, sets = rows_and_label_sets(n_rows=600)
    texts = as_texts(X)
    model = ftc.TextClassifier().fit(texts[:150], sets[:150])
    levels = ftc.evaluate(model, texts[150:], sets[150:]).automation
    _, least, share = [one for one in levels if one.share][-1]
    kept = sum(len(one.label or ()) for one in model.classify_many(texts[150:], least - 1e-9))
    assert share == kept / sum(map(len, model.predict(texts[150:]))) < 1


def test_the_baseline_is_the_best_constant_answer():
    labels = list("aabbbbc")
    expected = DummyClassifier().fit(labels, labels).score(labels, labels)
    assert Report.from_predictions(labels, labels).baseline == (["b"], "accuracy", expected)
    sets = [["a", "b"], ["a"], ["a", "b"], ["c"], ["b", "d"], [], ["a"]]
    answers = [list(x) for size in range(1, 5) for x in combinations("abcd", size)]
    best = max((metrics.f_score(sets, [x] * 7, average="micro"), x) for x in answers)
    assert Report.from_predictions(sets, sets).baseline == (best[1], "micro_f1", best[0])


def test_class_intervals_are_exact_and_the_frame_has_the_worst_first(case):
    model, texts, labels = case
    frame, predicted = ftc.evaluate(model, texts, labels).to_frame(), model.predict(texts)
    assert list(frame.f1) == pytest.approx(sorted(peer.f1_score(labels, predicted, average=None)))
    for row in frame.itertuples():
        hits = int(((predicted == row.label) & (np.array(labels) == row.label)).sum())
        recall, precision = (
            binomtest(hits, n).proportion_ci() for n in (row.support, row.predicted)
        )
        assert (row.recall_low, row.recall_high) == pytest.approx(recall)
        assert (row.precision_low, row.precision_high) == pytest.approx(precision)


def test_the_interval_of_f1_covers_the_true_value():
    cells = np.random.default_rng(0).choice(4, (200, 100), p=[0.15, 0.05, 0.1, 0.7])
    reports = [Report.from_predictions(np.isin(x, (0, 1)), np.isin(x, (0, 2))) for x in cells]
    ends = np.array([report.class_intervals[1].f1 for report in reports])
    assert 0.93 < ((ends[:, 0] <= 2 / 3) & (ends[:, 1] >= 2 / 3)).mean() < 1


def test_mistakes_go_by_their_ids(case):
    model, texts, labels = case
    labels, ids = [None, *labels[1:]], np.arange(len(texts)) + 5000
    for report in (
        ftc.evaluate(model, texts, labels, ids=ids),
        ftc.cross_validate(texts, case[2], ids=ids),
    ):
        frame = report.to_frame("mistakes")
        assert list(frame.id - 5000) == list(frame.row) != []
        assert list(frame.text) == [texts[row] for row in frame.row]
        assert f"id {frame.id[0]} " in str(report)
    with pytest.raises(ftc.InputError, match="700 texts but 2 ids"):
        ftc.evaluate(model, texts, labels, ids=[1, 2])


def test_the_texts_are_scored_once(case, monkeypatch):
    calls, each_batch = [], FittedPipeline.each_batch
    monkeypatch.setattr(FittedPipeline, "each_batch", lambda *a: calls.append(1) or each_batch(*a))
    assert ftc.evaluate(*case, min_probability=0.8).coverage.share_answered < 1
    assert len(calls) == 1


def test_the_type_of_a_measure_lists_them_all():
    assert get_args(Measure) == tuple(MEASURES)
