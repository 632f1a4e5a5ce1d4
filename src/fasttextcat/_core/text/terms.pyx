"""From a text to the counts of its known terms, in scratch memory, one text at a time.

An id below `n_columns` is a column. A higher one is a word or an n-gram that is only a step toward
longer n-grams. With subwords, a row ends with the subwords of its unknown words, which may repeat,
and with one last term that counts those words; the weigher turns these into values.
"""

cimport cython
from libc.stdint cimport int32_t, uint16_t, uint32_t

from ..runtime.buffers cimport Buffer, room
from ..runtime.interrupts cimport spend
from .pairs cimport PairTable
from ..sparse.rows cimport RowReader, RowSource
from .subwords cimport SubwordFinder, Subwords, as_tokens, is_full
from .texts cimport WORD_IDS, Text, Texts, fetch
from .tokens cimport Tokenizer, Tokens
from ..runtime.types cimport Row, term_t
from .word_table cimport UNKNOWN, WordTable

import numpy as np

cdef size_t MAX_SPARE_BYTES = 1 << 22  # a counter that grew past this is not kept for reuse

STOP, BREAK = STOP_WORD, FIELD_BREAK

cdef enum:
    RUN = 256

# Narrow counts halve the memory that a usual text touches.
ctypedef fused count_t:
    uint16_t
    uint32_t


@cython.final
cdef class Lexicon:
    """The read-only tables that turn tokens into terms.

    `words` is a table, or, for texts already encoded, the corpus's words and the id of each.
    """

    def __init__(
        self, str rules, words, PairTable pairs, int longest, Py_ssize_t n_columns,
        bint has_stop_words, SubwordFinder subwords,
    ):
        if isinstance(words, WordTable):
            self.words = words
        else:
            self.corpus_words, self.corpus_ids = words
        self.rules, self.pairs, self.longest, self.n_columns = rules, pairs, longest, n_columns
        self.has_stop_words, self.subwords = has_stop_words, subwords
        self.n_subwords = 0 if subwords is None else subwords.table.size
        self.spare_counters = []

    cdef Counter borrow(self):
        """Reuses scratch memory, so that a short text costs the same in a model of any size."""
        cdef Counter counter = self.spare_counters.pop() if self.spare_counters else Counter(self)
        counter.lexicon = self
        return counter

    def positions(self, Texts texts, Py_ssize_t row):
        """[length - 1, token]: the id of the n-gram that starts there; and each token's number.

        Stop words are left out of the first, so the second says which tokens remain.
        """
        cdef Counter counter = self.borrow()
        counter.find_words(texts.at + row, 1)
        words = np.array([counter.ids[i] for i in range(counter.tokens.size)], np.int32)
        counter.close()
        kept = np.flatnonzero(words != STOP_WORD)
        words = words[kept]
        ids = np.full((self.longest, len(kept)), UNKNOWN, np.int32)
        ids[0] = words
        for length in range(1, min(self.longest, len(kept))):
            end = len(kept) - length
            ids[length, :end] = self.pairs.find_pairs(ids[length - 1, :end], words[length:])
        return ids, kept


cdef inline Py_ssize_t tally(
    const int32_t* ids, Py_ssize_t n_ids, count_t* counts, uint32_t n_columns,
    term_t* terms, Py_ssize_t size,
) noexcept nogil:
    """Counts the ids, and lists each on its first coming, without a branch.

    Ids that are no columns share a last count, which is never zero. Counting and listing are two
    loops, four ids at a time, since a store whose place hangs on a slow load holds up later loads.
    """
    cdef uint32_t columns[RUN]
    cdef uint32_t earlier[RUN]
    cdef uint32_t a, b, c, d
    cdef Py_ssize_t first, i, n_run, after_a, after_b, after_c
    for first in range(0, n_ids, 256):
        n_run = min(n_ids - first, <Py_ssize_t>RUN)
        for i in range(0, n_run, 8):
            to_columns(ids + first + i, n_run - i, n_columns, columns + i)
        for i in range(0, n_run, 4):
            a, b, c, d = columns[i], columns[i + 1], columns[i + 2], columns[i + 3]
            earlier[i], earlier[i + 1] = add_one(counts + a), add_one(counts + b)
            earlier[i + 2], earlier[i + 3] = add_one(counts + c), add_one(counts + d)
        for i in range(0, n_run, 4):
            a, b, c, d = columns[i], columns[i + 1], columns[i + 2], columns[i + 3]
            after_a = size + (earlier[i] == 0)
            after_b = after_a + (earlier[i + 1] == 0)
            after_c = after_b + (earlier[i + 2] == 0)
            terms[size], size = a, after_c + (earlier[i + 3] == 0)
            terms[after_a], terms[after_b], terms[after_c] = b, c, d
        counts[n_columns] = 1
    return size


