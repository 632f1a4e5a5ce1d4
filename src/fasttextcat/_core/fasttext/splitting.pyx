"""fastText's tokens: the bytes between ASCII white space and NULs, with no folding."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from ..runtime.buffers cimport Buffer, room
from ..runtime.primitives cimport bytes_between
from ..text.folding cimport check_size
from ..text.texts cimport Text
from ..text.tokens cimport Tokens, list_bits
from ..text.utf8 cimport most_utf8_bytes, write_utf8

cdef enum:
    RUN_SIZE = 2048  # short texts are split together up to this
    BLOCK = 64


cdef inline Py_ssize_t as_utf8(Text text, Buffer memory, Py_ssize_t start) except -1 nogil:
    """Writes the text from `start` on, with room for two blocks more, and gives its end."""
    check_size(text.size)
    cdef uint8_t* base = <uint8_t*>room(memory, start + most_utf8_bytes(text) + 2 * BLOCK)
    return write_utf8(text, base + start) - base


cdef inline uint64_t separators(const uint8_t* block) noexcept nogil:
    """Also 0xFF, which is in no UTF-8 and may start no word of a `WordTable`."""
    return (
        bytes_between(block, 9, 13) | bytes_between(block, 32, 32)
        | bytes_between(block, 0, 0) | bytes_between(block, 0xFF, 0xFF)
    )


@cython.final
cdef class Splitter:
    """One task's scratch memory. Its tokens are valid until the next split."""

    def __init__(self):
        self.bytes, self.starts, self.ends = Buffer(), Buffer(), Buffer()

    cdef Py_ssize_t split(self, const Text* texts, Py_ssize_t n_texts) except -1 nogil:
        """Splits the first of up to MAX_TEXTS texts, and any short ones after; says how many."""
        cdef Py_ssize_t n_done = 0, size = 0, n_tokens = 0, start, base, most
        cdef uint64_t word, before
        cdef uint8_t* data
        cdef uint32_t* starts
        cdef uint32_t* ends
        while n_done == 0 or (n_done < n_texts and size + texts[n_done].size <= RUN_SIZE):
            start, size = size, as_utf8(texts[n_done], self.bytes, size)
            check_size(size)
            data, word = <uint8_t*>self.bytes.data, 0
            memset(data + size, 0, BLOCK)
            most = (n_tokens + (size - start) // 2 + BLOCK) * sizeof(uint32_t)
            starts = <uint32_t*>room(self.starts, most) + n_tokens
            ends = <uint32_t*>room(self.ends, most) + n_tokens
            for base in range(start, size + 1, 64):
                before = word >> 63
                word = ~separators(data + base)
                before |= word << 1
                starts = list_bits(word & ~before, <uint32_t>base, starts)
                ends = list_bits(before & ~word, <uint32_t>base, ends)
            n_done, n_tokens = n_done + 1, starts - <uint32_t*>self.starts.data
            self.firsts[n_done] = n_tokens
        self.tokens = Tokens(
            <uint8_t*>self.bytes.data, <uint32_t*>self.starts.data, <uint32_t*>self.ends.data,
            n_tokens,
        )
        return n_done
