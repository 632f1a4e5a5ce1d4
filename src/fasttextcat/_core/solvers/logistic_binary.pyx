"""The dual solver of logistic regression for two-class problems, eight in one pass."""

cimport cython

from ..sparse.lane_rows cimport add_row, add_to_sums, dot_row
from .logistic cimport MAX_NEWTON_STEPS, NEVER, Solver
from ..runtime.primitives cimport (
    LANES, lanes, lanes_above, lanes_abs, lanes_add, lanes_axpy, lanes_div, lanes_if_above,
    lanes_load, lanes_max, lanes_min, lanes_mul, lanes_splat, lanes_store, lanes_sub, lanes_sum,
)
from ..runtime.types cimport Row, row_at
from ..sparse.wide_rows cimport sigmoid, softplus

cdef float SHORT_STEP = 0.3  # in log-odds; Newton's method needs no more after one


cdef inline lanes best_log_odds(lanes start, lanes goal, lanes stiffness) noexcept nogil:
    """Solves z + stiffness * sigmoid(z) == goal by Newton's method.

    It is mirrored so that the root is below 0, where the left side is convex and steps are safe.
    """
    cdef lanes zero = lanes_splat(0), one = lanes_splat(1), p, pull, step
    cdef lanes mirrored = lanes_if_above(goal, lanes_mul(lanes_splat(0.5), stiffness), one)
    cdef lanes side = lanes_axpy(one, -2, mirrored)
    goal = lanes_add(lanes_mul(side, goal), lanes_mul(mirrored, stiffness))
    cdef lanes ceiling = lanes_min(goal, zero), z = lanes_min(lanes_mul(side, start), ceiling)
    for _ in range(MAX_NEWTON_STEPS):
        p = sigmoid(lanes_max(z, lanes_splat(NEVER)))
        pull = lanes_mul(stiffness, p)
        step = lanes_div(
            lanes_sub(lanes_sub(goal, z), pull), lanes_add(one, lanes_mul(pull, lanes_sub(one, p)))
        )
        step = lanes_sub(lanes_min(lanes_add(z, step), ceiling), z)
        z = lanes_add(z, step)
        if not lanes_above(lanes_abs(step), lanes_splat(SHORT_STEP)):
            break
    return lanes_max(lanes_mul(side, z), lanes_splat(NEVER))


@cython.final
cdef class BinarySolver(Solver):
    """A problem for each column of `costs`, which is y * C, into zeroed `weights`.

    `weights` has LANES columns, or one for a single problem. A row's duals are its costs, then
    the log-odds of the wrong answer, on one cache line.
    """

    def __init__(self, rows, order, squared_norms, costs, weights, duals, bias_feature):
        self.prepare(rows, order, squared_norms, weights, bias_feature)
        duals[:, :costs.shape[1]], duals[:, LANES:] = costs, NEVER
        self.duals = duals

    cdef void visit(self, Py_ssize_t index, bint step) noexcept nogil:
        cdef Row row = row_at(&self.matrix, index)
        cdef float* state = &self.duals[index, 0]
        cdef lanes zero = lanes_splat(0), one = lanes_splat(1), bias = lanes_load(&self.bias[0])
        cdef lanes costs = lanes_load(state), cost = lanes_abs(costs), z = lanes_load(state + LANES)
        cdef lanes sign = lanes_axpy(one, -2, lanes_if_above(zero, costs, one)), p = sigmoid(z)
        cdef lanes scores = lanes_add(dot_row(row, &self.weights[0, 0], self.width), bias)
        cdef lanes margin = lanes_mul(sign, scores), against = lanes_sub(zero, margin)
        cdef lanes part = lanes_mul(p, margin), entropy, gap
        if not step:
            entropy = lanes_sub(softplus(z), lanes_mul(p, z))
            gap = lanes_sub(lanes_add(softplus(against), part), entropy)
            self.note(index, cost, gap, entropy, part)
            return
        cdef lanes stiffness = lanes_mul(
            cost, lanes_splat(<float>self.squared_norms[index] + self.bias_square)
        )
        cdef lanes lag = lanes_sub(against, z), slope = lanes_mul(p, lanes_sub(one, p))
        cdef lanes move = lanes_div(lag, lanes_add(one, lanes_mul(stiffness, slope)))
        cdef lanes new_z = lanes_max(lanes_add(z, move), lanes_splat(NEVER))
        # One Newton step needs no exponential, and is enough unless it is long.
        if lanes_above(lanes_if_above(cost, zero, lanes_abs(move)), lanes_splat(SHORT_STEP)):
            new_z = best_log_odds(
                z if self.n_epochs else against,
                lanes_add(against, lanes_mul(stiffness, p)),
                stiffness,
            )
        lanes_store(state + LANES, new_z)
        cdef lanes new_p = sigmoid(new_z), change = lanes_sub(new_p, p)
        cdef lanes amount = lanes_mul(costs, change)
        add_row(row, &self.weights[0, 0], self.width, amount)
        lanes_store(&self.bias[0], lanes_axpy(bias, self.bias_square, amount))
        # An epoch only estimates the gap, so series without logarithms will do.
        gap = lanes_mul(change, lanes_mul(lag, lanes_splat(0.5)))
        gap = lanes_mul(gap, lanes_add(one, lanes_mul(stiffness, slope)))
        self.note(index, cost, gap, rough_entropy(z, p), part)

    cdef inline void note(
        self, Py_ssize_t index, lanes cost, lanes gap, lanes entropy, lanes part
    ) noexcept nogil:
        gap = lanes_mul(cost, gap)
        self.row_gaps[index] = lanes_sum(gap)
        add_to_sums(&self.gap, gap)
        add_to_sums(&self.bound, lanes_mul(cost, lanes_axpy(entropy, -0.5, part)))


cdef inline lanes rough_entropy(lanes z, lanes p) noexcept nogil:
    """Within 2%, for the probability p and its log-odds z."""
    cdef lanes one = lanes_splat(1), rarer = lanes_min(p, lanes_sub(one, p))
    return lanes_mul(rarer, lanes_axpy(lanes_add(lanes_abs(z), one), 0.75, rarer))
