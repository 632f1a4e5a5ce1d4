cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t

from ..runtime.buffers cimport Buffer
from ..text.tokens cimport Tokens
from ..text.word_table cimport WordTable
from .hashing cimport Buckets
from .row_queue cimport MOST_AT_ONCE, PATIENCE, RowQueue

cdef enum:
    CHUNK = 512  # tokens that are looked up together
    # In place of a number of rows:
    SKIPPED = -1
    ENDS_TEXT = -2


cdef struct Word:
    int32_t hash
    int32_t n_rows  # that its vector sums


cdef struct Pending:  # subwords that are hashed, and not yet queued
    int32_t entry
    int32_t end  # in `found`


@cython.final
cdef class Embedding:
    cdef WordTable dictionary
    cdef object owners
    cdef const float* table
    cdef Py_ssize_t width, n_words, shortest, longest, word_ngrams, cache_bytes
    cdef Py_ssize_t step  # between sums, which are padded
    cdef const float* end_row  # that of </s>, or NULL
    cdef Buckets buckets
    cdef const float* vectors  # of the first `n_summed` words
    cdef const Word* words
    cdef Py_ssize_t n_summed


@cython.final
cdef class Embedder:
    cdef Embedding embedding
    cdef RowQueue queue
    cdef uint32_t found[MOST_AT_ONCE + 16]
    cdef int32_t n_before[MOST_AT_ONCE + 1]
    cdef Pending pending[PATIENCE + 1]
    cdef Py_ssize_t n_found, n_pending
    cdef Buffer characters, vector_memory, word_memory
    cdef WordTable cache
    cdef Py_ssize_t capacity, budget
    cdef float* cached_vectors
    cdef Word* cached_words
    # For each token of the latest chunk:
    cdef const float* vectors[CHUNK]
    cdef const Word* words[CHUNK]

    cdef int look_up(self, const Tokens* chunk) except -1 nogil
    cdef int embed(
        self, const Tokens* tokens, Py_ssize_t index, int32_t id, Py_ssize_t entry
    ) except -1 nogil
    cdef int add_pending(self) except -1 nogil
    cdef Py_ssize_t list_rows(self, Py_ssize_t n_found) except -1 nogil
    cdef int64_t add_word_ngrams(
        self, const int32_t* hashes, Py_ssize_t size, float* target
    ) except -1 nogil
