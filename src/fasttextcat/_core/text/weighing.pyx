"""From a row of counts to a row of values: term frequency, term weights, the norm, and subwords.

A word adds its value times a unit vector of its subwords, after the row has been normalised. Scores
are then linear in the words, so known words' subwords can be folded into the words' own weights.
"""

cimport cython
from libc.math cimport log, sqrt
from libc.string cimport memcpy

from ..runtime.buffers cimport Buffer, room
from ..runtime.primitives cimport LANES, lanes_load, lanes_mul, lanes_splat, lanes_store, prefetch
from ..sparse.rows cimport RowReader, Rows, RowSource
from ..runtime.types cimport Row, row_at, term_t


cdef enum:
    RAW, BINARY, LOG

cdef enum:
    NO_NORM, L1, L2

cdef enum:
    TABLED_COUNTS = 256

TFS = {"raw": RAW, "binary": BINARY, "log": LOG}
NORMS = {None: NO_NORM, "l1": L1, "l2": L2}

cdef float FREQUENCIES[3][TABLED_COUNTS]
for tf in TFS.values():
    for count in range(1, TABLED_COUNTS):
        FREQUENCIES[tf][count] = frequency(tf, count)
del tf, count


cdef inline float frequency(int tf, float count) noexcept nogil:
    return count if tf == RAW else 1 if tf == BINARY else <float>(1 + log(count))


@cython.final
cdef class Weigher:
    """`weights` covers the columns, then the subwords, then, if there are any, an unknown word.

    `expansions` has each column's subwords; without it, only unknown words are expanded.
    """

    def __init__(self, tf, weights, norm, Py_ssize_t n_columns, Rows expansions):
        self.tf, self.weights, self.norm = TFS[tf], weights, NORMS[norm]
        self.n_columns, self.n_subwords = n_columns, max(len(weights) - n_columns - 1, 0)
        self.expansions, self.spare_readers = expansions, []

    cdef WeighingReader borrow(self):
        cdef WeighingReader reader = (
            self.spare_readers.pop() if self.spare_readers else WeighingReader(self.n_subwords)
        )
        reader.weigher = self
        return reader


@cython.final
cdef class WeighingReader(RowReader):
    def __init__(self, Py_ssize_t n_subwords):
        self.value_memory, self.term_memory, self.sum_memory = Buffer(), Buffer(), Buffer()
        self.sums = <float*>self.sum_memory.zeros(n_subwords * sizeof(float))

    cdef close(self):
        if self.counts is not None:
            self.counts.close()
        spares, self.weigher, self.counts = self.weigher.spare_readers, None, None
        spares.append(self)

    cdef int read(self, Py_ssize_t index, Row* row) except -1 nogil:
        self.counts.read(index, row)
        return self.weigh(row)

    cdef int weigh(self, Row* row) except -1 nogil:
        cdef Row counts = row[0]
        cdef const float* weights = &self.weigher.weights[0]
        cdef const float* tabled = FREQUENCIES[self.weigher.tf]
        cdef Py_ssize_t i, size = counts.size, step = self.weigher.weights.strides[0] // 4
        cdef int tf = self.weigher.tf, norm = self.weigher.norm
        cdef float value, scale = 1, n_unknown = 0, unknown_weight = 0
        cdef double total = 0  # so exact that the order of the words changes no value
        if size and counts.terms[size - 1] >= self.weigher.n_columns:
            n_unknown = counts.values[size - 1]
            unknown_weight = self.weigher.weights[counts.terms[size - 1]]
            while size and counts.terms[size - 1] >= self.weigher.n_columns:
                size -= 1
        cdef float* values = <float*>room(self.value_memory, (size + LANES) * sizeof(float))
        if step > 1:  # the weights lie in a large table's records
            for i in range(size):
                prefetch(weights + counts.terms[i] * step)
        for i in range(size):
            value = counts.values[i]
            value = tabled[<int>value] if value < TABLED_COUNTS else frequency(tf, value)
            values[i] = value = value * weights[counts.terms[i] * step]
            total += value if norm == L1 else value * value  # no weight is negative
        if norm != NO_NORM:
            total += n_unknown * (unknown_weight if norm == L1 else unknown_weight ** 2)
            scale = <float>(1 / (total if norm == L1 else sqrt(total))) if total > 1e-30 else 0
            for i in range(0, size, 8):
                lanes_store(values + i, lanes_mul(lanes_load(values + i), lanes_splat(scale)))
        row.values, row.size = values, size
        if n_unknown or self.weigher.expansions is not None:
            self.add_subwords(counts, scale * unknown_weight, row)
        return 0

    cdef int add_subwords(self, Row counts, float unknown_value, Row* row) except -1 nogil:
        cdef Py_ssize_t i, n_found = 0, first = self.weigher.n_columns
        cdef Py_ssize_t most = row.size + self.weigher.n_subwords + 1
        cdef term_t* terms = <term_t*>room(self.term_memory, most * sizeof(term_t))
        cdef float* values = <float*>room(self.value_memory, most * sizeof(float))
        cdef term_t* found = terms + row.size
        cdef Row pieces
        memcpy(terms, row.terms, row.size * sizeof(term_t))
        if self.weigher.expansions is not None:
            for i in range(row.size):
                pieces = row_at(&self.weigher.expansions.matrix, terms[i])
                n_found = gather(pieces, values[i], 0, self.sums, found, n_found)
        pieces = Row(counts.terms + row.size, counts.values + row.size, counts.size - row.size - 1)
        for i in range(pieces.size):
            prefetch(self.sums + pieces.terms[i] - first)
            prefetch(&self.weigher.weights[pieces.terms[i]])
        n_found = gather(pieces, unknown_value, first, self.sums, found, n_found)
        for i in range(n_found):
            values[row.size + i] = self.sums[found[i]] * self.weigher.weights[first + found[i]]
            self.sums[found[i]] = 0
            found[i] += first
        row.terms, row.values, row.size = terms, values, row.size + n_found
        return 0


cdef inline Py_ssize_t gather(
    Row pieces, float value, Py_ssize_t first, float* sums, term_t* found, Py_ssize_t n_found
) noexcept nogil:
    """Adds to the subwords' sums, listing each on its first touch. A touched sum is above 0."""
    cdef Py_ssize_t i
    cdef term_t subword
    if not value > 1e-20:
        return n_found
    for i in range(pieces.size):
        found[n_found] = subword = pieces.terms[i] - first
        n_found += sums[subword] == 0
        sums[subword] += value * pieces.values[i]
    return n_found


@cython.final
cdef class Weighed(RowSource):
    """Another source's counts, weighed as they are read."""

    cdef Weigher weigher
    cdef RowSource counts

    def __init__(self, Weigher weigher not None, RowSource counts not None):
        self.weigher, self.counts = weigher, counts
        self.n_rows, self.n_terms = counts.n_rows, weigher.n_columns + weigher.n_subwords

    cdef RowReader open(self):
        cdef WeighingReader reader = self.weigher.borrow()
        reader.counts = self.counts.open()
        return reader

    @property
    def work(self):
        own = 16 if isinstance(self.counts, Rows) else 1
        return self.counts.work * own * (1 if self.weigher.expansions is None else 6)

    def slice(self, Py_ssize_t start, Py_ssize_t stop):
        return Weighed(self.weigher, self.counts.slice(start, stop))
