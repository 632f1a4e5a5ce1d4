"""The linear scorer's sparse store, for very many outputs."""

cimport cython
from libc.math cimport fabsf, frexp, ldexp
from libc.stdint cimport int8_t, int32_t, int64_t
from libc.string cimport memcpy

from ..runtime.buffers cimport Buffer
from ..sparse.dense_rows cimport add_dense
from ..sparse.lane_rows cimport add_lone_row, dot
from ..runtime.primitives cimport (
    LANES, lanes, lanes_load, lanes_mul, lanes_splat, lanes_store, prefetch,
)
from ..sparse.rows cimport Rows
from .scorers cimport Scorer
from ..runtime.types cimport Matrix, Row, row_at

import numpy as np

from ..runtime.buffers import zero_bytes


cdef enum:
    SHORT = 32        # weights in a row that is quicker to fetch sparse, whatever the outputs
    RUN = 64          # terms whose short rows are added together
    STREAMS = 16      # long rows that the processor can fetch ahead at once
    DENSE_SPEED = 24  # dense bytes that take the time of one sparse weight


cdef struct Head:  # all that scoring reads of a term before its weights
    float term_weight  # the vectorizer's
    int32_t size       # of its sparse row, or -1 if it has a dense one
    int64_t start      # among the sparse weights, or the dense rows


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
    cdef readonly float[:, ::1] records  # the heads, and one for an unknown word
    cdef Head* heads
    cdef Buffer memory
    cdef int8_t* dense
    cdef Py_ssize_t step

    def __init__(self, Rows weights not None, by_term, by_output, bias):
        Scorer.__init__(self, bias)
        self.weights, self.by_term, self.by_output = weights, by_term, by_output
        self.records = zero_bytes(16 * weights.n_rows + 16).view(np.float32).reshape(-1, 4)
        self.heads, self.memory = <Head*>&self.records[0, 0], Buffer()
        self.step = sizeof(float) + (self.n_outputs + 3 & ~3)
        cdef Py_ssize_t term, i, n_dense = 0
        cdef Py_ssize_t most_sparse = max(self.n_outputs // DENSE_SPEED, <Py_ssize_t>SHORT)
        cdef int8_t* target
        cdef float scale
        cdef Row row
        with nogil:
            for term in range(weights.n_rows):
                row = row_at(&weights.matrix, term)
                if row.size > most_sparse and fits_bytes(row):
                    self.heads[term] = Head(0, -1, n_dense)
                    n_dense += 1
                else:
                    self.heads[term] = Head(0, <int32_t>row.size, weights.matrix.indptr[term])
            self.dense = <int8_t*>self.memory.zeros(n_dense * self.step + 64) + sizeof(float)
            for term in range(weights.n_rows):
                if self.heads[term].size < 0:
                    row = row_at(&weights.matrix, term)
                    target, scale = self.dense + self.heads[term].start * self.step, byte_scale(row)
                    (<float*>target - 1)[0] = scale
                    for i in range(row.size):
                        target[row.terms[i]] = <int8_t>(row.values[i] / scale)

    cdef void weigh(self, Row row, float* scores) noexcept nogil:
        cdef Py_ssize_t i, j
        cdef float total = 0, common
        if self.by_term is not None:
            common = dot(row, &self.by_term[0])
            for i in range(row.size):
                total += row.values[i]
            for j in range(self.n_outputs):
                scores[j] += common + total * self.by_output[j]
        for i in range(row.size):
            prefetch(self.heads + row.terms[i])
        for i in range(0, row.size, 64):
            self.add_run(Row(row.terms + i, row.values + i, min(row.size - i, 64)), scores)

    cdef void add_run(self, Row run, float* scores) noexcept nogil:
        """Sorts the terms by their rows' kinds, with no branch, so that each loop is regular."""
        cdef int32_t dense_rows[RUN]
        cdef float dense_values[RUN]
        cdef int32_t shorts[RUN]
        cdef int32_t longs[RUN]
        cdef int32_t outputs[RUN * SHORT]
        cdef float amounts[RUN * SHORT]
        cdef Matrix sparse = self.weights.matrix
        cdef int64_t last_start = sparse.indptr[sparse.n_rows] - <int>SHORT
        cdef Py_ssize_t i, j, first, last, n_dense = 0, n_short = 0, n_long = 0, size = 0
        cdef Head head
        cdef bint is_short
        cdef Row some
        cdef lanes value, weights
        for i in range(run.size):
            head = self.heads[run.terms[i]]
            is_short = (head.size <= <int>SHORT) & (head.start <= last_start)
            dense_rows[n_dense], dense_values[n_dense] = <int32_t>head.start, run.values[i]
            shorts[n_short] = longs[n_long] = <int32_t>i
            n_dense += head.size < 0
            n_short += (head.size > 0) & is_short
            n_long += (head.size > 0) & (not is_short)
            first, last = head.start * (head.size > 0), max(head.size - 1, 0)
            prefetch(sparse.indices + first)
            prefetch(sparse.indices + first + last)
            prefetch(sparse.data + first)
            prefetch(sparse.data + first + last)
        for i in range(0, n_dense, 16):
            some = Row(&dense_rows[i], &dense_values[i], min(n_dense - i, <Py_ssize_t>STREAMS))
            for j in range(some.size):
                prefetch(self.dense + some.terms[j] * self.step + 64)
                prefetch(self.dense + some.terms[j] * self.step + 128)
                prefetch(self.dense + some.terms[j] * self.step + 192)
            add_dense(some, <const int8_t*>self.dense, self.step, self.n_outputs, scores)
        for i in range(n_long):
            head = self.heads[run.terms[longs[i]]]
            some = Row(sparse.indices + head.start, sparse.data + head.start, head.size)
            add_lone_row(some, scores, run.values[longs[i]])
        for i in range(n_short):
            head = self.heads[run.terms[shorts[i]]]
            value = lanes_splat(run.values[shorts[i]])
            for j in range(0, head.size, 8):
                memcpy(&outputs[size + j], sparse.indices + head.start + j, LANES * sizeof(int32_t))
                weights = lanes_load(sparse.data + head.start + j)
                lanes_store(&amounts[size + j], lanes_mul(weights, value))
            size += head.size
        for i in range(size):
            scores[outputs[i]] += amounts[i]
