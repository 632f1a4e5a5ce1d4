"""Sparse rows: stored as a matrix, or made one at a time by a reader."""

cimport cython
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from .buffers cimport Buffer, room
from .interrupts cimport spend
from .sorting cimport sort_row
from .types cimport Row, offset_t, row_at, term_t

import numpy as np


cdef class RowReader:
    """One task's way through a source. It owns that task's scratch memory."""

    cdef int read(self, Py_ssize_t index, Row* row) except -1 nogil:
        """Points `row` at distinct terms, in any order, valid until the next read."""
        with gil:
            raise NotImplementedError

    cdef close(self):
        pass


cdef class RowSource:
    """Anything that yields sparse rows, so that one kernel serves matrices and texts."""

    cdef RowReader open(self):
        raise NotImplementedError

    def __len__(self):
        return self.n_rows

    @property
    def work(self):
        """Roughly the nanoseconds that reading every row takes."""
        raise NotImplementedError

    def slice(self, Py_ssize_t start, Py_ssize_t stop):
        """These rows as a source of their own, uncopied."""
        raise NotImplementedError

    def collect(self, bint sort=True):
        """All rows as a matrix, on this thread."""
        cdef RowsBuilder builder = RowsBuilder(self.work // 16)
        cdef RowReader reader = self.open()
        cdef Py_ssize_t index, budget = 0
        cdef Row row
        with nogil:
            for index in range(self.n_rows):
                reader.read(index, &row)
                builder.append(row, sort)
                spend(&budget, 50 + 30 * row.size)
        reader.close()
        return builder.finish(self.n_terms)


@cython.final
cdef class StoredRowReader(RowReader):
    cdef Rows rows

    cdef int read(self, Py_ssize_t index, Row* row) except -1 nogil:
        row[0] = row_at(&self.rows.matrix, index)
        return 0


@cython.final
cdef class Rows(RowSource):
    """A checked CSR matrix: int64 starts from 0, int32 terms rising in a row, float32 values."""

    def __init__(self, starts, terms, values, Py_ssize_t n_terms):
        cdef const offset_t[::1] start_view = starts
        cdef const term_t[::1] term_view = terms
        cdef const float[::1] value_view = values
        self.starts, self.terms, self.values = starts, terms, values
        self.matrix.starts = &start_view[0]
        self.matrix.terms = &term_view[0] if len(term_view) else NULL
        self.matrix.values = &value_view[0] if len(value_view) else NULL
        self.matrix.n_rows = self.n_rows = len(start_view) - 1
        self.matrix.n_terms = self.n_terms = n_terms

    def __reduce__(self):
        return Rows, (self.starts, self.terms, self.values, self.n_terms)

    cdef RowReader open(self):
        cdef StoredRowReader reader = StoredRowReader()
        reader.rows = self
        return reader

    @property
    def work(self):
        return len(self.terms) + 10 * self.n_rows

    def slice(self, Py_ssize_t start, Py_ssize_t stop):
        starts = self.starts[start:stop + 1]
        first, last = starts[0], starts[len(starts) - 1]
        return Rows(starts - first, self.terms[first:last], self.values[first:last], self.n_terms)

    def with_values(self, values):
        """The same pattern with other values, one for each stored one."""
        values = np.ascontiguousarray(values, np.float32)
        return Rows(self.starts, self.terms, values, self.n_terms)

    def take(self, indices):
        """A copy of the rows at these positions, or where this mask is true."""
        cdef const int64_t[::1] starts = np.ascontiguousarray(self.starts[:self.n_rows][indices])
        cdef const int64_t[::1] ends = np.ascontiguousarray(self.starts[1:][indices])
        cdef RowsBuilder builder = RowsBuilder(np.subtract(ends, starts).sum())
        cdef Py_ssize_t i, start
        cdef Row row
        with nogil:
            for i in range(starts.shape[0]):
                start = starts[i]
                row = Row(self.matrix.terms + start, self.matrix.values + start, ends[i] - start)
                builder.append(row, False)
        return builder.finish(self.n_terms)

    def row_numbers(self):
        """For each stored value, its row."""
        return np.repeat(np.arange(self.n_rows, dtype=np.int32), np.diff(self.starts))

    def to_dense(self):
        dense = np.zeros((self.n_rows, self.n_terms), np.float32)
        dense[self.row_numbers(), self.terms] = self.values
        return dense

    def to_scipy(self):
        """A CSR matrix on the same memory, unless it passes 2**31 values."""
        from scipy.sparse import csr_matrix

        starts = self.starts.astype(np.int32) if len(self.terms) < 2**31 else self.starts
        return csr_matrix((self.values, self.terms, starts), shape=(self.n_rows, self.n_terms))


@cython.final
cdef class RowsBuilder:
    def __init__(self, Py_ssize_t expected_size=0):
        self.starts, self.terms, self.values, self.spare = Buffer(), Buffer(), Buffer(), Buffer()
        room(self.terms, expected_size * sizeof(term_t))
        room(self.values, expected_size * sizeof(float))
        (<offset_t*>room(self.starts, sizeof(offset_t)))[0] = 0

    cdef int append(self, Row row, bint sort) except -1 nogil:
        cdef offset_t end = self.size + row.size
        cdef term_t* terms = <term_t*>room(self.terms, end * sizeof(term_t)) + self.size
        cdef float* values = <float*>room(self.values, end * sizeof(float)) + self.size
        if sort:
            sort_row(row, terms, values, self.spare)
        elif row.size:
            memcpy(terms, row.terms, row.size * sizeof(term_t))
            memcpy(values, row.values, row.size * sizeof(float))
        self.n_rows += 1
        self.size = end
        (<offset_t*>room(self.starts, (self.n_rows + 1) * sizeof(offset_t)))[self.n_rows] = end
        return 0

    cdef Rows finish(self, Py_ssize_t n_terms):
        return Rows(
            self.starts.into_array(self.n_rows + 1, np.int64),
            self.terms.into_array(self.size, np.int32),
            self.values.into_array(self.size, np.float32),
            n_terms,
        )


@cython.final
cdef class PresenceReader(RowReader):
    cdef RowReader inner
    cdef Buffer memory
    cdef float threshold

    cdef int read(self, Py_ssize_t index, Row* row) except -1 nogil:
        self.inner.read(index, row)
        cdef float* present = <float*>room(self.memory, row.size * sizeof(float))
        cdef Py_ssize_t i
        for i in range(row.size):
            present[i] = row.values[i] > self.threshold
        row.values = present
        return 0

    cdef close(self):
        self.inner.close()


@cython.final
cdef class Presence(RowSource):
    """Another source's rows, with 1 for each value above a threshold and 0 for the others."""

    cdef RowSource inner
    cdef float threshold

    def __init__(self, RowSource inner, float threshold):
        self.inner, self.threshold = inner, threshold
        self.n_rows, self.n_terms = inner.n_rows, inner.n_terms

    cdef RowReader open(self):
        cdef PresenceReader reader = PresenceReader()
        reader.inner, reader.memory, reader.threshold = self.inner.open(), Buffer(), self.threshold
        return reader

    @property
    def work(self):
        return self.inner.work

    def slice(self, Py_ssize_t start, Py_ssize_t stop):
        return Presence(self.inner.slice(start, stop), self.threshold)
