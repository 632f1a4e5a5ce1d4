"""Kernel values against every indexed document, and a bounded cache of them for all threads."""

cimport cython
from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock,
)
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from ..runtime.buffers cimport Buffer, room
from ..runtime.interrupts cimport spend
from ..search.inverted cimport BATCH, TILE, InvertedIndex, Product
from ..sparse.lane_rows cimport dot
from ..runtime.primitives cimport (
    lanes, lanes_add, lanes_axpy, lanes_div, lanes_exp, lanes_load, lanes_max, lanes_min,
    lanes_mul, lanes_splat, lanes_store, lanes_sub,
)
from ..sparse.rows cimport Rows
from ..runtime.types cimport Row, row_at

import numpy as np

cdef enum:
    LINEAR
    POLY
    RBF
    SIGMOID

KERNELS = ("linear", "poly", "rbf", "sigmoid")


cdef inline lanes clamp(lanes x, float low, float high) noexcept nogil:
    return lanes_max(lanes_min(x, lanes_splat(high)), lanes_splat(low))


@cython.final
cdef class Kernel:
    """Read-only. `sizes` are the documents' squared lengths."""

    def __init__(self, InvertedIndex index, sizes, name, float gamma, float coef0, int degree):
        self.index, self.sizes, self.kind = index, index.padded(sizes), KERNELS.index(name)
        self.name, self.gamma, self.coef0, self.degree = str(name), gamma, coef0, degree

    cdef void apply(
        self, float* dots, const float* sizes, float own_size, Py_ssize_t count
    ) noexcept nogil:
        """Turns dot products into kernel values."""
        cdef lanes x, power, one = lanes_splat(1), coef0 = lanes_splat(self.coef0)
        cdef lanes own = lanes_splat(own_size), minus_gamma = lanes_splat(-self.gamma)
        cdef float gamma = self.gamma
        cdef Py_ssize_t i
        if self.kind == RBF:
            for i in range(0, count, 8):
                x = lanes_axpy(lanes_add(own, lanes_load(sizes + i)), -2, lanes_load(dots + i))
                # The floor keeps later products clear of slow subnormal numbers.
                lanes_store(dots + i, lanes_exp(clamp(lanes_mul(x, minus_gamma), -50, 0)))
        elif self.kind == POLY:
            for i in range(0, count, 8):
                x, power = clamp(lanes_axpy(coef0, gamma, lanes_load(dots + i)), -1e30, 1e30), one
                for _ in range(self.degree):
                    power = lanes_mul(power, x)
                lanes_store(dots + i, clamp(power, -1e30, 1e30))
        elif self.kind == SIGMOID:
            for i in range(0, count, 8):
                x = lanes_axpy(coef0, gamma, lanes_load(dots + i))
                x = lanes_exp(lanes_add(x, x))
                lanes_store(dots + i, lanes_div(lanes_sub(x, one), lanes_add(x, one)))

    cdef int fill(
        self, Product product, const Row* rows, const float* own_sizes, Py_ssize_t count,
        float** results, Py_ssize_t* budget,
    ) except -1 nogil:
        """The padded kernel rows of up to BATCH queries."""
        cdef float* tiles[BATCH]
        cdef Py_ssize_t start, size, q
        product.begin(rows, count)
        for start in range(0, self.index.padded_size, 8192):
            size = min(self.index.padded_size - start, <Py_ssize_t>TILE)
            for q in range(count):
                tiles[q] = results[q] + start
            product.set_frequent(start, start + size, tiles)
            for q in range(count):
                product.add_postings(&product.queries[q], start, tiles[q])
                self.apply(tiles[q], &self.sizes[start], own_sizes[q], size)
            spend(budget, product.work)
        return 0

    def diagonal(self):
        """Each document's kernel value with itself, padded."""
        result = np.ones(self.index.padded_size, np.float32)
        cdef float[::1] values = result
        if self.kind != RBF:
            values[:] = self.sizes
            self.apply(&values[0], NULL, 0, values.shape[0])
        return result

    def score(self, Rows queries, const float[::1] own_sizes, Rows duals, float[:, ::1] scores):
        """Fills in each query's kernel row times `duals`, which is [output, document]."""
        cdef Product product = Product(self.index)
        cdef Buffer memory = Buffer()
        cdef Py_ssize_t stride = self.index.padded_size + 16, budget = 0, first, count, q, output
        cdef Py_ssize_t most = min(<Py_ssize_t>BATCH, queries.n_rows), work = len(duals.indices)
        cdef float* values = <float*>room(memory, most * stride * sizeof(float))
        cdef float* results[BATCH]
        cdef Row rows[BATCH]
        with nogil:
            for first in range(0, queries.n_rows, 32):
                count = min(most, queries.n_rows - first)
                for q in range(count):
                    rows[q], results[q] = row_at(&queries.matrix, first + q), values + q * stride
                self.fill(product, rows, &own_sizes[first], count, results, &budget)
                for q in range(count):
                    for output in range(duals.n_rows):
                        scores[first + q, output] = dot(row_at(&duals.matrix, output), results[q])
                    spend(&budget, work + duals.n_rows)


