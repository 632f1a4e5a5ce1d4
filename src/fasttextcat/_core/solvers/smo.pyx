"""Sequential minimal optimisation, with second-order working sets (Fan, Chen and Lin, 2005).

Minimises b'Kb / 2 - y'b over sum(b) == 0, with each b[i] between 0 and its signed cost.
Invariant: residuals == y - Kb. A step raises one dual and lowers another by as much. At the optimum
no dual that can rise has a higher residual than one that can fall.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from ..runtime.interrupts cimport spend
from ..search.inverted cimport BATCH, Product, whole_panels
from .kernel_rows cimport RowCache
from ..runtime.primitives cimport (
    LANES, lanes, lanes_above, lanes_add, lanes_axpy, lanes_div, lanes_load, lanes_max,
    lanes_mul, lanes_splat, lanes_store, lanes_sub,
)
from ..runtime.ranking cimport best_index, largest, top_indices

import numpy as np

cdef enum:
    ROWS_PER_MISS = BATCH // 2
    STEPS_PER_LOOK = 256  # between looks at whether shrinking would pay
    SHRINK_FACTOR = 4     # a smaller problem must gather its kernel values, so less does not pay

cdef float MIN_CURVATURE = 1e-12


@cython.final
cdef class Problem:
    """The duals of some documents, or of all. Arrays are padded with duals that cannot move."""

    cdef RowCache cache
    cdef Product product
    cdef Py_ssize_t size, padded_size, budget
    cdef readonly Py_ssize_t n_steps
    cdef bint is_whole
    cdef const int32_t[::1] documents
    cdef double[::1] duals, costs, residuals
    cdef float[::1] diagonal, spare, first_row, second_row
    cdef float[::1] rough                  # the residuals as floats, for choosing
    cdef float[::1] rise_bar, fall_bar     # infinity where a dual cannot move that way, else 0
    cdef float highest, lowest             # residuals of duals that can rise, and fall

    def __init__(self, RowCache cache, documents, costs, diagonal, duals, residuals):
        self.cache, self.product, self.documents = cache, Product(cache.kernel.index), documents
        self.size, self.padded_size = len(documents), whole_panels(len(documents))
        self.is_whole = self.size == cache.rows.n_rows
        doubles = np.zeros((3, self.padded_size))
        floats = np.zeros((7, self.padded_size), np.float32)
        doubles[:, :self.size] = duals, costs, residuals
        floats[0, :self.size], floats[1, :self.size] = diagonal, residuals
        self.duals, self.costs, self.residuals = doubles
        self.diagonal, self.rough, self.rise_bar, self.fall_bar = floats[:4]
        self.spare, self.first_row, self.second_row = floats[4:]
        cdef Py_ssize_t i
        for i in range(self.padded_size):
            self.place(i, self.duals[i])

    cdef inline double room_above(self, Py_ssize_t i) noexcept nogil:
        return max(self.costs[i], 0.0) - self.duals[i]

    cdef inline double room_below(self, Py_ssize_t i) noexcept nogil:
        return self.duals[i] - min(self.costs[i], 0.0)

    cdef inline void place(self, Py_ssize_t i, double dual) noexcept nogil:
        self.duals[i] = dual
        self.rise_bar[i] = 0 if self.room_above(i) > 0 else INFINITY
        self.fall_bar[i] = 0 if self.room_below(i) > 0 else INFINITY

    cdef Py_ssize_t choose_first(self) noexcept nogil:
        """The dual that most wants to rise. Also sets `highest` and `lowest`."""
        cdef const float* rough = &self.rough[0]
        cdef const float* rise_bar = &self.rise_bar[0]
        cdef const float* fall_bar = &self.fall_bar[0]
        cdef lanes residual, rising, highest = lanes_splat(-INFINITY), depth = highest
        cdef float at[LANES]
        cdef Py_ssize_t i, lane, chosen = 0
        self.highest = -INFINITY
        for i in range(0, self.padded_size, 8):
            residual = lanes_load(rough + i)
            rising = lanes_sub(residual, lanes_load(rise_bar + i))
            depth = lanes_max(
                depth, lanes_sub(lanes_splat(0), lanes_add(residual, lanes_load(fall_bar + i)))
            )
            if lanes_above(rising, highest):
                lanes_store(at, rising)
                lane = best_index(at, LANES)
                chosen, self.highest, highest = i + lane, at[lane], lanes_splat(at[lane])
        lanes_store(at, depth)
        self.lowest = -largest(at, LANES)
        return chosen

    cdef Py_ssize_t choose_second(self, Py_ssize_t first, const float* row) noexcept nogil:
        """The dual whose fall gains most: the highest squared slope over curvature, or -1."""
        cdef const float* rough = &self.rough[0]
        cdef const float* fall_bar = &self.fall_bar[0]
        cdef const float* diagonal = &self.diagonal[0]
        cdef lanes own = lanes_splat(diagonal[first]), highest = lanes_splat(self.highest)
        cdef lanes flattest = lanes_splat(MIN_CURVATURE), best = lanes_splat(0), slope, curvature
        cdef float at[LANES]
        cdef Py_ssize_t i, lane, chosen = -1
        for i in range(0, self.padded_size, 8):
            slope = lanes_sub(highest, lanes_add(lanes_load(rough + i), lanes_load(fall_bar + i)))
            slope = lanes_max(slope, lanes_splat(0))
            slope = lanes_mul(slope, slope)
            curvature = lanes_add(own, lanes_load(diagonal + i))
            curvature = lanes_max(lanes_axpy(curvature, -2, lanes_load(row + i)), flattest)
            if lanes_above(slope, lanes_mul(best, curvature)):
                lanes_store(at, lanes_div(slope, curvature))
                lane = best_index(at, LANES)
                chosen, best = i + lane, lanes_splat(at[lane])
        return chosen

    cdef void rate_violations(self, float level) noexcept nogil:
        """Sets `spare` to how far each residual is on the wrong side of `level`."""
        cdef lanes middle = lanes_splat(level), excess, rising, falling
        cdef Py_ssize_t i
        for i in range(0, self.padded_size, 8):
            excess = lanes_sub(lanes_load(&self.rough[i]), middle)
            rising = lanes_sub(excess, lanes_load(&self.rise_bar[i]))
            falling = lanes_sub(lanes_splat(0), lanes_add(excess, lanes_load(&self.fall_bar[i])))
            lanes_store(&self.spare[i], lanes_max(rising, falling))

    cdef const float* pinned_row(self, Py_ssize_t i) except NULL nogil:
        """A miss also computes the rows of the worst violators, which are likely to be next."""
        cdef const float* row = self.cache.pin(self.documents[i])
        cdef int32_t wanted[ROWS_PER_MISS]
        cdef Py_ssize_t count = 1, most = min(self.size, <Py_ssize_t>ROWS_PER_MISS)
        if row != NULL:
            return row
        self.rate_violations((self.highest + self.lowest) / 2)
        self.cache.hide_cached(&self.documents[0], &self.spare[0], self.size)
        self.spare[i] = -INFINITY
        top_indices(&self.spare[0], self.size, most - 1, wanted + 1)
        wanted[0] = self.documents[i]
        while count < most and self.spare[wanted[count]] > 0:
            wanted[count] = self.documents[wanted[count]]
            count += 1
        return self.cache.compute(self.product, wanted, count, &self.budget)

    cdef const float* own_part(self, const float* row, float* gathered) noexcept nogil:
        cdef const int32_t* documents = &self.documents[0]
        cdef Py_ssize_t i
        if self.is_whole:
            return row
        for i in range(self.size):
            gathered[i] = row[documents[i]]
        return gathered

    cdef void subtract(self, double amount, const float* row, const float* other) noexcept nogil:
        """Takes amount * (row - other) from the residuals."""
        cdef double* residuals = &self.residuals[0]
        cdef float* rough = &self.rough[0]
        cdef Py_ssize_t i
        for i in range(self.padded_size):
            residuals[i] -= amount * (<double>row[i] - other[i])
            rough[i] = <float>residuals[i]

    cdef void move(
        self, Py_ssize_t i, Py_ssize_t j, const float* row_i, const float* row_j
    ) noexcept nogil:
        cdef double curvature = <double>row_i[i] + row_j[j] - row_i[j] - row_j[i]
        cdef double above = self.room_above(i), below = self.room_below(j)
        cdef double slope = self.residuals[i] - self.residuals[j]
        cdef double amount = min(slope / max(curvature, MIN_CURVATURE), above, below)
        self.place(i, self.duals[i] + amount if amount < above else max(self.costs[i], 0.0))
        self.place(j, self.duals[j] - amount if amount < below else min(self.costs[j], 0.0))
        self.subtract(amount, row_i, row_j)

    cdef int step(self, double tol) except -1 nogil:
        """Takes one step and returns 1, or returns 0 at the optimum."""
        cdef Py_ssize_t i = self.choose_first(), j
        if not self.highest - self.lowest >= tol:
            return 0
        cdef const float* whole_i = self.pinned_row(i)
        cdef const float* row_i = self.own_part(whole_i, &self.first_row[0])
        cdef const float* whole_j
        j = self.choose_second(i, row_i)
        if j >= 0:
            whole_j = self.pinned_row(j)
            self.move(i, j, row_i, self.own_part(whole_j, &self.second_row[0]))
            self.cache.unpin(whole_j)
        self.cache.unpin(whole_i)
        spend(&self.budget, 200 + self.size)
        return j >= 0

    cdef int descend(self, double tol, Py_ssize_t max_steps) except -1:
        """Whether the optimum was reached within so many more steps."""
        with nogil:
            for _ in range(max_steps):
                if not self.step(tol):
                    return True
                self.n_steps += 1
        return False

    cdef object active(self):
        """The duals that are not held at a bound by residuals beyond those of every partner."""
        self.choose_first()
        rough = np.asarray(self.rough)
        may_rise = (np.asarray(self.rise_bar) == 0) & (rough >= self.lowest)
        may_fall = (np.asarray(self.fall_bar) == 0) & (rough <= self.highest)
        return np.flatnonzero(may_rise | may_fall).astype(np.int32)

    def descend_within(self, chosen, double tol, Py_ssize_t max_steps):
        """Solves for the chosen duals alone, then brings all residuals up to date."""
        arrays = [self.costs, self.diagonal, self.duals, self.residuals]
        cdef Problem part = Problem(self.cache, chosen, *[np.asarray(a)[chosen] for a in arrays])
        part.descend(tol, max_steps)
        self.n_steps += part.n_steps
        cdef const int32_t[::1] moved = np.flatnonzero(
            np.asarray(part.duals)[:part.size] != np.asarray(self.duals)[chosen]
        ).astype(np.int32)
        cdef const float* zeros = &self.first_row[0]  # the whole problem gathers nothing
        cdef const float* row
        cdef Py_ssize_t i, document
        with nogil:
            for i in range(moved.shape[0]):
                document = part.documents[moved[i]]
                row = self.cache.pin(document)
                if row == NULL:
                    row = self.cache.compute(
                        self.product, &part.documents[moved[i]], 1, &self.budget
                    )
                self.subtract(part.duals[moved[i]] - self.duals[document], row, zeros)
                self.place(document, part.duals[moved[i]])
                self.cache.unpin(row)
                spend(&self.budget, self.size)

    cdef double bias(self):
        """The free duals' mean residual, or else the middle of the range that the bounds leave."""
        free = (np.asarray(self.rise_bar) == 0) & (np.asarray(self.fall_bar) == 0)
        if free.any():
            return np.asarray(self.residuals)[free].mean()
        self.choose_first()
        return (self.highest + self.lowest) / 2

    def violations(self, double tol):
        """How far each dual is from its optimum; all 0 once `tol` is met."""
        self.choose_first()
        if not self.highest - self.lowest >= tol:
            return np.zeros(self.size, np.float32)
        self.rate_violations(self.bias())
        return np.maximum(self.spare[:self.size], 0)

    def solve(self, double tol, bint shrinking, Py_ssize_t max_steps):
        """The duals, the bias, and whether `max_steps` in all sufficed."""
        cdef Py_ssize_t run = STEPS_PER_LOOK if shrinking else max_steps
        cdef bint solved = False
        while not solved and self.n_steps < max_steps:
            solved = self.descend(tol, min(run, max_steps - self.n_steps))
            if shrinking and not solved:
                chosen = self.active()
                if 2 <= len(chosen) <= self.size // SHRINK_FACTOR:
                    self.descend_within(chosen, tol, min(10 * self.size, max_steps - self.n_steps))
        return np.asarray(self.duals)[:self.size], self.bias(), solved


def start(RowCache cache, costs, diagonal):
    """The problem of all documents, with every dual at 0. Costs have both signs."""
    size = len(costs)
    documents = np.arange(size, dtype=np.int32)
    return Problem(cache, documents, costs, diagonal[:size], np.zeros(size), np.sign(costs))
