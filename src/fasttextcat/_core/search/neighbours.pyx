"""The exact best k documents for each query, and their votes. Ties go to the earlier document."""

cimport cython
from libc.math cimport INFINITY, nextafterf
from libc.stdint cimport int32_t, uint32_t, uint64_t

from ..runtime.buffers cimport Buffer, room
from ..runtime.interrupts cimport spend
from .inverted cimport BATCH, PANEL, TILE, VECTORS, InvertedIndex, Product, Query
from ..runtime.primitives cimport (
    LANES, lanes, lanes_above, lanes_add, lanes_axpy, lanes_div, lanes_load, lanes_max,
    lanes_splat, lanes_store, lanes_sub, lowest_bit, popcount,
)
from ..sparse.rows cimport Rows
from ..runtime.types cimport Row, offset_t, row_at, term_t

cdef enum Measure:
    DOT
    EUCLIDEAN  # ranks by the dot product less half the document's squared length
    JACCARD

cdef enum:
    FEW_POSTINGS = 16  # below one posting for this many documents, visiting them beats a scan

cdef dict MEASURES = {"cosine": DOT, "dot": DOT, "euclidean": EUCLIDEAN, "jaccard": JACCARD}


cdef struct Best:
    uint64_t* keys  # a heap with the worst on top; 0 marks a free place
    Py_ssize_t k
    float bar       # a later document must score above this to enter


cdef inline uint64_t key_of(float score, Py_ssize_t document) noexcept nogil:
    """An integer that rises with the score, and falls with the position."""
    score += 0.0  # turns -0 into 0
    cdef uint32_t bits = (<uint32_t*>&score)[0]
    return <uint64_t>(bits ^ (-(bits >> 31) | 0x80000000U)) << 32 | <uint32_t>~document


cdef inline float score_of(uint64_t key) noexcept nogil:
    cdef uint32_t bits = <uint32_t>(key >> 32)
    bits ^= ((bits >> 31) - 1U) | 0x80000000U
    return (<float*>&bits)[0]


cdef inline void replace_worst(uint64_t* keys, Py_ssize_t size, uint64_t key) noexcept nogil:
    cdef Py_ssize_t place = 0, child = 1
    while child < size:
        child += keys[min(child + 1, size - 1)] < keys[child]
        if keys[child] >= key:
            break
        keys[place] = keys[child]
        place, child = child, 2 * child + 1
    keys[place] = key


cdef inline void offer(Best* best, float score, Py_ssize_t document) noexcept nogil:
    cdef uint64_t key = key_of(score, document)
    if key > best.keys[0]:
        replace_worst(best.keys, best.k, key)
        if best.keys[0]:
            best.bar = score_of(best.keys[0])


cdef float opening_bar(const float* scores, Py_ssize_t size, Py_ssize_t k) noexcept nogil:
    """Just under the k-th best of PANEL groups' highest scores, which spares the heap most work."""
    cdef float highest[PANEL]
    cdef lanes maxima[VECTORS]
    cdef float reached = -INFINITY
    cdef Py_ssize_t i, j
    cdef uint64_t lower
    for j in range(VECTORS):
        maxima[j] = lanes_splat(-INFINITY)
    for i in range(0, size, 64):
        for j in range(VECTORS):
            maxima[j] = lanes_max(maxima[j], lanes_load(scores + i + j * LANES))
    for j in range(VECTORS):
        lanes_store(highest + j * LANES, maxima[j])
    for i in range(PANEL):
        lower = 0
        for j in range(VECTORS):
            lower = lower << LANES | lanes_above(lanes_splat(highest[i]), maxima[j])
        if PANEL - popcount(lower) >= k:
            reached = max(reached, highest[i])
    return nextafterf(reached, -INFINITY)


