"""Work on a pool of texts: reading and ranking a few of its rows."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from ..runtime.buffers cimport Buffer, room
from ..sparse.lane_rows cimport dot
from ..runtime.primitives cimport prefetch
from ..sparse.rows cimport RowReader, Rows, RowSource
from ..runtime.types cimport Row, row_at, term_t

import numpy as np


@cython.final
cdef class Narrowed(RowSource):
    """Chosen rows of a matrix, in which a term becomes `columns[term]`, or is dropped at -1."""

    cdef Rows rows
    cdef const int64_t[::1] chosen
    cdef const int32_t[::1] columns

    def __init__(self, Rows rows not None, chosen, columns, Py_ssize_t n_columns):
        self.rows, self.chosen, self.columns = rows, chosen, columns
        self.n_rows, self.n_terms = len(chosen), n_columns

    cdef RowReader open(self):
        cdef NarrowingReader reader = NarrowingReader()
        reader.source, reader.term_memory, reader.value_memory = self, Buffer(), Buffer()
        return reader

    @property
    def work(self):
        return 2 * self.rows.work * self.n_rows // max(self.rows.n_rows, 1)

    def slice(self, Py_ssize_t start, Py_ssize_t stop):
        return Narrowed(self.rows, self.chosen[start:stop], self.columns, self.n_terms)


@cython.final
cdef class NarrowingReader(RowReader):
    cdef Narrowed source
    cdef Buffer term_memory, value_memory

    cdef int read(self, Py_ssize_t index, Row* row) except -1 nogil:
        cdef Row ahead, wide = row_at(&self.source.rows.matrix, self.source.chosen[index])
        cdef term_t* terms = <term_t*>room(self.term_memory, wide.size * sizeof(term_t))
        cdef float* values = <float*>room(self.value_memory, wide.size * sizeof(float))
        cdef const int32_t* columns = &self.source.columns[0]
        cdef Py_ssize_t i, size = 0
        cdef term_t column
        if index + 4 < self.source.n_rows:
            ahead = row_at(&self.source.rows.matrix, self.source.chosen[index + 4])
            prefetch(ahead.terms)
            prefetch(ahead.values)
        for i in range(wide.size):
            column = columns[wide.terms[i]]
            terms[size], values[size] = column, wide.values[i]
            size += column >= 0
        row[0] = Row(terms, values, size)
        return 0


def top_two(const float[:, ::1] scores):
    """Each row's highest score, and its second highest."""
    result = np.empty((2, scores.shape[0]), np.float32)
    cdef float[:, ::1] found = result
    cdef float first, second, score
    cdef Py_ssize_t row, i
    with nogil:
        for row in range(scores.shape[0]):
            first = second = -INFINITY
            for i in range(scores.shape[1]):
                score = scores[row, i]
                second = max(second, min(first, score))
                first = max(first, score)
            found[0, row], found[1, row] = first, second
    return result


def unlike(Rows rows, const int64_t[::1] ranked, Py_ssize_t n_wanted, float limit, scratch):
    """The first ranked rows whose cosine with each one taken before is at most `limit`.

    `scratch` holds a zero for each term, before and after.
    """
    cdef float[::1] dense = scratch
    taken = np.empty(n_wanted, np.int64)
    cdef int64_t[::1] kept = taken
    cdef float[::1] bounds = np.empty(n_wanted, np.float32)
    cdef Py_ssize_t place, i, n_kept = 0
    cdef float square, product
    cdef bint is_new
    cdef Row row
    with nogil:
        for place in range(ranked.shape[0]):
            if n_kept == n_wanted:
                break
            row = row_at(&rows.matrix, ranked[place])
            for i in range(row.size):
                dense[row.terms[i]] = row.values[i]
            square, is_new = dot(row, &dense[0]), True
            for i in range(n_kept):
                product = dot(row_at(&rows.matrix, kept[i]), &dense[0])
                is_new &= product * product <= bounds[i] * square
            for i in range(row.size):
                dense[row.terms[i]] = 0
            kept[n_kept], bounds[n_kept] = ranked[place], limit * limit * square
            n_kept += is_new
    return taken[:n_kept]
