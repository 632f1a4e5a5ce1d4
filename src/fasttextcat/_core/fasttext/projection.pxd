cimport cython

from ..runtime.buffers cimport Buffer


@cython.final
cdef class Projection:
    cdef Buffer memory
    cdef float* panels
    cdef Py_ssize_t n_inputs, n_outputs
    cdef Py_ssize_t step  # between rows of results, which are padded

    cdef void apply(
        self, const float* rows, Py_ssize_t row_step, Py_ssize_t n_rows, float* results
    ) noexcept nogil
