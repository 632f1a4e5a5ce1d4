# What the parsers of records share. A span is data[start:end], in a block of under 2 GB.

from libc.stdint cimport int32_t, uint8_t, uint64_t

from ..runtime.buffers cimport Buffer, room
from ..runtime.primitives cimport bytes_between, lowest_bit

ctypedef const uint8_t* cursor


cdef inline cursor find(
    cursor at, cursor end, uint8_t one, uint8_t other, uint8_t low, uint8_t high
) noexcept nogil:
    """The first byte that is `one`, `other`, or from `low` to `high`; else `end`."""
    cdef uint64_t hits
    while end - at >= 64:
        hits = bytes_between(at, one, one) | bytes_between(at, other, other)
        hits |= bytes_between(at, low, high)
        if hits:
            return at + lowest_bit(hits)
        at += 64
    while at < end and at[0] != one and at[0] != other and not low <= at[0] <= high:
        at += 1
    return at


cdef inline cursor next_line(cursor at, cursor end) noexcept nogil:
    """Just past the first LF, CR LF or CR; else `end`."""
    at = find(at, end, b"\n", b"\n", b"\r", b"\r")
    if end - at >= 2 and at[0] == b"\r" and at[1] == b"\n":
        return at + 2
    return at + (at < end)


cdef inline int32_t* table_row(Buffer table, Py_ssize_t row, int width) except NULL nogil:
    """A row of a table of integers, which grows to hold it."""
    return <int32_t*>room(table, (row + 1) * width * sizeof(int32_t)) + row * width
