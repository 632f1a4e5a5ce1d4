"""The step of a proximal Newton method under an L1 penalty (Yuan, Ho and Lin, 2012).

It minimises a quadratic model of the loss, plus the penalty, one weight at a time. Over a row's
scores the model's Hessian is diag(masses) - masses * shares', which is the softmax's; without
`shares` the outputs are separate problems. A badly wrong score has a steep slope and almost no
curvature, so damping * |slopes| is added to the diagonal, which keeps its change near 1 / damping.

Invariant: with u the change in a row's scores, its slopes are
slopes + masses * (u - shares . u) + damping * |slopes| * u.
"""

from libc.math cimport fabs, fabsf
from libc.stdint cimport int32_t, int64_t, uint64_t

from .interrupts cimport spend
from .rows cimport Rows
from .shuffling cimport shuffle
from .types cimport Row, row_at

import numpy as np

cdef double SETTLED = 0.01  # a sweep's share of all the gain so far

cdef enum:
    MAX_SWEEPS = 100


cdef struct Cell:
    # One row's part in one output.
    float slope
    float mass
    float share
    float change


def newton_step(
    Rows columns, const int64_t[::1] terms, const int64_t[::1] outputs,
    const float[::1] penalties, float[::1] weights, slopes, masses, shares,
    const float[::1] dampings, uint64_t seed,
):
    """Moves `weights`, which belong to these pairs of a term and an output, to the model's optimum.

    The model's arrays are [row, output], as is the result: the change in the scores. Each output
    has a damping above 0.
    """
    table = np.zeros((*slopes.T.shape, 4), np.float32)
    table[..., 0], table[..., 1] = slopes.T, masses.T
    cdef bint coupled = shares is not None
    if coupled:
        table[..., 2] = shares.T
    cdef float[:, :, ::1] model = table
    cdef float[::1] means = np.zeros(columns.n_terms, np.float32)
    cdef double[::1] curvatures = np.empty(len(terms) + 1)
    cdef int32_t[::1] order = np.arange(len(terms) + 1, dtype=np.int32)
    cdef Py_ssize_t i, j, pair, n_pairs = len(terms), n_active = n_pairs, n_kept, budget = 0
    cdef double slope, curvature, goal, reach, gain, all_gain = 0
    cdef float step, damping
    cdef Cell* cells
    cdef Cell* cell
    cdef Row column
    with nogil:
        for pair in range(n_pairs):
            column, curvature = row_at(&columns.matrix, terms[pair]), 1e-20
            cells, damping = <Cell*>&model[outputs[pair], 0, 0], dampings[outputs[pair]]
            for j in range(column.size):
                cell = cells + column.terms[j]
                curvature += (
                    <double>column.values[j] * column.values[j]
                    * (cell.mass * (1 - cell.share) + damping * fabsf(cell.slope))
                )
            curvatures[pair] = curvature
            spend(&budget, 10 + 2 * column.size)
        for _ in range(MAX_SWEEPS):
            shuffle(&order[0], n_active, &seed)
            gain, n_kept = 0, 0
            for i in range(n_active):
                pair = order[i]
                column, slope = row_at(&columns.matrix, terms[pair]), 0
                cells, damping = <Cell*>&model[outputs[pair], 0, 0], dampings[outputs[pair]]
                for j in range(column.size):
                    cell = cells + column.terms[j]
                    slope += column.values[j] * (
                        cell.slope + cell.mass * (cell.change - means[column.terms[j]])
                        + damping * fabsf(cell.slope) * cell.change
                    )
                spend(&budget, 20 + 3 * column.size)
                if weights[pair] == 0 and fabs(slope) < 0.8 * penalties[pair]:
                    continue  # clearly at rest; the next step looks at it again
                order[n_kept] = <int32_t>pair
                n_kept += 1
                goal = weights[pair] - slope / curvatures[pair]
                reach = penalties[pair] / curvatures[pair]
                goal -= max(min(goal, reach), -reach)
                step, weights[pair] = <float>goal - weights[pair], <float>goal
                if step == 0:
                    continue
                gain += curvatures[pair] * step * step
                for j in range(column.size):
                    cell = cells + column.terms[j]
                    cell.change += step * column.values[j]
                    if coupled:
                        means[column.terms[j]] += step * column.values[j] * cell.share
            all_gain, n_active = all_gain + gain, n_kept
            if gain <= SETTLED * all_gain:
                break
    return np.ascontiguousarray(table[..., 3].T)
