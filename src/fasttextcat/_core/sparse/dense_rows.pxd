# A sparse row against a dense table of floats or bytes, [term][output], of any width.

from libc.stdint cimport int8_t

from ..runtime.primitives cimport (
    LANES, lanes, lanes_axpy, lanes_load, lanes_load_int8, lanes_store, prefetch,
)
from ..runtime.types cimport Row

ctypedef fused weight_t:
    float
    int8_t

cdef enum:
    RUN = 64  # terms whose weights are fetched together and stay in the cache


cdef inline lanes load(const weight_t* weights) noexcept nogil:
    if weight_t is float:
        return lanes_load(weights)
    else:
        return lanes_load_int8(weights)


cdef inline void add_columns(
    const weight_t** run, const float* values, Py_ssize_t size, Py_ssize_t column, int n_vectors,
    Py_ssize_t ahead, float* scores,
) noexcept nogil:
    """Sums up to four vectors of columns in registers. `n_vectors` is a constant at each call."""
    cdef lanes sums[4]
    cdef Py_ssize_t i, j
    for j in range(n_vectors):
        sums[j] = lanes_load(scores + column + j * LANES)
    for i in range(size):
        if n_vectors == 4:  # more columns may follow, in more rows than the processor tracks
            prefetch(run[i] + column + ahead)
        for j in range(n_vectors):
            sums[j] = lanes_axpy(sums[j], values[i], load(run[i] + column + j * LANES))
    for j in range(n_vectors):
        lanes_store(scores + column + j * LANES, sums[j])


cdef inline void add_run(
    const weight_t** run, const float* values, Py_ssize_t size, Py_ssize_t width, Py_ssize_t ahead,
    float* scores,
) noexcept nogil:
    """Adds the rows that `run` points to, times their values, and fetches `ahead` within each."""
    cdef Py_ssize_t column = 0
    while width - column > 3 * LANES:
        add_columns(run, values, size, column, 4, ahead, scores)
        column += 4 * LANES
    if width - column > 2 * LANES:
        add_columns(run, values, size, column, 3, ahead, scores)
    elif width - column > LANES:
        add_columns(run, values, size, column, 2, ahead, scores)
    elif width - column > 0:
        add_columns(run, values, size, column, 1, ahead, scores)


cdef inline void add_dense(
    Row row, const weight_t* weights, Py_ssize_t step, Py_ssize_t width, float* scores
) noexcept nogil:
    """A term's weights start at term * step. Bytes have their scale just before them."""
    cdef const weight_t* run[RUN]
    cdef float values[RUN]
    cdef Py_ssize_t start, size, i
    for start in range(0, row.size, 64):
        size = min(row.size - start, <Py_ssize_t>RUN)
        for i in range(size):
            run[i] = weights + row.terms[start + i] * step
            prefetch(run[i] + width - 1)
            if weight_t is int8_t:
                values[i] = row.values[start + i] * (<const float*>run[i] - 1)[0]
            else:
                prefetch(run[i])
                values[i] = row.values[start + i]
        add_run(run, values, size, width, 256 // sizeof(weight_t), scores)
