"""Counts of terms that add up across the parts of a corpus, wherever those were counted."""

from dataclasses import dataclass

import numpy as np

from fasttextcat._base.arrays import Codes
from fasttextcat._core.text.word_table import WordTable
from fasttextcat._core.text.words import Words
from fasttextcat.features.candidates import Limits, terms_within
from fasttextcat.features.corpus import Tokenized
from fasttextcat.features.ngrams import frequent_ngrams
from fasttextcat.features.vocabulary import Vocabulary


@dataclass(frozen=True)
class DocumentFrequencies:
    """How many texts hold each word and n-gram. `levels` are as `frequent_ngrams` gives them."""

    words: Words
    by_word: Codes
    levels: list[Codes]

    @staticmethod
    def of(corpus: Tokenized, longest: int) -> "DocumentFrequencies":
        """Nothing is left out, since a term that is rare here may be frequent in the whole."""
        return DocumentFrequencies(
            corpus.words, corpus.document_frequencies(), frequent_ngrams(corpus, longest, 1)
        )

    @staticmethod
    def merge(parts: list["DocumentFrequencies"]) -> "DocumentFrequencies":
        """The counts of consecutive parts, with the terms in the order that the whole gives."""
        table = WordTable()
        word_places = [table.add_words(part.words) for part in parts]
        counts = np.concatenate([part.by_word for part in parts])
        by_word = np.bincount(np.concatenate(word_places), counts, table.size).astype(np.int32)
        levels, prefix_places = [], word_places
        for found in zip(*(part.levels for part in parts), strict=True):
            renumbered = [
                np.c_[prefixes[level[:, 0]], words[level[:, 1]], level[:, 2]]
                for level, prefixes, words in zip(found, prefix_places, word_places, strict=True)
            ]
            merged, places = _add_repeats(np.concatenate(renumbered))
            levels.append(merged)
            prefix_places = np.split(places, np.cumsum([len(level) for level in found])[:-1])
        return DocumentFrequencies(table.words(), by_word, levels)

    def candidates(self, limits: Limits) -> tuple[Vocabulary, Codes]:
        """What `candidate_terms` gives for the texts that were counted."""
        return terms_within(limits, self.words, self.by_word, self.levels)


def _add_repeats(level: Codes) -> tuple[Codes, Codes]:
    """Each n-gram once, by prefix and then by first coming; and where each given one went."""
    keys = level[:, 0].astype(np.int64) << 32 | level[:, 1]
    _, firsts, distinct = np.unique(keys, return_index=True, return_inverse=True)
    order = np.lexsort((firsts, level[firsts, 0]))
    places = np.argsort(order).astype(np.int32)[distinct]
    merged = level[firsts[order]]
    merged[:, 2] = np.bincount(places, level[:, 2], len(merged))
    return merged, places
