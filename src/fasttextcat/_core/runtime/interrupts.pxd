cdef int check_interrupt() except -1 nogil


cdef inline int spend(Py_ssize_t* budget, Py_ssize_t work) except -1 nogil:
    """Counts work, in about nanoseconds, and checks for Ctrl-C every few hundredths of a second."""
    budget[0] += work
    if budget[0] > 20_000_000:
        budget[0] = 0
        check_interrupt()
    return 0
