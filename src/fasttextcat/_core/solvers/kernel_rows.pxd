cimport cython
from cpython.pythread cimport PyThread_type_lock
from libc.stdint cimport int32_t

from ..search.inverted cimport InvertedIndex, Product
from ..sparse.rows cimport Rows
from ..runtime.types cimport Row


@cython.final
cdef class Kernel:
    cdef readonly InvertedIndex index
    cdef const float[::1] sizes
    cdef readonly str name
    cdef readonly int kind, degree
    cdef readonly float gamma, coef0

    cdef void apply(
        self, float* dots, const float* sizes, float own_size, Py_ssize_t count
    ) noexcept nogil
    cdef int fill(
        self, Product product, const Row* rows, const float* own_sizes, Py_ssize_t count,
        float** results, Py_ssize_t* budget,
    ) except -1 nogil


@cython.final
cdef class RowCache:
    cdef Kernel kernel
    cdef Rows rows
    cdef float[:, ::1] store
    cdef int32_t[::1] slot_of, row_of, pins, recent
    cdef Py_ssize_t hand
    cdef readonly Py_ssize_t n_computed
    cdef PyThread_type_lock lock

    cdef const float* pin(self, Py_ssize_t row) noexcept nogil
    cdef void unpin(self, const float* values) noexcept nogil
    cdef void hide_cached(self, const int32_t* rows, float* urgency, Py_ssize_t size) noexcept nogil
    cdef Py_ssize_t claim(self) noexcept nogil
    cdef const float* compute(
        self, Product product, const int32_t* wanted, Py_ssize_t count, Py_ssize_t* budget
    ) except NULL nogil
