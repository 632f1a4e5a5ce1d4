cimport cython
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy

from .tokens cimport Tokens

cdef enum:
    SLACK = 16  # readable bytes past a word's start


@cython.final
cdef class Words:
    cdef readonly object data
    cdef uint32_t[:, ::1] edges
    cdef Tokens tokens


cdef inline void copy_word(char* target, const uint8_t* word, size_t size) noexcept nogil:
    """Writes up to SLACK bytes too many, since a copy of a fixed size needs no call."""
    memcpy(target, word, SLACK)
    if size > SLACK:
        memcpy(target, word, size)
