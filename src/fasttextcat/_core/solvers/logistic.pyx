"""L2 logistic regression by dual coordinate descent (Yu, Huang and Lin, 2011).

It minimises |w|^2 / 2 + sum(C[i] * log_loss[i]), with a constant last feature for the bias. A row's
dual is a distribution p over its classes, kept as logarithms so that it never reaches a bound.

Invariant: w == sum(C[i] * (truth[i] - p[i]) * x[i]). The duality gap is then the sum of
C[i] * KL(p[i] || the model's probabilities), which bounds the distance from the optimum.
"""

from libc.stdint cimport int32_t, uint64_t

from .hard_rows cimport list_hard_rows
from ..runtime.interrupts cimport spend
from ..sparse.lane_rows cimport clear_sums, prefetch_row
from ..runtime.primitives cimport LANES, prefetch
from ..sparse.rows cimport Rows
from ..runtime.shuffling cimport shuffle
from ..runtime.types cimport row_at

import numpy as np

cdef enum:
    MAX_REVISITS = 50


cdef class Solver:
    """The epochs and the test for the end. A subclass gives `visit`."""

    cdef prepare(self, Rows rows, order, squared_norms, weights, double bias_feature):
        self.matrix, self.order, self.squared_norms = rows.matrix, order.copy(), squared_norms
        self.hard, self.row_gaps = order.copy(), np.zeros(rows.n_rows, np.float32)
        self.weights, self.width = weights, weights.shape[1]
        self.bias = np.zeros(max(self.width, <Py_ssize_t>LANES), np.float32)
        self.bias_square = bias_feature * bias_feature

    cdef void visit(self, Py_ssize_t index, bint step) noexcept nogil:
        """Adds the row's part to the gap and the bound, then perhaps solves for its dual."""

    cdef void end_epoch(self) noexcept nogil:
        pass

    cdef int sweep(self, const int32_t* order, Py_ssize_t n_rows, bint step) except -1 nogil:
        cdef Py_ssize_t i, index
        clear_sums(&self.gap)
        clear_sums(&self.bound)
        for i in range(n_rows):
            if i + 4 < n_rows:
                index = order[i + 4]
                prefetch(&self.matrix.indptr[index])
                prefetch(&self.squared_norms[index])
                prefetch(&self.duals[index, 0])
                prefetch_row(row_at(&self.matrix, order[i + 2]))
            self.visit(order[i], step)
            spend(&self.budget, (40 + row_at(&self.matrix, order[i]).size) * (1 + self.width // 4))
        return 0

    cdef int revisit_hard_rows(self, uint64_t* seed) except -1 nogil:
        """Gives them a third of an epoch."""
        cdef Py_ssize_t n_rows = self.order.shape[0]
        cdef Py_ssize_t n_hard = list_hard_rows(
            &self.order[0], n_rows, &self.row_gaps[0], &self.hard[0]
        )
        if n_hard:
            for _ in range(min(n_rows // (3 * n_hard), <Py_ssize_t>MAX_REVISITS)):
                shuffle(&self.hard[0], n_hard, seed)
                self.sweep(&self.hard[0], n_hard, True)
        return 0

    cdef double worst_gap(self) noexcept nogil:
        cdef double worst = 0, share
        cdef int lane
        for lane in range(LANES):
            if self.gap.at[lane] != 0:
                share = self.gap.at[lane] / self.bound.at[lane]
                worst = max(worst, share if self.bound.at[lane] > 0 and share == share else 1e30)
        return worst

    def solve(self, double tol, Py_ssize_t max_epochs, uint64_t seed):
        """Gives the biases, whether every gap is within `tol`, and the number of epochs."""
        cdef double gap, earlier = 0
        cdef bint solved = False
        with nogil:
            while not solved and self.n_epochs < max_epochs:
                shuffle(&self.order[0], self.order.shape[0], &seed)
                self.sweep(&self.order[0], self.order.shape[0], True)
                self.n_epochs += 1
                # An epoch sees the gap as it was midway, so go by where its trend leads.
                gap = self.worst_gap()
                if gap <= tol or (gap < 0.1 and gap * gap <= tol * min(earlier, 1)):
                    self.sweep(&self.order[0], self.order.shape[0], False)
                    solved = self.worst_gap() <= tol
                if not solved:
                    self.revisit_hard_rows(&seed)
                    self.end_epoch()
                earlier = gap
        return np.asarray(self.bias), solved, self.n_epochs
