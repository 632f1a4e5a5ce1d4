cimport cython
from libc.stdint cimport int16_t, int32_t

from ..runtime.buffers cimport Buffer
from ..sparse.rows cimport Rows
from ..runtime.types cimport Row, offset_t

cdef enum:
    BATCH = 32   # queries that share one pass over the dense block
    PANEL = 64   # documents whose sums fit in registers
    VECTORS = 8  # of lanes in a panel
    TILE = 8192  # documents whose scores for one query stay in the first cache


cdef struct Factor:  # a query's frequent term
    int32_t offset   # within a panel
    float value


cdef struct Cursor:  # a query's other term, and the postings that it has yet to add
    offset_t at
    offset_t end
    float value


cdef struct Query:
    Factor* factors
    Cursor* cursors
    Py_ssize_t n_factors
    Py_ssize_t n_cursors
    Py_ssize_t n_postings


@cython.final
cdef class InvertedIndex:
    cdef readonly Rows postings
    cdef readonly Py_ssize_t n_documents, padded_size
    cdef Py_ssize_t n_frequent
    cdef const int16_t[::1] slots
    cdef Buffer memory
    cdef float* block


@cython.final
cdef class Product:
    cdef InvertedIndex index
    cdef Buffer factors, cursors
    cdef Query queries[BATCH]
    cdef Py_ssize_t size, work

    cdef int begin(self, const Row* rows, Py_ssize_t size) except -1 nogil
    cdef void set_frequent(self, Py_ssize_t start, Py_ssize_t stop, float** scores) noexcept nogil
    cdef void add_postings(self, Query* query, Py_ssize_t start, float* scores) noexcept nogil


cdef inline Py_ssize_t whole_panels(Py_ssize_t size) noexcept nogil:
    return (size + PANEL - 1) // PANEL * PANEL
