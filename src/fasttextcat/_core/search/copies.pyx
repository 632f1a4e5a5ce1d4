"""Finds texts that are copies, or near copies, of one another.

A shingle is a few words in a row. A text's sketch is the lowest hashes among its shingles that are
rare in the corpus, so a signature or a disclaimer that many texts share plays no part. Two texts
are near copies when most of one's sketch is in the other's (Broder, 1997).
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from ..runtime.buffers cimport Buffer, room
from ..runtime.interrupts cimport spend
from ..runtime.primitives cimport folded_product
from ..text.texts cimport Text, Texts
from ..text.words cimport Words

import numpy as np

cdef enum:
    SKIPPED = 0  # the hash of punctuation
    NUMBER = 1   # the bit that marks the hash of a number
    WIDTH = 24   # of a sketch
    TRIES = 4    # the shingles through which a text looks for its copies
    FRAME = 8    # the shingles that a greeting and a signature may add
    NEAREST = 3  # the other texts that it tries for each

SKETCH_WIDTH = WIDTH


cdef inline uint64_t mixed(uint64_t value) noexcept nogil:
    return folded_product(value ^ 0xA0761D6478BD642FULL, value + 0xE7037ED1A0B428DBULL)


def word_hashes(Words words):
    """A hash of each word's bytes, which is the same in every process."""
    cdef uint64_t[::1] hashes = np.empty(words.tokens.size, np.uint64)
    cdef Py_ssize_t index, i, size, n_digits
    cdef const uint8_t* word
    cdef uint64_t total
    cdef bint has_letter, is_number
    with nogil:
        for index in range(words.tokens.size):
            word, total = words.tokens.bytes + words.tokens.starts[index], 0
            size = words.tokens.ends[index] - words.tokens.starts[index]
            n_digits, has_letter = 0, False
            for i in range(size):
                total = (total ^ word[i]) * 0x100000001B3ULL
                n_digits += 48 <= word[i] <= 57
                has_letter |= word[i] > 127 or 97 <= (word[i] | 32) <= 122
            is_number = n_digits >= 4 or not has_letter
            # Punctuation keeps its hash in the upper half, for exact copies.
            total = mixed(total) << 32
            if has_letter or n_digits:
                total |= total >> 32 & ~<uint64_t>3 | 2 | is_number
            hashes[index] = total
    return hashes.base


cdef Py_ssize_t shingles_of(
    Text text, const uint64_t* hashes, int length, uint64_t* shingles, uint64_t* whole
) noexcept nogil:
    """Fills in the text's shingles, gives their number, and sets `whole` to a hash of its words.

    Numbers are left out, unless they are much of the text.
    """
    cdef const int32_t* ids = <const int32_t*>text.data
    cdef Py_ssize_t i, size = 0, n_words = 0, n_numbers = 0
    cdef uint64_t word, total = 0, power = 1, step = 0x9E3779B97F4A7C15ULL
    for i in range(text.size):
        shingles[n_words] = word = hashes[ids[i]]
        n_numbers += word & NUMBER
        n_words += <uint32_t>word != SKIPPED
    cdef uint64_t unwanted = NUMBER if 3 * n_numbers <= n_words else 0
    for i in range(n_words):
        word = shingles[i]
        if not word & unwanted:
            shingles[size] = total = total * step + word  # the hash of the first words
            size += 1
    for i in range(0 if size else text.size):  # without words, its symbols are all that it says
        total = total * step + hashes[ids[i]]
    whole[0] = mixed(total)
    for _ in range(length):
        power *= step
    for i in range(size - 1, length - 1, -1):
        shingles[i] -= shingles[i - length] * power
    for i in range(size - length + 1):
        shingles[i] = mixed(shingles[i + length - 1])
    return max(size - length + 1, 0)


def fingerprints(Texts sequences, const uint64_t[::1] hashes):
    """A hash of each text's tokens."""
    cdef uint64_t[::1] prints = np.zeros(sequences.size, np.uint64)
    cdef const int32_t* ids
    cdef Py_ssize_t row, i, budget = 0
    cdef uint64_t total
    with nogil:
        for row in range(sequences.size):
            ids, total = <const int32_t*>sequences.at[row].data, 0
            for i in range(sequences.at[row].size):
                total += mixed(hashes[ids[i]] + i)
            prints[row] = total
            spend(&budget, 5 + sequences.at[row].size)
    return prints.base


