"""Shortcuts from a fitted model to its answers."""

import numpy as np
import pytest
from synthetic import as_texts, texts_and_labels

import fasttextcat as ftc
from fasttextcat._core.scoring import one_text, scorers
from fasttextcat._core.search import hamming, neighbours
from fasttextcat._core.solvers import mlp
from fasttextcat.learners.stores import weights as stores
from fasttextcat.pipeline import compaction


@pytest.mark.parametrize("is_sparse", [False, True])
def test_quantised_weights_give_nearly_the_exact_scores(examples, monkeypatch, is_sparse):
    X, y, weights = examples(n_classes=6)
    texts = as_texts(X)
    monkeypatch.setattr(compaction, "_MIN_QUANTISED_BYTES", 0)
    monkeypatch.setattr(compaction, "_LEAST_FOLDED_SHARE", 0)
    if is_sparse:
        monkeypatch.setattr(stores, "_MAX_DENSE_OUTPUTS", 1)
        monkeypatch.setattr(stores, "_MAX_DENSE_WEIGHTS", 0)
    exact, rounded = (
        ftc.TextClassifier(quantise=quantise).fit(texts, y, sample_weight=weights)
        for quantise in (False, True)
    )
    store = stores.SparseWeights if is_sparse else stores.QuantisedWeights
    assert isinstance(rounded.learner_.weights_, store)
    assert (rounded.learner_.coef_ != exact.learner_.coef_).any()
    assert rounded.vectorizer_.map_.folded
    assert exact.vectorizer_.map_.folded != is_sparse
    texts += [f"{text}s" for text in texts]  # which end in unknown words
    found, expected = (
        model.learner_.decision_function(model.vectorizer_.transform(texts))
        for model in (rounded, exact)
    )
    np.testing.assert_allclose(found, expected, atol=0.03)
    np.testing.assert_allclose(rounded.predict_proba(texts), exact.predict_proba(texts), atol=0.05)


@pytest.mark.parametrize("n_classes", [2, 6])
def test_interleaved_weights_score_as_the_matrix_does(spy, monkeypatch, n_classes):
    texts, labels = texts_and_labels(n_classes=n_classes)
    monkeypatch.setattr(compaction, "_MIN_QUANTISED_BYTES", 0)
    calls = spy(scorers.DenseScorer if n_classes == 2 else scorers.QuantisedScorer)
    model = ftc.TextClassifier(vectorizer=ftc.Vectorizer(), quantise=True).fit(texts, labels)
    assert np.may_share_memory(calls[-1][0], model.vectorizer_.map_.weights)
    expected = model.vectorizer_.transform(texts) @ model.learner_.coef_.T
    expected = (expected + model.learner_.intercept_).squeeze()
    np.testing.assert_allclose(model.decision_function(texts), expected, atol=1e-4)


@pytest.mark.parametrize("n_classes", [2, 11])
def test_one_text_is_answered_as_in_a_batch_on_both_sides_of_the_length_limit(spy, n_classes):
    lengths, kernel = [], one_text.OneText

    class Watched:
        def __init__(self, *arguments):
            self.inner = kernel(*arguments)

        def classify(self, text, *arguments):
            lengths.append(len(text))
            return self.inner.classify(text, *arguments)

    texts, labels = texts_and_labels(n_classes=n_classes)
    spy(kernel, Watched)
    model = ftc.TextClassifier().fit(texts, labels)
    long = " ".join(texts) * 9
    asked = [*texts[:20], "", "ξξξ", long[:99_999], long[:100_000]]
    for least in 0, 0.9:
        assert [model.classify(t, least) for t in asked] == list(model.classify_many(asked, least))
    assert max(lengths) == 99_999


@pytest.mark.parametrize(
    ("learner", "constant", "kernel"),
    [
        (ftc.KNN(), "learners.base.scorer._SCORES_PER_BATCH", neighbours.tally),
        (ftc.KNN(), "learners.knn._NEIGHBOURS_PER_BATCH", neighbours.tally),
        (ftc.MLP((8,)), "learners.mlp._UNITS_PER_BATCH", mlp.rectified),
    ],
)
def test_scores_in_batches_equal_those_at_once(
    examples, spy, monkeypatch, learner, constant, kernel
):
    X, y, weights = examples(n_rows=90)
    texts = as_texts(X)
    model = ftc.TextClassifier(learner, n_jobs=1).fit(texts, y, sample_weight=weights)
    calls = spy(kernel)

    def answers():
        calls.clear()
        arrays = model.predict_proba(texts), *model.top_k(texts, 2)
        return [*(array.tolist() for array in arrays), list(model.predict(texts))], len(calls)

    expected, n_calls = answers()
    monkeypatch.setattr(f"fasttextcat.{constant}", 70)
    found, n_batches = answers()
    assert found == expected
    assert n_batches > n_calls


def test_codes_decoded_in_batches_give_the_same_classes(spy, monkeypatch):
    texts, labels = texts_and_labels(n_classes=6)
    X = ftc.Vectorizer().fit_transform(texts)
    model = ftc.ECOC(ftc.LinearSVM(), decoding="hamming", n_jobs=1).fit(X, labels)
    expected, calls = model.predict(X), spy(hamming.pack)
    monkeypatch.setattr("fasttextcat.multiclass.ecoc._BIT_SCORES_PER_BATCH", 1000)
    np.testing.assert_array_equal(model.predict(X), expected)
    assert len(calls) > 1


def test_an_explanation_in_batches_is_the_same(spy, monkeypatch):
    texts, labels = texts_and_labels(n_rows=90)
    model = ftc.TextClassifier(ftc.KNN()).fit(texts, labels)
    calls = spy(neighbours.tally)
    expected, n_calls = model.explain(texts[0]), len(calls)
    monkeypatch.setattr("fasttextcat.learners.base.scorer._VALUES_PER_BATCH", 40)
    assert model.explain(texts[0]) == expected
    assert len(calls) > 2 * n_calls


def test_classify_many_reads_a_batch_at_a_time_and_loses_no_text():
    texts, labels = texts_and_labels()
    model, stream = ftc.TextClassifier().fit(texts, labels), iter(texts * 20)
    answers = model.classify_many(stream)
    first = next(answers)
    assert 0 < stream.__length_hint__() < 20 * len(texts)
    assert [first, *answers] == list(map(model.classify, texts)) * 20
