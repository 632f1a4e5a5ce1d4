"""Shortcuts from texts to rows."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from synthetic import as_texts, word

import fasttextcat as ftc
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._core.text import corpus, weighing
from fasttextcat.features import ngrams


@pytest.mark.parametrize("n_words", [255, 256, 59_999, 60_000, 70_000])
def test_counts_are_exact_past_their_table_and_past_sixteen_bits(n_words):
    words = ["rare", "words", *["again"] * (n_words - 2)]
    texts = ["again rare", " ".join(words), " ".join(["again"] * n_words), "again words"]
    counter = ftc.Vectorizer(ngram_range=(1, 2), term_weight=None, norm=None).fit(texts)
    names = counter.get_feature_names_out()
    for text, row in zip(texts, counter.transform(texts), strict=True):
        tokens = text.split()
        counts = Counter([*tokens, *map(" ".join, pairwise(tokens))])
        expected = {term: 1 + np.log(count) for term, count in counts.items()}
        assert dict(zip(names[row.indices], row.data, strict=True)) == pytest.approx(expected)


def test_words_around_each_size_of_the_word_table_stay_apart():
    words = ["x" * size + end for size in range(40) for end in "ab"]
    words += [f"{word(number)}q" for number in range(40_000)]  # past 65,536 slots
    counter = ftc.Vectorizer(term_weight=None, norm=None).fit(words)
    assert counter.get_feature_names_out()[counter.transform(words).indices].tolist() == words


@pytest.mark.parametrize("term_weight", ["entropy", "nb", "redundancy"])
def test_a_large_corpus_is_counted_twice_for_the_same_model(
    examples, spy, monkeypatch, term_weight
):
    X, y, weights = examples(n_rows=90)
    texts = as_texts(X)

    def scores():
        features = ftc.Vectorizer(ngram_range=(1, 2), term_weight=term_weight)
        model = ftc.TextClassifier(ftc.MultinomialNB(), features)
        return model.fit(texts, y, sample_weight=weights).decision_function(texts)

    calls = spy(weighing.Weighed)
    once = scores()
    assert any(isinstance(counts, Rows) for _, counts in calls)
    calls.clear()
    monkeypatch.setattr("fasttextcat.features.counting._MAX_KEPT_COUNTS", 0)
    twice = scores()
    assert not any(isinstance(counts, Rows) for _, counts in calls)
    np.testing.assert_allclose(twice, once, atol=1e-4)


@pytest.mark.parametrize("min_df", [1, 2])
def test_ngrams_counted_in_many_tasks_are_the_same(examples, spy, monkeypatch, min_df):
    texts = as_texts(examples(n_terms=40)[0])
    whole, split = (ftc.Vectorizer(ngram_range=(1, 3), min_df=min_df, n_jobs=1) for _ in range(2))
    calls = spy(corpus.count_ngrams)
    expected = whole.fit_transform(texts)
    assert len(calls) == 2
    monkeypatch.setattr(ngrams, "_WORDS_PER_TASK", 50)
    assert (split.fit_transform(texts) != expected).nnz == 0
    assert len(calls) > 20
    assert split.get_feature_names_out().tolist() == whole.get_feature_names_out().tolist()
