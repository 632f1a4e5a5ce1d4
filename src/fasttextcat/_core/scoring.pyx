"""The one linear scorer, over dense, quantised or sparse weights, from matrix rows or text."""

cimport cython
from libc.stdint cimport int8_t, int32_t
from libc.string cimport memcpy

from .buffers cimport Buffer
from .interrupts cimport spend
from .lane_rows cimport dot
from .primitives cimport (
    LANES, lanes, lanes_add, lanes_axpy, lanes_load, lanes_load_int8, lanes_mul, lanes_store,
    prefetch,
)
from .ranking cimport best_index, rank
from .rows cimport RowReader, Rows, RowSource
from .types cimport Row, row_at

ctypedef fused weight_t:
    float
    int8_t

cdef enum:
    RUN = 64  # terms whose weights are fetched together and stay in the cache


cdef class Scorer:
    def __init__(self, bias):
        self.bias, self.n_outputs = bias, len(bias)

    cdef void weigh(self, Row row, float* scores) noexcept nogil:
        """Adds the row's weights to `scores`, and may write up to LANES values past them."""

    cdef void score_row(self, Row row, float* scores) noexcept nogil:
        memcpy(scores, &self.bias[0], self.n_outputs * sizeof(float))
        self.weigh(row, scores)

    def score(
        self, RowSource source, float[:, ::1] scores, int32_t[:, ::1] outputs,
        const float[:, ::1] lines=None,
    ):
        """Fills in each row's scores; or, given `outputs` too, its highest scores and theirs.

        With `outputs` alone it fills in the best class, and one output stands for two classes.
        `lines`, if given, first changes each output's score by a scale and then by a shift.
        """
        cdef Buffer memory = Buffer()
        cdef Py_ssize_t index, width = self.n_outputs, budget = 0
        cdef Py_ssize_t k = 0 if outputs is None else outputs.shape[1]
        cdef float* own = <float*>memory.zeros((width + LANES) * sizeof(float))
        cdef RowReader reader = source.open()
        cdef Row row
        with nogil:
            for index in range(source.n_rows):
                reader.read(index, &row)
                self.score_row(row, own)
                if lines is not None:
                    align(own, width, &lines[0, 0], &lines[1, 0])
                if outputs is None:
                    memcpy(&scores[index, 0], own, width * sizeof(float))
                elif scores is None:
                    outputs[index, 0] = best_index(own, width) if width > 1 else own[0] > 0
                else:
                    rank(own, width, k, &outputs[index, 0], &scores[index, 0])
                spend(&budget, (4 + row.size + k) * (20 + width // 8) + k * k)
        reader.close()


cdef inline void align(
    float* scores, Py_ssize_t size, const float* scales, const float* shifts
) noexcept nogil:
    cdef Py_ssize_t i
    cdef lanes scaled
    for i in range(0, size - 7, 8):
        scaled = lanes_mul(lanes_load(scores + i), lanes_load(scales + i))
        lanes_store(scores + i, lanes_add(scaled, lanes_load(shifts + i)))
    for i in range(size & ~7, size):
        scores[i] = scores[i] * scales[i] + shifts[i]


cdef inline lanes load(const weight_t* weights) noexcept nogil:
    if weight_t is float:
        return lanes_load(weights)
    else:
        return lanes_load_int8(weights)


cdef inline void add_columns(
    const weight_t** run, const float* values, Py_ssize_t size, Py_ssize_t column, int n_vectors,
    float* scores,
) noexcept nogil:
    """Sums up to four vectors of columns in registers. `n_vectors` is a constant at each call."""
    cdef lanes sums[4]
    cdef Py_ssize_t i, j
    for j in range(n_vectors):
        sums[j] = lanes_load(scores + column + j * LANES)
    for i in range(size):
        for j in range(n_vectors):
            sums[j] = lanes_axpy(sums[j], values[i], load(run[i] + column + j * LANES))
    for j in range(n_vectors):
        lanes_store(scores + column + j * LANES, sums[j])


cdef inline void add_dense(
    Row row, const weight_t* weights, Py_ssize_t step, Py_ssize_t width, float* scores
) noexcept nogil:
    """A term's weights start at term * step. Bytes have their scale just before them."""
    cdef const weight_t* run[RUN]
    cdef float values[RUN]
    cdef Py_ssize_t start, size, i, column
    for start in range(0, row.size, 64):
        size = min(row.size - start, <Py_ssize_t>RUN)
        for i in range(size):
            run[i] = weights + row.terms[start + i] * step
            prefetch(run[i] + width - 1)
            if weight_t is int8_t:
                values[i] = row.values[start + i] * (<const float*>run[i] - 1)[0]
            else:
                prefetch(run[i])
                values[i] = row.values[start + i]
        column = 0
        while width - column > 3 * LANES:
            add_columns(run, values, size, column, 4, scores)
            column += 4 * LANES
        if width - column > 2 * LANES:
            add_columns(run, values, size, column, 3, scores)
        elif width - column > LANES:
            add_columns(run, values, size, column, 2, scores)
        elif width - column > 0:
            add_columns(run, values, size, column, 1, scores)


@cython.final
cdef class DenseScorer(Scorer):
    """Float weights [term, output], followed in memory by LANES readable values."""

    cdef const float[:, ::1] weights

    def __init__(self, weights, bias):
        Scorer.__init__(self, bias)
        self.weights = weights

    cdef void weigh(self, Row row, float* scores) noexcept nogil:
        if self.n_outputs == 1:
            scores[0] += dot(row, &self.weights[0, 0])
        else:
            add_dense(row, &self.weights[0, 0], self.n_outputs, self.n_outputs, scores)


@cython.final
cdef class QuantisedScorer(Scorer):
    """Byte weights [term, output]. In memory, each term's follow a float that scales them."""

    cdef const int8_t[:, :] weights

    def __init__(self, weights, bias):
        Scorer.__init__(self, bias)
        self.weights = weights

    cdef void weigh(self, Row row, float* scores) noexcept nogil:
        add_dense(row, &self.weights[0, 0], self.weights.strides[0], self.n_outputs, scores)


@cython.final
cdef class SparseScorer(Scorer):
    """Weights [term, output] that are by_term[term] + by_output[output], but for a sparse rest."""

    cdef Rows weights
    cdef const float[::1] by_term, by_output

    def __init__(self, weights, by_term, by_output, bias):
        Scorer.__init__(self, bias)
        self.weights, self.by_term, self.by_output = weights, by_term, by_output

    cdef void weigh(self, Row row, float* scores) noexcept nogil:
        cdef Py_ssize_t i, j
        cdef Row outputs
        cdef float value, total = 0, common
        if self.by_term is not None:
            common = dot(row, &self.by_term[0])
            for i in range(row.size):
                total += row.values[i]
            for j in range(self.n_outputs):
                scores[j] += common + total * self.by_output[j]
        for i in range(row.size):
            outputs = row_at(&self.weights.matrix, row.terms[i])
            prefetch(outputs.terms)
            prefetch(outputs.values)
        for i in range(row.size):
            outputs, value = row_at(&self.weights.matrix, row.terms[i]), row.values[i]
            if outputs.size == self.n_outputs:
                for j in range(outputs.size):
                    scores[j] += value * outputs.values[j]
            else:
                for j in range(outputs.size):
                    scores[outputs.terms[j]] += value * outputs.values[j]
