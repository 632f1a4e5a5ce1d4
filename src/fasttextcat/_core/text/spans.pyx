"""The lines of a block of bytes."""

import numpy as np


def line_offsets(bytes data not None, Py_ssize_t size):
    """Line i of data[:size], with its ending, is data[offsets[i]:offsets[i + 1]]."""
    cdef Buffer offsets = Buffer()
    cdef cursor base = data
    cdef cursor at = base
    cdef Py_ssize_t n_lines = 0
    with nogil:
        table_row(offsets, 0, 1)[0] = 0
        while at < base + size:
            at = next_line(at, base + size)
            n_lines += 1
            table_row(offsets, n_lines, 1)[0] = at - base
    return offsets.into_array(n_lines + 1, np.int32)
