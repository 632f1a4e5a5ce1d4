"""A word's vector: the sum of its own row and the rows of its subwords.

The first words of the dictionary are summed when a model loads. Any other token is summed when it
comes, in the same way, and kept in a bounded cache. So neither changes a result.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from ..runtime.buffers cimport Buffer, room
from ..runtime.interrupts cimport spend
from ..runtime.primitives cimport LANES, lanes_splat, lanes_store, prefetch
from ..text.tokens cimport Tokens
from ..text.word_table cimport UNKNOWN, WordTable
from ..text.words cimport Words
from .hashing cimport (
    LONGEST, Buckets, hash_subwords, keep_rows, pack_characters, reduce_hashes, word_hash,
    word_ngram_buckets,
)
from .row_queue cimport PATIENCE, enqueue, flush, next_rows, open_queue

cdef enum:
    ENTRY_BYTES = 96  # about what the cache takes for a word, beside its vector

MAX_NGRAM = LONGEST


cdef void* start_of(array) except? NULL:
    """A mapped file's matrix is not aligned, as a typed view would need."""
    return NULL if array is None else <void*><size_t>array.ctypes.data


@cython.final
cdef class Embedding:
    """The input matrix, with a row for each word and then for each kept bucket. Read-only.

    Both `table` and `vectors` are followed by LANES readable values. `kept` and `ranks` are as in
    `Buckets`, and `end` is the row of </s>, or -1.
    """

    def __init__(
        self, WordTable dictionary not None, table, vectors, words, kept, ranks, *,
        Py_ssize_t n_words, Py_ssize_t end, uint32_t n_buckets, Py_ssize_t shortest,
        Py_ssize_t longest, Py_ssize_t word_ngrams, Py_ssize_t cache_bytes,
    ):
        self.dictionary, self.owners = dictionary, (table, vectors, words, kept, ranks)
        self.table, self.width = <const float*>start_of(table), table.shape[1]
        self.vectors, self.words = <const float*>start_of(vectors), <const Word*>start_of(words)
        self.n_words, self.n_summed, self.step = n_words, len(words), (self.width + 7) & -LANES
        if end >= 0:
            self.end_row = self.table + end * self.width
        self.shortest, self.longest, self.word_ngrams = shortest, longest, word_ngrams
        self.cache_bytes = cache_bytes
        self.buckets = Buckets(
            n_buckets, 0xFFFFFFFFU // max(n_buckets, 1U),
            <const uint64_t*>start_of(kept), <const uint32_t*>start_of(ranks),
        )

    def sum_words(self, Words listed not None, float[:, ::1] vectors, int32_t[:, ::1] words):
        """Fills in the vectors and records of the first words. `vectors` may be their own rows."""
        cdef Embedder embedder = Embedder(self)
        cdef Py_ssize_t first, i, size
        with nogil:
            for first in range(0, vectors.shape[0], 512):
                size = min(vectors.shape[0] - first, <Py_ssize_t>CHUNK)
                for i in range(size):
                    embedder.embed(&listed.tokens, first + i, <int32_t>(first + i), i)
                embedder.add_pending()
                flush(&embedder.queue)
                memcpy(&words[first, 0], embedder.cached_words, size * sizeof(Word))
                for i in range(size):
                    memcpy(
                        &vectors[first + i, 0], embedder.cached_vectors + i * self.step,
                        self.width * sizeof(float),
                    )


