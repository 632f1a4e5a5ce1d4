cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t

from .tokens cimport Tokens
from .word_table cimport WordTable

cdef enum:
    MAX_WORD_BYTES = 96  # longer strings are no words, and get no subwords
    MAX_LENGTHS = 8
    MAX_SUBWORDS = (MAX_WORD_BYTES + 2) * MAX_LENGTHS


cdef struct Subwords:
    uint8_t bytes[MAX_WORD_BYTES + 32]
    uint32_t starts[MAX_SUBWORDS + 8]
    uint32_t ends[MAX_SUBWORDS + 8]
    int32_t ids[MAX_SUBWORDS]


@cython.final
cdef class SubwordFinder:
    cdef readonly WordTable table
    cdef int shortest, longest

    cdef Tokens cut(self, const Tokens* words, Py_ssize_t index, Subwords* out) noexcept nogil
    cdef Py_ssize_t find(self, const Tokens* words, Py_ssize_t index, Subwords* out) noexcept nogil