cdef void scan(Best* best, const float* scores, Py_ssize_t start, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef lanes highest, bar
    cdef uint64_t above
    if start == 0:
        best.bar = opening_bar(scores, size, best.k)
    for i in range(0, size, 64):
        highest, bar, above = lanes_load(scores + i), lanes_splat(best.bar), 0
        for j in range(1, VECTORS):
            highest = lanes_max(highest, lanes_load(scores + i + j * LANES))
        if lanes_above(highest, bar):
            for j in range(VECTORS):
                above |= <uint64_t>lanes_above(lanes_load(scores + i + j * LANES), bar) << j * LANES
            while above:
                j = i + lowest_bit(above)
                offer(best, scores[j], start + j)
                above &= above - 1


@cython.final
cdef class Search:
    """One task's search. `sizes` are the documents' squared lengths, padded."""

    cdef Product product
    cdef Measure measure
    cdef const float[::1] sizes
    cdef Buffer tiles, heaps, blank_memory, marks
    cdef float* blank  # a tile of zeros, restored after each use
    cdef Best best[BATCH]
    cdef float query_sizes[BATCH]

    def __init__(self, InvertedIndex index, metric, sizes):
        self.product, self.measure, self.sizes = Product(index), MEASURES[metric], sizes
        self.tiles, self.heaps = Buffer(), Buffer()
        self.blank_memory, self.marks = Buffer(), Buffer()

    def run(
        self, Rows queries, const double[::1] query_sizes, int32_t[:, ::1] found,
        float[:, ::1] scores,
    ):
        """Fills in each query's best documents and their scores, best first."""
        cdef Py_ssize_t first, size, q, place, k = found.shape[1]
        cdef Row rows[BATCH]
        cdef uint64_t* keys
        cdef Py_ssize_t budget = 0
        with nogil:
            for first in range(0, queries.n_rows, 32):
                size = min(<Py_ssize_t>BATCH, queries.n_rows - first)
                keys = <uint64_t*>self.heaps.zeros(size * k * sizeof(uint64_t))
                for q in range(size):
                    rows[q] = row_at(&queries.matrix, first + q)
                    self.best[q] = Best(keys + q * k, k, -INFINITY)
                    self.query_sizes[q] = <float>query_sizes[first + q]
                self.product.begin(rows, size)
                self.search_batch(&budget)
                for q in range(size):
                    keys = self.best[q].keys
                    for place in range(k - 1, -1, -1):
                        found[first + q, place] = <int32_t>~keys[0]
                        scores[first + q, place] = score_of(keys[0])
                        replace_worst(keys, place, keys[place])
                spend(&budget, 100 * size * k)

    cdef int search_batch(self, Py_ssize_t* budget) except -1 nogil:
        cdef Py_ssize_t padded_size = self.product.index.padded_size, q, start, size
        # The odd stride keeps the queries' scores out of each other's cache sets.
        cdef Py_ssize_t stride = min(padded_size, <Py_ssize_t>TILE) + 16
        cdef char* memory = <char*>room(self.tiles, self.product.size * stride * sizeof(float) + 64)
        cdef float* tiles = <float*>(memory + (-<size_t>memory & 63))
        cdef float* scores[BATCH]
        for start in range(0, padded_size, 8192):
            size = min(padded_size - start, <Py_ssize_t>TILE)
            for q in range(self.product.size):
                scores[q] = NULL if self.postings_suffice(q) else tiles + q * stride
            self.product.set_frequent(start, start + size, scores)
            for q in range(self.product.size):
                if scores[q] == NULL:
                    self.visit_postings(q, start)
                else:
                    self.product.add_postings(&self.product.queries[q], start, scores[q])
                    self.to_measure(q, scores[q], start, size)
                    scan(&self.best[q], scores[q], start, size)
            spend(budget, self.product.work)
        return 0

    cdef inline bint postings_suffice(self, Py_ssize_t q) noexcept nogil:
        """Whether the query touches few documents, and no untouched one can enter any more."""
        cdef Query* query = &self.product.queries[q]
        return (
            self.measure != EUCLIDEAN and self.best[q].bar >= 0 and query.n_factors == 0
            and query.n_postings * FEW_POSTINGS < self.product.index.n_documents
        )

    cdef int visit_postings(self, Py_ssize_t q, Py_ssize_t start) except -1 nogil:
        cdef Query* query = &self.product.queries[q]
        cdef offset_t* marks = <offset_t*>room(self.marks, query.n_cursors * sizeof(offset_t))
        cdef const term_t* documents = self.product.index.postings.matrix.indices
        cdef Py_ssize_t i, document
        cdef offset_t at
        cdef float score
        if self.blank == NULL:
            self.blank = <float*>self.blank_memory.zeros(TILE * sizeof(float))
        for i in range(query.n_cursors):
            marks[i] = query.cursors[i].at
        self.product.add_postings(query, start, self.blank)
        for i in range(query.n_cursors):
            for at in range(marks[i], query.cursors[i].at):
                document = documents[at]
                score = self.blank[document - start]
                self.blank[document - start] = 0
                if self.measure == JACCARD:
                    score /= max(self.query_sizes[q] + self.sizes[document] - score, <float>1)
                if score >= self.best[q].bar and score > 0:
                    offer(&self.best[q], score, document)
        return 0

    cdef void to_measure(
        self, Py_ssize_t q, float* scores, Py_ssize_t start, Py_ssize_t size
    ) noexcept nogil:
        cdef const float* sizes = &self.sizes[start]
        cdef lanes shared, either, own = lanes_splat(self.query_sizes[q])
        cdef Py_ssize_t i
        if self.measure == EUCLIDEAN:
            for i in range(0, size, 8):
                shared = lanes_load(scores + i)
                lanes_store(scores + i, lanes_axpy(shared, -0.5, lanes_load(sizes + i)))
        elif self.measure == JACCARD:
            for i in range(0, size, 8):
                shared = lanes_load(scores + i)
                either = lanes_sub(lanes_add(own, lanes_load(sizes + i)), shared)
                lanes_store(scores + i, lanes_div(shared, lanes_max(either, lanes_splat(1))))
        for i in range(self.product.index.n_documents - start, size):
            scores[i] = -INFINITY


def tally(
    const int32_t[:, ::1] voters, const double[:, ::1] strengths, Rows labels,
    const double[::1] weights, const float[::1] priors, float[:, ::1] shares,
):
    """Adds each class's share of the votes to zeroed `shares`; with no votes, its prior."""
    cdef Py_ssize_t q, i, j
    cdef double total
    cdef float share
    cdef Row classes
    with nogil:
        for q in range(voters.shape[0]):
            total = 0
            for i in range(voters.shape[1]):
                total += strengths[q, i] * weights[voters[q, i]]
            if total == 0:
                for j in range(priors.shape[0]):
                    shares[q, j] = priors[j]
                continue
            for i in range(voters.shape[1]):
                classes = row_at(&labels.matrix, voters[q, i])
                share = <float>(strengths[q, i] * weights[voters[q, i]] / total)
                for j in range(classes.size):
                    shares[q, classes.terms[j]] += share
