cimport cython

from ..runtime.buffers cimport Buffer
from ..sparse.rows cimport RowReader, Rows
from ..runtime.types cimport Row


@cython.final
cdef class Weigher:
    cdef int tf, norm
    cdef const float[:] weights
    cdef Py_ssize_t n_columns, n_subwords
    cdef Rows expansions
    cdef list spare_readers

    cdef WeighingReader borrow(self)


@cython.final
cdef class WeighingReader(RowReader):
    cdef Weigher weigher
    cdef RowReader counts
    cdef Buffer value_memory, term_memory, sum_memory
    cdef float* sums

    cdef int weigh(self, Row* row) except -1 nogil
    cdef int add_subwords(self, Row counts, float unknown_value, Row* row) except -1 nogil
