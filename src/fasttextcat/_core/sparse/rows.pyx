"""Sparse rows: stored as a matrix, or made one at a time by a reader."""

cimport cython
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from ..runtime.buffers cimport Buffer, room
from ..runtime.interrupts cimport spend
from .sorting cimport sort_row
from ..runtime.types cimport Row, offset_t, row_at, term_t

import numpy as np

from fasttextcat import pickles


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
    """A checked CSR matrix: int64 indptr from 0, int32 indices rising in a row, float32 data."""

    def __init__(self, indptr, indices, data, Py_ssize_t n_terms):
        cdef const offset_t[::1] indptr_view = indptr
        cdef const term_t[::1] indices_view = indices
        cdef const float[::1] data_view = data
        self.indptr, self.indices, self.data = indptr, indices, data
        self.matrix.indptr = &indptr_view[0]
        self.matrix.indices = &indices_view[0] if len(indices_view) else NULL
        self.matrix.data = &data_view[0] if len(data_view) else NULL
        self.matrix.n_rows = self.n_rows = len(indptr_view) - 1
        self.matrix.n_terms = self.n_terms = n_terms

    def __reduce__(self):
        return pickles.build, ("Rows", self.indptr, self.indices, self.data, self.n_terms)

    cdef RowReader open(self):
        cdef StoredRowReader reader = StoredRowReader()
        reader.rows = self
        return reader

    @property
    def work(self):
        return len(self.indices) + 10 * self.n_rows

    def slice(self, Py_ssize_t start, Py_ssize_t stop):
        starts = self.indptr[start:stop + 1]
        first, last = starts[0], starts[len(starts) - 1]
        return Rows(starts - first, self.indices[first:last], self.data[first:last], self.n_terms)

    def with_data(self, data):
        """The same pattern with other values, one for each stored one."""
        data = np.ascontiguousarray(data, np.float32)
        return Rows(self.indptr, self.indices, data, self.n_terms)

    def take(self, chosen):
        """A copy of the rows at these positions, or where this mask is true."""
        cdef const int64_t[::1] starts = np.ascontiguousarray(self.indptr[:self.n_rows][chosen])
        cdef const int64_t[::1] ends = np.ascontiguousarray(self.indptr[1:][chosen])
        cdef RowsBuilder builder = RowsBuilder(np.subtract(ends, starts).sum())
        cdef Py_ssize_t i, start
        cdef Row row
        with nogil:
            for i in range(starts.shape[0]):
                start = starts[i]
                row = Row(self.matrix.indices + start, self.matrix.data + start, ends[i] - start)
                builder.append(row, False)
        return builder.finish(self.n_terms)

    def row_numbers(self):
        """For each stored value, its row."""
        return np.repeat(np.arange(self.n_rows, dtype=np.int32), np.diff(self.indptr))

    def to_dense(self):
        dense = np.zeros((self.n_rows, self.n_terms), np.float32)
        dense[self.row_numbers(), self.indices] = self.data
        return dense

    def to_scipy(self):
        """A CSR matrix on the same memory, unless it passes 2**31 values."""
        from scipy.sparse import csr_matrix

        starts = self.indptr.astype(np.int32) if len(self.indices) < 2**31 else self.indptr
        return csr_matrix((self.data, self.indices, starts), shape=(self.n_rows, self.n_terms))


pickles.KINDS["Rows"] = Rows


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
