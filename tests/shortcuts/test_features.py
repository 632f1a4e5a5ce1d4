"""Shortcuts from texts to rows."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from synthetic import as_texts, word

import fasttextcat as ftc
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._core.text import corpus, weighing
from fasttextcat.features import ngrams, recipe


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


def test_scattered_words_give_way_to_their_subwords(monkeypatch):
    texts = [f"{word(n)}x {word(n // 3)}y usual words" for n in range(300)]
    monkeypatch.setattr(recipe, "_MANY_LONE_WORDS", 301)
    usual = ftc.Vectorizer.recommended(term_weight="idf").fit(texts).vocabulary_
    monkeypatch.setattr(recipe, "_MANY_LONE_WORDS", 300)
    scattered = ftc.Vectorizer.recommended(term_weight="idf").fit(texts)
    assert {"bax", "bay", "bay usual", "usual words", "[<ba]"} <= usual.keys()
    assert scattered.vocabulary_.keys() & {"bax", "bay", "bay usual", "usual words", "[<b]"} == {
        *("bay", "usual words", "[<b]")
    }
    assert scattered.transform(["bax"]).nnz


@pytest.mark.parametrize("n_words", [1, 40, 400])
def test_unknown_words_are_expanded_together_as_each_alone(n_words):
    vectorizer = ftc.Vectorizer(subwords=(1, 8), term_weight=None, norm=None)
    vectorizer.fit([" ".join(map(word, range(500)))])
    words = [word(n) * (1 + n % 24) + "q" for n in range(n_words)]
    together = vectorizer.transform([" ".join(words)]).toarray()
    np.testing.assert_allclose(together, vectorizer.transform(words).sum(axis=0), rtol=1e-4)
