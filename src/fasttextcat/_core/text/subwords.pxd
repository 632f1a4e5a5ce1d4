cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t

from .tokens cimport Tokens
from .word_table cimport WordTable

cdef enum:
    MAX_WORD_BYTES = 96  # longer strings are no words, and get no subwords
    MAX_LENGTHS = 8
    BATCH = 512
    MAX_SUBWORDS = (MAX_WORD_BYTES + 2) * MAX_LENGTHS


cdef struct Subwords:  # of some words, which are looked up together to share the wait for memory
    Py_ssize_t size
    Py_ssize_t n_bytes
    uint8_t bytes[BATCH + MAX_WORD_BYTES + 32]
    uint32_t starts[BATCH + MAX_SUBWORDS + 8]
    uint32_t ends[BATCH + MAX_SUBWORDS + 8]
    int32_t ids[BATCH + MAX_SUBWORDS]
    float shares[BATCH + MAX_SUBWORDS]  # of their word's unit vector


cdef inline bint is_full(const Subwords* found) noexcept nogil:
    return max(found.size, found.n_bytes) > BATCH


cdef inline Tokens as_tokens(Subwords* found) noexcept nogil:
    return Tokens(&found.bytes[0], &found.starts[0], &found.ends[0], found.size)


@cython.final
cdef class SubwordFinder:
    cdef readonly WordTable table
    cdef int shortest, longest

    cdef void cut(self, const Tokens* words, Py_ssize_t index, Subwords* out) noexcept nogil
