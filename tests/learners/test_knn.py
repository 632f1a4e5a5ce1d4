"""KNN against dense arithmetic and scikit-learn."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier
from synthetic import counts_and_labels, rows_and_label_sets, unit_rows_and_labels

import fasttextcat as ftc
from fasttextcat._data.matrices import as_rows


def distances(queries, documents, metric):
    """Exact for small whole numbers, so that ties are true ties."""
    if metric == "jaccard":
        queries, documents = (queries != 0).astype(float), (documents != 0).astype(float)
    dots = (queries @ documents.T).toarray()
    own, sizes = (np.asarray(X.multiply(X).sum(axis=1)) for X in (queries, documents))
    if metric == "jaccard":
        return 1 - dots / np.maximum(own + sizes.T - dots, 1)
    return -dots if metric == "dot" else np.sqrt(own + sizes.T - 2 * dots)


def whole_numbers(n_rows, n_terms, length, low, rng):
    terms = (n_terms * rng.random(n_rows * length) ** 3).astype(int)
    places = rng.integers(n_rows, size=len(terms)), terms
    values = rng.integers(low, 4, len(terms)).astype(float)
    return sparse.csr_matrix((values, places), (n_rows, n_terms))


def assert_exact(documents, queries, k, metric):
    model = ftc.KNN(metric=metric).fit(documents, np.arange(documents.shape[0]) % 2)
    found_distances, found = model.kneighbors(queries, k)
    expected = distances(queries, documents, metric)
    np.testing.assert_array_equal(found, np.argsort(expected, axis=1, kind="stable")[:, :k])
    np.testing.assert_allclose(found_distances, np.sort(expected, axis=1)[:, :k], atol=1e-5)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    st.integers(2, 300),
    st.integers(1, 400),
    st.integers(0, 40),
    st.integers(1, 300),
    st.sampled_from(["dot", "euclidean", "jaccard"]),
)
def test_neighbours_are_exact_and_ties_go_to_the_earlier(n_rows, n_terms, length, k, metric):
    rng = np.random.default_rng(n_rows)
    documents, queries = (whole_numbers(n, n_terms, length, -2, rng) for n in (n_rows, 35))
    assert_exact(documents, queries, min(k, n_rows), metric)


@pytest.mark.parametrize("metric", ["dot", "euclidean", "jaccard"])
@pytest.mark.parametrize(("n_terms", "length", "k"), [(20000, 3, 30), (500, 25, 30), (3000, 2, 90)])
def test_they_stay_exact_over_several_tiles(metric, n_terms, length, k):
    rng = np.random.default_rng(0)
    documents, queries = (whole_numbers(n, n_terms, length, -1, rng) for n in (17001, 40))
    assert_exact(documents, queries, k, metric)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_it_agrees_with_scikit_learn(metric, weights):
    X, y = counts_and_labels()
    X.data *= np.random.default_rng(0).uniform(0.5, 1.5, X.nnz)
    ours, theirs = (
        kind(7, metric=metric, weights=weights).fit(X[40:], y[40:])
        for kind in (ftc.KNN, KNeighborsClassifier)
    )
    np.testing.assert_allclose(ours.predict_proba(X[:40]), theirs.predict_proba(X[:40]), atol=1e-5)
    np.testing.assert_array_equal(ours.predict(X[:40]), theirs.predict(X[:40]))
    for queries in X[:40], None:
        np.testing.assert_allclose(ours.kneighbors(queries), theirs.kneighbors(queries), atol=1e-4)


def test_an_answer_does_not_depend_on_its_batch():
    X, y = unit_rows_and_labels()
    model = ftc.KNN().fit(X, y)
    alone = np.hstack([model.kneighbors(row) for row in X[:40]])
    np.testing.assert_array_equal(alone, model.kneighbors(X[:40]))


def test_votes_are_similarity_times_sample_weight_and_weightless_rows_are_left_out():
    X = [[1, 0], [1, 0], [0.6, 0.8], [0, 1]]
    model = ftc.KNN(2).fit(X, ["c", "a", "b", "a"], sample_weight=[0, 0.2, 1, 1])
    np.testing.assert_allclose(model.predict_proba([[2, 0]]), [[0.25, 0.75, 0]], atol=1e-5)
    positions, similarities = model._neighbours(as_rows([[2, 0]]))
    assert positions.tolist() == [[1, 2]]
    np.testing.assert_allclose(similarities, [[1, 0.6]], atol=1e-6)
    assert [one.label for one in model.nearest_examples(as_rows([[2, 0]]))] == ["a", "b"]


@pytest.mark.parametrize("weights", ["similarity", "uniform", "distance"])
def test_rows_with_nothing_in_common_do_not_vote(weights):
    model = ftc.KNN(3, weights=weights).fit(np.eye(5, 6), list("aabbb"))
    shares = model.predict_proba(np.eye(6)[4:])
    np.testing.assert_allclose(shares, [[0, 1], [0.4, 0.6]], atol=1e-5)


def test_weights_count_as_copies_in_any_unit():
    X, y = unit_rows_and_labels()
    copies = np.random.default_rng(0).integers(0, 5, 200)
    repeated = np.arange(200).repeat(copies)
    expected = ftc.KNN(7).fit(X[repeated], y[repeated]).predict_proba(X[200:])
    for unit in 1, 100:
        model = ftc.KNN(7).fit(X[:200], y[:200], copies * unit)
        np.testing.assert_allclose(model.predict_proba(X[200:]), expected, atol=1e-5)


def test_a_label_is_chosen_by_more_than_half_of_the_votes():
    X, label_sets = rows_and_label_sets()
    model = ftc.KNN(4, weights="uniform").fit(X, label_sets)
    indicator = np.array([np.isin(range(5), labels) for labels in label_sets])
    shares = indicator[model.kneighbors(X, return_distance=False)].mean(axis=1)
    np.testing.assert_array_equal(model.predict_proba(X), shares)
    assert model.predict(X) == [np.flatnonzero(row > 0.5).tolist() for row in shares]


def test_a_row_is_not_its_own_neighbour_even_among_copies():
    found = ftc.KNN(2).fit(np.ones((5, 1)), [0, 1, 0, 1, 0]).kneighbors(return_distance=False)
    assert found.tolist() == [[1, 2], [0, 2], [0, 1], [0, 1], [0, 1]]


def test_asking_for_more_neighbours_than_rows_is_an_error():
    with pytest.raises(ftc.InputError, match="from 1 to 2"):
        ftc.KNN().fit(np.eye(2), [0, 1]).kneighbors(np.eye(2), 3)


def test_a_state_whose_labels_do_not_fit_the_index_is_refused():
    model = ftc.KNN().fit(np.eye(3), [0, 1, 0])
    model.row_labels_, model.row_weights_ = model.row_labels_.slice(0, 2), np.ones(2)
    with pytest.raises(ftc.ModelFileError, match="wrong shape"):
        pickle.loads(pickle.dumps(model))
