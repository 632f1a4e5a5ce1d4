"""Sorts a sparse row by term, without a branch that depends on the data."""

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memset

from ..runtime.buffers cimport Buffer, room
from ..runtime.primitives cimport (
    LANES, lanes, lanes_above, lanes_exchange, lanes_load, lanes_max, lanes_min, lanes_pick,
    lanes_splat, lanes_store, popcount,
)
from ..runtime.types cimport Row, term_t


cdef enum:
    MAX_NETWORK = 2048
    DIGIT_BITS = 11
    # From the first to the second, integers rise as the normal floats with the same bits do.
    FIRST_KEY = 0x00800000
    LAST_KEY = 0x7F000000


cdef int sort_row(Row row, term_t* terms, float* values, Buffer spare) except -1 nogil:
    """Writes the row, whose terms are distinct, to `terms` and `values`, which lie elsewhere."""
    cdef Py_ssize_t i
    cdef term_t all_bits = 0
    cdef int place_bits = 5
    if row.size <= 2 * LANES and sort_by_rank(row, terms, values):
        return 0
    for i in range(row.size):
        all_bits |= row.terms[i]
    while row.size > <Py_ssize_t>1 << place_bits:
        place_bits += 1
    if row.size > MAX_NETWORK or all_bits >> (30 - place_bits):
        sort_by_digits(row, all_bits, terms, values, <uint64_t*>room(spare, 16 * row.size))
    elif place_bits == 5:  # a constant lets the compiler unroll the short network
        sort_by_network(row, 5, terms, values)
    else:
        sort_by_network(row, place_bits, terms, values)
    return 0


cdef inline bint sort_by_rank(Row row, term_t* terms, float* values) noexcept nogil:
    """A term's place is the number of smaller terms. Fails if one is too large for a key."""
    cdef uint32_t keys[2 * LANES]
    cdef uint32_t largest = 0
    cdef Py_ssize_t i
    cdef lanes key
    cdef int place
    for i in range(2 * LANES):
        keys[i] = LAST_KEY
    for i in range(row.size):
        keys[i] = FIRST_KEY + <uint32_t>row.terms[i]
        largest = max(largest, keys[i])
    if largest >= LAST_KEY:
        return False
    cdef lanes low = lanes_load(<float*>keys), high = lanes_load(<float*>keys + LANES)
    for i in range(row.size):
        key = lanes_splat((<float*>keys)[i])
        place = popcount(lanes_above(key, low) | lanes_above(key, high) << LANES)
        terms[place], values[place] = row.terms[i], row.values[i]
    return True


