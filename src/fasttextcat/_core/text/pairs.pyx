"""Finds an n-gram from two ids, those of its prefix and its last word, with no string built.

A miss is about as likely as a hit, so a look-up compares a whole bucket at once, with no branch.
"""

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memset

from ..runtime.buffers cimport Buffer
from ..runtime.primitives cimport ints_equal, lowest_bit, prefetch
from .word_table cimport UNKNOWN

import os

import numpy as np


cdef enum:
    OVERFLOWED = -2  # some of this bucket's pairs are in the next
    RUN = 128


cdef uint32_t PREFIX_SEED = int.from_bytes(os.urandom(4)) | 1
cdef uint32_t WORD_SEED = int.from_bytes(os.urandom(4)) | 1


cdef inline uint32_t home_of(int32_t prefix, int32_t word, uint32_t n_buckets) noexcept nogil:
    """In 32 bits, so that compilers hash eight pairs at once."""
    cdef uint32_t mixed = <uint32_t>prefix * PREFIX_SEED + <uint32_t>word * WORD_SEED
    mixed = (mixed ^ mixed >> 16) * 0x9E3779B1U
    return <uint64_t>mixed * n_buckets >> 32


cdef inline int way_of(const Bucket* bucket, int32_t prefix, int32_t word) noexcept nogil:
    """The pair's place in the bucket, or WAYS. Free places hold the pair (UNKNOWN, UNKNOWN)."""
    cdef unsigned same = ints_equal(bucket.prefixes, prefix) & ints_equal(bucket.words, word)
    return lowest_bit(same | 1 << WAYS)


cdef inline Bucket* next_bucket(PairTable table, const Bucket* bucket) noexcept nogil:
    return table.buckets + (bucket + 1 - table.buckets) % table.n_buckets


@cython.final
cdef class PairTable:
    def __init__(
        self, const int32_t[::1] prefixes, const int32_t[::1] words, const int32_t[::1] ids
    ):
        cdef Py_ssize_t i, ahead, size = ids.shape[0]
        cdef Bucket* bucket
        cdef bint repeated = False
        cdef int way
        self.memory, self.n_buckets = Buffer(), size // 2 + 1
        self.buckets = <Bucket*>self.memory.zeros(self.n_buckets * sizeof(Bucket))
        with nogil:
            memset(self.buckets, 0xFF, self.n_buckets * sizeof(Bucket))
            for i in range(size):
                ahead = min(i + 16, size - 1)
                prefetch(self.buckets + home_of(prefixes[ahead], words[ahead], self.n_buckets))
                bucket = self.buckets + home_of(prefixes[i], words[i], self.n_buckets)
                while True:
                    repeated |= way_of(bucket, prefixes[i], words[i]) < WAYS
                    way = way_of(bucket, UNKNOWN, UNKNOWN)
                    if way < WAYS:
                        break
                    bucket.ids[WAYS] = OVERFLOWED
                    bucket = next_bucket(self, bucket)
                if repeated:
                    break
                bucket.prefixes[way], bucket.words[way] = prefixes[i], words[i]
                bucket.ids[way] = ids[i]
                self.last_part = max(self.last_part, <uint32_t>prefixes[i], <uint32_t>words[i])
        if repeated:
            raise ValueError("an n-gram is listed twice")

    cdef void find(
        self, const int32_t* prefixes, const int32_t* words, Py_ssize_t size, int32_t* ids
    ) noexcept nogil:
        cdef uint32_t homes[RUN]
        cdef const Bucket* bucket
        cdef const Bucket* buckets = self.buckets
        cdef uint32_t n_buckets = self.n_buckets, last_part = self.last_part
        cdef Py_ssize_t n_run, i
        cdef int32_t found
        while size > 0:
            n_run = min(size, <Py_ssize_t>RUN)
            for i in range(n_run):
                # Unknown and rare words are in no pair, which the first bucket can say as well.
                homes[i] = home_of(prefixes[i], words[i], n_buckets)
                homes[i] &= -<uint32_t>(max(<uint32_t>prefixes[i], <uint32_t>words[i]) <= last_part)
            for i in range(n_run):
                prefetch(buckets + homes[i])
            for i in range(n_run):
                bucket = buckets + homes[i]
                found = bucket.ids[way_of(bucket, prefixes[i], words[i])]
                while found == OVERFLOWED:
                    bucket = next_bucket(self, bucket)
                    found = bucket.ids[way_of(bucket, prefixes[i], words[i])]
                ids[i] = found
            prefixes, words, ids, size = prefixes + n_run, words + n_run, ids + n_run, size - n_run

    def find_pairs(self, const int32_t[::1] prefixes, const int32_t[::1] words):
        ids = np.empty(prefixes.shape[0], np.int32)
        cdef int32_t[::1] view = ids
        if len(ids):
            self.find(&prefixes[0], &words[0], len(ids), &view[0])
        return ids
