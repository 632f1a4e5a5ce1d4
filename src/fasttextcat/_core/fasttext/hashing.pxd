# fastText's hashes of words, subwords and word n-grams, and their way to a bucket's row.

from libc.stdint cimport int8_t, int32_t, uint8_t, uint32_t, uint64_t

from ..runtime.primitives cimport LANES, popcount

cdef extern from *:
    const uint32_t FNV_START "2166136261U"
    const uint32_t FNV_PRIME "16777619U"

cdef enum:
    WINDOW = 64   # the characters or words at which n-grams start in one step
    LONGEST = 64  # n-gram, of either


cdef struct Buckets:
    uint32_t size
    uint32_t inverse       # (2**32 - 1) // size
    const uint64_t* kept   # a bit for each bucket that has a row; NULL if all have
    const uint32_t* ranks  # for each 64 buckets, the rows before them


cdef inline uint32_t mix(uint32_t state, uint32_t byte) noexcept nogil:
    """A step of FNV-1a, but with the byte's sign extended, as in fastText."""
    return (state ^ <uint32_t>(<int32_t>(byte << 24) >> 24)) * FNV_PRIME


cdef inline int32_t word_hash(const uint8_t* word, Py_ssize_t size) noexcept nogil:
    cdef uint32_t state = FNV_START
    cdef Py_ssize_t i
    for i in range(size):
        state = mix(state, word[i])
    return <int32_t>state


cdef inline uint32_t* pack_characters(
    const uint8_t* word, Py_ssize_t size, uint32_t* end, uint32_t* all_bits
) noexcept nogil:
    """Gives each character of <word> an integer that holds its bytes, the first lowest.

    It works back from `end`, and gives their start.
    """
    cdef uint32_t packed = 0, seen = 0
    cdef Py_ssize_t i, goes_on, place = -2
    end[place + 1] = ord(">")
    for i in range(size - 1, -1, -1):
        packed = end[place] = packed << 8 | word[i]
        seen |= packed
        goes_on = (<Py_ssize_t><int8_t>word[i] + 64) >> 8  # -1 inside a character, or else 0
        packed &= <uint32_t>goes_on
        place += ~goes_on
    end[place] = packed << 8 | ord("<")
    all_bits[0] = seen | end[place]
    return end + place


cdef inline void extend(
    uint32_t* states, const uint32_t* characters, uint32_t all_bits
) noexcept nogil:
    """Adds a character to each of LANES hashes, in loops that compilers do vectorise."""
    cdef uint32_t rest[LANES]
    cdef uint32_t own[LANES]
    cdef uint32_t has_byte
    cdef int i
    for i in range(LANES):
        own[i], rest[i] = mix(states[i], characters[i]), characters[i] >> 8
    while all_bits >> 8:
        for i in range(LANES):
            has_byte = -<uint32_t>(rest[i] != 0)
            own[i] = (mix(own[i], rest[i]) & has_byte) | (own[i] & ~has_byte)
            rest[i] >>= 8
        all_bits >>= 8
    for i in range(LANES):
        states[i] = own[i]


cdef inline Py_ssize_t hash_subwords(
    const uint32_t* characters, Py_ssize_t size, Py_ssize_t first, uint32_t all_bits,
    Py_ssize_t shortest, Py_ssize_t longest, uint32_t* found,
) noexcept nogil:
    """The hashes of the n-grams that start in the window from `first`, and then some waste."""
    cdef uint32_t states[LANES]
    cdef Py_ssize_t start, length, i, n_whole, n_found = 0
    for start in range(first, min(first + WINDOW, size), 8):
        for i in range(LANES):
            states[i] = FNV_START
        for length in range(1, min(longest, size - start) + 1):
            extend(states, characters + start + length - 1, all_bits)
            if length < shortest:
                continue
            n_whole = min(size - start - length + (length > 1), <Py_ssize_t>LANES)  # no lone >
            for i in range(LANES):
                found[n_found + i] = states[i]
            if length == 1 and start == 0:  # and no lone <
                n_whole -= 1
                found[n_found] = found[n_found + n_whole]
            n_found += n_whole
    return n_found


cdef inline void reduce_hashes(Buckets buckets, uint32_t* found, Py_ssize_t size) noexcept nogil:
    """found %= buckets.size without a division, for whole vectors. The quotient may be 1 short."""
    cdef uint32_t rest
    cdef Py_ssize_t i
    for i in range((size + LANES - 1) & -LANES):
        rest = found[i] - <uint32_t>(<uint64_t>found[i] * buckets.inverse >> 32) * buckets.size
        found[i] = min(rest, rest - buckets.size)


cdef inline Py_ssize_t word_ngram_buckets(
    Buckets buckets, const int32_t* hashes, Py_ssize_t size, Py_ssize_t first, Py_ssize_t longest,
    uint32_t* found,
) noexcept nogil:
    """The buckets of the n-grams of two words or more that start in the window from `first`."""
    cdef Py_ssize_t i, j, n_found = 0
    cdef uint64_t state
    for i in range(first, min(first + WINDOW, size)):
        state = <uint64_t>hashes[i]
        for j in range(i + 1, min(i + longest, size)):
            state = state * 116049371 + <uint64_t>hashes[j]
            found[n_found] = <uint32_t>(state % buckets.size)
            n_found += 1
    return n_found


cdef inline Py_ssize_t keep_rows(
    Buckets buckets, uint32_t* found, Py_ssize_t size, int32_t* n_before
) noexcept nogil:
    """Turns buckets into rows, less those that pruning dropped, and says how many are left.

    For a pruned model, n_before[i] is then how many of the first i are left.
    """
    cdef Py_ssize_t i, n_kept = 0
    cdef uint32_t bucket
    if buckets.kept == NULL:
        return size
    for i in range(size):
        bucket = found[n_kept] = found[i]
        n_before[i] = <int32_t>n_kept
        n_kept += buckets.kept[bucket >> 6] >> (bucket & 63) & 1
    n_before[size] = <int32_t>n_kept
    for i in range(n_kept):
        bucket = found[i]
        found[i] = buckets.ranks[bucket >> 6] + popcount(
            buckets.kept[bucket >> 6] & ((1ULL << (bucket & 63)) - 1)
        )
    return n_kept
