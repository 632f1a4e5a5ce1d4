"""fastText's output layers, as scorers whose scores are probabilities.

They read dense rows, which zeros fill up to a whole vector.
"""

cimport cython
from libc.math cimport INFINITY, exp
from libc.stdint cimport int32_t

from ..runtime.primitives cimport (
    LANES, lanes, lanes_add, lanes_load, lanes_mul, lanes_splat, lanes_store, lanes_sub, lanes_sum,
)
from ..runtime.ranking cimport largest
from ..runtime.types cimport Row
from ..scoring.scorers cimport Scorer
from ..sparse.wide_rows cimport inner, probability, sigmoid

import numpy as np

cdef enum:
    STEPS = 512    # of the sigmoid's table
    REACH = 8      # of that table on each side of 0
    WAITING = 256  # nodes on a walk's stack; any more get a walk of their own

cdef float FLOOR = 1e-5  # what fastText adds before each logarithm

cdef float SIGMOIDS[STEPS + 1]
cdef int step
for step in range(STEPS + 1):
    SIGMOIDS[step] = 1 / (1 + exp(REACH - 2.0 * REACH * step / STEPS))


@cython.final
cdef class SoftmaxLoss(Scorer):
    """A row has a score for each class; or, for two, only the second's lead over the first."""

    def __init__(self, Py_ssize_t n_classes):
        Scorer.__init__(self, np.zeros(n_classes, np.float32))

    cdef void weigh(self, Row row, float* scores) noexcept nogil:
        cdef Py_ssize_t i, first = self.n_outputs - row.size, width = (self.n_outputs + 7) & -LANES
        for i in range(row.size):
            scores[first + i] = row.values[i]
        lanes_store(scores + self.n_outputs, lanes_splat(-INFINITY))
        cdef lanes odds, top = lanes_splat(largest(scores, width)), total = lanes_splat(0)
        for i in range(0, width, 8):
            odds = probability(lanes_sub(lanes_load(scores + i), top))
            lanes_store(scores + i, odds)
            total = lanes_add(total, odds)
        cdef lanes share = lanes_splat(1 / lanes_sum(total))
        for i in range(0, width, 8):
            lanes_store(scores + i, lanes_mul(lanes_load(scores + i), share))


@cython.final
cdef class SigmoidLoss(Scorer):
    """Each class on its own, by fastText's table: for one-vs-all and negative sampling."""

    def __init__(self, Py_ssize_t n_classes):
        Scorer.__init__(self, np.zeros(n_classes, np.float32))

    cdef void weigh(self, Row row, float* scores) noexcept nogil:
        cdef Py_ssize_t i
        cdef float score
        for i in range(row.size):
            score = row.values[i]
            if -REACH <= score <= REACH:
                scores[i] = SIGMOIDS[<int>((score + <float>REACH) * <float>(STEPS // 2 // REACH))]
            else:
                scores[i] = score > 0


@cython.final
cdef class TreeLoss(Scorer):
    """Hierarchical softmax. As in fastText, the walk leaves out branches under FLOOR.

    `children` has two for each node, the root last; ~c stands for class c. `weights` has a padded
    row for each node, or is None if the rows hold the nodes' scores already. With `best_only` it
    also leaves out the branches that cannot hold the best class.
    """

    cdef const int32_t[:, ::1] children
    cdef const float[:, ::1] weights
    cdef float margin

    def __init__(self, children, weights, bint best_only):
        Scorer.__init__(self, np.zeros(len(children) + 1, np.float32))
        self.children, self.weights = children, weights
        self.margin = 0.99 if best_only else 0  # FLOOR lets a share grow a little on its way down

    cdef void weigh(self, Row row, float* scores) noexcept nogil:
        self.walk(row, self.n_outputs - 2, 1, scores)

    cdef void walk(self, Row row, Py_ssize_t root, float share, float* scores) noexcept nogil:
        """Takes up to LANES nodes at a time from a stack, and has no branch on their odds."""
        cdef int32_t nodes[WAITING + 2 * LANES]
        cdef float shares[WAITING + 2 * LANES]
        cdef int32_t taken[LANES]
        cdef float own[LANES]
        cdef float rights[LANES]
        cdef Py_ssize_t i, side, n_taken, child, size = 1
        cdef float bar = FLOOR
        nodes[0], shares[0] = <int32_t>root, share
        lanes_store(rights, lanes_splat(0))
        while size:
            n_taken = min(size, <Py_ssize_t>LANES)
            size -= n_taken
            for i in range(n_taken):
                taken[i], own[i] = nodes[size + i], shares[size + i]
                rights[i] = self.node_score(row, taken[i])
            lanes_store(rights, sigmoid(lanes_load(rights)))
            for i in range(n_taken):
                for side in range(2):
                    child = self.children[taken[i], side]
                    share = own[i] * ((rights[i] if side else 1 - rights[i]) + FLOOR)
                    scores[~child if child < 0 else self.n_outputs] = share
                    bar = max(bar, share * self.margin * (child < 0))
                    nodes[size], shares[size] = <int32_t>child, share
                    size += (child >= 0) & (share >= bar)
            while size > WAITING:
                size -= 1
                self.walk(row, nodes[size], shares[size], scores)

    cdef inline float node_score(self, Row row, Py_ssize_t node) noexcept nogil:
        if self.weights is None:
            return row.values[node]
        return inner(row.values, &self.weights[node, 0], self.weights.shape[1])
