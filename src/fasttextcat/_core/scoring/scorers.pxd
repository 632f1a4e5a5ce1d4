from ..runtime.types cimport Row


cdef class Scorer:
    cdef readonly Py_ssize_t n_outputs
    cdef const float[::1] bias

    cdef void score_row(self, Row row, float* scores) noexcept nogil
    cdef void weigh(self, Row row, float* scores) noexcept nogil
