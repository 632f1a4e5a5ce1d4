# A sparse row against weights stored [term][width], and softmax and sigmoid on the results.
# `width` is a multiple of LANES.

from libc.math cimport log

from ..runtime.primitives cimport (
    lanes, lanes_abs, lanes_add, lanes_axpy, lanes_div, lanes_exp, lanes_load, lanes_max,
    lanes_mul, lanes_splat, lanes_store, lanes_sub, lanes_sum, prefetch,
)
from ..runtime.ranking cimport largest
from ..runtime.types cimport Row


cdef inline void add_scaled(
    float* target, float scale, const float* source, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(0, width, 8):
        lanes_store(target + j, lanes_axpy(lanes_load(target + j), scale, lanes_load(source + j)))


cdef inline float inner(const float* a, const float* b, Py_ssize_t width) noexcept nogil:
    cdef lanes total = lanes_splat(0)
    cdef Py_ssize_t j
    for j in range(0, width, 8):
        total = lanes_add(total, lanes_mul(lanes_load(a + j), lanes_load(b + j)))
    return lanes_sum(total)


cdef inline void add_weights(
    Row row, const float* weights, Py_ssize_t width, float* scores
) noexcept nogil:
    """scores += row @ weights, four terms at a time."""
    cdef const float* run[4]
    cdef float values[4]
    cdef Py_ssize_t i, j, k
    cdef lanes total
    for i in range(0, row.size - 3, 4):
        for k in range(4):
            run[k], values[k] = weights + row.terms[i + k] * width, row.values[i + k]
            prefetch(weights + row.terms[min(i + k + 8, row.size - 1)] * width)
        for j in range(0, width, 8):
            total = lanes_load(scores + j)
            for k in range(4):
                total = lanes_axpy(total, values[k], lanes_load(run[k] + j))
            lanes_store(scores + j, total)
    for i in range(row.size & ~3, row.size):
        add_scaled(scores, row.values[i], weights + row.terms[i] * width, width)


cdef inline lanes sigmoid(lanes x) noexcept nogil:
    cdef lanes one = lanes_splat(1)
    return lanes_div(one, lanes_add(one, lanes_exp(lanes_sub(lanes_splat(0), x))))


cdef inline lanes softplus(lanes x) noexcept nogil:
    """log(1 + exp(x)), from log(1 + e) = 2 atanh(e / (2 + e)) with e at most 1."""
    cdef lanes zero = lanes_splat(0), e = lanes_exp(lanes_sub(zero, lanes_abs(x)))
    e = lanes_max(e, lanes_splat(1e-15))  # a smaller one would square to a slow subnormal
    cdef lanes s = lanes_div(e, lanes_add(lanes_splat(2), e)), square = lanes_mul(s, s)
    cdef lanes series = lanes_axpy(lanes_splat(2.0 / 9), 2.0 / 11, square)
    series = lanes_add(lanes_mul(series, square), lanes_splat(2.0 / 7))
    series = lanes_add(lanes_mul(series, square), lanes_splat(2.0 / 5))
    series = lanes_add(lanes_mul(series, square), lanes_splat(2.0 / 3))
    series = lanes_add(lanes_mul(series, square), lanes_splat(2))
    return lanes_add(lanes_max(x, zero), lanes_mul(series, s))


cdef inline lanes probability(lanes log_probability) noexcept nogil:
    """exp, kept far enough from 0 that products of it are not subnormal."""
    return lanes_exp(lanes_max(log_probability, lanes_splat(-30)))


cdef inline void log_softmax(float* scores, Py_ssize_t width) noexcept nogil:
    """Turns scores into log-probabilities."""
    cdef lanes top = lanes_splat(largest(scores, width)), total = lanes_splat(0), lowered
    cdef Py_ssize_t j
    for j in range(0, width, 8):
        lowered = lanes_sub(lanes_load(scores + j), top)
        lanes_store(scores + j, lowered)
        total = lanes_add(total, probability(lowered))
    cdef float rest = <float>log(lanes_sum(total))
    for j in range(0, width, 8):
        lanes_store(scores + j, lanes_sub(lanes_load(scores + j), lanes_splat(rest)))
