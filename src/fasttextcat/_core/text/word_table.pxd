cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t

from ..runtime.buffers cimport Buffer
from .tokens cimport Tokens

cdef enum:
    UNKNOWN = -1


cdef struct Slot:
    uint64_t head  # a short word's first 8 bytes, or a long word's hash; 0 in a free slot
    uint32_t tail  # a short word's next 4 bytes, or where a long word starts in `data`
    int32_t id


@cython.final
cdef class WordTable:
    cdef Buffer slot_memory, spare_memory, data, starts
    cdef Slot* slots
    cdef size_t n_slots
    cdef size_t mask  # of a slot's place in bytes
    cdef readonly Py_ssize_t size

    cdef void find(self, const Tokens* tokens, int32_t* ids) noexcept nogil
    cdef int add(self, const Tokens* tokens, int32_t* ids) except -1 nogil
    cdef int make_room(self, Py_ssize_t n_words) except -1 nogil
    cdef void clear(self) noexcept nogil
