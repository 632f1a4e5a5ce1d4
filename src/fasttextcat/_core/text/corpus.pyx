"""Texts as sequences of word numbers, and how many of them hold each word and n-gram."""

from libc.stdint cimport int32_t, int64_t, uint32_t

from ..runtime.buffers cimport Buffer, room
from ..runtime.interrupts cimport spend
from .pairs cimport PairTable
from .texts cimport Texts, fetch
from .tokens cimport Tokenizer, Tokens
from .word_table cimport WordTable

import numpy as np

from .texts import from_offsets


cdef struct Tally:
    int32_t last_text
    int32_t n_texts


cdef struct Cursor:
    int64_t place
    int64_t last_text


cdef class Sequences:
    """Collects sequences of ids."""

    cdef Buffer ids
    cdef int64_t[::1] starts
    cdef Py_ssize_t size

    def __init__(self, Py_ssize_t n_sequences, Py_ssize_t expected_ids):
        self.ids, self.starts = Buffer(), np.zeros(n_sequences + 1, np.int64)
        room(self.ids, expected_ids * sizeof(int32_t))

    cdef inline int32_t* begin(self, Py_ssize_t most) except NULL nogil:
        cdef int64_t start = self.starts[self.size]
        return <int32_t*>room(self.ids, (start + most) * sizeof(int32_t)) + start

    cdef inline void end(self, Py_ssize_t length) noexcept nogil:
        self.starts[self.size + 1] = self.starts[self.size] + length
        self.size += 1

    cdef Texts finish(self):
        ids = self.ids.into_array(self.starts[self.size], np.int32)
        return from_offsets(self.starts, ids, True)


