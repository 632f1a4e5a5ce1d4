import numpy as np
import pytest
from scipy import sparse as scipy_sparse

from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import as_rows
from fasttextcat.learners.stores.weights import DenseWeights, SparseWeights


def random_matrix(n_rows, n_terms, density, seed=0):
    return scipy_sparse.random(n_rows, n_terms, density, "csr", np.float32, seed)


@pytest.mark.parametrize("size", [0, 1, 16, 17, 96, 97, 399, 5000])
@pytest.mark.parametrize("n_terms", [6000, 2**24 + 9, 2**30])
def test_rows_of_any_length_are_sorted(size, n_terms):
    terms = n_terms - 1 - np.random.default_rng(0).choice(6000, size, replace=False)
    terms = (terms // np.arange(1, 3).repeat(size)[::2][:size]).astype(np.int32)
    terms = terms[np.sort(np.unique(terms, return_index=True)[1])]
    values = np.arange(len(terms), dtype=np.float32)
    rows = Rows(np.array([0, len(terms)]), terms, values, n_terms).collect()
    np.testing.assert_array_equal(rows.indices, np.sort(terms))
    np.testing.assert_array_equal(rows.data, np.argsort(terms))


@pytest.mark.parametrize("density", [0.002, 0.3])
def test_products_and_transposes_match_scipy(density):
    left, right = random_matrix(30, 200, 0.05), random_matrix(200, 900, density, 1)
    product = csr.multiply(as_rows(left), as_rows(right)).to_scipy()
    assert product.has_canonical_format
    np.testing.assert_allclose(product.toarray(), (left @ right).toarray(), rtol=1e-5)
    np.testing.assert_array_equal(csr.transpose(as_rows(right)).to_dense(), right.T.toarray())


@pytest.mark.parametrize("n_outputs", [1, 2, 7, 8, 9, 20, 31, 33, 150])
def test_every_store_scores_as_a_dense_product(n_outputs):
    X, table = random_matrix(40, 300, 0.4), random_matrix(300, n_outputs, 0.6, 1)
    table.data -= 0.5
    bias = np.linspace(-1, 1, n_outputs)
    dense = DenseWeights(table.toarray(), bias)
    for weights in dense, dense.quantised(), SparseWeights(as_rows(table), bias):
        np.testing.assert_allclose(weights.dense(), table.toarray(), atol=0.5 / 254)
        scores = weights.scores(as_rows(X))
        np.testing.assert_allclose(scores, X @ weights.dense() + bias, atol=1e-4)
        best = scores.argmax(axis=1) if n_outputs > 1 else scores[:, 0] > 0
        np.testing.assert_array_equal(weights.best(as_rows(X)), best)
