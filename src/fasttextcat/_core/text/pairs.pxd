cimport cython
from libc.stdint cimport int32_t, uint32_t

from ..runtime.buffers cimport Buffer

cdef enum:
    WAYS = 5


cdef struct Bucket:  # one cache line
    int32_t prefixes[WAYS]
    int32_t words[WAYS]
    int32_t ids[WAYS + 1]  # the last is the answer to a miss: UNKNOWN, or OVERFLOWED


@cython.final
cdef class PairTable:
    cdef Buffer memory
    cdef Bucket* buckets
    cdef uint32_t n_buckets
    cdef uint32_t last_part  # no pair holds a higher id

    cdef void find(
        self, const int32_t* prefixes, const int32_t* words, Py_ssize_t size, int32_t* ids
    ) noexcept nogil
