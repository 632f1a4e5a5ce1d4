"""Shortcuts of the learners' fits."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from synthetic import texts_and_labels, unit_rows_and_labels

import fasttextcat as ftc
from fasttextcat._base import threads
from fasttextcat._core.scoring import tables
from fasttextcat._core.search import shortlists
from fasttextcat._core.solvers import kernel_rows, svm, tree
from fasttextcat.learners import tree as tree_learner
from fasttextcat.learners.solvers import hard_negatives, kernel_svm
from fasttextcat.learners.stores import weights as stores
from fasttextcat.pipeline import trainer


def scores_of(learner, X, y, weights):
    return learner.fit(X, y, sample_weight=weights).decision_function(X)


def test_scattered_columns_are_packed_for_the_same_model(examples, spy):
    X, y, weights = examples(n_classes=11)
    columns = np.random.default_rng(0).choice(100_001, X.shape[1], replace=False)
    wide = sparse.csr_matrix((X.data, columns[X.indices], X.indptr), (X.shape[0], 100_001))
    calls = spy(tables.scatter)
    plain = scores_of(ftc.LinearSVM(tol=1e-5), X, y, weights)
    assert not calls
    packed = scores_of(ftc.LinearSVM(tol=1e-5), wide, y, weights)
    assert calls
    np.testing.assert_allclose(packed, plain, atol=0.02)


def test_nearest_negatives_take_a_weight_as_so_many_copies():
    X, y = unit_rows_and_labels(n_rows=600, n_classes=30)
    weights = np.random.default_rng(0).integers(4, size=len(y))
    copies = np.repeat(np.arange(len(y)), weights)
    weighted = ftc.LinearSVM(negatives="nearest").fit(X, y, sample_weight=weights)
    repeated = ftc.LinearSVM(negatives="nearest").fit(X[copies], y[copies])
    np.testing.assert_allclose(weighted.coef_, repeated.coef_, atol=1e-5)


def test_many_classes_are_trained_on_their_nearest_negatives(examples, spy, monkeypatch):
    X, y, weights = examples(n_rows=1200, n_terms=2000, n_classes=60, length=40)
    calls = spy(shortlists.compact)
    plain = scores_of(ftc.LinearSVM(), X, y, weights)
    assert not calls
    monkeypatch.setattr(hard_negatives, "_MAX_EXACT_OUTPUTS", 59)
    mined = scores_of(ftc.LinearSVM(), X, y, weights)
    assert calls
    is_clear = plain.max(axis=1) > 0
    assert np.mean(plain[np.arange(len(y)), mined.argmax(axis=1)][is_clear] > 0) > 0.99
    assert np.corrcoef(mined[plain > 0], plain[plain > 0])[0, 1] > 0.8


@pytest.mark.parametrize(
    ("learner", "tolerance"),
    [
        (ftc.LinearSVM, 0.1),
        (ftc.LogisticRegression, 0.25),
        (ftc.MultinomialNB, 1e-3),
        (ftc.ComplementNB, 1e-3),
        (ftc.Rocchio, 1e-4),
    ],
)
def test_a_sparse_store_scores_as_the_dense_one(examples, monkeypatch, learner, tolerance):
    X, y, weights = examples(n_classes=12)
    dense = learner().fit(X, y, sample_weight=weights)
    monkeypatch.setattr(stores, "_MAX_DENSE_OUTPUTS", 11)
    monkeypatch.setattr(stores, "_MAX_DENSE_WEIGHTS", 0)
    pruned = learner().fit(X, y, sample_weight=weights)
    assert isinstance(dense.weights_, stores.DenseWeights)
    assert isinstance(pruned.weights_, stores.SparseWeights)
    expected = dense.decision_function(X)
    np.testing.assert_allclose(pruned.decision_function(X), expected, atol=tolerance)


def test_a_ninth_class_makes_a_markov_chain_sparse_and_changes_no_other():
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(list("abcdef"), 30)) for _ in range(90)]
    labels = np.arange(90) % 9
    vectorizer = ftc.TextClassifier(ftc.MarkovChain()).fit(texts, labels).vectorizer_
    X = vectorizer.transform(texts)
    eight = ftc.MarkovChain().fit(X[labels < 8], labels[labels < 8])
    nine = ftc.MarkovChain().fit(X, labels)
    assert isinstance(eight.weights_, stores.DenseWeights)
    assert isinstance(nine.weights_, stores.SparseWeights)
    few, more = eight.decision_function(X), nine.decision_function(X)[:, :8]
    np.testing.assert_allclose(more - more[:, :1], few - few[:, :1], atol=1e-3)


def test_eight_outputs_in_lanes_equal_each_alone(examples, spy):
    X, y, weights = examples(n_classes=9)
    calls = spy(svm.solve)
    together = ftc.LinearSVM(tol=1e-5).fit(X, y, sample_weight=weights)
    assert sorted(call[3].shape[1] for call in calls) == [1, 8]
    for column in 0, 8:
        is_member = [column in np.atleast_1d(labels) for labels in y]
        alone = scores_of(ftc.LinearSVM(tol=1e-5), X, is_member, weights)
        np.testing.assert_allclose(together.decision_function(X)[:, column], alone, atol=0.02)


def test_a_small_kernel_cache_finds_the_same_optimum(examples, spy, monkeypatch):
    X, y, weights = examples(n_rows=300, n_classes=6, length=120)
    whole = ftc.KernelSVM(tol=1e-4).fit(X, y, sample_weight=weights)
    monkeypatch.setattr(kernel_svm, "_COSTLY_ROW", 1)
    monkeypatch.setattr(kernel_svm, "_MAX_TOGETHER", 4)
    calls = spy(kernel_rows.RowCache)
    small = ftc.KernelSVM(tol=1e-4, cache_size=0.01).fit(X, y, sample_weight=weights)
    _, rows, n_bytes, _ = calls[0]
    assert n_bytes < 4 * len(rows) ** 2
    assert (small.n_iter_ != whole.n_iter_).any()
    np.testing.assert_allclose(small.decision_function(X), whole.decision_function(X), atol=0.005)


def test_a_tree_is_the_same_with_and_without_its_table_of_logarithms(examples, spy, monkeypatch):
    X, y, weights = examples()
    calls = spy(tree.grow)
    tabled = scores_of(ftc.DecisionTree(), X, y, weights)
    assert calls[-1][4] is not None
    monkeypatch.setattr(tree_learner, "_MAX_TABLE", 0)
    computed = scores_of(ftc.DecisionTree(), X, y, weights)
    assert calls[-1][4] is None
    np.testing.assert_allclose(computed, tabled, atol=1e-5)


@pytest.mark.parametrize("n_classes", [950, 951])
def test_the_default_loses_little_where_it_turns_to_near_rows(n_classes):
    texts, labels = texts_and_labels(n_rows=7000, n_terms=3000, n_classes=n_classes, length=24)
    model = ftc.TextClassifier().fit(texts[:5000], labels[:5000])
    exact = ftc.TextClassifier(quantise=False).set_params(learner__negatives="all")
    assert model.learner_.negatives == ("all" if n_classes == 950 else "nearest")
    assert (model.vectorizer_.map_.folded, len(model.classes_)) == (True, n_classes)
    expected = exact.fit(texts[:5000], labels[:5000]).score(texts[5000:], labels[5000:])
    assert model.score(texts[5000:], labels[5000:]) > expected - 0.01 > 0.15


@pytest.mark.parametrize("n_classes", [2, 40])
def test_the_default_is_the_same_on_any_threads_and_with_its_fits_in_turn(n_classes, monkeypatch):
    texts, labels = texts_and_labels(n_rows=2000, n_terms=3000, n_classes=n_classes)
    monkeypatch.setattr(threads, "_WORK_PER_THREAD", 1000)
    models = [ftc.TextClassifier(n_jobs=n_jobs).fit(texts, labels) for n_jobs in (1, 2, 16)]
    monkeypatch.setattr(trainer, "_MAX_SIDE_BY_SIDE", 0)
    models.append(ftc.TextClassifier(n_jobs=16).fit(texts, labels))
    assert len({pickle.dumps(model.set_params(n_jobs=None)) for model in models}) == 1
