"""Finds the n-grams that occur in enough texts, one length at a time."""

from functools import reduce
from itertools import pairwise

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Codes
from fasttextcat._core.text import corpus as kernel
from fasttextcat._core.text.pairs import PairTable
from fasttextcat._core.text.texts import Texts, concatenate
from fasttextcat.features.corpus import Tokenized, even_parts

_WORDS_PER_TASK = 1 << 24  # bounds a task's memory


def frequent_ngrams(corpus: Tokenized, longest: int, min_texts: int) -> list[Codes]:
    """For each length from 2, [n-gram, (prefix, last word, texts that hold it)].

    A prefix is a position in the list before, or among the corpus's words for length 2. An n-gram
    is never more frequent than its prefix, so rare prefixes are not extended.
    """
    levels: list[Codes] = []
    prefixes, n_prefixes = corpus.sequences, len(corpus.words)
    for length in range(1, longest):
        if levels:
            prefixes = _extended(prefixes, corpus.sequences, length - 1, levels[-1])
            n_prefixes = len(levels[-1])
        levels.append(_count(prefixes, n_prefixes, corpus, length, min_texts))
    return levels


def _count(
    prefixes: Texts, n_prefixes: int, corpus: Tokenized, length: int, min_texts: int
) -> Codes:
    counts = threads.run(
        lambda part: kernel.count_continued(part, n_prefixes), even_parts(prefixes)
    )
    sizes = reduce(np.add, counts)
    total = int(sizes.sum())
    n_tasks = max(len(threads.split(n_prefixes, 8 * total, 1)), total // _WORDS_PER_TASK + 1)
    cuts = np.searchsorted(np.cumsum(sizes), np.arange(1, n_tasks) * (total / n_tasks)).tolist()

    def count(ends: tuple[int, int]) -> Codes:
        first, n_words = ends[0], len(corpus.words)
        return kernel.count_ngrams(
            prefixes, corpus.sequences, length, first, sizes[first : ends[1]], n_words, min_texts
        )

    return np.concatenate(threads.run(count, pairwise([0, *cuts, n_prefixes])))


def _extended(prefixes: Texts, sequences: Texts, length: int, level: Codes) -> Texts:
    table = PairTable(level[:, 0].copy(), level[:, 1].copy(), np.arange(len(level), dtype=np.int32))
    ends = np.cumsum([0, *map(len, even_parts(sequences))]).tolist()

    def extend(rows: slice) -> Texts:
        return kernel.extend_prefixes(prefixes[rows], sequences[rows], length, table)

    return concatenate(threads.run(extend, map(slice, ends, ends[1:])))
