"""Rocchio against its formula on dense arrays."""

import numpy as np
import pytest
from synthetic import rows_and_label_sets, unit_rows_and_labels

import fasttextcat as ftc
from fasttextcat.learners.stores.weights import SparseWeights


def prototype(X, members, weights, gamma=4):
    own, rest = (np.average(X[part], 0, weights[part]) for part in (members, ~members))
    clipped = np.maximum(16 * own - gamma * rest, 0)
    return clipped / np.linalg.norm(clipped), (own + rest) / 2


@pytest.mark.parametrize("n_classes", [2, 5])
def test_scores_are_cosines_with_the_prototypes(n_classes):
    X, y = unit_rows_and_labels(n_classes=n_classes)
    weights = np.random.default_rng(0).random(len(y))
    cosines = np.array([X @ prototype(X.toarray(), y == c, weights)[0] for c in range(n_classes)])
    expected = cosines[1] - cosines[0] if n_classes == 2 else cosines.T
    scores = ftc.Rocchio().fit(X, y, weights).decision_function(X)
    np.testing.assert_allclose(scores, expected, atol=1e-5)


def test_a_labels_boundary_is_halfway_between_its_rows_and_the_rest():
    X, label_sets = rows_and_label_sets()
    X, scores = X.toarray(), ftc.Rocchio().fit(X, label_sets).decision_function(X)
    for label in range(5):
        members = np.array([label in labels for labels in label_sets])
        direction, middle = prototype(X, members, np.ones(len(X)), gamma=48)
        np.testing.assert_allclose(scores[:, label], (X - middle) @ direction, atol=1e-5)


def test_thousands_of_classes_stay_sparse():
    X, y = unit_rows_and_labels(n_rows=4000, n_terms=1000, n_classes=2000)
    model = ftc.Rocchio().fit(X, y)
    assert isinstance(model.weights_, SparseWeights)
    assert len(model.weights_.table.indices) <= X.nnz
    assert model.score(X, y) > 0.9
