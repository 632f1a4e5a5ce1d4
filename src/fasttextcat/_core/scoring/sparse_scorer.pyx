"""The linear scorer's sparse store, for very many outputs."""

cimport cython
from libc.math cimport fabsf, frexp, ldexp
from libc.stdint cimport int8_t, int32_t

from ..runtime.buffers cimport Buffer
from ..sparse.dense_rows cimport add_dense
from ..sparse.lane_rows cimport add_lone_row, dot
from ..runtime.primitives cimport prefetch
from ..sparse.rows cimport Rows
from .scorers cimport Scorer
from ..runtime.types cimport Row, row_at

import numpy as np


cdef enum:
    STREAMS = 16      # long rows that the processor can fetch ahead at once
    DENSE_SPEED = 24  # dense bytes that take the time of one sparse weight


cdef float byte_scale(Row row) noexcept nogil:
    """The least power of two of which the row's values are within 127 times."""
    cdef float size = 1e-30
    cdef Py_ssize_t i
    cdef int exponent
    for i in range(row.size):
        size = max(size, fabsf(row.values[i]))
    frexp(size / 127.5, &exponent)
    return <float>ldexp(1, exponent)


cdef inline float nearest_multiple(float value, float scale) noexcept nogil:
    return (<int>(value / scale + 128.5) - 128) * scale


cdef bint fits_bytes(Row row) noexcept nogil:
    cdef float scale = byte_scale(row)
    cdef Py_ssize_t i
    for i in range(row.size):
        if nearest_multiple(row.values[i], scale) != row.values[i]:
            return False
    return True


def round_to_bytes(Rows rows):
    """The rows with each value rounded to a byte times a power of two for its row."""
    cdef float[::1] rounded = np.empty(len(rows.data), np.float32)
    cdef Py_ssize_t index, i
    cdef float scale
    with nogil:
        for index in range(rows.n_rows):
            scale = byte_scale(row_at(&rows.matrix, index))
            for i in range(rows.matrix.indptr[index], rows.matrix.indptr[index + 1]):
                rounded[i] = nearest_multiple(rows.matrix.data[i], scale)
    return rows.with_data(rounded.base)


@cython.final
cdef class SparseScorer(Scorer):
    """Weights [term, output] that are by_term[term] + by_output[output], but for a sparse rest.

    The few common terms hold most of a text's weights. Where bytes hold their rows exactly, as
    after `round_to_bytes`, those are also kept dense.
    """

    cdef Rows weights
    cdef const float[::1] by_term, by_output
    cdef int32_t[::1] dense_rows  # for each term, its row in `dense`, or -1
    cdef Buffer memory
    cdef int8_t* dense
    cdef Py_ssize_t step

    def __init__(self, Rows weights not None, by_term, by_output, bias):
        Scorer.__init__(self, bias)
        self.weights, self.by_term, self.by_output = weights, by_term, by_output
        self.dense_rows, self.memory = np.full(weights.n_rows, -1, np.int32), Buffer()
        self.step = sizeof(float) + (self.n_outputs + 3 & ~3)
        cdef Py_ssize_t term, i, n_dense = 0
        cdef int8_t* target
        cdef float scale
        cdef Row row
        with nogil:
            for term in range(weights.n_rows):
                row = row_at(&weights.matrix, term)
                if row.size * DENSE_SPEED > self.n_outputs and fits_bytes(row):
                    self.dense_rows[term] = <int32_t>n_dense
                    n_dense += 1
            self.dense = <int8_t*>self.memory.zeros(n_dense * self.step + 64) + sizeof(float)
            for term in range(weights.n_rows):
                if self.dense_rows[term] >= 0:
                    row = row_at(&weights.matrix, term)
                    target, scale = self.dense + self.dense_rows[term] * self.step, byte_scale(row)
                    (<float*>target - 1)[0] = scale
                    for i in range(row.size):
                        target[row.terms[i]] = <int8_t>(row.values[i] / scale)

    cdef void weigh(self, Row row, float* scores) noexcept nogil:
        cdef Py_ssize_t i, j, width = self.n_outputs
        cdef int32_t places[STREAMS]
        cdef float values[STREAMS]
        cdef Row outputs, waiting = Row(&places[0], &values[0], 0)
        cdef float total = 0, common
        if self.by_term is not None:
            common = dot(row, &self.by_term[0])
            for i in range(row.size):
                total += row.values[i]
            for j in range(width):
                scores[j] += common + total * self.by_output[j]
        for i in range(row.size):
            if self.dense_rows[row.terms[i]] < 0:
                outputs = row_at(&self.weights.matrix, row.terms[i])
                prefetch(outputs.terms)
                prefetch(outputs.values)
        for i in range(row.size):
            places[waiting.size] = self.dense_rows[row.terms[i]]
            values[waiting.size] = row.values[i]
            if places[waiting.size] < 0:
                add_lone_row(row_at(&self.weights.matrix, row.terms[i]), scores, row.values[i])
            else:
                for j in range(0, min(width, 256), 64):
                    prefetch(self.dense + places[waiting.size] * self.step + j)
                waiting.size += 1
            if waiting.size == STREAMS or (waiting.size and i == row.size - 1):
                add_dense(waiting, <const int8_t*>self.dense, self.step, width, scores)
                waiting.size = 0
