"""Dot products of a batch of queries with every document, one tile of documents at a time.

Frequent terms come from a dense block, [panel][term][document in the panel], and the others from
their postings. The order of a sum depends on its query alone, so batches change no result.
"""

cimport cython
from libc.stdint cimport uint32_t

from ..runtime.buffers cimport Buffer, room
from ..runtime.primitives cimport (
    LANES, lanes, lanes_axpy, lanes_load, lanes_splat, lanes_store, prefetch,
)
from ..sparse.rows cimport Rows
from ..runtime.types cimport Row, offset_t, row_at, term_t

import numpy as np

cdef enum:
    MAX_FREQUENT = 320  # so that most of a panel stays in the first cache
    RARITY = 12  # a posting costs about as much as this many places in the dense block


@cython.final
cdef class InvertedIndex:
    """Read-only. `postings` is the documents' transpose: for each term, the documents with it."""

    def __init__(self, Rows postings):
        self.postings, self.n_documents = postings, postings.n_terms
        self.padded_size = whole_panels(self.n_documents)
        counts = np.diff(postings.indptr)
        common = np.flatnonzero(counts > self.n_documents // RARITY)
        chosen = common[np.argsort(-counts[common], kind="stable")[:MAX_FREQUENT]]
        slots = np.full(postings.n_rows, -1, np.int16)
        slots[chosen] = np.arange(len(chosen))
        self.slots, self.n_frequent, self.memory = slots, len(chosen), Buffer()
        cdef const Py_ssize_t[::1] frequent = chosen
        cdef Py_ssize_t slot, i
        cdef size_t document
        cdef Row documents
        with nogil:
            self.block = <float*>self.memory.zeros(
                self.padded_size * self.n_frequent * sizeof(float)
            )
            for slot in range(self.n_frequent):
                documents = row_at(&postings.matrix, frequent[slot])
                for i in range(documents.size):
                    document = documents.terms[i]
                    self.block[
                        (document // PANEL * self.n_frequent + slot) * PANEL + document % PANEL
                    ] = documents.values[i]

    def padded(self, values):
        """One float for each document, and zeros to the end of the last panel."""
        result = np.zeros(self.padded_size, np.float32)
        result[:self.n_documents] = values
        return result


cdef inline void sum_panel(const Query* query, const float* panel, float* scores) noexcept nogil:
    cdef lanes sums[VECTORS]
    cdef Py_ssize_t i, j
    cdef Factor factor
    for j in range(VECTORS):
        sums[j] = lanes_splat(0)
    for i in range(query.n_factors):
        factor = query.factors[i]
        for j in range(VECTORS):
            sums[j] = lanes_axpy(
                sums[j], factor.value, lanes_load(panel + factor.offset + j * LANES)
            )
    for j in range(VECTORS):
        lanes_store(scores + j * LANES, sums[j])


cdef inline void add_eight(
    float* scores, const term_t* documents, const float* weights, float value
) noexcept nogil:
    """All loads come before the stores, which would hold them up. The documents are distinct."""
    cdef size_t places[8]
    cdef float sums[8]
    cdef int j
    for j in range(8):
        places[j] = <uint32_t>documents[j]
        sums[j] = scores[places[j]] + value * weights[j]
    for j in range(8):
        scores[places[j]] = sums[j]


@cython.final
cdef class Product:
    """One task's batch. After `begin`, take the tiles in order: frequent terms, then postings."""

    def __init__(self, InvertedIndex index):
        self.index, self.factors, self.cursors = index, Buffer(), Buffer()

    cdef int begin(self, const Row* rows, Py_ssize_t size) except -1 nogil:
        """Splits up to BATCH queries, and sets `work` to about the nanoseconds of one tile."""
        cdef Py_ssize_t q, i, n_values = 0
        for q in range(size):
            n_values += rows[q].size
        cdef Factor* factors = <Factor*>room(self.factors, n_values * sizeof(Factor))
        cdef Cursor* cursors = <Cursor*>room(self.cursors, n_values * sizeof(Cursor))
        cdef const offset_t* starts = self.index.postings.matrix.indptr
        cdef Query query
        cdef term_t term
        self.size, self.work = size, 500 * n_values + size * TILE
        for q in range(size):
            query = Query(factors, cursors, 0, 0, 0)
            for i in range(rows[q].size):
                prefetch(starts + rows[q].terms[i])
            for i in range(rows[q].size):
                term = rows[q].terms[i]
                if self.index.slots[term] >= 0:
                    factors[0] = Factor(self.index.slots[term] * PANEL, rows[q].values[i])
                    factors += 1
                elif starts[term] < starts[term + 1]:
                    cursors[0] = Cursor(starts[term], starts[term + 1], rows[q].values[i])
                    cursors += 1
                    query.n_postings += starts[term + 1] - starts[term]
            query.n_factors, query.n_cursors = factors - query.factors, cursors - query.cursors
            self.queries[q] = query
        return 0

    cdef void set_frequent(self, Py_ssize_t start, Py_ssize_t stop, float** scores) noexcept nogil:
        """Starts each query's scores for a tile of whole panels. A NULL leaves a query out."""
        cdef Py_ssize_t wanted[BATCH]
        cdef Py_ssize_t q, line, n_wanted = 0, n_factors = 0, share = 0, first = start
        cdef const float* panel
        for q in range(self.size):
            wanted[n_wanted] = q
            n_wanted += scores[q] != NULL
            n_factors += self.queries[q].n_factors
        # Where the queries read most of a panel, each fetches its share of the next one's lines.
        if n_wanted and n_factors > self.index.n_frequent:
            share = PANEL // 16 * self.index.n_frequent // n_wanted
        while n_wanted and first < stop:
            panel = self.index.block + first * self.index.n_frequent
            for q in range(n_wanted):
                for line in range(q * share, (q + 1) * share):
                    prefetch(panel + PANEL * self.index.n_frequent + 16 * line)
                sum_panel(&self.queries[wanted[q]], panel, scores[wanted[q]] + first - start)
            first += PANEL

    cdef void add_postings(self, Query* query, Py_ssize_t start, float* scores) noexcept nogil:
        """Adds the query's other terms for the tile at `start`, and moves its cursors past it."""
        cdef const term_t* documents = self.index.postings.matrix.indices
        cdef const float* weights = self.index.postings.matrix.data
        cdef Py_ssize_t i, stop = start + TILE
        cdef offset_t at, end
        cdef float value
        cdef float* by_document = <float*>(<size_t>scores - start * sizeof(float))
        for i in range(query.n_cursors):
            at = query.cursors[min(i + 4, query.n_cursors - 1)].at
            prefetch(documents + at)
            prefetch(weights + at)
            at, end, value = query.cursors[i].at, query.cursors[i].end, query.cursors[i].value
            while at + 8 <= end and documents[at + 7] < stop:
                add_eight(by_document, documents + at, weights + at, value)
                at += 8
            while at < end and documents[at] < stop:
                by_document[documents[at]] += value * weights[at]
                at += 1
            query.cursors[i].at = at
