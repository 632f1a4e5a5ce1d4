cdef enum:
    MAX_SWEEPS = 100
    AT_REST_PERCENT = 80  # of the penalty; a zero with a lesser slope waits for the next step


cdef inline bint is_settled(double gain, double all_gain) noexcept nogil:
    return gain <= 0.01 * all_gain