def sketch(
    Texts sequences, const uint64_t[::1] hashes, int length, const uint8_t[::1] is_common,
    uint32_t[:, ::1] sketches, uint64_t[::1] wholes,
):
    """Fills in each text's sketch, rising and ended by all ones, and a hash of all its words.

    `is_common` has a power of two of places, and says which shingles to leave out.
    """
    cdef Buffer memory = Buffer()
    cdef Py_ssize_t row, i, size, n_low, budget = 0
    cdef uint64_t* shingles
    cdef uint64_t* low
    cdef uint64_t bound
    with nogil:
        for row in range(sequences.size):
            shingles = <uint64_t*>room(memory, (sequences.at[row].size + 1) * 2 * sizeof(uint64_t))
            size = shingles_of(sequences.at[row], &hashes[0], length, shingles, &wholes[row])
            for i in range(WIDTH):
                sketches[row, i] = 0xFFFFFFFFU
            if size > 3 * WIDTH:  # the lowest few nearly always fill the sketch
                low, n_low, bound = shingles + size, 0, <uint64_t>-1 // size * (5 * WIDTH // 3)
                for i in range(size):
                    low[n_low] = shingles[i]
                    n_low += shingles[i] < bound
                keep_lowest(low, n_low, is_common, &sketches[row, 0])
            if sketches[row, WIDTH - 1] == 0xFFFFFFFFU:
                keep_lowest(shingles, size, is_common, &sketches[row, 0])
            spend(&budget, 50 + 10 * sequences.at[row].size)


cdef inline void keep_lowest(
    const uint64_t* shingles, Py_ssize_t size, const uint8_t[::1] is_common, uint32_t* sketch
) noexcept nogil:
    cdef uint32_t[WIDTH + 1] below
    cdef uint32_t key, is_there
    cdef Py_ssize_t i, j
    below[0] = 0
    for i in range(size):
        key, is_there = shingles[i] >> 32, 0
        if key >= sketch[WIDTH - 1] or is_common[shingles[i] & (is_common.shape[0] - 1)]:
            continue
        for j in range(WIDTH):
            is_there |= sketch[j] == key
            below[j + 1] = sketch[j]
        if not is_there:
            for j in range(WIDTH):  # an insertion without branches
                sketch[j] = min(sketch[j], max(below[j], key))


def count_shingles(Texts sequences, const uint64_t[::1] hashes, int length, uint8_t[::1] counts):
    """Adds 1, up to 255, at the place of each shingle. `counts` has a power of two of places."""
    cdef Buffer memory = Buffer()
    cdef Py_ssize_t row, i, budget = 0
    cdef uint64_t* shingles
    cdef uint8_t* count
    cdef uint64_t whole
    with nogil:
        for row in range(sequences.size):
            shingles = <uint64_t*>room(memory, (sequences.at[row].size + 1) * sizeof(uint64_t))
            for i in range(shingles_of(sequences.at[row], &hashes[0], length, shingles, &whole)):
                count = &counts[shingles[i] & (counts.shape[0] - 1)]
                count[0] += count[0] < 255
            spend(&budget, 20 + 10 * sequences.at[row].size)


cdef float likeness(const uint32_t* first, const uint32_t* second) noexcept nogil:
    """The share of their shingles that two sketches have in common; 0 unless they are copies."""
    # Above the end of a full sketch, nothing is known of its text.
    cdef uint32_t last = min(first[WIDTH - 1], second[WIDTH - 1], 0xFFFFFFFEU)
    cdef int i = 0, j = 0, shared = 0, a, b
    for a in range(WIDTH):
        i += first[a] <= last
        j += second[a] <= last
    cdef int[WIDTH] is_shared
    for b in range(WIDTH):
        is_shared[b] = 0
    for a in range(i):
        for b in range(WIDTH):
            is_shared[b] |= second[b] == first[a]
    for b in range(WIDTH):
        shared += is_shared[b]
    cdef bint is_inside = 10 * shared >= 7 * min(i, j) and (
        shared >= 5 or (shared >= 2 and max(i, j) - shared <= 3)
    )
    # Each of two short texts may have a greeting and a signature of its own.
    cdef bint is_framed = shared >= 4 and 2 * shared >= min(i, j) and max(i, j) - shared <= FRAME
    is_framed &= min(first[WIDTH - 1], second[WIDTH - 1]) > last  # neither sketch is full
    return <float>shared / (i + j - shared) if is_inside or is_framed else 0


