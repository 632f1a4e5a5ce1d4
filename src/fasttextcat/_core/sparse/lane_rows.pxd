# A sparse row against weights stored [term][LANES]: one index load and one vector operation serve
# eight problems. A lone problem has `width` 1, so its weights stay small, and uses lane 0.

from ..runtime.primitives cimport (
    LANES, lanes, lanes_add, lanes_axpy, lanes_load, lanes_splat, lanes_store, prefetch,
)
from ..runtime.types cimport Row


cdef struct LaneSums:
    double at[LANES]


cdef inline void clear_sums(LaneSums* sums) noexcept nogil:
    cdef int lane
    for lane in range(LANES):
        sums.at[lane] = 0


cdef inline void add_to_sums(LaneSums* sums, lanes amounts) noexcept nogil:
    cdef float at[LANES]
    cdef int lane
    lanes_store(at, amounts)
    for lane in range(LANES):
        sums.at[lane] += at[lane]


cdef inline void prefetch_row(Row row) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(0, min(row.size + 15, 256), 16):
        prefetch(row.terms + i)
        prefetch(row.values + i)


cdef inline float spaced_dot(Row row, const float* weights, Py_ssize_t step) noexcept nogil:
    cdef float a = 0, b = 0, c = 0, d = 0
    cdef Py_ssize_t i
    for i in range(0, row.size - 3, 4):
        a += row.values[i] * weights[row.terms[i] * step]
        b += row.values[i + 1] * weights[row.terms[i + 1] * step]
        c += row.values[i + 2] * weights[row.terms[i + 2] * step]
        d += row.values[i + 3] * weights[row.terms[i + 3] * step]
    for i in range(row.size & ~3, row.size):
        a += row.values[i] * weights[row.terms[i] * step]
    return (a + b) + (c + d)


cdef inline float dot(Row row, const float* weights) noexcept nogil:
    return spaced_dot(row, weights, 1)


cdef inline lanes add_term(lanes total, Row row, Py_ssize_t i, const float* weights) noexcept nogil:
    return lanes_axpy(total, row.values[i], lanes_load(weights + <Py_ssize_t>row.terms[i] * LANES))


cdef inline lanes dot_row(Row row, const float* weights, Py_ssize_t width) noexcept nogil:
    if width == 1:
        return lanes_splat(dot(row, weights))
    cdef lanes a = lanes_splat(0), b = a, c = a, d = a
    cdef Py_ssize_t i
    for i in range(0, row.size - 3, 4):
        a = add_term(a, row, i, weights)
        b = add_term(b, row, i + 1, weights)
        c = add_term(c, row, i + 2, weights)
        d = add_term(d, row, i + 3, weights)
    for i in range(row.size & ~3, row.size):
        a = add_term(a, row, i, weights)
    return lanes_add(lanes_add(a, b), lanes_add(c, d))


cdef inline void add_row(Row row, float* weights, Py_ssize_t width, lanes amounts) noexcept nogil:
    """Four terms at a time, with their loads before their stores, which would hold them up."""
    cdef Py_ssize_t i, whole = row.size & ~3
    cdef size_t a, b, c, d
    cdef lanes first, second, third, fourth
    if width == 1:
        add_lone_row(row, weights, first_lane(amounts))
        return
    for i in range(0, whole, 4):
        a, b, c, d = row.terms[i], row.terms[i + 1], row.terms[i + 2], row.terms[i + 3]
        first = lanes_axpy(lanes_load(weights + a * LANES), row.values[i], amounts)
        second = lanes_axpy(lanes_load(weights + b * LANES), row.values[i + 1], amounts)
        third = lanes_axpy(lanes_load(weights + c * LANES), row.values[i + 2], amounts)
        fourth = lanes_axpy(lanes_load(weights + d * LANES), row.values[i + 3], amounts)
        lanes_store(weights + a * LANES, first)
        lanes_store(weights + b * LANES, second)
        lanes_store(weights + c * LANES, third)
        lanes_store(weights + d * LANES, fourth)
    for i in range(whole, row.size):
        a = <size_t>row.terms[i] * LANES
        lanes_store(weights + a, lanes_axpy(lanes_load(weights + a), row.values[i], amounts))


cdef inline float first_lane(lanes x) noexcept nogil:
    cdef float at[LANES]
    lanes_store(at, x)
    return at[0]


cdef inline void add_lone_row(Row row, float* weights, float amount) noexcept nogil:
    cdef Py_ssize_t i, whole = row.size & ~3
    cdef size_t a, b, c, d
    for i in range(0, whole, 4):
        a, b, c, d = row.terms[i], row.terms[i + 1], row.terms[i + 2], row.terms[i + 3]
        weights[a], weights[b], weights[c], weights[d] = (
            weights[a] + amount * row.values[i],
            weights[b] + amount * row.values[i + 1],
            weights[c] + amount * row.values[i + 2],
            weights[d] + amount * row.values[i + 3],
        )
    for i in range(whole, row.size):
        weights[row.terms[i]] += amount * row.values[i]
