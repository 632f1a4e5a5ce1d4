"""The codeword nearest to packed bits, by Hamming distance.

A short book is scanned with popcount. A long one is stored as bit planes, so that one word of
logic serves 64 codewords. Since distance(q, c) = |q| + n - (2 |q & c| + (n - |c|)), only the planes
where the query q has a 1 are counted, by carry-save adders (Harley and Seal's method).
"""

cimport cython
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, int64_t, uint64_t

import numpy as np

from ..runtime.buffers cimport Buffer
from ..runtime.interrupts cimport spend
from ..runtime.primitives cimport lowest_bit, popcount

ctypedef uint64_t word_t

cdef enum:
    WIDTH = 16  # words in a plane of a block
    BLOCK = 64 * WIDTH  # codewords in a block
    GROUP = 8  # planes that are added in one step
    MAX_DIGITS = 16
    MAX_SCANNED = 256

# A block's planes: these three, MAX_DIGITS digits of (n - |c|) // 2, and then one for each bit.
cdef enum:
    ZEROS = 0
    PRESENT = 1
    ODD = 2
    DIGITS = 3
    BITS = DIGITS + MAX_DIGITS


def pack(bits):
    """[row, word] from booleans [row, bit], the first bit lowest."""
    packed = np.zeros((len(bits), 8 * -(-bits.shape[1] // 64)), np.uint8)
    packed[:, :-(-bits.shape[1] // 8)] = np.packbits(bits, axis=1, bitorder="little")
    return packed.view("<u8")


@cython.final
cdef class Book:
    """Codewords, from booleans [codeword, bit] with fewer than 2**16 bits."""

    cdef const word_t[:, ::1] words
    cdef const word_t[:, :, ::1] planes  # [block, plane, word]
    cdef Py_ssize_t size, n_words, n_bits

    def __init__(self, bits):
        self.words = pack(bits)
        self.size, self.n_words, self.n_bits = len(bits), self.words.shape[1], bits.shape[1]
        if self.size > MAX_SCANNED:
            self.planes = np.stack(
                [_planes(bits[first:first + BLOCK]) for first in range(0, self.size, BLOCK)]
            )

    def nearest(self, const word_t[:, ::1] queries, const float[:, ::1] margins,
                int32_t[::1] answers):
        """Each query's nearest codeword. Queries are as `pack` makes them.

        A tie goes to the codeword whose differing bits have the least total margin, and then, or
        if `margins` is None, to the first.
        """
        cdef Buffer tie_memory = Buffer(), list_memory = Buffer()
        cdef int32_t* ties = <int32_t*>tie_memory.zeros((self.size + 1) * sizeof(int32_t))
        cdef int64_t* listed = <int64_t*>list_memory.zeros((self.n_bits + GROUP) * sizeof(int64_t))
        cdef Py_ssize_t row, n_ties, budget = 0
        cdef const word_t* query
        with nogil:
            for row in range(queries.shape[0]):
                query = &queries[row, 0]
                if self.size > MAX_SCANNED:
                    n_ties = self.count_planes(query, listed, ties)
                elif self.n_words == 1:
                    n_ties = scan(&self.words[0, 0], self.size, 1, query, ties)
                else:
                    n_ties = scan(&self.words[0, 0], self.size, self.n_words, query, ties)
                if n_ties > 1 and margins is not None:
                    ties[0] = self.least_margin(query, &margins[row, 0], ties, n_ties)
                answers[row] = ties[0]
                spend(&budget, 20 + self.size * self.n_words)

    def min_distance(self):
        cdef Py_ssize_t i, j, least = self.n_bits, budget = 0
        with nogil:
            for i in range(self.size):
                for j in range(i):
                    least = min(least, distance(&self.words[i, 0], &self.words[j, 0], self.n_words))
                spend(&budget, i * self.n_words)
        return least

    cdef Py_ssize_t count_planes(
        self, const word_t* query, int64_t* listed, int32_t* ties
    ) noexcept nogil:
        cdef word_t best[WIDTH]
        cdef word_t rest
        cdef const word_t* planes
        cdef Py_ssize_t block, w, closeness, closest = -1, n_ties = 0, n_listed = 0
        for w in range(self.n_words):
            rest = query[w]
            while rest:
                listed[n_listed] = (BITS + 64 * w + lowest_bit(rest)) * WIDTH
                n_listed += 1
                rest &= rest - 1
        for w in range(GROUP):
            listed[n_listed + w] = ZEROS * WIDTH
        for block in range(self.planes.shape[0]):
            planes = &self.planes[block, 0, 0]
            if self.n_bits < 1 << 6:
                closeness = closest_in_block(planes, listed, n_listed, 6, best)
            elif self.n_bits < 1 << 8:
                closeness = closest_in_block(planes, listed, n_listed, 8, best)
            else:
                closeness = closest_in_block(planes, listed, n_listed, MAX_DIGITS, best)
            if closeness > closest:
                closest, n_ties = closeness, 0
            if closeness == closest:
                n_ties = list_members(best, block * BLOCK, ties, n_ties)
        return n_ties

    cdef int32_t least_margin(
        self, const word_t* query, const float* margins, const int32_t* ties, Py_ssize_t n_ties
    ) noexcept nogil:
        cdef double total, least = INFINITY
        cdef int32_t best = ties[0]
        cdef Py_ssize_t i, w
        cdef word_t differing
        for i in range(n_ties):
            total = 0
            for w in range(self.n_words):
                differing = query[w] ^ self.words[ties[i], w]
                while differing:
                    total += fabs(margins[64 * w + lowest_bit(differing)])
                    differing &= differing - 1
            if total < least:
                least, best = total, ties[i]
        return best


def _planes(bits):
    table = np.zeros((BITS + bits.shape[1], BLOCK), bool)
    zeros = bits.shape[1] - np.count_nonzero(bits, axis=1)
    table[PRESENT, :len(bits)] = True
    table[ODD:BITS, :len(bits)] = zeros >> np.arange(1 + MAX_DIGITS)[:, None] & 1
    table[BITS:, :len(bits)] = bits.T
    return pack(table)


cdef inline Py_ssize_t distance(
    const word_t* a, const word_t* b, Py_ssize_t n_words
) noexcept nogil:
    cdef Py_ssize_t w, total = 0
    for w in range(n_words):
        total += popcount(a[w] ^ b[w])
    return total


cdef inline Py_ssize_t scan(
    const word_t* words, Py_ssize_t size, Py_ssize_t n_words, const word_t* query, int32_t* ties
) noexcept nogil:
    """Lists the nearest codewords, with no branch to mispredict."""
    cdef Py_ssize_t distances[MAX_SCANNED]
    cdef Py_ssize_t i, least = 64 * n_words, n_ties = 0
    for i in range(size):
        distances[i] = distance(query, words + i * n_words, n_words)
        least = min(least, distances[i])
    for i in range(size):
        ties[n_ties] = <int32_t>i
        n_ties += distances[i] == least
    return n_ties


cdef inline word_t add_two(word_t* digit, word_t a, word_t b) noexcept nogil:
    """Adds two planes to a digit, and gives the carry."""
    cdef word_t either = a ^ b, carry = (a & b) | (either & digit[0])
    digit[0] ^= either
    return carry


cdef inline word_t add_four(
    word_t* ones, word_t* twos, const word_t* planes, const int64_t* listed
) noexcept nogil:
    cdef word_t first = add_two(ones, planes[listed[0]], planes[listed[1]])
    cdef word_t second = add_two(ones, planes[listed[2]], planes[listed[3]])
    return add_two(twos, first, second)


cdef inline Py_ssize_t closest_in_block(
    const word_t* planes, const int64_t* listed, Py_ssize_t n_listed, int n_digits, word_t* best
) noexcept nogil:
    """The highest 2 |q & c| + n - |c|, and who has it. `n_digits` is a constant at each call."""
    cdef word_t digits[MAX_DIGITS][WIDTH]
    cdef word_t alive[WIDTH]
    cdef word_t first, second, carry, higher
    cdef Py_ssize_t group, d, w, closeness = 0
    for d in range(n_digits):
        for w in range(WIDTH):
            digits[d][w] = planes[(DIGITS + d) * WIDTH + w]
    for group in range(0, n_listed, 8):
        for w in range(WIDTH):
            first = add_four(&digits[0][w], &digits[1][w], planes + w, listed + group)
            second = add_four(&digits[0][w], &digits[1][w], planes + w, listed + group + 4)
            carry = add_two(&digits[2][w], first, second)
            for d in range(3, n_digits):
                higher = digits[d][w] & carry
                digits[d][w] ^= carry
                carry = higher
    for w in range(WIDTH):
        alive[w] = planes[PRESENT * WIDTH + w]
    for d in range(n_digits - 1, -1, -1):
        closeness = 2 * closeness + narrow(alive, digits[d])
    closeness = 2 * closeness + narrow(alive, planes + ODD * WIDTH)
    for w in range(WIDTH):
        best[w] = alive[w]
    return closeness


cdef inline Py_ssize_t narrow(word_t* alive, const word_t* digit) noexcept nogil:
    """Keeps the codewords that have a 1 in this digit if there are any, and says if there are."""
    cdef word_t found = 0, keep_all
    cdef Py_ssize_t w
    for w in range(WIDTH):
        found |= alive[w] & digit[w]
    keep_all = -<word_t>(found == 0)
    for w in range(WIDTH):
        alive[w] &= digit[w] | keep_all
    return found != 0


cdef inline Py_ssize_t list_members(
    const word_t* members, Py_ssize_t first, int32_t* ties, Py_ssize_t n_ties
) noexcept nogil:
    cdef word_t rest, occupied = 0
    cdef Py_ssize_t w
    for w in range(WIDTH):
        occupied |= <word_t>(members[w] != 0) << w
    while occupied:
        w = lowest_bit(occupied)
        occupied &= occupied - 1
        rest = members[w]
        while rest:
            ties[n_ties] = <int32_t>(first + 64 * w + lowest_bit(rest))
            n_ties += 1
            rest &= rest - 1
    return n_ties
