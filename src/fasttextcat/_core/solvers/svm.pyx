"""Linear SVMs by dual coordinate descent, eight problems in one pass (Hsieh et al., 2008).

Each problem minimises |w|^2 / 2 + sum(C[i] * loss(y[i] * w . x[i])), with a constant last feature
for the bias, through its dual: a'(Q + D)a / 2 - sum(a) over 0 <= a <= U. The hinge has U = C and
D = 0; the squared hinge has no U and D = 1 / 2C. One step is SMO with a working set of one.

Invariant: w == sum(a[i] * y[i] * x[i]), so a gradient is one sparse dot product.

The bias ties all rows together, which makes plain coordinate descent take twice the epochs. So
within an epoch it follows the duals only loosely, and between epochs it is pulled toward the value
that they imply (the proximal point method).

The duality gap bounds the primal objective's distance from its optimum. It is a sum over rows, so
each epoch estimates it for free, and a pass without updates measures it and undoes any shrinking.
"""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint64_t

from ..runtime.buffers cimport Buffer, room
from .hard_rows cimport list_hard_rows
from ..runtime.interrupts cimport spend
from ..sparse.lane_rows cimport LaneSums, add_row, add_to_sums, clear_sums, dot_row, prefetch_row
from ..runtime.primitives cimport (
    LANES, lanes, lanes_above, lanes_abs, lanes_add, lanes_axpy, lanes_div, lanes_if_above,
    lanes_load, lanes_max, lanes_min, lanes_mul, lanes_splat, lanes_store, lanes_sub, lanes_sum,
    prefetch,
)
from ..sparse.rows cimport Rows
from ..runtime.shuffling cimport shuffle
from ..runtime.types cimport Matrix, Row, row_at

import numpy as np

cdef float UNBOUNDED = 1e30
cdef float SLACK = 0.01  # the slope that makes a row on a bound count as settled
cdef double LOOSE_BIAS = 0.06  # the bias's share of a mean row's curvature, at the start


cdef struct Example:
    float costs[LANES]  # y * C; 0 leaves the row out of that problem
    float duals[LANES]


cdef struct Coordinate:
    # One row's part in the eight duals, at the present weights.
    lanes sign
    lanes cost
    lanes dual
    lanes upper
    lanes diagonal
    lanes shortfall  # 1 - margin
    lanes slope      # of the dual objective, which is maximised


