cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t

from ..runtime.buffers cimport Buffer
from .pairs cimport PairTable
from ..sparse.rows cimport RowReader, RowSource
from .subwords cimport SubwordFinder, Subwords
from .texts cimport Text, Texts
from .tokens cimport Tokenizer, Tokens
from ..runtime.types cimport Row
from .word_table cimport WordTable
from .words cimport Words

cdef enum:
    STOP_WORD = -2
    FIELD_BREAK = -3  # stands between two fields, and is in no term

# A text's evidence is a byte: one of these, plus SIZE_STEP times the bit length of the number of
# its tokens that are known.
cdef enum:
    ENOUGH, EMPTY, NOTHING_KNOWN
    SIZE_STEP = 4


@cython.final
cdef class Lexicon:
    cdef readonly str rules
    cdef readonly Py_ssize_t n_columns, n_subwords
    cdef WordTable words
    cdef Words corpus_words
    cdef const int32_t[::1] corpus_ids
    cdef PairTable pairs
    cdef int longest
    cdef bint has_stop_words
    cdef SubwordFinder subwords
    cdef list spare_counters

    cdef Counter borrow(self)


@cython.final
cdef class Counter(RowReader):
    cdef Lexicon lexicon
    cdef Texts texts
    cdef uint8_t* evidence
    cdef Tokenizer tokenizer
    cdef Buffer count_memory, id_memory, work_memory, term_memory, value_memory
    cdef uint32_t* counts
    cdef Tokens scanned, tokens  # of the texts that were scanned together, and of the current one
    cdef Py_ssize_t first_scanned, n_scanned
    cdef int32_t* ids  # of the current text's tokens
    cdef Py_ssize_t n_subwords_seen, n_subwords_known, budget

    cdef int find_words(self, const Text* texts, Py_ssize_t n_texts) except -1 nogil
    cdef void turn_to(self, Py_ssize_t number) noexcept nogil
    cdef int count(self, Text text, Row* row) except -1 nogil
    cdef uint8_t judge(self, Text text, Row row) noexcept nogil
    cdef int add_unknown_words(self, Text text, Row* row) except -1 nogil
    cdef int add_subwords(self, Subwords* found, Row* row) except -1 nogil


@cython.final
cdef class TermCounts(RowSource):
    cdef Lexicon lexicon
    cdef Texts texts
    cdef uint8_t[::1] evidence
