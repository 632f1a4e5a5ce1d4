from libc.stdint cimport int32_t, uint64_t

from ..sparse.lane_rows cimport LaneSums
from ..sparse.rows cimport Rows
from ..runtime.types cimport Matrix

cdef enum:
    NEVER = -30  # the logarithm that stands for a probability of 0
    MAX_NEWTON_STEPS = 40


cdef class Solver:
    cdef Matrix matrix
    cdef int32_t[::1] order, hard
    cdef float[::1] row_gaps
    cdef const double[::1] squared_norms
    cdef float[:, ::1] weights, duals
    cdef float[::1] bias
    cdef float bias_square
    cdef Py_ssize_t width, n_epochs, budget
    cdef LaneSums gap, bound  # the bound is the dual objective

    cdef prepare(self, Rows rows, order, squared_norms, weights, double bias_feature)
    cdef void visit(self, Py_ssize_t index, bint step) noexcept nogil
    cdef void end_epoch(self) noexcept nogil
    cdef int sweep(self, const int32_t* order, Py_ssize_t n_rows, bint step) except -1 nogil
    cdef int revisit_hard_rows(self, uint64_t* seed) except -1 nogil
    cdef double worst_gap(self) noexcept nogil
