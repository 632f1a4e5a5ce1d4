import json

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from synthetic import as_texts, rows_and_label_sets, texts_and_labels

import fasttextcat as ftc
from fasttextcat._data.targets import as_targets
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.model_selection.candidates import usual_candidates


def test_each_result_is_that_learners_cross_validation(tmp_path, monkeypatch):
    texts, labels = texts_and_labels(n_rows=120, length=12)
    tokenized, read = [], Vectorizer.tokenize
    monkeypatch.setattr(
        Vectorizer, "tokenize", lambda v, *a: tokenized.append(v.tokens) or read(v, *a)
    )
    found = ftc.compare(texts, labels, cv=3)
    assert len(tokenized) == len(set(tokenized))
    assert len(found.results) >= 11
    assert not found.skipped
    assert found.best.score == max(result.score for result in found.results)
    for result in found.results:
        assert result.score == ftc.cross_validate(texts, labels, result.model, 3).accuracy
        assert result.interval.low < result.score < result.interval.high
        assert result.name in str(found)
    found.best.model.fit(texts, labels).save(tmp_path / "model")
    assert found.best.size == (tmp_path / "model").stat().st_size
    assert found.p_value(found.results[-1]) < 0.05
    assert json.loads(json.dumps(found.to_dict()))["results"][0]["name"] == found.best.name


def test_a_learner_that_does_not_suit_is_skipped_with_the_reason():
    X, label_sets = rows_and_label_sets(n_rows=90, n_classes=3)
    learners = {"bayes": ftc.MultinomialNB(), "codes": ftc.ECOC(ftc.LinearSVM())}
    found = ftc.compare(as_texts(X), label_sets, learners, cv=2)
    assert (found.scoring, [result.name for result in found.results]) == ("micro_f1", ["bayes"])
    assert "one label a row" in found.skipped["codes"]


def test_another_librarys_learner_has_no_file_size():
    assert ftc.compare(*texts_and_labels(n_rows=60), [RidgeClassifier()], cv=2).best.size is None


def test_slow_learners_are_left_out_of_large_data_only():
    few, many = (as_targets(np.arange(n_texts) % 20, n_texts) for n_texts in (2000, 10**6))
    assert not usual_candidates(300_000, few)[1]
    assert "1,000,000 texts" in usual_candidates(10**8, many)[1]["KernelSVM"]


def test_an_empty_list_of_learners_is_an_error():
    with pytest.raises(ftc.InputError, match="learners must be"):
        ftc.compare(*texts_and_labels(), [])


@pytest.mark.parametrize("order", [1, -1])
def test_unlabelled_rows_go_only_to_the_learners_that_use_them(order):
    texts, labels = texts_and_labels(n_rows=200, length=12)
    partly = [label if row % 4 == 0 else None for row, label in enumerate(labels)]
    learners = dict([("svm", ftc.LinearSVM()), ("em", ftc.EM())][::order])
    found = ftc.compare(texts, partly, learners, cv=3)
    reports = {result.name: result.report for result in found.results}
    alone = ftc.cross_validate(texts[::4], labels[::4], ftc.LinearSVM(), 3)
    assert reports["svm"].per_class == alone.per_class
    assert reports["em"].per_class == ftc.cross_validate(texts, partly, ftc.EM(), 3).per_class
    assert 0 < found.p_value(found.results[1]) <= 1  # which needs the same held-out rows
    assert "150 unlabelled texts" in str(found)


@pytest.mark.parametrize("multilabel", [False, True])
def test_unlabelled_rows_bring_in_the_semi_supervised_learners(multilabel):
    X, sets = rows_and_label_sets(n_rows=80, n_classes=3)
    texts, labels = (as_texts(X), sets) if multilabel else texts_and_labels(n_rows=80)
    found = ftc.compare(texts, [*labels[:40], *[None] * 40], cv=2)
    names = {result.name for result in found.results}
    assert names > {"EM", "CoTraining", "CoEM", "GradientCoTraining", "LinearSVM (default)"}
    assert not found.skipped
    assert "EM" not in usual_candidates(100, as_targets(labels, 80))[0]
