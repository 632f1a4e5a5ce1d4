import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC
from synthetic import counts_and_labels, unit_rows_and_labels

import fasttextcat as ftc

pytestmark = pytest.mark.filterwarnings("error::fasttextcat.errors.ConvergenceWarning")


def objectives(model, X, y, sample_weight=1.0):
    classes = np.unique(y)[-len(model.coef_) :]
    signs = np.where(np.asarray(y)[:, None] == classes, 1, -1)
    coef, bias = model.coef_.astype(float), np.asarray(model.intercept_, float)
    loss = np.maximum(0, 1 - signs * (X @ coef.T + bias)) ** (1 if model.loss == "hinge" else 2)
    return ((coef**2).sum(axis=1) + bias**2) / 2 + model.C * (loss.T * sample_weight).sum(axis=1)


def optimum(X, y, sample_weight=None, **settings):
    peer = LinearSVC(dual=settings["loss"] == "hinge", tol=1e-9, max_iter=10**6, **settings)
    return peer.fit(X, y, sample_weight)


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("n_classes", [2, 3, 11])
@pytest.mark.parametrize("C", [0.05, 1, 30])
@pytest.mark.parametrize("data", [counts_and_labels, unit_rows_and_labels])
def test_each_objective_is_within_a_thousandth_of_the_optimum(loss, n_classes, C, data):
    X, y = data(n_classes=n_classes, length=12)
    ours = objectives(ftc.LinearSVM(C=C, loss=loss).fit(X, y), X, y)
    assert (ours <= 1.001 * objectives(optimum(X, y, C=C, loss=loss), X, y)).all()


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "settings",
    [
        {"class_weight": {0: 5, 1: 0.2}},
        {"class_weight": "balanced"},
        {"fit_intercept": False},
        {"intercept_scaling": 5},
    ],
)
def test_weights_and_intercepts_mean_what_they_do_in_scikit_learn(loss, n_classes, settings):
    if settings.get("class_weight") == "balanced":
        pytest.importorskip("sklearn", "1.7", reason="earlier, it balances without the weights")
    X, y = unit_rows_and_labels(n_classes=n_classes)
    y[:60] = 0
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    ours = ftc.LinearSVM(loss=loss, tol=1e-8, **settings).fit(X, y, weights)
    theirs = optimum(X, y, weights, loss=loss, **settings)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=2e-3)


@pytest.mark.parametrize(("loss", "best"), [("squared_hinge", 4000), ("hinge", 4000)])
def test_it_converges_on_long_contradictory_rows(loss, best):
    X, y = sparse.csr_matrix([[0, 5000], [0, 5000], [1, 1], [1, 1]]), [0, 1, 0, 1]
    model = ftc.LinearSVM(C=1000, loss=loss).fit(X, y)
    assert objectives(model, X, y)[0] <= 1.001 * best


def test_very_many_classes_get_pruned_sparse_weights(monkeypatch):
    X, y = unit_rows_and_labels(n_rows=600, n_terms=3000, n_classes=20)
    dense = ftc.LinearSVM().fit(X, y)
    monkeypatch.setattr("fasttextcat.learners.solvers.lanes.fits_dense", lambda *shape: False)
    pruned = ftc.LinearSVM().fit(X, y)
    assert np.count_nonzero(pruned.coef_) < np.count_nonzero(dense.coef_)
    np.testing.assert_allclose(pruned.coef_, dense.coef_, atol=0.1)
    expected = X @ pruned.coef_.T + pruned.intercept_
    np.testing.assert_allclose(pruned.decision_function(X), expected, atol=1e-5)


def test_scattered_columns_give_the_model_of_packed_ones():
    X, y = unit_rows_and_labels(n_classes=11)
    columns = np.sort(np.random.default_rng(0).choice(300_000, X.shape[1], replace=False))[::-1]
    wide = sparse.csr_matrix((X.data, columns[X.indices], X.indptr), (X.shape[0], 300_000))
    packed, scattered = (ftc.LinearSVM(tol=1e-5).fit(rows, y) for rows in (X, wide))
    np.testing.assert_allclose(scattered.coef_[:, columns], packed.coef_, atol=0.02)
    assert np.count_nonzero(scattered.coef_) == np.count_nonzero(scattered.coef_[:, columns])