def encode(Texts texts, str rules, WordTable table):
    """The texts as sequences of the table's numbers. New words join the table."""
    cdef Tokenizer tokenizer = Tokenizer(rules)
    cdef Sequences encoded = Sequences(texts.size, texts.total_size // 3)
    cdef Py_ssize_t row = 0, i, n_scanned, budget = 0
    cdef Tokens tokens
    size = texts.total_size
    table.expect(min(int(20 * size ** 0.5), size // 100 + 2000, size // 16))  # Heaps' law
    with nogil:
        while row < texts.size:
            n_scanned = tokenizer.scan(texts.at + row, texts.size - row, &tokens)
            for i in range(n_scanned):
                fetch(texts, row + n_scanned + i)
            table.add(&tokens, encoded.begin(tokens.size))
            for i in range(n_scanned):
                encoded.end(tokenizer.firsts[i + 1] - tokenizer.firsts[i])
            spend(&budget, 50 * n_scanned + 3 * texts.at[row].size + 10 * tokens.size)
            row += n_scanned
    return encoded.finish()


def renumber(Texts sequences, const int32_t[::1] numbers):
    """The sequences with each id replaced by its number, or left out if that is negative."""
    cdef Sequences renumbered = Sequences(sequences.size, sequences.total_size)
    cdef Py_ssize_t row, i, length, budget = 0
    cdef const int32_t* ids
    cdef int32_t* out
    with nogil:
        for row in range(sequences.size):
            ids, length = <const int32_t*>sequences.at[row].data, 0
            out = renumbered.begin(sequences.at[row].size)
            for i in range(sequences.at[row].size):
                out[length] = numbers[ids[i]]
                length += numbers[ids[i]] >= 0
            renumbered.end(length)
            spend(&budget, 10 + length)
    return renumbered.finish()


def renumber_in_place(Texts sequences, const int32_t[::1] numbers):
    """For sequences that nothing else has seen yet."""
    cdef Py_ssize_t row, i
    cdef int32_t* ids
    cdef int32_t a, b, c, d
    with nogil:
        for row in range(sequences.size):
            ids = <int32_t*>sequences.at[row].data
            for i in range(0, sequences.at[row].size - 3, 4):
                a, b = numbers[ids[i]], numbers[ids[i + 1]]
                c, d = numbers[ids[i + 2]], numbers[ids[i + 3]]
                ids[i], ids[i + 1], ids[i + 2], ids[i + 3] = a, b, c, d
            for i in range(sequences.at[row].size & ~3, sequences.at[row].size):
                ids[i] = numbers[ids[i]]


def count_texts(Texts sequences, Py_ssize_t n_words):
    """For each word, the number of sequences that hold it."""
    result = np.zeros((n_words + 1, 2), np.int32)
    cdef int32_t[:, ::1] view = result
    cdef Tally* tallies = <Tally*>&view[0, 0]
    cdef Py_ssize_t row, i, size, budget = 0
    cdef const int32_t* ids
    cdef int32_t a, b, c, d, text
    with nogil:
        for row in range(sequences.size):
            ids = <const int32_t*>sequences.at[row].data
            size, text = sequences.at[row].size, <int32_t>row + 1
            for i in range(0, size - 3, 4):
                a, b, c, d = ids[i], ids[i + 1], ids[i + 2], ids[i + 3]
                tally(tallies + a, text)
                tally(tallies + b, text)
                tally(tallies + c, text)
                tally(tallies + d, text)
            for i in range(size & ~3, size):
                tally(tallies + ids[i], text)
            spend(&budget, 10 + size)
    return result[:n_words, 1]


cdef inline void tally(Tally* entry, int32_t text) noexcept nogil:
    entry.n_texts += entry.last_text != text
    entry.last_text = text


def extend_prefixes(Texts prefixes, Texts sequences, int length, PairTable table):
    """From the id of the n-gram of `length` at each position, that of the one a word longer."""
    cdef Sequences longer = Sequences(sequences.size, sequences.total_size)
    cdef Py_ssize_t row, size, budget = 0
    with nogil:
        for row in range(sequences.size):
            size = max(sequences.at[row].size - length, 0)
            table.find(
                <const int32_t*>prefixes.at[row].data,
                <const int32_t*>sequences.at[row].data + length,
                size,
                longer.begin(size),
            )
            longer.end(size)
            spend(&budget, 20 + 10 * size)
    return longer.finish()


def count_continued(Texts prefixes, Py_ssize_t n_ids):
    """For each id, how often it stands before the end of a sequence."""
    result = np.zeros(n_ids + 1, np.int64)
    cdef int64_t[::1] counts = result
    cdef Py_ssize_t row, i, budget = 0
    with nogil:
        for row in range(prefixes.size):
            for i in range(prefixes.at[row].size - 1):
                counts[(<const int32_t*>prefixes.at[row].data)[i] + 1] += 1
            spend(&budget, 10 + prefixes.at[row].size)
    return result[1:]


def count_ngrams(
    Texts prefixes, Texts sequences, int length, int32_t first, const int64_t[::1] sizes,
    Py_ssize_t n_words, int32_t min_texts,
):
    """[n-gram, (prefix, last word, texts that hold it)], for the prefixes from `first` on.

    `sizes` is their part of `count_continued`. The words that follow each prefix are gathered side
    by side and then counted in a dense array, which needs far less memory than a table of n-grams.
    A word's top bit says that it is the first from its text.
    """
    cdef uint32_t n_prefixes = sizes.shape[0]
    cdef Buffer cursor_memory = Buffer(), follower_memory = Buffer(), tally_memory = Buffer()
    cdef Buffer found_memory = Buffer()
    cdef Cursor* cursors = <Cursor*>cursor_memory.zeros((n_prefixes + 1) * sizeof(Cursor))
    cdef Tally* tallies = <Tally*>tally_memory.zeros(n_words * sizeof(Tally))
    cdef Py_ssize_t row, i, n_distinct, n_found = 0, budget = 0
    cdef uint32_t prefix, word
    cdef const int32_t* lefts
    cdef const int32_t* rights
    cdef Cursor* cursor
    cdef int32_t* found
    cdef int32_t text
    for prefix in range(n_prefixes):
        cursors[prefix + 1].place = cursors[prefix].place + sizes[prefix]
    cdef uint32_t* followers = <uint32_t*>room(follower_memory, 4 * cursors[n_prefixes].place + 4)
    with nogil:
        for row in range(sequences.size):
            lefts = <const int32_t*>prefixes.at[row].data
            rights = <const int32_t*>sequences.at[row].data + length
            for i in range(sequences.at[row].size - length):
                prefix = min(<uint32_t>(lefts[i] - first), n_prefixes)  # others share a last place
                cursor = cursors + prefix
                followers[cursor.place] = rights[i] | <uint32_t>(cursor.last_text != row + 1) << 31
                cursor.place += prefix < n_prefixes
                cursor.last_text = row + 1
            spend(&budget, 10 + 5 * sequences.at[row].size)
        for prefix in range(n_prefixes):
            text = n_distinct = 0
            for i in range(sizes[prefix]):
                text += followers[i] >> 31
                word = followers[i] & 0x7FFFFFFFU
                followers[n_distinct] = word
                n_distinct += tallies[word].n_texts == 0
                tally(tallies + word, text)
            found = <int32_t*>room(found_memory, 3 * (n_found + n_distinct) * sizeof(int32_t))
            for i in range(n_distinct):
                word = followers[i]
                found[3 * n_found], found[3 * n_found + 1] = first + prefix, word
                found[3 * n_found + 2] = tallies[word].n_texts
                n_found += tallies[word].n_texts >= min_texts
                tallies[word] = Tally(0, 0)
            followers += sizes[prefix]
            spend(&budget, 10 + 5 * sizes[prefix])
    return found_memory.into_array(3 * n_found, np.int32).reshape(n_found, 3)
