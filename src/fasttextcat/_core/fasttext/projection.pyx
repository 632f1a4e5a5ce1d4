"""Dense rows times the output matrix.

Each result sums its products in order, so it is the same alone or in a batch, which BLAS does not
promise. A batch takes one panel of outputs at a time, while that is in the first cache.
"""

cimport cython
from libc.string cimport memcpy

from ..runtime.buffers cimport Buffer
from ..runtime.primitives cimport LANES, lanes, lanes_axpy, lanes_load, lanes_splat, lanes_store

cdef enum:
    PANEL = 2 * LANES  # outputs whose weights for one input share a cache line
    TOGETHER = 4       # rows that share each load of weights
    BATCH = 32


cdef inline void multiply(
    Projection self, const float* rows, Py_ssize_t row_step, int n_rows,
    Py_ssize_t first, int n_panels, float* results,
) noexcept nogil:
    """Keeps eight sums in registers. `n_rows` and `n_panels` are constants at each call."""
    cdef const float* panels = self.panels + first * self.n_inputs
    cdef lanes sums[8]
    cdef lanes weights
    cdef Py_ssize_t i, row, j, n_inputs = self.n_inputs, n_vectors = 2 * n_panels
    for j in range(n_rows * n_vectors):
        sums[j] = lanes_splat(0)
    for i in range(n_inputs):
        for j in range(n_vectors):
            weights = lanes_load(panels + (j // 2 * n_inputs + i) * PANEL + j % 2 * LANES)
            for row in range(n_rows):
                sums[row * n_vectors + j] = lanes_axpy(
                    sums[row * n_vectors + j], rows[row * row_step + i], weights
                )
    for row in range(n_rows):
        for j in range(n_vectors):
            lanes_store(results + row * self.step + first + j * LANES, sums[row * n_vectors + j])


@cython.final
cdef class Projection:
    def __init__(self, const float[:, ::1] weights not None):
        """`weights` is [output, input]."""
        cdef Py_ssize_t output, i
        self.n_outputs, self.n_inputs, self.memory = weights.shape[0], weights.shape[1], Buffer()
        self.step = (self.n_outputs + 2 * PANEL - 1) & -(2 * PANEL)
        self.panels = <float*>self.memory.zeros(self.step * self.n_inputs * sizeof(float))
        for output in range(self.n_outputs):
            for i in range(self.n_inputs):
                self.panels[(output // PANEL * self.n_inputs + i) * PANEL + output % PANEL] = (
                    weights[output, i]
                )

    cdef void apply(
        self, const float* rows, Py_ssize_t row_step, Py_ssize_t n_rows, float* results
    ) noexcept nogil:
        cdef Py_ssize_t first, row, n_grouped = n_rows - n_rows % TOGETHER
        for first in range(0, self.n_outputs if n_grouped else 0, 16):
            for row in range(0, n_grouped, 4):
                multiply(
                    self, rows + row * row_step, row_step, TOGETHER, first, 1,
                    results + row * self.step,
                )
        for first in range(0, self.n_outputs, 32):
            for row in range(n_grouped, n_rows):
                multiply(self, rows + row * row_step, 0, 1, first, 2, results + row * self.step)

    def fill(self, const float[:, ::1] rows not None, float[:, ::1] results not None):
        cdef Buffer memory = Buffer()
        cdef float* padded = <float*>memory.zeros(BATCH * self.step * sizeof(float))
        cdef Py_ssize_t first, row, size
        with nogil:
            for first in range(0, rows.shape[0], 32):
                size = min(rows.shape[0] - first, <Py_ssize_t>BATCH)
                self.apply(&rows[first, 0], self.n_inputs, size, padded)
                for row in range(size):
                    memcpy(
                        &results[first + row, 0], padded + row * self.step,
                        self.n_outputs * sizeof(float),
                    )
