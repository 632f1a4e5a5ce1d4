"""Checks and arithmetic on whole sparse matrices."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from ..runtime.buffers cimport Buffer, room
from ..runtime.interrupts cimport spend
from ..runtime.primitives cimport folded_product
from .rows cimport Rows, RowsBuilder
from ..runtime.types cimport Row, offset_t, row_at, term_t

import numpy as np

ctypedef fused index_t:
    int32_t
    int64_t


def scan_terms(const offset_t[::1] starts, const index_t[::1] terms, int64_t n_terms):
    """Whether all terms are in range, and whether each row's terms rise. Starts are checked."""
    cdef Py_ssize_t i, size = terms.shape[0], falls = 0
    cdef index_t lowest = 0, highest = 0
    if size == 0:
        return True, True
    cdef const index_t* at = &terms[0]
    with nogil:
        lowest = highest = at[0]
        for i in range(1, size):
            lowest, highest = min(lowest, at[i]), max(highest, at[i])
            falls += at[i] <= at[i - 1]
        for i in range(starts.shape[0] - 1):
            if 0 < starts[i] < starts[i + 1]:
                falls -= at[starts[i]] <= at[starts[i] - 1]
    return 0 <= lowest and highest < n_terms, falls == 0


def scan_values(const float[::1] values):
    """The largest magnitude, which is NaN if any value is, and whether any value is negative."""
    cdef uint32_t largest = 0, highest_bits = 0
    cdef Py_ssize_t i
    cdef const uint32_t* bits = <const uint32_t*>&values[0] if values.shape[0] else NULL
    with nogil:
        for i in range(values.shape[0]):
            largest = max(largest, bits[i] & 0x7FFFFFFFU)
            highest_bits = max(highest_bits, bits[i])
    return (<float*>&largest)[0], highest_bits > 0x80000000U


cdef class Accumulator:
    """Sums of rows, in a dense array with a list of the terms touched."""

    cdef Buffer memory, touched_memory, value_memory
    cdef double* sums
    cdef uint8_t* seen
    cdef term_t* touched
    cdef Py_ssize_t size, n_terms

    def __init__(self, Py_ssize_t n_terms):
        self.memory, self.touched_memory, self.value_memory = Buffer(), Buffer(), Buffer()
        self.n_terms = n_terms
        self.sums = <double*>self.memory.zeros(n_terms * 9)
        self.seen = <uint8_t*>(self.sums + n_terms)
        self.touched = <term_t*>room(self.touched_memory, (n_terms + 1) * sizeof(term_t))

    cdef void add(self, Row row, double scale, bint presence, bint track) noexcept nogil:
        cdef Py_ssize_t i, size = self.size
        cdef double* sums = self.sums
        cdef uint8_t* seen = self.seen
        cdef term_t* touched = self.touched
        if presence:
            for i in range(row.size):
                sums[row.terms[i]] += scale if row.values[i] > 0 else 0.0
        else:
            for i in range(row.size):
                sums[row.terms[i]] += scale * row.values[i]
        if track:
            for i in range(row.size):
                touched[size] = row.terms[i]
                size += 1 - seen[row.terms[i]]
                seen[row.terms[i]] = 1
            self.size = size

    cdef int flush(self, RowsBuilder builder, bint tracked) except -1 nogil:
        """Appends the sums as a row, and clears them. Untracked terms are found by a scan."""
        cdef Py_ssize_t i, size = self.size
        cdef double* sums = self.sums
        cdef term_t* touched = self.touched
        if not tracked:
            for i in range(self.n_terms):
                touched[size] = <term_t>i
                size += (<uint64_t*>sums)[i] != 0
        cdef float* values = <float*>room(self.value_memory, size * sizeof(float))
        for i in range(size):
            values[i] = <float>sums[touched[i]]
            sums[touched[i]] = 0
        if tracked:
            for i in range(size):
                self.seen[touched[i]] = 0
        self.size = 0
        return builder.append(Row(touched, values, size), tracked)


def multiply(Rows left, Rows right, bint presence=False):
    """left @ right, summed in float64. With `presence`, right's positive values count as 1."""
    cdef Accumulator sums = Accumulator(right.n_terms)
    cdef RowsBuilder builder = RowsBuilder(len(right.indices))
    cdef Py_ssize_t index, i, work, budget = 0
    cdef Row factors
    cdef bint track
    with nogil:
        for index in range(left.n_rows):
            factors = row_at(&left.matrix, index)
            work = 0
            for i in range(factors.size):
                work += row_at(&right.matrix, factors.terms[i]).size
            track = 6 * work < right.n_terms
            for i in range(factors.size):
                sums.add(
                    row_at(&right.matrix, factors.terms[i]), factors.values[i], presence, track
                )
            sums.flush(builder, track)
            spend(&budget, 20 + 5 * work)
    return builder.finish(right.n_terms)


