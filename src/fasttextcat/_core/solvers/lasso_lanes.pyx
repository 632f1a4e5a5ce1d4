"""The step of `lasso` for eight separate problems, which share each pass over a column.

Common terms have weights in most problems, and their long columns are most of the work.
"""

from libc.stdint cimport int32_t, int64_t, uint64_t

from ..runtime.interrupts cimport spend
from ..sparse.lane_rows cimport add_row, dot_row
from .lasso cimport AT_REST_PERCENT, MAX_SWEEPS, is_settled
from ..runtime.primitives cimport (
    LANES, lanes, lanes_above, lanes_abs, lanes_axpy, lanes_div, lanes_load, lanes_max,
    lanes_min, lanes_mul, lanes_splat, lanes_store, lanes_sub, lanes_sum,
)
from ..sparse.rows cimport Rows
from ..runtime.shuffling cimport shuffle
from ..runtime.types cimport Row, row_at

import numpy as np


def newton_step(
    Rows columns, const int64_t[::1] terms, const float[::1] penalties, float[:, ::1] weights,
    float[:, ::1] slopes, const float[:, ::1] stiffness, uint64_t seed,
):
    """Moves these terms' weights to the model's optimum, and gives the change in the scores.

    All tables have LANES columns. `slopes` is kept up to date as the weights move.
    """
    cdef Py_ssize_t i, place, n_terms = len(terms), n_active = n_terms, n_kept, budget = 0
    cdef const float[:, ::1] before = np.array(weights)
    cdef float[:, ::1] curvatures = np.empty((n_terms, LANES), np.float32)
    cdef float[:, ::1] change = np.zeros((columns.n_terms, LANES), np.float32)
    cdef int32_t[::1] order = np.arange(n_terms + 1, dtype=np.int32)
    cdef lanes zero = lanes_splat(0), slope, weight, curvature, goal, reach, step
    cdef double gain, all_gain = 0
    cdef Row column
    with nogil:
        for place in range(n_terms):
            column, curvature = row_at(&columns.matrix, terms[place]), lanes_splat(1e-20)
            for i in range(column.size):
                step = lanes_load(&stiffness[column.terms[i], 0])
                curvature = lanes_axpy(curvature, column.values[i] * column.values[i], step)
            lanes_store(&curvatures[place, 0], curvature)
            spend(&budget, 10 + 2 * column.size)
        for _ in range(MAX_SWEEPS):
            shuffle(&order[0], n_active, &seed)
            gain, n_kept = 0, 0
            for i in range(n_active):
                place = order[i]
                column = row_at(&columns.matrix, terms[place])
                slope = dot_row(column, &slopes[0, 0], LANES)
                weight = lanes_load(&weights[place, 0])
                spend(&budget, 20 + 3 * column.size)
                reach = lanes_splat(penalties[place] * AT_REST_PERCENT / 100)
                if not lanes_above(lanes_abs(weight), zero) | lanes_above(lanes_abs(slope), reach):
                    continue
                order[n_kept] = <int32_t>place
                n_kept += 1
                curvature = lanes_load(&curvatures[place, 0])
                goal = lanes_sub(weight, lanes_div(slope, curvature))
                reach = lanes_div(lanes_splat(penalties[place]), curvature)
                goal = lanes_sub(goal, lanes_max(lanes_min(goal, reach), lanes_sub(zero, reach)))
                step = lanes_sub(goal, weight)
                if lanes_above(lanes_abs(step), zero):
                    lanes_store(&weights[place, 0], goal)
                    gain += lanes_sum(lanes_mul(lanes_mul(curvature, step), step))
                    add_products(column, step, &stiffness[0, 0], &slopes[0, 0])
            all_gain, n_active = all_gain + gain, n_kept
            if is_settled(gain, all_gain):
                break
        for place in range(n_terms):
            step = lanes_sub(lanes_load(&weights[place, 0]), lanes_load(&before[place, 0]))
            if lanes_above(lanes_abs(step), zero):
                add_row(row_at(&columns.matrix, terms[place]), &change[0, 0], LANES, step)
    return change.base


cdef inline void add_products(
    Row column, lanes step, const float* factors, float* sums
) noexcept nogil:
    cdef Py_ssize_t j, at
    cdef lanes amount
    for j in range(column.size):
        at = <Py_ssize_t>column.terms[j] * LANES
        amount = lanes_mul(step, lanes_load(factors + at))
        lanes_store(sums + at, lanes_axpy(lanes_load(sums + at), column.values[j], amount))
