"""A ReLU network, trained one example at a time.

Every layer is a sparse row times a table: the words of a text, or the units that fire. So a step
touches only the table rows of those. Each table row has one AdaGrad sum (Duchi et al., 2011), which
gives rare words large steps, and bounds every step, so that weights stay finite.
"""

cimport cython
from libc.math cimport sqrtf
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memset

from ..runtime.buffers cimport Buffer, room
from ..runtime.interrupts cimport spend
from ..sparse.lane_rows cimport prefetch_row
from ..runtime.primitives cimport (
    lanes, lanes_add, lanes_axpy, lanes_load, lanes_max, lanes_mul, lanes_splat, lanes_store,
    lanes_sum,
)
from ..sparse.rows cimport Rows, RowsBuilder
from ..runtime.shuffling cimport next_random, shuffle
from ..runtime.types cimport Matrix, Row, row_at, term_t
from ..sparse.wide_rows cimport (
    add_scaled, add_weights, probability, inner, log_softmax, sigmoid, softplus,
)

import numpy as np

cdef float LARGEST = 1e20  # a unit's output is capped, so that no depth overflows
cdef float NEGLIGIBLE = 1e-4  # a squared error of the outputs too small to repay a step
cdef float DAMPING = 0.01  # AdaGrad's starting sum, which shortens steps on faint evidence
cdef float HIDDEN_BIAS_PACE = 0.05  # at full pace a bias can turn its unit off for all rows
cdef float NEVER = -1e9  # the score of the padding


cdef struct Layer:
    float* weights  # [input, width]; the last input is the constant for the bias
    float* history  # each input's sum of squared gradients
    float* outputs
    float* errors
    term_t* terms   # the inputs that are on, and their values
    float* values
    float rate
    Py_ssize_t size, n_inputs, n_outputs, width


cdef inline Py_ssize_t keep_firing(
    const float* outputs, Py_ssize_t size, term_t* terms, float* values
) noexcept nogil:
    cdef Py_ssize_t unit, n_kept = 0
    for unit in range(size):
        terms[n_kept], values[n_kept] = <term_t>unit, min(outputs[unit], LARGEST)
        n_kept += outputs[unit] > 0
    return n_kept


def rectified(const float[:, ::1] outputs):
    """The positive outputs, as sparse rows."""
    cdef Py_ssize_t index, size, width = outputs.shape[1]
    cdef RowsBuilder builder = RowsBuilder(outputs.shape[0] * width)
    cdef term_t[::1] terms = np.empty(width, np.int32)
    cdef float[::1] values = np.empty(width, np.float32)
    with nogil:
        for index in range(outputs.shape[0]):
            size = keep_firing(&outputs[index, 0], width, &terms[0], &values[0])
            builder.append(Row(&terms[0], &values[0], size), False)
    return builder.finish(width)


cdef inline float pass_back(const Layer* layer, float* weights, float step) noexcept nogil:
    """Steps one input's weights against the errors, and gives that input's own error."""
    cdef const float* errors = layer.errors
    cdef lanes total = lanes_splat(0), old, error
    cdef Py_ssize_t j
    for j in range(0, layer.width, 8):
        old, error = lanes_load(weights + j), lanes_load(errors + j)
        total = lanes_add(total, lanes_mul(old, error))
        lanes_store(weights + j, lanes_axpy(old, -step, error))
    return lanes_sum(total)


cdef void* address(array):
    return <void*><size_t>array.ctypes.data