def canonical(Rows rows):
    """Rows whose terms may repeat and come in any order, with each term once, rising."""
    cdef Buffer memory = Buffer()
    cdef Py_ssize_t n_places = min(rows.n_terms, 1 << 22)
    cdef uint32_t* last_row = <uint32_t*>memory.zeros(n_places * sizeof(uint32_t))
    cdef RowsBuilder builder = RowsBuilder(len(rows.indices))
    cdef Accumulator sums = None
    cdef Py_ssize_t index, i, place, budget = 0
    cdef bint may_repeat
    cdef Row row
    with nogil:
        for index in range(rows.n_rows):
            row = row_at(&rows.matrix, index)
            may_repeat = False
            for i in range(row.size):
                place = row.terms[i] & ((1 << 22) - 1)
                may_repeat |= last_row[place] == index + 1
                last_row[place] = <uint32_t>index + 1
            if may_repeat:
                if sums is None:
                    with gil:
                        sums = Accumulator(rows.n_terms)
                sums.add(row, 1, False, True)
                sums.flush(builder, True)
            else:
                builder.append(row, True)
            spend(&budget, 20 + 10 * row.size)
    return builder.finish(rows.n_terms)


def transpose(Rows rows):
    """For each term, the rows that hold it, rising: an inverted index."""
    cdef Py_ssize_t index, i, size = len(rows.indices), budget = 0
    all_starts = np.zeros(rows.n_terms + 2, np.int64)
    documents, values = np.empty(size, np.int32), np.empty(size, np.float32)
    cdef offset_t[::1] places = all_starts
    cdef term_t[::1] document_view = documents
    cdef float[::1] value_view = values
    cdef offset_t place
    cdef Row row
    with nogil:
        for i in range(size):
            places[<Py_ssize_t>rows.matrix.indices[i] + 2] += 1
        for i in range(rows.n_terms):
            places[i + 2] += places[i + 1]
        for index in range(rows.n_rows):
            row = row_at(&rows.matrix, index)
            for i in range(row.size):
                place = places[row.terms[i] + 1]
                places[row.terms[i] + 1] += 1
                document_view[place], value_view[place] = <term_t>index, row.values[i]
            spend(&budget, 5 + 10 * row.size)
    return Rows(all_starts[:rows.n_terms + 1], documents, values, rows.n_rows)


def row_sums(Rows rows, bint squared=False):
    """The sum of each row's values, or of their squares, in float64."""
    result = np.empty(rows.n_rows)
    cdef double[::1] sums = result
    cdef double parts[4]
    cdef double value
    cdef Py_ssize_t index, i, j
    cdef Row row
    with nogil:
        for index in range(rows.n_rows):
            row = row_at(&rows.matrix, index)
            parts[0] = parts[1] = parts[2] = parts[3] = 0
            for i in range(0, row.size - 3, 4):
                for j in range(4):
                    value = row.values[i + j]
                    parts[j] += value * value if squared else value
            for i in range(row.size & ~3, row.size):
                value = row.values[i]
                parts[0] += value * value if squared else value
            sums[index] = (parts[0] + parts[1]) + (parts[2] + parts[3])
    return result


def column_sums(Rows rows):
    """The sum of each term's values, in float64."""
    result = np.zeros(rows.n_terms)
    cdef double[::1] sums = result
    cdef Py_ssize_t i, size = len(rows.indices)
    with nogil:
        for i in range(size):
            sums[rows.matrix.indices[i]] += rows.matrix.data[i]
    return result


def column_moments(Rows rows, const int32_t[::1] picked):
    """[term, (count, sum, sum of squares)] of the values in the picked rows, in float64."""
    result = np.zeros((rows.n_terms, 3))
    cdef double[:, ::1] moments = result
    cdef Py_ssize_t index, i, budget = 0
    cdef double* own
    cdef Row row
    with nogil:
        for index in range(picked.shape[0]):
            row = row_at(&rows.matrix, picked[index])
            for i in range(row.size):
                own = &moments[row.terms[i], 0]
                own[0] += 1
                own[1] += row.values[i]
                own[2] += row.values[i] * row.values[i]
            spend(&budget, 10 + 3 * row.size)
    return result


def fingerprints(Rows rows):
    """A 64-bit hash of each row's terms and values, the same on every machine."""
    result = np.empty(rows.n_rows, np.uint64)
    cdef uint64_t[::1] prints = result
    cdef uint64_t total, entry
    cdef Py_ssize_t index, i
    cdef Row row
    with nogil:
        for index in range(rows.n_rows):
            row, total = row_at(&rows.matrix, index), 0
            for i in range(row.size):
                entry = <uint64_t>row.terms[i] << 32 | (<const uint32_t*>row.values)[i]
                total += folded_product(entry ^ 0xA0761D6478BD642FULL, entry + 0xE7037ED1A0B428DULL)
            prints[index] = total
    return result
