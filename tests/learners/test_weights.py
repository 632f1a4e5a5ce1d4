import numpy as np
import pytest

from fasttextcat._data.matrices import as_rows
from fasttextcat.learners.stores.weights import DenseWeights, SparseWeights

RNG = np.random.default_rng(0)
X = RNG.random((40, 90)) * (RNG.random((40, 90)) < 0.5)


def table_of(n_outputs):
    """Rows from empty to full, and from tiny to large."""
    is_stored = RNG.random((90, n_outputs)) < np.linspace(0, 1, 90)[:, None] ** 4
    return RNG.normal(size=(90, n_outputs)) * is_stored * np.logspace(-3, 1, 90)[:, None]


@pytest.mark.parametrize("n_outputs", [1, 3, 8, 25, 56, 57, 301])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_every_store_scores_as_its_table_does(n_outputs, is_sparse):
    table, bias = table_of(n_outputs), RNG.normal(size=n_outputs)
    exact = SparseWeights(as_rows(table), bias) if is_sparse else DenseWeights(table, bias)
    rounded = exact.quantised()
    assert (abs(rounded.dense() - table) <= abs(table).max(axis=1, keepdims=True) / 120).all()
    for weights in exact, rounded:
        term_weights = RNG.random(91, np.float32)
        assert (weights.interleaved(term_weights) == term_weights).all()
        expected = X @ weights.dense() + bias
        np.testing.assert_allclose(weights.scores(as_rows(X)), expected, atol=1e-3)


@pytest.mark.parametrize("n_outputs", [40, 900])
def test_sparse_rows_of_every_length_score_as_dense_ones(n_outputs):
    rng = np.random.default_rng(0)
    sizes = rng.integers(0, 41, 300)[:, None]
    table = rng.normal(size=(300, n_outputs)) * (rng.random((300, n_outputs)).argsort() < sizes)
    X = rng.random((50, 300)) * (rng.random((50, 300)) < np.linspace(0, 1, 50)[:, None])
    plain = SparseWeights(as_rows(table), np.zeros(n_outputs))
    for weights in plain, plain.quantised():
        np.testing.assert_allclose(weights.scores(as_rows(X)), X @ weights.dense(), atol=1e-4)
