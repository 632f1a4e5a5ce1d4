"""The terms of a corpus that pass the limits on how many texts hold them."""

from dataclasses import dataclass

import numpy as np

from fasttextcat._base.arrays import Codes
from fasttextcat._core.text.words import Words
from fasttextcat.features.analysis import are_field_breaks
from fasttextcat.features.corpus import Tokenized
from fasttextcat.features.ngrams import frequent_ngrams
from fasttextcat.features.vocabulary import NO_COLUMN, Vocabulary


@dataclass(frozen=True)
class Limits:
    ngram_range: tuple[int, int]
    min_texts: int
    max_texts: float
    ngram_min_texts: int
    max_ngrams: int | None = None


def candidate_terms(corpus: Tokenized, limits: Limits) -> tuple[Vocabulary, Codes]:
    """The vocabulary, with the commonest terms in the first columns, and their text counts."""
    least = max(limits.min_texts, limits.ngram_min_texts)
    levels = frequent_ngrams(corpus, limits.ngram_range[1], least)
    return terms_within(limits, corpus.words, corpus.document_frequencies(), levels)


def terms_within(
    limits: Limits, words: Words, by_word: Codes, levels: list[Codes]
) -> tuple[Vocabulary, Codes]:
    """The same from the text counts of the words, and the n-grams as `frequent_ngrams` gives."""
    shortest, longest = limits.ngram_range
    counts = np.concatenate([by_word, *(level[:, 2] for level in levels)])
    firsts = np.cumsum([0, len(words), *map(len, levels)], dtype=np.int32)
    ngrams = np.concatenate([np.empty((0, 2), np.int32), *(level[:, :2] for level in levels)])
    ngrams[:, 0] += firsts[:-2].repeat(np.diff(firsts)[1:])
    wanted = (counts >= max(limits.min_texts, 1)) & (counts <= limits.max_texts)
    wanted[: firsts[shortest - 1]] = False
    if (is_break := are_field_breaks(words)).any():
        crossing = [is_break]
        for level in levels:
            crossing.append(crossing[-1][level[:, 0]] | is_break[level[:, 1]])
        wanted &= ~np.concatenate(crossing)
    ngram_counts = counts[len(words) :]
    wanted[len(words) :] &= ngram_counts >= limits.ngram_min_texts
    if limits.max_ngrams is not None and len(ngrams) > limits.max_ngrams:
        too_rare = np.partition(ngram_counts, -limits.max_ngrams - 1)[-limits.max_ngrams - 1]
        wanted[len(words) :] &= ngram_counts > too_rare
    nodes = np.flatnonzero(wanted)
    rarity = ~np.minimum(counts[nodes], 0xFFFF).astype(np.uint16)  # NumPy sorts 16 bits by radix
    nodes = nodes[np.argsort(rarity, kind="stable")]
    everything = Vocabulary(words, ngrams, np.full(len(counts), NO_COLUMN, np.int32), longest)
    return everything.with_columns(nodes), counts[nodes]
