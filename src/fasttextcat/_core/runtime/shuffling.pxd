from libc.stdint cimport int32_t, uint32_t, uint64_t


cdef inline uint64_t next_random(uint64_t* state) noexcept nogil:
    """SplitMix64 (Steele et al., 2014). Each task owns its state, so threads change no result."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t z = state[0]
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)


cdef inline uint32_t random_below(uint64_t* state, uint32_t bound) noexcept nogil:
    return <uint32_t>(((next_random(state) >> 32) * bound) >> 32)


cdef inline void shuffle(int32_t* items, Py_ssize_t size, uint64_t* state) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(size - 1, 0, -1):
        j = random_below(state, <uint32_t>i + 1)
        items[i], items[j] = items[j], items[i]
