from libc.stdint cimport int32_t


cdef inline Py_ssize_t list_hard_rows(
    const int32_t* rows, Py_ssize_t n_rows, const float* row_gaps, int32_t* hard
) noexcept nogil:
    """Lists the few rows that hold much of a duality gap, if there are such.

    They are near copies of each other with different labels, and settle very slowly.
    """
    cdef Py_ssize_t i, n_hard = 0
    cdef double total = 0, held = 0
    for i in range(n_rows):
        total += row_gaps[rows[i]]
    for i in range(n_rows):
        if row_gaps[rows[i]] * n_rows > 3 * total:
            hard[n_hard] = rows[i]
            held += row_gaps[rows[i]]
            n_hard += 1
    return n_hard if held > 0.6 * total else 0
