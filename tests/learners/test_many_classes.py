import pickle

import numpy as np
import pytest
from scipy import sparse
from synthetic import as_texts, rows_and_label_sets, unit_rows_and_labels

import fasttextcat as ftc
from fasttextcat._core.search import shortlists
from fasttextcat._core.solvers import svm
from fasttextcat._data.matrices import as_rows
from fasttextcat._storage.state import State
from fasttextcat.learners.stores.weights import SparseWeights, zero_table


@pytest.fixture(scope="module")
def many():
    X, y = unit_rows_and_labels(n_rows=4500, n_terms=3000, n_classes=300, length=30)
    return X[:3600], y[:3600], X[3600:], y[3600:]


def test_nearest_negatives_are_as_accurate_as_all_on_a_fraction_of_the_rows(many, monkeypatch):
    X, y, X_test, y_test = many
    exact = ftc.LinearSVM(negatives="all").fit(X, y)
    sizes, solve = [], svm.solve
    monkeypatch.setattr(svm, "solve", lambda *a, **k: sizes.append(len(a[0])) or solve(*a, **k))
    mined = ftc.LinearSVM(negatives="nearest").fit(X, y)
    assert exact.score(X_test, y_test) > 0.5
    assert mined.score(X_test, y_test) > exact.score(X_test, y_test) - 0.015
    assert np.mean(sizes) < len(y) / 4


def test_nearest_negatives_ignore_threads_and_row_order(many):
    X, y, *_ = many
    order = np.random.default_rng(0).permutation(len(y))
    one = ftc.LinearSVM(negatives="nearest", n_jobs=1).fit(X, y)
    other = ftc.LinearSVM(negatives="nearest", n_jobs=3).fit(X[order], y[order])
    np.testing.assert_array_equal(one.decision_function(X[:50]), other.decision_function(X[:50]))


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_nearest_negatives_take_empty_rows_and_labels_without_examples(scale):
    X, sets = rows_and_label_sets(n_classes=12)
    Y = np.array([[label in labels for label in range(30)] for labels in sets], int)
    X = sparse.vstack([X[:-3], 0 * X[-3:]]).tocsr() * scale
    model = ftc.LinearSVM(C=scale**-2, negatives="nearest", intercept_scaling=scale).fit(X, Y)
    assert (model.predict(X) == Y).all(axis=1).mean() > 0.9
    assert not model.predict(X)[:, 12:].any()


def test_nearest_negatives_honour_class_weights_and_no_intercept():
    X, y = unit_rows_and_labels(n_classes=12)
    plain, weighted = (
        ftc.LinearSVM(negatives="nearest", class_weight=weights, fit_intercept=False).fit(X, y)
        for weights in (None, {9: 20})
    )
    assert not plain.intercept_.any()
    rises = (weighted.decision_function(X) - plain.decision_function(X))[np.arange(len(y)), y]
    assert rises[y == 9].mean() > 0.1 > np.abs(rises[y != 9]).mean()


@pytest.mark.parametrize("n_classes", [2, 3, 21])
@pytest.mark.parametrize(
    "learner", [ftc.LinearSVM(), ftc.LinearSVM(negatives="nearest"), ftc.Rocchio(), ftc.KNN()]
)
def test_top_k_is_the_head_of_the_sorted_scores(learner, n_classes):
    X, y = unit_rows_and_labels(n_classes=n_classes)
    scores = learner.fit(X, y + 100).decision_function(X)
    scores = np.c_[-scores, scores] if n_classes == 2 else scores
    expected = np.argsort(-scores, axis=1, kind="stable")[:, :5]
    labels, best = learner.top_k(X, 5)
    np.testing.assert_array_equal(labels, expected + 100)
    np.testing.assert_array_equal(best, np.take_along_axis(scores, expected, axis=1))
    np.testing.assert_array_equal(labels[:, 0], learner.predict(X))
    assert learner.top_k(X[:0], 1)[0].shape == (0, 1)
    with pytest.raises(ftc.InputError, match="k must be"):
        learner.top_k(X, 0)


def test_compacting_renumbers_the_terms_of_the_picked_rows(many):
    X, picked, scratch = many[0], np.array([5, 0, 77], np.int32), np.zeros(3000, np.int32)
    part, terms = shortlists.compact(as_rows(X), picked, scratch)
    assert sorted(terms) == sorted(set(X[picked].indices))
    np.testing.assert_allclose(part.to_dense(), X[picked][:, terms].toarray(), rtol=1e-6)
    assert not scratch.any()


def test_pruning_moves_the_mean_effect_of_dropped_weights_into_the_bias():
    table, bias = zero_table(2, 8), np.zeros(2, np.float32)
    table[:, :2] = [[1, 0.25], [-0.5, 4]]
    sizes = np.array([[0.1, 0.05], [9, 9], [0.5, 0.01]], np.float32)
    kept = shortlists.prune(table, np.array([2, 0], np.int32), sizes, 0.2, bias)
    assert kept.to_dense().tolist() == [[0, 0, 1], [4, 0, 0]]
    np.testing.assert_allclose(bias, [-0.5 * 0.05, 0.25 * 0.01])


def test_the_default_model_saves_sparse_weights_in_half_the_room(many, tmp_path, monkeypatch):
    monkeypatch.setattr("fasttextcat.pipeline.defaults._MAX_EXACT_CLASSES", 100)
    monkeypatch.setattr("fasttextcat.learners.solvers.hard_negatives._MAX_EXACT_OUTPUTS", 100)
    texts, y = as_texts(many[0][:900]), many[1][:900]
    model = ftc.TextClassifier().fit(texts, y)
    model.save(tmp_path / "model.ftc")
    loaded, weights = ftc.load(tmp_path / "model.ftc"), model.learner_.weights_
    np.testing.assert_array_equal(loaded.decision_function(texts), model.decision_function(texts))
    exact = SparseWeights(weights.table.with_data(weights.table.data * 1.001), weights.bias)
    assert len(pickle.dumps(exact)) - len(pickle.dumps(weights)) > 3.9 * len(weights.table.indices)
    forged = weights.stored_state()
    forged["outputs"] = forged["outputs"] + np.uint16(300)
    with pytest.raises(ValueError, match="outside"):
        SparseWeights.__new__(SparseWeights).restore_state(State(forged))
