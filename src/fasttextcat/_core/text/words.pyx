"""Lists of words as flat bytes."""

cimport cython
from libc.stdint cimport int64_t, uint8_t

from ..runtime.buffers cimport Buffer, room
from .tokens cimport Tokens

import numpy as np


@cython.final
cdef class Words:
    """Words, none empty, from UTF-8 bytes in which a NUL ends each."""

    def __init__(self, data, starts=None):
        """`starts`, with one more for the end, is found from the bytes unless it is given."""
        if len(data) >= 2**32:
            raise ValueError("The distinct words take more than 4 GB.")
        padded = np.zeros(len(data) + SLACK, np.uint8)
        self.data = padded[:len(data)]
        self.data[:] = data
        if starts is None:
            starts = np.append(0, np.flatnonzero(self.data == 0) + 1)
            if starts[len(starts) - 1] != len(data) or (np.diff(starts) == 1).any():
                raise ValueError("a list of words is malformed")
        size = len(starts) - 1
        self.edges = edges = np.zeros((2, size + 8), np.uint32)
        edges[0, :size], edges[1, :size] = starts[:size], starts[1:] - 1
        cdef const uint8_t[::1] view = padded
        self.tokens = Tokens(&view[0], &self.edges[0, 0], &self.edges[1, 0], size)

    @staticmethod
    def of(words):
        return Words(np.frombuffer("\0".join([*words, ""]).encode(), np.uint8))

    def __len__(self):
        return self.tokens.size

    def __reduce__(self):
        return Words, (self.data,)

    def to_list(self, positions=None):
        """All the words as str, or those at these positions."""
        cdef const int64_t[::1] chosen = np.ascontiguousarray(
            np.arange(len(self)) if positions is None else positions, np.int64
        )
        cdef const char* data = <const char*>self.tokens.bytes
        return [
            data[self.tokens.starts[chosen[i]]:self.tokens.ends[chosen[i]]].decode()
            for i in range(chosen.shape[0])
        ]

    def take(self, positions):
        cdef const int64_t[::1] chosen = np.ascontiguousarray(positions, np.int64)
        cdef Buffer memory = Buffer()
        cdef Py_ssize_t i, start, size, end = 0
        cdef char* data
        for i in range(chosen.shape[0]):
            start = self.tokens.starts[chosen[i]]
            size = self.tokens.ends[chosen[i]] + 1 - start
            data = <char*>room(memory, end + size + SLACK)
            copy_word(data + end, self.tokens.bytes + start, size)
            end += size
        return Words(memory.into_array(end, np.uint8))
