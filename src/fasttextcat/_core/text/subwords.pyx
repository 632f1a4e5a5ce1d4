"""The character n-grams of a word, with < and > marking its edges."""

cimport cython
from libc.math cimport sqrtf
from libc.stdint cimport uint8_t, uint32_t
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

    cdef void cut(self, const Tokens* words, Py_ssize_t index, Subwords* out) noexcept nogil:
        """Adds a word's subwords to a batch that is not full."""
        cdef uint32_t edges[MAX_WORD_BYTES + 3]
        cdef Py_ssize_t size = words.ends[index] - words.starts[index], n_characters = 0, i, length
        cdef Py_ssize_t first = out.n_bytes, n_pieces = out.size
        cdef uint8_t* word = out.bytes + first
        if size > MAX_WORD_BYTES:
            return
        memcpy(word + 1, words.bytes + words.starts[index], size)
        word[0], word[size + 1] = c"<", c">"
        for i in range(size + 2):
            edges[n_characters] = <uint32_t>(first + i)
            n_characters += not is_continuation(word[i])
        edges[n_characters] = <uint32_t>(first + size + 2)
        if n_characters == 3:  # a lone character has no parts
            return
        for length in range(self.shortest, self.longest + 1):
            for i in range(n_characters - length + 1):
                out.starts[n_pieces], out.ends[n_pieces] = edges[i], edges[i + length]
                n_pieces += 1
        cdef float share = 1 / sqrtf(max(n_pieces - out.size, 1))
        for i in range(out.size, n_pieces):
            out.shares[i] = share
        out.size, out.n_bytes = n_pieces, first + size + 2

    def expand(self, Words words, bint add=False):
        """For each word, its known subwords' parts of a unit vector. A subword may repeat."""
        cdef RowsBuilder builder = RowsBuilder(16 * len(words))
        cdef Subwords found
        cdef Tokens pieces
        cdef Py_ssize_t index, i, n_known, budget = 0
        if add:
            self.table.expect(2 * len(words))
        with nogil:
            for index in range(words.tokens.size):
                found.size = found.n_bytes = n_known = 0
                self.cut(&words.tokens, index, &found)
                pieces = as_tokens(&found)
                if add:
                    self.table.add(&pieces, found.ids)
                else:
                    self.table.find(&pieces, found.ids)
                for i in range(pieces.size):
                    found.ids[n_known] = found.ids[i]
                    n_known += found.ids[i] >= 0
                builder.append(Row(&found.ids[0], &found.shares[0], n_known), False)
                spend(&budget, 20 * pieces.size)
        return builder.finish(self.table.size)