@cython.final
cdef class Trainer:
    """Trains `tables` in place. Their widths are `sizes` rounded up to a multiple of LANES.

    `positives` has each row's outputs that should say yes; under `softmax` that is exactly one.
    The first table's weights are for rows multiplied by `scale`.
    """

    cdef Matrix matrix, positives
    cdef const float[::1] importance
    cdef Layer* layers
    cdef Py_ssize_t n_layers, budget
    cdef bint softmax
    cdef float scale, dropout
    cdef uint64_t random_state
    cdef list kept_alive

    def __init__(
        self, Rows rows, Rows positives, importance, tables, sizes,
        *, softmax, scale, rates, dropout, seed,
    ):
        cdef Buffer memory = Buffer()
        cdef Layer* layer
        self.matrix, self.positives, self.importance = rows.matrix, positives.matrix, importance
        self.softmax, self.scale, self.random_state = softmax, scale, seed
        self.dropout, self.n_layers = dropout, len(tables)
        self.layers = <Layer*>room(memory, self.n_layers * sizeof(Layer))
        self.kept_alive = [rows, positives, memory]
        for depth, table in enumerate(tables):
            layer = &self.layers[<Py_ssize_t>depth]
            layer.n_inputs, layer.width = table.shape
            layer.n_outputs, layer.rate = sizes[depth], rates[depth]
            history, values = np.zeros((2, layer.n_inputs), np.float32)
            outputs, errors = np.zeros((2, layer.width), np.float32)
            terms = np.zeros(layer.n_inputs, np.int32)
            self.kept_alive += [table, history, values, outputs, errors, terms]
            layer.weights, layer.history = <float*>address(table), <float*>address(history)
            layer.outputs, layer.errors = <float*>address(outputs), <float*>address(errors)
            layer.terms, layer.values = <term_t*>address(terms), <float*>address(values)

    cdef void take_inputs(self, Layer* layer, Row row, float scale, float dropout) noexcept nogil:
        """Sets the layer's inputs to a random part of the row, and the constant."""
        cdef Py_ssize_t i, size = 0
        cdef uint32_t cutoff = <uint32_t>(dropout * 256)
        cdef uint64_t bits = 0
        scale *= <float>256 / (256 - cutoff)
        for i in range(row.size):
            bits = next_random(&self.random_state) if cutoff and i % 8 == 0 else bits >> 8
            layer.terms[size], layer.values[size] = row.terms[i], scale * row.values[i]
            size += (bits & 255) >= cutoff
        layer.terms[size], layer.values[size] = <term_t>(layer.n_inputs - 1), 1
        layer.size = size + 1

    cdef void forward(self, Row row, bint training) noexcept nogil:
        cdef Py_ssize_t depth, size
        cdef Layer* layer
        cdef Layer* below
        self.take_inputs(self.layers, row, self.scale, 0)
        for depth in range(self.n_layers):
            layer = &self.layers[depth]
            if depth:
                below = layer - 1
                size = keep_firing(below.outputs, below.n_outputs, layer.terms, layer.values)
                row = Row(layer.terms, layer.values, size)
                self.take_inputs(layer, row, 1, self.dropout if training else 0)
            memset(layer.outputs, 0, layer.width * sizeof(float))
            row = Row(layer.terms, layer.values, layer.size)
            add_weights(row, layer.weights, layer.width, layer.outputs)

    cdef double judge(self, Row positives) noexcept nogil:
        """The log loss of the last forward pass. Its gradient becomes the last layer's errors."""
        cdef Layer* last = &self.layers[self.n_layers - 1]
        cdef lanes total = lanes_splat(0), scores
        cdef Py_ssize_t j
        for j in range(last.n_outputs, last.width):
            last.outputs[j] = NEVER
        if self.softmax:
            log_softmax(last.outputs, last.width)
        for j in range(0, last.width, 8):
            scores = lanes_load(last.outputs + j)
            if self.softmax:
                lanes_store(last.errors + j, probability(scores))
            else:
                lanes_store(last.errors + j, sigmoid(lanes_max(scores, lanes_splat(-30))))
                total = lanes_add(total, softplus(scores))
        cdef double loss = lanes_sum(total)
        for j in range(positives.size):
            loss -= last.outputs[positives.terms[j]]
            last.errors[positives.terms[j]] -= 1
        return loss

    cdef void backward(self, float importance) noexcept nogil:
        cdef Py_ssize_t depth, i, term
        cdef Layer* layer
        cdef float* weights
        cdef float squared, value, step, kept = <float>256 / (256 - <int>(self.dropout * 256))
        for depth in range(self.n_layers - 1, -1, -1):
            layer = &self.layers[depth]
            squared = inner(layer.errors, layer.errors, layer.width)
            if not (NEGLIGIBLE if depth + 1 == self.n_layers else 0) < squared < LARGEST:
                return
            if depth:
                memset((layer - 1).errors, 0, (layer - 1).width * sizeof(float))
            for i in range(layer.size):
                term, value = layer.terms[i], importance * layer.values[i]
                weights = layer.weights + term * layer.width
                layer.history[term] += value * value * squared
                step = layer.rate * (value / sqrtf(layer.history[term] + DAMPING))
                if i + 1 == layer.size and depth + 1 < self.n_layers:
                    step *= HIDDEN_BIAS_PACE
                if depth and i + 1 < layer.size:
                    (layer - 1).errors[term] = kept * pass_back(layer, weights, step)
                else:
                    add_scaled(weights, -step, layer.errors, layer.width)

    def run(self, int32_t[::1] order, bint training):
        """The mean loss of these rows. In training it shuffles them and steps on each."""
        cdef Py_ssize_t i, index, n_rows = order.shape[0], depth, dense_work = 0
        cdef double loss = 0, total = 0
        cdef Row row
        with nogil:
            for depth in range(1, self.n_layers):
                dense_work += self.layers[depth].n_inputs * self.layers[depth].width
            if training:
                shuffle(&order[0], n_rows, &self.random_state)
            for i in range(n_rows):
                if i + 1 < n_rows:
                    prefetch_row(row_at(&self.matrix, order[i + 1]))
                index = order[i]
                row = row_at(&self.matrix, index)
                self.forward(row, training)
                loss += self.importance[index] * self.judge(row_at(&self.positives, index))
                total += self.importance[index]
                if training:
                    self.backward(self.importance[index])
                spend(&self.budget, 100 + (row.size * self.layers[0].width + dense_work) // 2)
        return loss / total
