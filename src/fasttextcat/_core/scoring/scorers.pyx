"""The one linear scorer, from matrix rows or text, and its dense and quantised stores."""

cimport cython
from libc.stdint cimport int8_t, int32_t
from libc.string cimport memcpy

from ..runtime.buffers cimport Buffer
from ..sparse.dense_rows cimport add_dense
from ..runtime.interrupts cimport spend
from ..sparse.lane_rows cimport spaced_dot
from ..runtime.primitives cimport LANES, lanes, lanes_add, lanes_load, lanes_mul, lanes_store
from ..runtime.ranking cimport best_index, rank
from ..sparse.rows cimport RowReader, RowSource
from ..runtime.types cimport Row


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
        const float[:, ::1] scale_shift=None,
    ):
        """Fills in each row's scores; or, given `outputs` too, its highest scores and theirs.

        With `outputs` alone it fills in the best class, and one output stands for two classes.
        `scale_shift`, if given, first changes each output's score by a scale and then by a shift.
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
                if scale_shift is not None:
                    align(own, width, &scale_shift[0, 0], &scale_shift[1, 0])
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


@cython.final
cdef class DenseScorer(Scorer):
    """Float weights [term, output], a term's side by side, followed by LANES readable values."""

    cdef const float[:, :] weights

    def __init__(self, weights, bias):
        Scorer.__init__(self, bias)
        self.weights = weights

    cdef void weigh(self, Row row, float* scores) noexcept nogil:
        cdef Py_ssize_t step = self.weights.strides[0] // sizeof(float)
        if self.n_outputs == 1:
            scores[0] += spaced_dot(row, &self.weights[0, 0], step)
        else:
            add_dense(row, &self.weights[0, 0], step, self.n_outputs, scores)


@cython.final
cdef class QuantisedScorer(Scorer):
    """Byte weights [term, output]. In memory, each term's follow a float that scales them."""

    cdef const int8_t[:, :] weights

    def __init__(self, weights, bias):
        Scorer.__init__(self, bias)
        self.weights = weights

    cdef void weigh(self, Row row, float* scores) noexcept nogil:
        add_dense(row, &self.weights[0, 0], self.weights.strides[0], self.n_outputs, scores)
