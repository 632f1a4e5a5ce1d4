cimport cython
from libc.stdint cimport uint8_t, uint32_t

from .buffers cimport Buffer
from .folding cimport Folder, Rules
from .texts cimport Text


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

    cdef int scan(self, Text text, Tokens* tokens) except -1 nogil
    cdef bint is_word(self, const Tokens* tokens, Py_ssize_t index) noexcept nogil