@cython.final
cdef class RowCache:
    """Kernel rows of the indexed documents, which are `rows`. A pinned row is never replaced.

    The lock guards the tables only: threads compute their rows outside it, in pinned slots.
    """

    def __init__(self, Kernel kernel, Rows rows, Py_ssize_t n_bytes, Py_ssize_t n_threads):
        width = kernel.index.padded_size
        # Each thread may pin a row and a batch at once.
        n_slots = min(n_bytes // (width * sizeof(float)), rows.n_rows)
        n_slots = max(n_slots - n_threads * (BATCH + 1) * (n_slots < rows.n_rows), 0)
        n_slots += n_threads * (BATCH + 1)
        self.kernel, self.rows, self.store = kernel, rows, np.empty((n_slots, width), np.float32)
        self.slot_of = np.full(rows.n_rows, -1, np.int32)
        self.row_of = np.full(n_slots, -1, np.int32)
        self.pins, self.recent = np.zeros((2, n_slots), np.int32)
        self.lock = PyThread_allocate_lock()
        if self.lock == NULL:
            raise MemoryError

    def __dealloc__(self):
        if self.lock != NULL:
            PyThread_free_lock(self.lock)

    def missing(self, wanted):
        """Those of these rows that are not here. The others count as just used."""
        slots = np.asarray(self.slot_of)[wanted]
        np.asarray(self.recent)[slots[slots >= 0]] = True
        return wanted[slots < 0]

    def preload(self, const int32_t[::1] wanted):
        """Computes these rows ahead of their use."""
        cdef Product product = Product(self.kernel.index)
        cdef Py_ssize_t first, count, budget = 0
        with nogil:
            for first in range(0, wanted.shape[0], 32):
                count = min(<Py_ssize_t>BATCH, wanted.shape[0] - first)
                self.unpin(self.compute(product, &wanted[first], count, &budget))

    cdef const float* pin(self, Py_ssize_t row) noexcept nogil:
        """The row's values, or NULL if they are not here."""
        PyThread_acquire_lock(self.lock, WAIT_LOCK)
        cdef Py_ssize_t slot = self.slot_of[row]
        if slot >= 0:
            self.pins[slot] += 1
            self.recent[slot] = True
        PyThread_release_lock(self.lock)
        return &self.store[slot, 0] if slot >= 0 else NULL

    cdef void unpin(self, const float* values) noexcept nogil:
        PyThread_acquire_lock(self.lock, WAIT_LOCK)
        self.pins[(values - &self.store[0, 0]) // self.store.shape[1]] -= 1
        PyThread_release_lock(self.lock)

    cdef void hide_cached(
        self, const int32_t* rows, float* urgency, Py_ssize_t size
    ) noexcept nogil:
        cdef Py_ssize_t i
        cdef float[2] penalty = [0, INFINITY]
        PyThread_acquire_lock(self.lock, WAIT_LOCK)
        for i in range(size):
            urgency[i] -= penalty[self.slot_of[rows[i]] >= 0]
        PyThread_release_lock(self.lock)

    cdef Py_ssize_t claim(self) noexcept nogil:
        """Empties and pins a slot that was not used since the clock's hand last passed it."""
        cdef Py_ssize_t slot
        while True:
            slot, self.hand = self.hand, (self.hand + 1) % self.store.shape[0]
            if not (self.pins[slot] or self.recent[slot]):
                break
            self.recent[slot] = False
        if self.row_of[slot] >= 0:
            self.slot_of[self.row_of[slot]] = -1
        self.row_of[slot], self.pins[slot] = -1, 1
        return slot

    cdef const float* compute(
        self, Product product, const int32_t* wanted, Py_ssize_t count, Py_ssize_t* budget
    ) except NULL nogil:
        """Adds up to BATCH rows, and returns the first one, pinned."""
        cdef Py_ssize_t slots[BATCH]
        cdef float* results[BATCH]
        cdef float sizes[BATCH]
        cdef Row rows[BATCH]
        cdef Py_ssize_t q
        if count < 1:
            with gil:
                raise ValueError("No kernel row was asked for.")
        PyThread_acquire_lock(self.lock, WAIT_LOCK)
        for q in range(count):
            slots[q] = self.claim()
        PyThread_release_lock(self.lock)
        for q in range(count):
            rows[q], sizes[q] = row_at(&self.rows.matrix, wanted[q]), self.kernel.sizes[wanted[q]]
            results[q] = &self.store[slots[q], 0]
        self.kernel.fill(product, rows, sizes, count, results, budget)
        PyThread_acquire_lock(self.lock, WAIT_LOCK)
        for q in range(count):
            self.pins[slots[q]] -= q > 0
            if self.slot_of[wanted[q]] < 0:  # another thread may have been quicker
                self.slot_of[wanted[q]], self.row_of[slots[q]] = <int32_t>slots[q], wanted[q]
                self.recent[slots[q]] = True
        self.n_computed += count
        PyThread_release_lock(self.lock)
        return results[0]
