from libc.math cimport INFINITY, nextafterf
from libc.stdint cimport int32_t, uint64_t

from .primitives cimport (
    LANES, lanes, lanes_above, lanes_load, lanes_max, lanes_splat, lanes_store, lowest_bit,
    popcount,
)


cdef inline float largest(const float* scores, Py_ssize_t size) noexcept nogil:
    cdef float at[LANES]
    cdef float best = -INFINITY
    cdef Py_ssize_t i
    cdef lanes highest
    if size < LANES:
        for i in range(size):
            best = max(best, scores[i])
        return best
    highest = lanes_load(scores + size - LANES)
    for i in range(0, size - LANES, 8):
        highest = lanes_max(highest, lanes_load(scores + i))
    lanes_store(at, highest)
    return max(max(max(at[0], at[1]), max(at[2], at[3])), max(max(at[4], at[5]), max(at[6], at[7])))


cdef inline int32_t best_index(const float* scores, Py_ssize_t size) noexcept nogil:
    """The first position of the highest score."""
    cdef float best = largest(scores, size)
    cdef Py_ssize_t i, found = 0
    cdef unsigned reached
    if size < LANES:
        for i in range(size - 1, -1, -1):
            found = i if scores[i] == best else found
        return <int32_t>found
    for i in range(0, size, 8):
        found = min(i, size - LANES)
        reached = lanes_above(lanes_splat(best), lanes_load(scores + found)) ^ 0xFF
        if reached:
            return <int32_t>found + lowest_bit(reached)
    return 0


cdef inline float reached_by(const float* scores, Py_ssize_t size, Py_ssize_t k) noexcept nogil:
    """A score that at least k <= LANES <= size reach: the k-th best of the lanes' highest."""
    cdef float at[LANES]
    cdef float bar = -INFINITY
    cdef lanes highest = lanes_load(scores)
    cdef Py_ssize_t i
    for i in range(LANES, size - 7, 8):
        highest = lanes_max(highest, lanes_load(scores + i))
    lanes_store(at, highest)
    for i in range(LANES):
        if popcount(lanes_above(lanes_splat(at[i]), highest)) > LANES - k:
            at[i] = -INFINITY
        bar = max(bar, at[i])
    return bar


cdef inline void top_indices(
    const float* scores, Py_ssize_t size, Py_ssize_t k, int32_t* top
) noexcept nogil:
    """The positions of the 0 < k <= size highest scores, best first; ties go to the earlier."""
    cdef float bar = reached_by(scores, size, k) if k <= LANES <= size else -INFINITY
    cdef Py_ssize_t first, i, place, n_found = 0
    cdef uint64_t wanted
    for first in range(0, size, 64):
        wanted = not_below(scores + first, min(size - first, 64), bar)
        while wanted:
            i = first + lowest_bit(wanted)
            wanted &= wanted - 1
            if n_found == k and not scores[i] > scores[top[k - 1]]:
                continue
            place, n_found = min(n_found, k - 1), min(n_found + 1, k)
            while place > 0 and scores[top[place - 1]] < scores[i]:
                top[place] = top[place - 1]
                place -= 1
            top[place] = <int32_t>i
            if n_found == k:
                bar = nextafterf(scores[top[k - 1]], INFINITY)


cdef inline uint64_t not_below(const float* scores, Py_ssize_t size, float bar) noexcept nogil:
    """A bit for each of up to 64 scores that reaches the bar."""
    cdef uint64_t bits = 0
    cdef Py_ssize_t i
    for i in range(0, size - 7, 8):
        bits |= <uint64_t>(lanes_above(lanes_splat(bar), lanes_load(scores + i)) ^ 0xFF) << i
    for i in range(size & ~7, size):
        bits |= <uint64_t>(not bar > scores[i]) << i
    return bits


cdef inline void rank(
    const float* scores, Py_ssize_t size, Py_ssize_t k, int32_t* top, float* best
) noexcept nogil:
    """As `top_indices`, with the scores too."""
    cdef Py_ssize_t i
    top_indices(scores, size, k, top)
    for i in range(k):
        best[i] = scores[top[i]]
