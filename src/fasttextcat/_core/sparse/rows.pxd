cimport cython

from ..runtime.buffers cimport Buffer
from ..runtime.types cimport Matrix, Row, offset_t


cdef class RowReader:
    cdef int read(self, Py_ssize_t index, Row* row) except -1 nogil
    cdef close(self)


cdef class RowSource:
    cdef readonly Py_ssize_t n_rows, n_terms

    cdef RowReader open(self)


@cython.final
cdef class Rows(RowSource):
    cdef readonly object indptr, indices, data
    cdef Matrix matrix


@cython.final
cdef class RowsBuilder:
    cdef Buffer starts, terms, values, spare
    cdef Py_ssize_t n_rows
    cdef offset_t size

    cdef int append(self, Row row, bint sort) except -1 nogil
    cdef Rows finish(self, Py_ssize_t n_terms)
