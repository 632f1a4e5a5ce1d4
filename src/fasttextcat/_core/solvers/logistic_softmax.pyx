"""The dual solver of multinomial logistic regression."""

cimport cython
from libc.math cimport log
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from .logistic cimport MAX_NEWTON_STEPS, NEVER, Solver
from ..runtime.primitives cimport (
    lanes, lanes_add, lanes_axpy, lanes_div, lanes_load, lanes_max, lanes_min, lanes_mul,
    lanes_splat, lanes_store, lanes_sub, lanes_sum,
)
from ..runtime.types cimport Row, row_at
from ..sparse.wide_rows cimport add_scaled, add_weights, probability, inner, log_softmax

import numpy as np


@cython.final
cdef class SoftmaxSolver(Solver):
    """One problem over all classes, into zeroed `weights` whose width is a multiple of LANES.

    The bias is not penalised: it is pulled to a centre that follows it, as in the method of
    multipliers.
    """

    cdef const int32_t[::1] classes
    cdef const double[::1] costs
    cdef float[::1] centre, padding, scores, before, after, goals

    def __init__(
        self, rows, order, squared_norms, classes, n_classes, costs, weights, bias_feature
    ):
        self.prepare(rows, order, squared_norms, weights, bias_feature)
        self.classes, self.costs = classes, costs
        duals = np.full((len(classes), self.width), NEVER, np.float32)
        duals[np.arange(len(classes)), classes] = 0
        self.duals = duals
        vectors = np.zeros((6, self.width), np.float32)
        vectors[0, n_classes:] = -1e9
        self.padding, self.centre, self.scores, self.before, self.after, self.goals = vectors

    cdef void visit(self, Py_ssize_t index, bint step) noexcept nogil:
        cdef Row row = row_at(&self.matrix, index)
        cdef Py_ssize_t i, j, width = self.width
        cdef float* logs = &self.duals[index, 0]
        cdef float* scores = &self.scores[0]
        cdef float* before = &self.before[0]
        cdef float* after = &self.after[0]
        cdef float cost = <float>self.costs[index]
        memcpy(scores, &self.bias[0], width * sizeof(float))
        add_weights(row, &self.weights[0, 0], width, scores)
        add_scaled(scores, 1, &self.padding[0], width)
        log_softmax(scores, width)
        for j in range(0, width, 8):
            lanes_store(scores + j, lanes_max(lanes_load(scores + j), lanes_splat(-1e4)))
            lanes_store(before + j, probability(lanes_load(logs + j)))
        cdef double entropy = -inner(before, logs, width), surprise = -inner(before, scores, width)
        self.row_gaps[index] = cost * (surprise - entropy)
        self.gap.at[0] += self.row_gaps[index]
        self.bound.at[0] += cost * (entropy - (surprise + scores[self.classes[index]]) / 2)
        if not step:
            return
        if self.n_epochs == 0:
            memcpy(logs, scores, width * sizeof(float))
        self.solve_row(logs, cost * (<float>self.squared_norms[index] + self.bias_square))
        add_scaled(before, -1, after, width)
        for i in range(row.size):
            add_scaled(&self.weights[row.terms[i], 0], cost * row.values[i], before, width)
        add_scaled(&self.bias[0], cost * self.bias_square, before, width)

    cdef inline void solve_row(self, float* logs, float stiffness) noexcept nogil:
        """Newton's method on logs + stiffness * (after - before) == scores - level.

        The level is what makes the probabilities `after` sum to 1.
        """
        cdef lanes one = lanes_splat(1), zero = lanes_splat(0), mass, give, moved
        cdef lanes p, z, softness, rest, level
        cdef float* after = &self.after[0]
        cdef float* goals = &self.goals[0]
        cdef Py_ssize_t j, width = self.width
        memcpy(goals, &self.scores[0], width * sizeof(float))
        add_scaled(goals, stiffness, &self.before[0], width)
        for j in range(0, width, 8):
            p = lanes_load(&self.before[j]) if self.n_epochs else probability(lanes_load(logs + j))
            lanes_store(after + j, p)
        for _ in range(MAX_NEWTON_STEPS):
            mass = give = zero
            for j in range(0, width, 8):
                p, z = lanes_load(after + j), lanes_load(logs + j)
                softness = lanes_div(p, lanes_axpy(one, stiffness, p))
                rest = lanes_axpy(lanes_sub(lanes_load(goals + j), z), -stiffness, p)
                mass = lanes_add(mass, lanes_add(p, lanes_mul(softness, rest)))
                give = lanes_add(give, softness)
            level = lanes_splat((lanes_sum(mass) - 1) / lanes_sum(give))
            mass = moved = zero
            for j in range(0, width, 8):
                p, z = lanes_load(after + j), lanes_load(logs + j)
                rest = lanes_axpy(lanes_sub(lanes_load(goals + j), z), -stiffness, p)
                rest = lanes_div(lanes_sub(rest, level), lanes_axpy(one, stiffness, p))
                rest = lanes_max(lanes_min(lanes_add(z, rest), zero), lanes_splat(NEVER))
                lanes_store(logs + j, rest)
                lanes_store(after + j, probability(rest))
                p = lanes_sub(lanes_load(after + j), p)
                moved = lanes_add(moved, lanes_mul(p, lanes_sub(rest, z)))
                mass = lanes_add(mass, lanes_load(after + j))
            if lanes_sum(moved) * (1 + stiffness) < 0.01:
                break
        cdef float total = lanes_sum(mass)
        level = lanes_splat(<float>log(total))
        for j in range(0, width, 8):
            lanes_store(logs + j, lanes_sub(lanes_load(logs + j), level))
            lanes_store(after + j, lanes_div(lanes_load(after + j), lanes_splat(total)))

    cdef double worst_gap(self) noexcept nogil:
        cdef Py_ssize_t j
        cdef double pull
        if self.bias_square > 0:
            for j in range(self.width):
                pull = self.bias[j] - self.centre[j]
                self.gap.at[0] += pull * pull / self.bias_square
        return Solver.worst_gap(self)

    cdef void end_epoch(self) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.width):
            self.bias[j], self.centre[j] = 2 * self.bias[j] - self.centre[j], self.bias[j]
