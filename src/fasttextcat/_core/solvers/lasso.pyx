"""The step of a proximal Newton method under an L1 penalty (Yuan, Ho and Lin, 2012).

It minimises a quadratic model of the loss, plus the penalty, one weight at a time. Over a row's
scores the model's Hessian is diag(masses) - masses * shares', which is the softmax's; without
`shares` the outputs are separate problems. A badly wrong score has a steep slope and almost no
curvature, so damping * |slopes| is added to the diagonal, which keeps its change near 1 / damping.

Invariant: with u the change in a row's scores, its slopes are live - masses * (shares . u),
where live == slopes + (masses + damping * |slopes|) * u.
"""

from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint64_t

from ..runtime.interrupts cimport spend
from ..sparse.lane_rows cimport add_lone_row, dot
from ..sparse.rows cimport Rows
from ..runtime.shuffling cimport shuffle
from ..runtime.types cimport Row, row_at

import numpy as np


def newton_step(
    Rows columns, const int64_t[::1] terms, const int64_t[::1] outputs,
    const float[::1] penalties, float[::1] weights, slopes, masses, shares,
    const float[::1] dampings, uint64_t seed,
):
    """Moves `weights`, which belong to these pairs of a term and an output, to the model's optimum.

    The model's arrays are [row, output], as is the result: the change in the scores. Each output
    has a damping above 0.
    """
    cdef bint coupled = shares is not None
    cdef float[:, ::1] live = by_output(slopes)
    damped = masses + np.abs(slopes) * np.asarray(dampings)
    cdef const float[:, ::1] stiffness = by_output(damped), diagonal = stiffness, mass, share
    if coupled:
        mass, share = by_output(masses), by_output(shares)
        diagonal = by_output(damped - masses * shares)
    cdef float[::1] means = np.zeros(columns.n_terms, np.float32)  # each row's shares . u
    cdef double[::1] curvatures = np.empty(len(terms) + 1)
    cdef const float[::1] before = np.array(weights)
    cdef float[:, ::1] change = np.zeros(slopes.T.shape, np.float32)
    cdef int32_t[::1] order = np.arange(len(terms) + 1, dtype=np.int32)
    cdef Py_ssize_t i, pair, output, n_pairs = len(terms), n_active = n_pairs, n_kept, budget = 0
    cdef double slope, goal, reach, gain, all_gain = 0
    cdef float step
    cdef Row column
    with nogil:
        for pair in range(n_pairs):
            column = row_at(&columns.matrix, terms[pair])
            curvatures[pair] = squares_dot(column, &diagonal[outputs[pair], 0]) + 1e-20
            spend(&budget, 10 + 2 * column.size)
        for _ in range(MAX_SWEEPS):
            shuffle(&order[0], n_active, &seed)
            gain, n_kept = 0, 0
            for i in range(n_active):
                pair = order[i]
                column, output = row_at(&columns.matrix, terms[pair]), outputs[pair]
                slope = dot(column, &live[output, 0])
                if coupled:
                    slope -= products_dot(column, &mass[output, 0], &means[0])
                spend(&budget, 20 + 3 * column.size)
                if weights[pair] == 0 and 100 * fabs(slope) < AT_REST_PERCENT * penalties[pair]:
                    continue
                order[n_kept] = <int32_t>pair
                n_kept += 1
                goal = weights[pair] - slope / curvatures[pair]
                reach = penalties[pair] / curvatures[pair]
                goal -= max(min(goal, reach), -reach)
                step, weights[pair] = <float>goal - weights[pair], <float>goal
                if step == 0:
                    continue
                gain += curvatures[pair] * step * step
                add_products(column, step, &stiffness[output, 0], &live[output, 0])
                if coupled:
                    add_products(column, step, &share[output, 0], &means[0])
            all_gain, n_active = all_gain + gain, n_kept
            if is_settled(gain, all_gain):
                break
        for pair in range(n_pairs):
            if weights[pair] != before[pair]:
                column = row_at(&columns.matrix, terms[pair])
                add_lone_row(column, &change[outputs[pair], 0], weights[pair] - before[pair])
    return np.asarray(change).T


cdef by_output(cells):
    return np.array(cells.T, np.float32, order="C")


cdef inline double squares_dot(Row column, const float* factors) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t j
    for j in range(column.size):
        total += <double>column.values[j] * column.values[j] * factors[column.terms[j]]
    return total


cdef inline float products_dot(Row column, const float* a, const float* b) noexcept nogil:
    cdef float total = 0
    cdef Py_ssize_t j
    for j in range(column.size):
        total += column.values[j] * a[column.terms[j]] * b[column.terms[j]]
    return total


cdef inline void add_products(
    Row column, float step, const float* factors, float* sums
) noexcept nogil:
    """Two rows at a time, with their loads before their stores, which would hold them up."""
    cdef Py_ssize_t j
    cdef int32_t a, b
    for j in range(0, column.size - 1, 2):
        a, b = column.terms[j], column.terms[j + 1]
        sums[a], sums[b] = (
            sums[a] + step * column.values[j] * factors[a],
            sums[b] + step * column.values[j + 1] * factors[b],
        )
    if column.size & 1:
        a = column.terms[column.size - 1]
        sums[a] += step * column.values[column.size - 1] * factors[a]
