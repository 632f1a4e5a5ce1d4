"""The averaged perceptron (Freund and Schapire, 1999), eight problems in one pass.

A step made after t of T visits is missing from t of the T weight vectors that are averaged. So each
row keeps the sum of its steps times t, and one last pass turns the weights into their average.
"""

from libc.stdint cimport int32_t, uint64_t

from ..runtime.interrupts cimport spend
from ..sparse.lane_rows cimport add_row, dot_row, prefetch_row
from ..runtime.primitives cimport (
    LANES, lanes, lanes_above, lanes_abs, lanes_add, lanes_axpy, lanes_if_above, lanes_load,
    lanes_min, lanes_mul, lanes_splat, lanes_store, lanes_sub, prefetch,
)
from ..sparse.rows cimport Rows
from ..runtime.shuffling cimport shuffle
from ..runtime.types cimport Row, row_at


def train(
    Rows rows, int32_t[::1] order, const double[::1] squared_norms, float[:, ::1] examples,
    float[:, ::1] weights, float[::1] bias,
    *, float rate, float bias_rate, float margin, Py_ssize_t n_passes, uint64_t seed,
):
    """Continues from `weights` and `bias`, and gives the number of passes up to a faultless one.

    A row of `examples` has LANES costs, y * weight, and then LANES zeros for `average` to read.
    """
    cdef Py_ssize_t i, index, n_rows = order.shape[0], width = weights.shape[1]
    cdef Py_ssize_t n_done = 0, budget = 0
    cdef lanes zero = lanes_splat(0), one = lanes_splat(1), offset = lanes_load(&bias[0])
    cdef lanes costs, sign, shortfall, step
    cdef bint faultless = n_rows == 0
    cdef float effect, elapsed
    cdef float* example
    cdef Row row
    with nogil:
        while n_done < n_passes and not faultless:
            shuffle(&order[0], n_rows, &seed)
            faultless = True
            for i in range(n_rows):
                if i + 4 < n_rows:
                    prefetch(&rows.matrix.indptr[order[i + 4]])
                    prefetch(&examples[order[i + 4], 0])
                    prefetch_row(row_at(&rows.matrix, order[i + 2]))
                index = order[i]
                row, example = row_at(&rows.matrix, index), &examples[index, 0]
                spend(&budget, 10 + 2 * row.size)
                costs = lanes_load(example)
                sign = lanes_sub(lanes_if_above(costs, zero, one), lanes_if_above(zero, costs, one))
                shortfall = lanes_sub(
                    lanes_splat(margin),
                    lanes_mul(sign, lanes_add(dot_row(row, &weights[0, 0], width), offset)),
                )
                if not lanes_above(lanes_abs(costs), zero) & ~lanes_above(zero, shortfall):
                    continue
                faultless = False
                # A heavy row steps as its repeats would: no more once it is right.
                effect = rate * <float>squared_norms[index] + bias_rate + <float>1e-20
                step = lanes_min(lanes_abs(costs), lanes_axpy(one, 1 / effect, shortfall))
                step = lanes_mul(sign, lanes_sub(step, lanes_if_above(zero, shortfall, step)))
                add_row(row, &weights[0, 0], width, lanes_mul(lanes_splat(rate), step))
                offset = lanes_axpy(offset, bias_rate, step)
                elapsed = <float>((n_done + <double>i / n_rows) / n_passes)
                lanes_store(example + LANES, lanes_axpy(lanes_load(example + LANES), elapsed, step))
            n_done += 1
    lanes_store(&bias[0], offset)
    return n_done


def average(
    Rows rows, const int32_t[::1] order, const float[:, ::1] examples, float[:, ::1] weights,
    float[::1] bias, float rate, float bias_rate,
):
    """Turns the weights that `train` left into their mean over all its planned visits."""
    cdef Py_ssize_t i, width = weights.shape[1], budget = 0
    cdef lanes late
    cdef Row row
    with nogil:
        for i in range(order.shape[0]):
            late, row = lanes_load(&examples[order[i], LANES]), row_at(&rows.matrix, order[i])
            if lanes_above(lanes_abs(late), lanes_splat(0)):
                add_row(row, &weights[0, 0], width, lanes_mul(lanes_splat(-rate), late))
                lanes_store(&bias[0], lanes_axpy(lanes_load(&bias[0]), -bias_rate, late))
                spend(&budget, 10 + row.size)