cdef inline void look_up(
    const int32_t* words, Py_ssize_t size, const int32_t* id_of, int32_t* ids
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(size):
        ids[i] = id_of[words[i]]


cdef inline void to_columns(
    const int32_t* ids, Py_ssize_t n_ids, uint32_t n_columns, uint32_t* columns
) noexcept nogil:
    cdef int i, n_wanted = <int>n_ids
    for i in range(8):
        columns[i] = min(<uint32_t>ids[i] | -<uint32_t>(i >= n_wanted), n_columns)


cdef inline uint32_t add_one(count_t* count) noexcept nogil:
    count[0] += 1
    return count[0] - 1


cdef inline Py_ssize_t count_terms(
    Counter counter, count_t* counts, const int32_t* words, Py_ssize_t n_words, int32_t* ngrams,
    term_t* terms, float* values,
) noexcept nogil:
    cdef uint32_t n_columns = <uint32_t>counter.lexicon.n_columns
    cdef Py_ssize_t i, length, size
    cdef term_t a, b, c, d
    counts[n_columns] = 1
    size = tally(words, n_words, counts, n_columns, terms, 0)
    for length in range(1, min(counter.lexicon.longest, n_words)):
        counter.lexicon.pairs.find(
            words if length == 1 else ngrams, words + length, n_words - length, ngrams
        )
        size = tally(ngrams, n_words - length, counts, n_columns, terms, size)
    terms[size] = terms[size + 1] = terms[size + 2] = n_columns
    for i in range(0, size, 4):
        a, b, c, d = terms[i], terms[i + 1], terms[i + 2], terms[i + 3]
        values[i], values[i + 1] = <int32_t>counts[a], <int32_t>counts[b]
        values[i + 2], values[i + 3] = <int32_t>counts[c], <int32_t>counts[d]
        counts[a] = counts[b] = counts[c] = counts[d] = 0
    counts[n_columns] = 0
    return size


@cython.final
cdef class Counter(RowReader):
    def __init__(self, Lexicon lexicon):
        self.tokenizer = Tokenizer(lexicon.rules)
        self.count_memory, self.id_memory, self.work_memory = Buffer(), Buffer(), Buffer()
        self.term_memory, self.value_memory = Buffer(), Buffer()
        self.counts = <uint32_t*>self.count_memory.zeros((lexicon.n_columns + 1) * sizeof(uint32_t))

    cdef close(self):
        spares, self.lexicon, self.texts = self.lexicon.spare_counters, None, None
        if self.tokenizer.starts.capacity + self.work_memory.capacity < MAX_SPARE_BYTES:
            spares.append(self)

    cdef int read(self, Py_ssize_t index, Row* row) except -1 nogil:
        if 0 <= index - self.first_scanned < self.n_scanned:
            self.turn_to(index - self.first_scanned)
        else:
            self.find_words(self.texts.at + index, self.texts.size - index)
            self.first_scanned = index
        self.count(self.texts.at[index], row)
        fetch(self.texts, index + self.n_scanned)
        if self.evidence != NULL:
            self.evidence[index] = self.judge(self.texts.at[index], row[0])
        return spend(&self.budget, self.texts.at[index].size * 2 * self.lexicon.longest)

    cdef int find_words(self, const Text* texts, Py_ssize_t n_texts) except -1 nogil:
        """Finds the ids of the first text's tokens, and perhaps those of some more texts."""
        cdef const int32_t* id_of
        if texts.encoding == WORD_IDS:
            self.n_scanned, self.tokens.size = 1, texts.size
            self.ids = <int32_t*>room(self.id_memory, (texts.size + 8) * sizeof(int32_t))
            id_of = &self.lexicon.corpus_ids[0] if texts.size else NULL
            look_up(<const int32_t*>texts.data, texts.size, id_of, self.ids)
            return 0
        self.n_scanned = self.tokenizer.scan(texts, n_texts, &self.scanned)
        self.ids = <int32_t*>room(self.id_memory, (self.scanned.size + 8) * sizeof(int32_t))
        self.lexicon.words.find(&self.scanned, self.ids)
        self.turn_to(0)
        return 0

    cdef void turn_to(self, Py_ssize_t number) noexcept nogil:
        cdef Py_ssize_t first = self.tokenizer.firsts[number]
        self.ids = <int32_t*>self.id_memory.data + first
        self.tokens = Tokens(
            self.scanned.bytes, self.scanned.starts + first, self.scanned.ends + first,
            self.tokenizer.firsts[number + 1] - first,
        )

    cdef int count(self, Text text, Row* row) except -1 nogil:
        """The row of the current text."""
        cdef Py_ssize_t i, size, n_words = self.tokens.size
        cdef int32_t* ids = self.ids
        cdef int32_t* words = ids
        cdef int32_t* ngrams = <int32_t*>room(self.work_memory, (2 * n_words + 8) * sizeof(int32_t))
        cdef size_t most = min(n_words * self.lexicon.longest, self.lexicon.n_columns) + 4
        cdef term_t* terms = <term_t*>room(self.term_memory, most * sizeof(term_t))
        cdef float* values = <float*>room(self.value_memory, most * sizeof(float))
        if self.lexicon.has_stop_words:
            words, n_words = ngrams + n_words, 0
            for i in range(self.tokens.size):
                words[n_words] = ids[i]
                n_words += ids[i] != STOP_WORD
        if n_words < 60_000:
            size = count_terms(self, <uint16_t*>self.counts, words, n_words, ngrams, terms, values)
        else:
            size = count_terms(self, self.counts, words, n_words, ngrams, terms, values)
        row.terms, row.values, row.size = terms, values, size
        self.n_subwords_seen = self.n_subwords_known = 0
        if self.lexicon.subwords is not None:
            self.add_unknown_words(text, row)
        return 0

    cdef int add_unknown_words(self, Text text, Row* row) except -1 nogil:
        cdef Subwords found
        cdef Py_ssize_t i, n_unknown = 0, n_words = row.size
        cdef bint by_ids = text.encoding == WORD_IDS
        cdef const Tokens* tokens = &self.lexicon.corpus_words.tokens if by_ids else &self.tokens
        found.size = found.n_bytes = 0
        for i in range(self.tokens.size):
            if self.ids[i] == UNKNOWN:
                if is_full(&found):
                    self.add_subwords(&found, row)
                self.lexicon.subwords.cut(
                    tokens, (<const int32_t*>text.data)[i] if by_ids else i, &found
                )
                n_unknown += 1
        if n_unknown:
            self.add_subwords(&found, row)
            self.n_subwords_known = row.size - n_words
            (<term_t*>row.terms)[row.size] = self.lexicon.n_columns + self.lexicon.n_subwords
            (<float*>row.values)[row.size] = n_unknown
            row.size += 1
        return 0

    cdef int add_subwords(self, Subwords* found, Row* row) except -1 nogil:
        """Moves the batch's known subwords to the row, and leaves room for one more term."""
        cdef Py_ssize_t i, size = row.size, most = size + found.size + 1
        cdef term_t* terms = <term_t*>room(self.term_memory, most * sizeof(term_t))
        cdef float* values = <float*>room(self.value_memory, most * sizeof(float))
        cdef Tokens pieces = as_tokens(found)
        self.lexicon.subwords.table.find(&pieces, found.ids)
        for i in range(found.size):
            terms[size], values[size] = self.lexicon.n_columns + found.ids[i], found.shares[i]
            size += found.ids[i] >= 0
        row.terms, row.values, row.size = terms, values, size
        self.n_subwords_seen += found.size
        found.size = found.n_bytes = 0
        return 0

    cdef uint8_t judge(self, Text text, Row row) noexcept nogil:
        """The evidence of the text just counted: enough with a known word, or known subwords."""
        cdef bint has_terms = row.size and row.terms[0] < self.lexicon.n_columns
        cdef bint by_ids = text.encoding == WORD_IDS
        cdef const Tokens* tokens = &self.lexicon.corpus_words.tokens if by_ids else &self.tokens
        cdef int kind = EMPTY, n_known = 0, size = 0
        cdef Py_ssize_t i
        for i in range(self.tokens.size if has_terms else 0):
            n_known += self.ids[i] >= 0
        for i in range(self.tokens.size):
            if self.ids[i] == FIELD_BREAK:
                continue
            if self.tokenizer.is_word(tokens, (<const int32_t*>text.data)[i] if by_ids else i):
                kind = NOTHING_KNOWN
                if self.ids[i] >= 0 and has_terms:
                    kind = ENOUGH
                    break
        if kind == NOTHING_KNOWN and 5 * self.n_subwords_known >= 2 * self.n_subwords_seen > 0:
            kind, n_known = ENOUGH, n_known + 1
        while n_known >> size:
            size += 1
        return kind + SIZE_STEP * size


@cython.final
cdef class TermCounts(RowSource):
    """Texts as rows of counts. Reading a text notes its evidence, if given an array for that."""

    def __init__(self, Lexicon lexicon not None, Texts texts not None, evidence=None):
        self.lexicon, self.texts, self.evidence = lexicon, texts, evidence
        self.n_rows = texts.size
        self.n_terms = lexicon.n_columns + lexicon.n_subwords + (lexicon.subwords is not None)

    cdef RowReader open(self):
        cdef Counter counter = self.lexicon.borrow()
        counter.texts, counter.n_scanned = self.texts, 0
        counter.evidence = &self.evidence[0] if self.evidence is not None and self.n_rows else NULL
        return counter

    @property
    def work(self):
        per_unit = 2 if self.lexicon.words is not None else 10
        return self.texts.total_size * per_unit * self.lexicon.longest + 100 * self.n_rows

    def slice(self, Py_ssize_t start, Py_ssize_t stop):
        evidence = None if self.evidence is None else self.evidence[start:stop]
        return TermCounts(self.lexicon, self.texts[start:stop], evidence)