@cython.final
cdef class Embedder:
    """One task's cache and queue. A vector is whole only once the queue reaches it."""

    def __init__(self, Embedding embedding not None):
        cdef size_t row_bytes = embedding.step * sizeof(float)
        self.embedding, self.cache = embedding, WordTable()
        self.characters, self.vector_memory, self.word_memory = Buffer(), Buffer(), Buffer()
        self.capacity = CHUNK + embedding.cache_bytes // (row_bytes + ENTRY_BYTES)
        cdef char* start = <char*>room(self.vector_memory, self.capacity * row_bytes + 64)
        self.cached_vectors = <float*>(start + (-<size_t>start & 63))
        self.cached_words = <Word*>room(self.word_memory, self.capacity * sizeof(Word))
        open_queue(&self.queue, embedding.width)

    cdef int look_up(self, const Tokens* chunk) except -1 nogil:
        """Points `vectors` and `words` at those of up to CHUNK tokens."""
        cdef int32_t ids[CHUNK]
        cdef int32_t places[CHUNK + 1]
        cdef int32_t entries[CHUNK]
        cdef uint32_t starts[CHUNK + 8]
        cdef uint32_t ends[CHUNK + 8]
        cdef Tokens others = Tokens(chunk.bytes, &starts[0], &ends[0], 0)
        cdef const float* vectors = self.embedding.vectors
        cdef const Word* words = self.embedding.words
        cdef size_t id, n_summed = self.embedding.n_summed, width = self.embedding.width
        cdef Py_ssize_t i, n_others = 0, step = self.embedding.step
        self.embedding.dictionary.find(chunk, ids)
        for i in range(chunk.size):
            id = min(<size_t>ids[i], n_summed)
            self.vectors[i], self.words[i] = vectors + id * width, words + id
            prefetch(words + id)
            places[n_others] = <int32_t>i
            n_others += id == n_summed
        for i in range(n_others):
            starts[i], ends[i] = chunk.starts[places[i]], chunk.ends[places[i]]
        for i in range(n_others, n_others + 8):
            starts[i] = ends[i] = 0
        others.size = n_others
        cdef Py_ssize_t n_bytes = (<const uint32_t*>self.cache.starts.data)[self.cache.size]
        if self.cache.size + n_others > self.capacity or n_bytes > self.embedding.cache_bytes // 4:
            flush(&self.queue)
            self.cache.clear()
        cdef Py_ssize_t n_cached = self.cache.size
        self.cache.add(&others, entries)
        for i in range(n_others):
            self.vectors[places[i]] = self.cached_vectors + entries[i] * step
            self.words[places[i]] = self.cached_words + entries[i]
            prefetch(self.cached_words + entries[i])
            if entries[i] == n_cached:
                self.embed(&others, i, ids[places[i]], n_cached)
                n_cached += 1
        self.add_pending()
        return spend(&self.budget, chunk.size * (10 + step // 4))

    cdef int embed(
        self, const Tokens* tokens, Py_ssize_t index, int32_t id, Py_ssize_t entry
    ) except -1 nogil:
        """Fills in an entry of the cache, for a token with this place in the dictionary.

        Its subwords wait for `add_pending`.
        """
        cdef const uint8_t* token = tokens.bytes + tokens.starts[index]
        cdef Py_ssize_t i, first, n_found, size = tokens.ends[index] - tokens.starts[index]
        cdef float* vector = self.cached_vectors + entry * self.embedding.step
        cdef Word* word = self.cached_words + entry
        cdef bint is_end = size == 4 and memcmp(token, b"</s>", 4) == 0
        cdef bint is_label = id >= self.embedding.n_words or (
            id == UNKNOWN and size >= 9 and memcmp(token, b"__label__", 9) == 0
        )
        word.n_rows = 0 <= id < self.embedding.n_words
        for i in range(0, self.embedding.step, 8):
            lanes_store(vector + i, lanes_splat(0))
        if word.n_rows:
            next_rows(&self.queue)[0] = self.embedding.table + id * self.embedding.width
            enqueue(&self.queue, 1, vector)
        word.hash = word_hash(token, size) if self.embedding.word_ngrams > 1 else 0
        if is_end or is_label:
            word.n_rows = ENDS_TEXT if is_end else SKIPPED
            return 0
        if not self.embedding.longest:
            return 0
        cdef uint32_t all_bits
        cdef uint32_t* end = <uint32_t*>room(self.characters, (size + 2 + LANES) * sizeof(uint32_t))
        end += size + 2
        cdef const uint32_t* characters = pack_characters(token, size, end, &all_bits)
        for first in range(0, end - characters, 64):
            n_found = hash_subwords(
                characters, end - characters, first, all_bits, self.embedding.shortest,
                self.embedding.longest, self.found + self.n_found,
            )
            self.n_found += n_found
            self.pending[self.n_pending] = Pending(<int32_t>entry, <int32_t>self.n_found)
            self.n_pending += n_found > 0
            if self.n_found > PATIENCE:
                self.add_pending()
        return 0

    cdef int add_pending(self) except -1 nogil:
        """Takes the subwords of many words at once, since the ends of short loops cost most."""
        cdef Py_ssize_t i, end, entry, start = 0
        cdef bint is_pruned = self.embedding.buckets.kept != NULL
        cdef Word* word
        reduce_hashes(self.embedding.buckets, self.found, self.n_found)
        self.list_rows(self.n_found)
        for i in range(self.n_pending):
            entry, end = self.pending[i].entry, self.pending[i].end
            end, word = self.n_before[end] if is_pruned else end, self.cached_words + entry
            enqueue(&self.queue, end - start, self.cached_vectors + entry * self.embedding.step)
            word.n_rows = <int32_t>min(word.n_rows + end - start, 0x7FFFFFFF)
            start = end
        self.n_found = self.n_pending = 0
        return 0

    cdef Py_ssize_t list_rows(self, Py_ssize_t n_found) except -1 nogil:
        """Lists the rows of the buckets in `found` for the queue, and says how many there are."""
        cdef size_t width = self.embedding.width
        cdef const float* first = self.embedding.table + self.embedding.n_words * width
        cdef const float** rows = next_rows(&self.queue)
        cdef Py_ssize_t i, n_rows
        n_rows = keep_rows(self.embedding.buckets, self.found, n_found, self.n_before)
        for i in range(n_rows):
            rows[i] = first + self.found[i] * width
        spend(&self.budget, n_found * (4 + width // 4))
        return n_rows

    cdef int64_t add_word_ngrams(
        self, const int32_t* hashes, Py_ssize_t size, float* target
    ) except -1 nogil:
        """Queues the rows of the n-grams of a text's words, and says how many there are."""
        cdef Py_ssize_t first, n_found, longest = self.embedding.word_ngrams
        cdef int64_t n_rows = 0
        for first in range(0, size - 1 if longest > 1 else 0, 64):
            n_found = word_ngram_buckets(
                self.embedding.buckets, hashes, size, first, longest, self.found
            )
            n_found = self.list_rows(n_found)
            enqueue(&self.queue, n_found, target)
            n_rows += n_found
        return n_rows