@cython.final
cdef class Solver:
    cdef Matrix matrix
    cdef Buffer example_memory, order_memory
    cdef Example* examples
    cdef const int32_t[::1] order
    cdef int32_t* active
    cdef int32_t* hard
    cdef float* row_gaps
    cdef uint8_t* movable
    cdef Py_ssize_t n_active, width, budget, work
    cdef const double* squared_norms
    cdef float* weights
    cdef float bias[LANES]
    cdef float gap_scales[LANES]  # make the problems' gaps comparable
    cdef float bias_square, bias_rate
    cdef bint squared
    cdef uint64_t random_state
    cdef LaneSums gap, signed_duals
    cdef LaneSums dual_objective  # less the bias feature's part

    cdef inline Coordinate coordinate(self, Example* example, Row row) noexcept nogil:
        cdef Coordinate at
        cdef lanes zero = lanes_splat(0), one = lanes_splat(1), costs = lanes_load(example.costs)
        cdef lanes scores = lanes_add(dot_row(row, self.weights, self.width), lanes_load(self.bias))
        at.cost, at.dual = lanes_abs(costs), lanes_load(example.duals)
        at.sign = lanes_sub(lanes_if_above(costs, zero, one), lanes_if_above(zero, costs, one))
        at.shortfall = lanes_sub(lanes_abs(at.sign), lanes_mul(at.sign, scores))
        if self.squared:
            at.upper = lanes_splat(UNBOUNDED)
            at.diagonal = lanes_div(lanes_splat(0.5), lanes_max(at.cost, lanes_splat(1e-20)))
        else:
            at.upper, at.diagonal = at.cost, zero
        at.slope = lanes_sub(at.shortfall, lanes_mul(at.diagonal, at.dual))
        return at

    cdef inline lanes row_gap(self, const Coordinate* at) noexcept nogil:
        cdef lanes loss = lanes_max(at.shortfall, lanes_splat(0))
        if self.squared:
            loss = lanes_mul(loss, loss)
        cdef lanes mean_slope = lanes_mul(lanes_splat(0.5), lanes_add(at.shortfall, at.slope))
        return lanes_sub(lanes_mul(at.cost, loss), lanes_mul(at.dual, mean_slope))

    cdef inline bint can_move(self, const Coordinate* at) noexcept nogil:
        """False when every lane rests on a bound, and is pressed against it by a clear slope."""
        cdef lanes zero = lanes_splat(0)
        cdef unsigned can_rise = lanes_above(at.upper, at.dual) & lanes_above(at.cost, zero)
        cdef unsigned can_fall = lanes_above(at.dual, zero)
        can_rise &= lanes_above(at.slope, lanes_splat(-SLACK))
        can_fall &= lanes_above(lanes_splat(SLACK), at.slope)
        return (can_rise | can_fall) != 0

    cdef Py_ssize_t sweep(self, int32_t* rows, Py_ssize_t n_rows, bint shrink) except -1 nogil:
        """Steps on each row in a random order. Moves those still to settle to the front."""
        cdef Py_ssize_t i, n_kept = 0
        cdef int32_t index
        cdef Row row
        cdef Coordinate at
        cdef lanes gap
        shuffle(rows, n_rows, &self.random_state)
        clear_sums(&self.gap)
        for i in range(n_rows):
            if i + 4 < n_rows:
                prefetch(&self.matrix.indptr[rows[i + 4]])
                prefetch(&self.squared_norms[rows[i + 4]])
                prefetch(&self.examples[rows[i + 4]])
                prefetch_row(row_at(&self.matrix, rows[i + 2]))
            index = rows[i]
            row = row_at(&self.matrix, index)
            at = self.coordinate(&self.examples[index], row)
            gap = self.row_gap(&at)
            add_to_sums(&self.gap, gap)
            self.row_gaps[index] = lanes_sum(lanes_mul(gap, lanes_load(self.gap_scales)))
            self.step(&self.examples[index], row, <float>self.squared_norms[index], &at)
            rows[n_kept] = index
            n_kept += self.can_move(&at) or not shrink
            self.work += 10 + row.size
            spend(&self.budget, 20 + 2 * row.size)
        return n_kept

    cdef inline void step(
        self, Example* example, Row row, float squared_norm, const Coordinate* at
    ) noexcept nogil:
        cdef lanes curvature = lanes_add(lanes_splat(squared_norm + <float>1e-20), at.diagonal)
        cdef lanes stiffness = lanes_add(curvature, lanes_splat(self.bias_rate))
        cdef lanes dual = lanes_add(at.dual, lanes_div(at.slope, stiffness))
        dual = lanes_min(lanes_max(dual, lanes_splat(0)), at.upper)
        cdef lanes change = lanes_sub(dual, at.dual)
        if not lanes_above(lanes_abs(change), lanes_splat(0)):
            return
        cdef lanes amount = lanes_mul(change, at.sign), bias = lanes_load(self.bias)
        cdef lanes slope = lanes_add(at.slope, lanes_mul(at.sign, bias))
        lanes_store(example.duals, dual)
        lanes_store(self.bias, lanes_axpy(bias, self.bias_rate, amount))
        add_row(row, self.weights, self.width, amount)
        add_to_sums(&self.signed_duals, amount)
        slope = lanes_axpy(slope, -0.5, lanes_mul(curvature, change))
        add_to_sums(&self.dual_objective, lanes_mul(change, slope))

    cdef int revisit_hard_rows(self) except -1 nogil:
        """Gives them a third of an epoch."""
        cdef Py_ssize_t n_hard = list_hard_rows(
            self.active, self.n_active, self.row_gaps, self.hard
        )
        if n_hard:
            for _ in range(min(self.n_active // (3 * n_hard), 30)):
                self.sweep(self.hard, n_hard, False)
        return 0

    cdef void pull_bias(self, double tol) noexcept nogil:
        """Also makes the bias follow more closely from now on, if its lag holds up the rest."""
        cdef bint lags = False
        cdef int lane
        for lane in range(LANES):
            lags |= self.bias_gap(lane) > 5 * max(self.gap.at[lane], tol * self.bound(lane))
            self.gap_scales[lane] = 1 / max(self.dual_objective.at[lane], 1e-20)
            self.bias[lane] += self.bias_rate * self.bias_lag(lane)
        if lags:
            self.bias_rate = min(2 * self.bias_rate, self.bias_square)

    cdef double bias_lag(self, int lane) noexcept nogil:
        if self.bias_square == 0:
            return 0
        return self.signed_duals.at[lane] - self.bias[lane] / self.bias_square

    cdef double bias_gap(self, int lane) noexcept nogil:
        return self.bias_square / 2 * self.bias_lag(lane) ** 2

    cdef double bound(self, int lane) noexcept nogil:
        """The dual objective, which no primal objective is below."""
        return self.dual_objective.at[lane] - self.bias_square / 2 * self.signed_duals.at[lane] ** 2

    cdef int review(self) except -1 nogil:
        """Measures the gap on all rows, and makes active each one that can move."""
        cdef Py_ssize_t index
        cdef Coordinate at
        cdef Row row
        clear_sums(&self.gap)
        for index in range(self.matrix.n_rows):
            if takes_part(&self.examples[index]):
                row = row_at(&self.matrix, index)
                at = self.coordinate(&self.examples[index], row)
                add_to_sums(&self.gap, self.row_gap(&at))
                self.movable[index] = self.can_move(&at)
                spend(&self.budget, 10 + row.size)
        self.activate()
        return 0

    cdef void activate(self) noexcept nogil:
        cdef Py_ssize_t i
        self.n_active = 0
        for i in range(self.order.shape[0]):
            self.active[self.n_active] = self.order[i]
            self.n_active += self.movable[self.order[i]]

    cdef unsigned open_lanes(self, double tol, double discount) noexcept nogil:
        """A bit for each problem whose gap is not within `tol` of its objective."""
        cdef unsigned unsolved = 0
        cdef double gap
        cdef int lane
        for lane in range(LANES):
            gap = discount * self.gap.at[lane] + self.bias_gap(lane)
            unsolved |= (not gap <= 0.95 * tol * self.bound(lane)) << lane  # 5% for rounding
        return unsolved

    cdef int solve(self, double tol, Py_ssize_t max_passes) except -1 nogil:
        cdef int n_epochs = 0
        cdef Py_ssize_t pass_work = 0, reviewed_at = 0
        while True:
            self.n_active = self.sweep(self.active, self.n_active, True)
            n_epochs += 1
            pass_work = pass_work or self.work + 1
            self.work += 100
            # An epoch sees each row's gap just before its step, and so overrates what is left.
            if not self.open_lanes(tol, 0.25) or self.work - reviewed_at > 20 * pass_work:
                self.review()
                reviewed_at = self.work = self.work + pass_work // 2
                if not self.open_lanes(tol, 1) or self.work > max_passes * pass_work:
                    return n_epochs
            self.pull_bias(tol)
            if n_epochs > 3:
                self.revisit_hard_rows()


cdef inline bint takes_part(const Example* example) noexcept nogil:
    return lanes_above(lanes_abs(lanes_load(example.costs)), lanes_splat(0)) != 0


def solve(
    Rows rows, const int32_t[::1] order, const double[::1] squared_norms,
    const float[:, ::1] costs, float[:, ::1] weights,
    *, bint squared, float bias_feature, double tol, Py_ssize_t max_passes, uint64_t seed,
):
    """Solves a problem for each column of `costs`, which is y * C, into zeroed `weights`.

    `order` lists the rows that have a cost. `weights` has LANES columns, or one for a single
    problem. Gives the biases, the problems left unsolved after the work of `max_passes` passes,
    the duals and the number of epochs.
    """
    cdef Solver solver = Solver()
    cdef Py_ssize_t index, lane, n_rows = rows.n_rows, n_problems = costs.shape[1]
    cdef int n_epochs
    solver.matrix, solver.squared_norms = rows.matrix, &squared_norms[0]
    solver.weights, solver.width = &weights[0, 0], weights.shape[1]
    solver.squared, solver.bias_square = squared, bias_feature * bias_feature
    solver.random_state = seed
    solver.example_memory, solver.order_memory = Buffer(), Buffer()
    solver.examples = <Example*>solver.example_memory.zeros(n_rows * sizeof(Example))
    solver.active = <int32_t*>room(solver.order_memory, n_rows * 13)
    solver.hard, solver.row_gaps = solver.active + n_rows, <float*>solver.active + 2 * n_rows
    solver.order, solver.movable = order, <uint8_t*>(solver.active + 3 * n_rows)
    mean_norm = np.asarray(squared_norms)[order].sum() / max(len(order), 1)
    solver.bias_rate = min(solver.bias_square, max(LOOSE_BIAS * mean_norm, 1e-6))
    duals = np.empty((n_rows, n_problems), np.float32)
    cdef float[:, ::1] dual_view = duals
    with nogil:
        for index in range(n_rows):
            for lane in range(n_problems):
                solver.examples[index].costs[lane] = costs[index, lane]
            solver.movable[index] = takes_part(&solver.examples[index])
        solver.activate()
        n_epochs = solver.solve(tol, max_passes)
        for index in range(n_rows):
            for lane in range(n_problems):
                dual_view[index, lane] = solver.examples[index].duals[lane]
    unsolved = [lane for lane in range(n_problems) if solver.open_lanes(tol, 1) >> lane & 1]
    return np.array(solver.bias, np.float32)[:n_problems], unsolved, duals, n_epochs
