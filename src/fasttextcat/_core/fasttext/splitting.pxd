cimport cython

from ..runtime.buffers cimport Buffer
from ..text.texts cimport Text
from ..text.tokens cimport MAX_TEXTS, Tokens


@cython.final
cdef class Splitter:
    cdef Buffer bytes, starts, ends
    cdef Tokens tokens
    cdef Py_ssize_t firsts[MAX_TEXTS + 1]  # text i has the tokens firsts[i] to firsts[i + 1]

    cdef Py_ssize_t split(self, const Text* texts, Py_ssize_t n_texts) except -1 nogil
