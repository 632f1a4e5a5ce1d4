"""KernelSVM against scikit-learn's SVC."""

import pickle

import numpy as np
import pytest
from sklearn.svm import SVC
from synthetic import counts_and_labels, unit_rows_and_labels

import fasttextcat as ftc
from fasttextcat._core.solvers.kernel_rows import RowCache
from fasttextcat._data.matrices import as_rows
from fasttextcat._data.targets import as_targets


@pytest.mark.parametrize(
    "options",
    [
        {"C": 1},
        {"C": 10, "gamma": 0.3, "class_weight": {0: 0.05, 1: 2}},
        {"C": 100, "gamma": "auto", "class_weight": "balanced"},
        {"C": 0.001},
        {"C": 2, "kernel": "linear"},
        {"C": 1, "kernel": "poly", "degree": 3, "coef0": 0.5},
        {"C": 1, "kernel": "sigmoid", "gamma": 0.5, "coef0": -0.2},
    ],
    ids=str,
)
def test_binary_scores_match_svc(options):
    X, y = unit_rows_and_labels(n_rows=500, n_classes=3, length=10)
    ours, theirs = (kind(**options).fit(X[100:], y[100:] == 0) for kind in (ftc.KernelSVM, SVC))
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=0.01)


def test_the_fitted_attributes_give_the_scores():
    X, y = counts_and_labels(n_classes=3)
    model = ftc.KernelSVM(kernel="linear").fit(X, y)
    assert len(model.support_) < len(y)
    assert (model.support_vectors_ != X[model.support_]).nnz == 0
    expected = (X @ model.support_vectors_.T) @ model.dual_coef_.T + model.intercept_
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-4)


def test_each_class_is_a_weighted_svc_against_the_rest():
    X, y = unit_rows_and_labels(n_rows=300, length=10)
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y))
    scores = ftc.KernelSVM(1, gamma=1).fit(X, y, weights).decision_function(X)
    for label in range(4):
        expected = SVC(gamma=1).fit(X, y == label, weights).decision_function(X)
        np.testing.assert_allclose(scores[:, label], expected, atol=0.01)


def test_shrinking_takes_another_way_to_the_same_optimum():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(9000, 3))
    y = X[:, 0] * X[:, 1] + 0.02 * rng.normal(size=len(X)) > 0
    shrunk, plain = (ftc.KernelSVM(shrinking=on, tol=1e-4).fit(X, y) for on in (True, False))
    assert shrunk.n_iter_ != plain.n_iter_
    expected = SVC(C=10, tol=1e-4).fit(X, y).decision_function(X[:200])
    for model in shrunk, plain:
        np.testing.assert_allclose(model.decision_function(X[:200]), expected, atol=0.01)


@pytest.mark.parametrize("n_classes", [2, 6])
def test_with_short_rows_neither_the_cache_nor_threads_change_a_score(n_classes):
    X, y = unit_rows_and_labels(n_rows=600, n_classes=n_classes)
    expected = ftc.KernelSVM(n_jobs=1).fit(X, y).decision_function(X)
    for cache_size, n_jobs in (0, 1), (0, 4), (0.5, 3), (100, 4):
        model = ftc.KernelSVM(cache_size=cache_size, n_jobs=n_jobs).fit(X, y)
        np.testing.assert_array_equal(model.decision_function(X), expected)


def test_classes_share_the_kernel_rows_that_a_small_cache_must_compute_again(monkeypatch):
    X, y = unit_rows_and_labels(n_rows=400, n_classes=30, length=80)
    caches = []

    def recorded(*arguments):
        caches.append(RowCache(*arguments))
        return caches[-1]

    monkeypatch.setattr("fasttextcat.learners.solvers.kernel_svm.RowCache", recorded)
    whole, small, threaded = (
        ftc.KernelSVM(cache_size=cache_size, n_jobs=n_jobs).fit(X, y)
        for cache_size, n_jobs in [(100, 1), (0.1, 1), (0.1, 4)]
    )
    assert caches[1].n_computed < whole.n_iter_.sum()  # alone, a step takes about two rows
    np.testing.assert_allclose(small.decision_function(X), whole.decision_function(X), atol=0.005)
    np.testing.assert_array_equal(threaded.decision_function(X), small.decision_function(X))


@pytest.mark.parametrize("learner", [ftc.KernelSVM(), ftc.KNN(), ftc.Rocchio()], ids=repr)
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("absent", [0, 1])
def test_a_class_without_rows_is_never_chosen(learner, n_classes, absent):
    X, y = unit_rows_and_labels(n_classes=n_classes)
    kept = np.flatnonzero(y != absent)
    model = learner.trained(as_rows(X[kept]), as_targets(y, len(y)).take(kept))
    assert absent not in model.predict(X)
    np.testing.assert_array_equal(model.predict_proba(X).argmax(axis=1), model.predict(X))


def test_stopping_early_warns_and_an_overflow_is_an_error():
    X, y = counts_and_labels()
    with pytest.warns(UserWarning, match="did not reach"):
        ftc.KernelSVM(max_iter=5).fit(X, y)
    with pytest.raises(ftc.InputError, match="overflow"):
        ftc.KernelSVM(kernel="poly", degree=50, gamma=10).fit(X, y)


def test_a_state_whose_duals_do_not_fit_is_refused():
    model = ftc.KernelSVM().fit(np.eye(3), [0, 1, 0])
    model.duals_ = as_rows(np.ones((1, 500)))
    with pytest.raises(ftc.ModelFileError, match="duals"):
        pickle.loads(pickle.dumps(model))
