"""Finds the texts that are copies of one another."""

import numpy as np

from fasttextcat._base.arrays import Array
from fasttextcat._core.search import pool
from fasttextcat.features.corpus import AnyTokenized


def first_copies(corpus: AnyTokenized) -> Array:
    """For each text, the first row that has the same tokens."""
    prints = np.zeros(len(corpus), np.uint64)
    for field in corpus.parts:
        prints = prints * np.uint64(31) + pool.fingerprints(field.sequences)
    _, firsts, places = np.unique(prints, return_index=True, return_inverse=True)
    return firsts[places]
