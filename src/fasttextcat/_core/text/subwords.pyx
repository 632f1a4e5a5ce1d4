"""The character n-grams of a word, with < and > marking its edges."""

cimport cython
from libc.math cimport sqrtf
from libc.stdint cimport uint32_t
from libc.string cimport memcpy

from ..runtime.interrupts cimport spend
from ..sparse.rows cimport RowsBuilder
from .tokens cimport Tokens
from ..runtime.types cimport Row
from .unicode cimport is_continuation
from .word_table cimport WordTable
from .words cimport Words


@cython.final
cdef class SubwordFinder:
    def __init__(self, WordTable table not None, int shortest, int longest):
        if not 1 <= shortest <= longest <= MAX_LENGTHS:
            raise ValueError(f"Subwords have 1 to {MAX_LENGTHS} characters.")
        self.table, self.shortest, self.longest = table, shortest, longest

    cdef Tokens cut(self, const Tokens* words, Py_ssize_t index, Subwords* out) noexcept nogil:
        cdef uint32_t edges[MAX_WORD_BYTES + 3]
        cdef Tokens pieces = Tokens(&out.bytes[0], &out.starts[0], &out.ends[0], 0)
        cdef Py_ssize_t size = words.ends[index] - words.starts[index], n_characters = 0, i, length
        if size > MAX_WORD_BYTES:
            return pieces
        memcpy(out.bytes + 1, words.bytes + words.starts[index], size)
        out.bytes[0], out.bytes[size + 1] = c"<", c">"
        for i in range(size + 2):
            edges[n_characters] = <uint32_t>i
            n_characters += not is_continuation(out.bytes[i])
        edges[n_characters] = <uint32_t>size + 2
        if n_characters == 3:  # a lone character has no parts
            return pieces
        for length in range(self.shortest, self.longest + 1):
            for i in range(n_characters - length + 1):
                out.starts[pieces.size], out.ends[pieces.size] = edges[i], edges[i + length]
                pieces.size += 1
        return pieces

    cdef Py_ssize_t find(self, const Tokens* words, Py_ssize_t index, Subwords* out) noexcept nogil:
        """Fills in the ids of a word's subwords, and says how many it has, known or not."""
        cdef Tokens pieces = self.cut(words, index, out)
        self.table.find(&pieces, out.ids)
        return pieces.size

    def expand(self, Words words, bint add=False):
        """For each word, its known subwords' parts of a unit vector. A subword may repeat."""
        cdef RowsBuilder builder = RowsBuilder(16 * len(words))
        cdef float shares[MAX_SUBWORDS]
        cdef float share
        cdef Subwords found
        cdef Tokens pieces
        cdef Py_ssize_t index, i, n_known, budget = 0
        if add:
            self.table.expect(2 * len(words))
        with nogil:
            for index in range(words.tokens.size):
                pieces = self.cut(&words.tokens, index, &found)
                if add:
                    self.table.add(&pieces, found.ids)
                else:
                    self.table.find(&pieces, found.ids)
                n_known, share = 0, 1 / sqrtf(max(pieces.size, 1))
                for i in range(pieces.size):
                    found.ids[n_known], shares[n_known] = found.ids[i], share
                    n_known += found.ids[i] >= 0
                builder.append(Row(&found.ids[0], &shares[0], n_known), False)
                spend(&budget, 20 * pieces.size)
        return builder.finish(self.table.size)
