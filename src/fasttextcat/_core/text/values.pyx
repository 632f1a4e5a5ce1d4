"""The rows of texts, behind the terms of a table's other columns."""

cimport cython
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy

from ..runtime.buffers cimport Buffer, room
from ..runtime.types cimport Row, term_t
from ..sparse.rows cimport RowReader, RowSource
from .terms cimport SIZE_STEP


@cython.final
cdef class WithValues(RowSource):
    """`places` is [column, row]: a place after the column's term in `firsts`, or -1 for no term.

    Place 0 is a missing value. The last of `firsts` is where the words' terms begin.
    """

    cdef RowSource words
    cdef const int32_t[:, :] places
    cdef const int32_t[::1] firsts
    cdef float weight
    cdef uint8_t[::1] evidence
    cdef tuple arrays

    def __init__(self, RowSource words not None, places, firsts, float weight, evidence):
        self.words, self.weight, self.arrays = words, weight, (places, firsts, evidence)
        self.places, self.firsts, self.evidence = self.arrays
        self.n_rows, self.n_terms = words.n_rows, words.n_terms + self.firsts[len(places)]

    cdef RowReader open(self):
        cdef ValueReader reader = ValueReader()
        reader.source, reader.words = self, self.words.open()
        reader.term_memory, reader.value_memory = Buffer(), Buffer()
        return reader

    @property
    def work(self):
        return self.words.work + 10 * self.n_rows * self.places.shape[0]

    def slice(self, Py_ssize_t start, Py_ssize_t stop):
        places, firsts, evidence = self.arrays
        return WithValues(
            self.words.slice(start, stop), places[:, start:stop], firsts, self.weight,
            None if evidence is None else evidence[start:stop],
        )


@cython.final
cdef class ValueReader(RowReader):
    cdef WithValues source
    cdef RowReader words
    cdef Buffer term_memory, value_memory

    cdef int read(self, Py_ssize_t index, Row* row) except -1 nogil:
        self.words.read(index, row)
        cdef Py_ssize_t i, size = 0, n_columns = self.source.places.shape[0]
        cdef Py_ssize_t most = row.size + n_columns
        cdef term_t* terms = <term_t*>room(self.term_memory, most * sizeof(term_t))
        cdef float* values = <float*>room(self.value_memory, most * sizeof(float))
        cdef int32_t place, first_word = self.source.firsts[n_columns]
        cdef bint is_known = False
        for i in range(n_columns):
            place = self.source.places[i, index]
            terms[size], values[size] = self.source.firsts[i] + place, self.source.weight
            size += place >= 0
            is_known |= place > 0
        for i in range(row.size):
            terms[size + i] = row.terms[i] + first_word
        if row.size:
            memcpy(values + size, row.values, row.size * sizeof(float))
        row.terms, row.values, row.size = terms, values, size + row.size
        if is_known and self.source.evidence is not None:
            size = max(self.source.evidence[index] // SIZE_STEP, 1)
            self.source.evidence[index] = <uint8_t>(size * SIZE_STEP)
        return 0

    cdef close(self):
        self.words.close()
