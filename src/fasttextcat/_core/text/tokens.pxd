cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from ..runtime.buffers cimport Buffer
from ..runtime.primitives cimport lowest_bit, popcount
from .folding cimport Folder, Rules
from .texts cimport Text


cdef enum:
    MAX_TEXTS = 64  # that are scanned together


cdef struct Tokens:
    const uint8_t* bytes  # token i is bytes[starts[i]:ends[i]]; 16 more bytes are readable
    uint32_t* starts      # 8 more starts and ends are readable
    uint32_t* ends
    Py_ssize_t size


@cython.final
cdef class Tokenizer:
    cdef Folder folder
    cdef Rules rules
    cdef Buffer folded, starts, ends, cut_starts, cut_ends, origins
    cdef Py_ssize_t firsts[MAX_TEXTS + 1]  # text i has the tokens firsts[i] to firsts[i + 1]

    cdef Py_ssize_t scan(
        self, const Text* texts, Py_ssize_t n_texts, Tokens* tokens
    ) except -1 nogil
    cdef bint is_word(self, const Tokens* tokens, Py_ssize_t index) noexcept nogil


cdef inline uint32_t* list_bits(uint64_t mask, uint32_t base, uint32_t* out) noexcept nogil:
    """Writes the set bits' positions, in groups with no branch inside, and some waste after."""
    cdef uint32_t* end = out + popcount(mask)
    cdef int i
    for i in range(14):
        out[i] = base + lowest_bit(mask)
        mask &= mask - 1
    out += 14
    while mask:
        for i in range(6):
            out[i] = base + lowest_bit(mask)
            mask &= mask - 1
        out += 6
    return end
