"""Memory that grows without the GIL, is freed with its owner, and can become a NumPy array."""

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from libc.stdlib cimport free, realloc
from libc.string cimport memset

from .primitives cimport INSTRUCTION_SET, advise_huge_pages, release_pages

import numpy as np

cdef size_t HUGE_PAGE = 1 << 21

instruction_set = INSTRUCTION_SET.decode()


@cython.final
cdef class Buffer:
    def __dealloc__(self):
        free(self.data)

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.data, self.capacity, False, flags)

    cdef int resize(self, size_t capacity) except -1 nogil:
        cdef char* moved = <char*>realloc(self.data, capacity)
        if moved == NULL:
            with gil:
                raise MemoryError(f"Could not allocate {capacity:,} bytes.")
        if capacity >= HUGE_PAGE:
            advise_huge_pages(moved, capacity)
        self.data, self.capacity = moved, capacity
        return 0

    cdef void* zeros(self, size_t size) except NULL nogil:
        """`size` zero bytes that start on a cache line.

        A large table is read at random, and small pages would make each read walk the page table.
        """
        cdef size_t unit = HUGE_PAGE if size >= HUGE_PAGE // 2 else 64
        cdef size_t whole = (size + unit - 1) & -unit
        cdef char* start = <char*>room(self, whole + unit)
        start += -<size_t>start & (unit - 1)
        if unit == HUGE_PAGE:
            release_pages(start, whole)
        return memset(start, 0, size)

    cdef void take_over(self, Buffer other) noexcept nogil:
        """Frees this buffer's memory, and takes the other's."""
        free(self.data)
        self.data, self.capacity, other.data, other.capacity = other.data, other.capacity, NULL, 0

    cdef object into_array(self, Py_ssize_t count, dtype):
        """The first `count` items, uncopied. The buffer must not grow afterwards."""
        self.resize(count * np.dtype(dtype).itemsize + 64)
        return np.frombuffer(self, dtype, count)


def zero_bytes(size_t size):
    """`Buffer.zeros` as an array."""
    cdef Buffer memory = Buffer()
    cdef char* start
    with nogil:
        start = <char*>memory.zeros(size)
    return np.frombuffer(memory, np.uint8, size, start - memory.data)
