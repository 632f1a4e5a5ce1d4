"""Walks the entries of a model file's dictionary, which it does not trust."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr, memcpy

from ..runtime.buffers cimport Buffer, room

import numpy as np

cdef enum:
    TRAILER = 9  # after a word and its NUL: a count, and a byte that marks a label


def read_entries(const uint8_t[::1] content, int64_t[::1] counts, uint8_t[::1] kinds):
    """Fills in each entry's count and kind, and gives the words' bytes and the bytes passed.

    A NUL ends each word. It stops with None if the content ends first.
    """
    cdef Buffer memory = Buffer()
    cdef Py_ssize_t i, size, place = 0, n_bytes = 0
    cdef const uint8_t* end
    for i in range(counts.shape[0]):
        if content.shape[0] - place <= TRAILER:
            return None
        end = <const uint8_t*>memchr(&content[place], 0, content.shape[0] - place - TRAILER)
        if end == NULL:
            return None
        size = end + 1 - &content[place]
        memcpy(<char*>room(memory, n_bytes + size) + n_bytes, &content[place], size)
        memcpy(&counts[i], end + 1, sizeof(int64_t))
        kinds[i] = end[TRAILER]
        place, n_bytes = place + size + TRAILER, n_bytes + size
    return memory.into_array(n_bytes, np.uint8), place
