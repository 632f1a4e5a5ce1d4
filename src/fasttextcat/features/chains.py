"""How a vocabulary's n-grams are made of shorter ones."""

import numpy as np

from fasttextcat._base.arrays import Codes
from fasttextcat.features.vocabulary import Vocabulary


def ngram_links(vocabulary: Vocabulary) -> Codes:
    """[column, (length, the n-gram less its last word, the n-gram less its first word)].

    A word links to itself. A link below 0 or past the columns is to an n-gram that has no column.
    """
    ids, n_words = vocabulary.ids, len(vocabulary.words)
    prefixes, last_words = vocabulary.ngrams.T
    lengths, suffixes = np.ones(len(ids), np.int32), np.r_[ids[:n_words], ids[last_words]]
    lengths[n_words:] = 0
    for length in range(2, vocabulary.longest + 1):
        level = np.flatnonzero(lengths[prefixes] == length - 1)
        lengths[n_words + level] = length
        if length > 2:
            heads, tails = suffixes[prefixes[level]], ids[last_words[level]]
            suffixes[n_words + level] = vocabulary.pair_table.find_pairs(heads, tails)
    links = np.stack([lengths, np.r_[ids[:n_words], ids[prefixes]], suffixes], axis=1)
    return np.asarray(links.take(vocabulary.nodes, axis=0), np.int32)