cdef inline void sort_by_network(
    Row row, int place_bits, term_t* terms, float* values
) noexcept nogil:
    """A bitonic network on keys that hold a term and its place in the row.

    The sorted order runs down lane 0 of all vectors, then down lane 1, and so on, so that most
    steps compare whole vectors.
    """
    cdef uint32_t memory[MAX_NETWORK + LANES]
    cdef uint32_t* keys = memory + (-<size_t>memory & 31) // sizeof(uint32_t)
    cdef Py_ssize_t i, size = 1 << place_bits, n_vectors = size // LANES, run = 2
    cdef uint32_t key
    for i in range(size):
        keys[i] = LAST_KEY
    for i in range(row.size):
        keys[i] = FIRST_KEY + (<uint32_t>row.terms[i] << place_bits | <uint32_t>i)
    while run <= n_vectors:
        fold_runs(<float*>keys, n_vectors, run)
        clean_runs(<float*>keys, n_vectors, run // 2)
        run *= 2
    merge_lanes(<float*>keys, n_vectors, 1)
    merge_lanes(<float*>keys, n_vectors, 2)
    merge_lanes(<float*>keys, n_vectors, 4)
    for i in range(row.size):
        key = keys[(i & (n_vectors - 1)) * LANES + (i >> (place_bits - 3))] - FIRST_KEY
        terms[i], values[i] = key >> place_bits, row.values[key & (size - 1)]


cdef inline void order(float* low, float* high) noexcept nogil:
    cdef lanes a = lanes_load(low), b = lanes_load(high)
    lanes_store(low, lanes_min(a, b))
    lanes_store(high, lanes_max(a, b))


cdef inline void fold_runs(float* keys, Py_ssize_t n_vectors, Py_ssize_t run) noexcept nogil:
    """Orders each vector of a run's first half with its mirror image in the second."""
    cdef Py_ssize_t i, low
    for i in range(n_vectors // 2):
        low = i + (i & -(run // 2))
        order(keys + low * LANES, keys + (low ^ (run - 1)) * LANES)


cdef inline void clean_runs(float* keys, Py_ssize_t n_vectors, Py_ssize_t run) noexcept nogil:
    """Sorts runs that rise and fall once, by halving them; two halvings share their loads."""
    cdef Py_ssize_t i, step
    cdef lanes a, b, c, d
    cdef float* at
    while run >= 4:
        run //= 4
        step = run * LANES
        for i in range(n_vectors // 4):
            at = keys + (i + 3 * (i & -run)) * LANES
            a, b = lanes_load(at), lanes_load(at + step)
            c, d = lanes_load(at + 2 * step), lanes_load(at + 3 * step)
            a, b, c, d = lanes_min(a, c), lanes_min(b, d), lanes_max(a, c), lanes_max(b, d)
            lanes_store(at, lanes_min(a, b))
            lanes_store(at + step, lanes_max(a, b))
            lanes_store(at + 2 * step, lanes_min(c, d))
            lanes_store(at + 3 * step, lanes_max(c, d))
    if run == 2:
        fold_runs(keys, n_vectors, 2)


cdef inline lanes order_lanes(lanes a, int bit) noexcept nogil:
    cdef lanes b = lanes_exchange(a, bit)
    return lanes_pick(lanes_min(a, b), lanes_max(a, b), bit)


cdef inline void merge_lanes(float* keys, Py_ssize_t n_vectors, int width) noexcept nogil:
    """Merges neighbouring groups of `width` lanes, each of which is sorted."""
    cdef Py_ssize_t i
    cdef lanes a, b, low, high
    cdef float* mirror
    for i in range(n_vectors // 2):
        mirror = keys + (n_vectors - 1 - i) * LANES
        a, b = lanes_load(keys + i * LANES), lanes_exchange(lanes_load(mirror), 2 * width - 1)
        low, high = lanes_min(a, b), lanes_max(a, b)
        a = lanes_pick(low, high, width)
        b = lanes_exchange(lanes_pick(high, low, width), 2 * width - 1)
        if width == 4:
            a, b = order_lanes(a, 2), order_lanes(b, 2)
        if width >= 2:
            a, b = order_lanes(a, 1), order_lanes(b, 1)
        lanes_store(keys + i * LANES, a)
        lanes_store(mirror, b)
    clean_runs(keys, n_vectors, n_vectors)


cdef void sort_by_digits(
    Row row, term_t all_bits, term_t* terms, float* values, uint64_t* items
) noexcept nogil:
    """Radix sort of (value, term) pairs packed in 64 bits. Short rows take small digits."""
    cdef uint32_t places[1 << DIGIT_BITS]
    cdef uint64_t* moved = items + row.size
    cdef uint32_t value_bits, total, digit_mask, digit
    cdef Py_ssize_t i
    cdef int n_bits = 1, widest = 7 if row.size < 400 else DIGIT_BITS
    while all_bits >> n_bits:
        n_bits += 1
    cdef int n_passes = (n_bits + widest - 1) // widest
    cdef int digit_bits = (n_bits + n_passes - 1) // n_passes, shift = 0
    for i in range(row.size):
        memcpy(&value_bits, &row.values[i], 4)
        items[i] = <uint64_t>value_bits << 32 | <uint32_t>row.terms[i]
    digit_mask = (1 << digit_bits) - 1
    while shift < n_bits:
        memset(places, 0, sizeof(uint32_t) << digit_bits)
        for i in range(row.size):
            places[<uint32_t>items[i] >> shift & digit_mask] += 1
        total = 0
        for digit in range(digit_mask + 1):
            places[digit], total = total, total + places[digit]
        for i in range(row.size):
            digit = <uint32_t>items[i] >> shift & digit_mask
            moved[places[digit]] = items[i]
            places[digit] += 1
        items, moved = moved, items
        shift += digit_bits
    for i in range(row.size):
        terms[i] = <term_t>items[i]
        value_bits = items[i] >> 32
        memcpy(&values[i], &value_bits, 4)