def near_pairs(const uint32_t[:, ::1] sketches, const uint64_t[::1] entries):
    """Pairs [pair, 2] of near copies, and their likeness.

    `entries` are sorted, and hold a shingle of a sketch in the upper half and its row below.
    A text's rarest shared shingles lead to its copies, so each text tries only a few others.
    """
    cdef Py_ssize_t n_rows = len(sketches), start = 0, stop, i, row, other, size, budget = 0
    cdef int32_t[::1] n_shared = np.zeros(n_rows, np.int32)
    # For each row, its shortest runs of entries: their length, their start, and its place in them.
    cdef int64_t[:, :, ::1] runs = np.zeros((n_rows, TRIES, 3), np.int64)
    cdef Py_ssize_t worst, k, step, n_pairs = 0
    cdef int32_t[:, ::1] pairs = np.empty((n_rows * TRIES * NEAREST + 1, 2), np.int32)
    cdef float[::1] found = np.empty(len(pairs), np.float32)
    cdef Py_ssize_t first_pair
    with nogil:
        while start < entries.shape[0]:
            stop = start + 1
            while stop < entries.shape[0] and entries[stop] >> 32 == entries[start] >> 32:
                stop += 1
            for i in range(start, stop if stop - start > 1 else start):
                row, worst = <uint32_t>entries[i], min(n_shared[<uint32_t>entries[i]], TRIES - 1)
                for k in range(TRIES if n_shared[row] >= TRIES else 0):
                    worst = k if runs[row, k, 0] > runs[row, worst, 0] else worst
                if n_shared[row] < TRIES or stop - start < runs[row, worst, 0]:
                    runs[row, worst, 0], runs[row, worst, 1] = stop - start, start
                    runs[row, worst, 2] = i - start
                n_shared[row] += 1
            spend(&budget, 20 * (stop - start))
            start = stop
        for row in range(n_rows):
            size, first_pair = 0, n_pairs
            for i in range(WIDTH):
                size += sketches[row, i] != 0xFFFFFFFFU
            # The shorter of two near copies finds the other, and shares most of its sketch.
            if n_shared[row] < 2 or 2 * n_shared[row] < size and size < WIDTH:
                continue
            if n_shared[row] < 5 and size == WIDTH:
                continue
            for k in range(min(n_shared[row], TRIES)):
                for step in range(1, min(runs[row, k, 0], NEAREST + 1)):
                    other = <uint32_t>entries[
                        runs[row, k, 1] + (runs[row, k, 2] + step) % runs[row, k, 0]
                    ]
                    i = first_pair
                    while i < n_pairs and pairs[i, 1] != other:
                        i += 1
                    if i == n_pairs:
                        pairs[i, 0], pairs[i, 1] = row, other
                        found[i] = likeness(&sketches[row, 0], &sketches[other, 0])
                        n_pairs += found[i] > 0
            spend(&budget, 1000)
    return pairs.base[:n_pairs], found.base[:n_pairs]


def join(int32_t[::1] leaders, int64_t[::1] sizes, const int32_t[:, ::1] pairs, int64_t most):
    """Joins the groups of each pair in turn, unless together they would be larger than `most`.

    A row's leader is the first row of its group, and `sizes` counts at the leaders.
    """
    cdef Py_ssize_t i
    cdef int32_t a, b
    with nogil:
        for i in range(pairs.shape[0]):
            a, b = leader_of(&leaders[0], pairs[i, 0]), leader_of(&leaders[0], pairs[i, 1])
            if a != b and sizes[a] + sizes[b] <= most:
                leaders[max(a, b)] = min(a, b)
                sizes[min(a, b)] += sizes[max(a, b)]
        for i in range(leaders.shape[0]):
            leaders[i] = leaders[leaders[i]]


cdef inline int32_t leader_of(int32_t* leaders, int32_t row) noexcept nogil:
    while leaders[row] != row:
        leaders[row] = leaders[leaders[row]]
        row = leaders[row]
    return row
