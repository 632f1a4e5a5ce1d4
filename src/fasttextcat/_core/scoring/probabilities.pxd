cimport cython


cdef struct Odds:
    const float* at
    double share, floor  # a class's probability is at[class] * share + floor
    int best


@cython.final
cdef class Softmax:
    cdef float slopes[2]
    cdef float jumps[2]
    cdef float correction[3]
    cdef float knee, ramp_start, ramp_rate
    cdef double smoothing

    cdef Odds weigh_classes(self, float* scores, Py_ssize_t n_outputs) noexcept nogil


cdef inline double probability(Odds odds, Py_ssize_t code) noexcept nogil:
    return odds.at[code] * odds.share + odds.floor
