"""The check on held-out labels, which keeps unlabelled rows from doing harm."""

import doctest

import numpy as np
import pytest
from scipy import sparse
from synthetic import unit_rows_and_labels

import fasttextcat as ftc
from fasttextcat.unlabeled import em

KINDS = [ftc.EM, ftc.CoTraining, ftc.CoEM, ftc.GradientCoTraining]


def misleading(seed, n_rows=900, n_classes=4):
    """Rows that cluster by a topic, while a few other words tell their class."""
    rng = np.random.default_rng(seed)
    y, topics = rng.integers(n_classes, size=(2, n_rows))
    X = np.zeros((n_rows, 102 * n_classes))
    for row, label, topic in zip(X, y, topics, strict=True):
        row[2 * n_classes + 100 * topic + rng.choice(100, 12)] = 1
        row[2 * label : 2 * label + 2] = 1
    return sparse.csr_matrix(X / np.linalg.norm(X, axis=1, keepdims=True)), y


def first(labels, n_known):
    return [*labels[:n_known], *[None] * (len(labels) - n_known)]


@pytest.mark.parametrize("form", ["classes", "lists", "ECOC"])
@pytest.mark.parametrize("kind", KINDS[:3])
def test_misleading_rows_do_no_harm(kind, form):
    scores = []
    for seed in range(3):
        X, y = misleading(seed)
        y = [[label] for label in y.tolist()] if form == "lists" else y.tolist()
        learners = kind(unlabelled_weight=0), kind(), kind(n_checks=0)
        models = [ftc.ECOC(learner, 7) if form == "ECOC" else learner for learner in learners]
        scores.append([m.fit(X[:600], first(y[:600], 80)).score(X[600:], y[600:]) for m in models])
    alone, checked, unchecked = np.mean(scores, axis=0)
    assert unchecked < alone - 0.05
    assert checked > alone - 0.02


@pytest.mark.parametrize("kind", KINDS)
def test_helpful_rows_get_the_whole_share(kind):
    X, y = unit_rows_and_labels(n_rows=1200, n_classes=12, length=30)
    some = first(y.tolist(), 70)
    checked = kind().fit(X, some)
    assert checked.unlabelled_share_ == 1
    np.testing.assert_array_equal(checked.coef_, kind(n_checks=0).fit(X, some).coef_)


def test_the_share_blends_the_two_models_and_is_saved(tmp_path):
    X, y = unit_rows_and_labels(n_classes=3)
    firsts = np.unique(y, return_index=True)[1]
    some = [label if row in firsts else None for row, label in enumerate(y.tolist())]
    ftc.EM().fit(X, some).save(tmp_path / "model.ftc")
    model = ftc.load(tmp_path / "model.ftc")
    share = model.unlabelled_share_
    assert 0 < share < 1
    alone, textbook = (m.fit(X, some).decision_function(X) for m in (ftc.EM(0), ftc.EM(n_checks=0)))
    expected = (1 - share) * alone + share * textbook
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-3)
    assert ftc.CoEM().fit(X, some).unlabelled_share_ == 0  # nothing can be held out


def test_unlabelled_copies_of_the_labelled_rows_do_not_fool_the_check():
    X, y = misleading(0, 200)
    twice = sparse.vstack([X, X[:80]])
    assert ftc.CoTraining().fit(twice, first(y.tolist(), 80) + [None] * 80).unlabelled_share_ == 0


def test_the_example_runs():
    results = doctest.testmod(em)
    assert results.failed == 0 < results.attempted
