"""The hash table that numbers words.

A word of up to 12 bytes lies whole in its slot, so most look-ups compare two integers. A run of
tokens tries its first slots without a branch, and only those that failed go on to probe. The hash
is seeded for each process, so no text can be built to collide.
"""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from ..runtime.buffers cimport Buffer, room
from ..runtime.primitives cimport folded_product, ints_equal, lowest_bit, prefetch
from .tokens cimport Tokens
from .words cimport SLACK, Words, copy_word

import os

import numpy as np


cdef enum:
    SHORT_WORD = 12
    LONG_MARK = 0xFF  # no UTF-8 byte, so a long word's head equals no short word's
    RUN = 64          # tokens that share a mask
    RUNS = 4          # whose slots are fetched together

cdef uint32_t LONG_TAIL = 0xFFFFFFFFU  # no word starts there, so it equals no slot's tail


cdef struct Masks:  # of a word's own bytes, by its size; a long word keeps none
    uint64_t heads[SHORT_WORD + 2]
    uint32_t tails[SHORT_WORD + 2]


cdef struct Run:
    Tokens tokens
    uint64_t heads[RUN]
    uint32_t tails[RUN]
    size_t homes[RUN]  # in bytes


cdef uint64_t HEAD_SEED = int.from_bytes(os.urandom(8)) | LONG_MARK
cdef uint64_t TAIL_SEED = int.from_bytes(os.urandom(8)) | 1 << 63
cdef Masks MASKS
for size in map(int, range(SHORT_WORD + 1)):
    MASKS.heads[size], MASKS.tails[size] = 256 ** min(size, 8) - 1, 256 ** max(size - 8, 0) - 1
del size


cdef inline uint64_t load_64(const uint8_t* at) noexcept nogil:
    cdef uint64_t value
    memcpy(&value, at, 8)
    return value


cdef inline uint64_t long_head(const uint8_t* word, size_t size) noexcept nogil:
    cdef uint64_t mixed = size
    cdef size_t i = 0
    while i + 24 < size:
        mixed = folded_product(load_64(word + i) ^ HEAD_SEED, mixed ^ TAIL_SEED)
        i += 8
    mixed = folded_product(load_64(word + i) ^ HEAD_SEED, mixed ^ TAIL_SEED)
    mixed += folded_product(
        load_64(word + min(i + 8, size - 8)) ^ TAIL_SEED, load_64(word + size - 8) ^ HEAD_SEED
    )
    return mixed | LONG_MARK


cdef inline bint is_long(uint64_t head) noexcept nogil:
    return <uint8_t>head == LONG_MARK


cdef inline size_t home_of(uint64_t head, uint32_t tail, size_t mask) noexcept nogil:
    return folded_product(head ^ HEAD_SEED, tail ^ TAIL_SEED) & mask


cdef inline Slot* slot_at(const Slot* slots, size_t place) noexcept nogil:
    return <Slot*>(<char*>slots + place)


cdef inline void aim(
    Run* run, Py_ssize_t i, uint64_t head, uint32_t tail, const Slot* slots, size_t mask
) noexcept nogil:
    run.heads[i], run.tails[i], run.homes[i] = head, tail, home_of(head, tail, mask)
    prefetch(slot_at(slots, run.homes[i]))


cdef inline uint64_t measure(Tokens tokens, int32_t* sizes) noexcept nogil:
    """Fills in the sizes, up to one past SHORT_WORD, and gives a bit for each long word."""
    cdef uint64_t long_words = 0
    cdef Py_ssize_t first, i
    for first in range(0, tokens.size, 8):
        for i in range(first, first + 8):
            sizes[i] = min(tokens.ends[i] - tokens.starts[i], <uint32_t>SHORT_WORD + 1)
        long_words |= <uint64_t>ints_equal(sizes + first, SHORT_WORD + 1) << first
    return long_words & (~0ULL >> (RUN - tokens.size))


cdef inline Py_ssize_t aim_runs(
    WordTable table, const Tokens* tokens, Py_ssize_t first, Run* runs
) noexcept nogil:
    """Starts to fetch the first slots of up to RUNS runs of tokens, and says how many runs."""
    cdef Py_ssize_t n_runs = 0
    while n_runs < RUNS and first < tokens.size:
        runs[n_runs].tokens = Tokens(
            tokens.bytes, tokens.starts + first, tokens.ends + first, min(tokens.size - first, 64)
        )
        aim_run(runs + n_runs, table.slots, table.mask)
        n_runs, first = n_runs + 1, first + RUN
    return n_runs


cdef inline void aim_run(Run* run, const Slot* slots, size_t mask) noexcept nogil:
    cdef Tokens own = run.tokens
    cdef int32_t sizes[RUN]
    cdef uint64_t long_words = measure(own, sizes), head
    cdef const uint8_t* word
    cdef uint32_t tail
    cdef Py_ssize_t i
    for i in range(own.size):
        word = own.bytes + own.starts[i]
        head = load_64(word) & MASKS.heads[sizes[i]]
        memcpy(&tail, word + 8, 4)
        aim(run, i, head, tail & MASKS.tails[sizes[i]], slots, mask)
    while long_words:
        i = lowest_bit(long_words)
        long_words &= long_words - 1
        head = long_head(own.bytes + own.starts[i], own.ends[i] - own.starts[i])
        aim(run, i, head, LONG_TAIL, slots, mask)


cdef inline uint64_t try_homes(const Run* run, const Slot* slots, int32_t* ids) noexcept nogil:
    """Fills in the ids of the tokens that lie in their first slots; gives a bit for each other."""
    cdef uint64_t elsewhere = 0
    cdef const Slot* home
    cdef Py_ssize_t i
    for i in range(run.tokens.size - 1, -1, -1):
        home = slot_at(slots, run.homes[i])
        elsewhere += elsewhere + ((home.head ^ run.heads[i]) | (home.tail ^ run.tails[i]) != 0)
        ids[i] = home.id
    return elsewhere


cdef inline uint64_t difference(const uint8_t* a, const uint8_t* b, size_t at) noexcept nogil:
    return load_64(a + at) ^ load_64(b + at)


cdef inline bint is_listed_at(
    WordTable table, size_t start, const Tokens* tokens, Py_ssize_t index
) noexcept nogil:
    cdef size_t size = tokens.ends[index] - tokens.starts[index]
    cdef const uint8_t* listed = <const uint8_t*>table.data.data + start
    cdef const uint8_t* word = tokens.bytes + tokens.starts[index]
    if start + size >= end_of_words(table) or listed[size]:
        return False
    if size > 32:
        return memcmp(listed, word, size) == 0
    return not (
        difference(listed, word, 0) | difference(listed, word, min(<size_t>8, size - 8))
        | difference(listed, word, min(<size_t>16, size - 8)) | difference(listed, word, size - 8)
    )


cdef inline size_t end_of_words(WordTable table) noexcept nogil:
    return (<const uint32_t*>table.starts.data)[table.size]


cdef inline Slot* probe(WordTable table, const Run* run, Py_ssize_t i) noexcept nogil:
    """The token's slot, or the free slot where it belongs."""
    cdef size_t place = run.homes[i]
    cdef Slot* slot = slot_at(table.slots, place)
    while slot.head:
        if slot.head == run.heads[i]:
            if not is_long(slot.head):
                if slot.tail == run.tails[i]:
                    break
            elif is_listed_at(table, slot.tail, &run.tokens, i):
                break
        place = (place + sizeof(Slot)) & table.mask
        slot = slot_at(table.slots, place)
    return slot


cdef inline int occupy(WordTable table, Slot* slot, const Run* run, Py_ssize_t i) except -1 nogil:
    cdef uint32_t* starts = <uint32_t*>room(table.starts, (table.size + 2) * sizeof(uint32_t))
    cdef size_t start = end_of_words(table), size = run.tokens.ends[i] - run.tokens.starts[i]
    if start + size >= LONG_TAIL or table.size >= 1 << 30:
        with gil:
            raise MemoryError("The distinct words take more than 4 GB.")
    cdef char* word = <char*>room(table.data, start + size + SLACK) + start
    copy_word(word, run.tokens.bytes + run.tokens.starts[i], size)
    word[size], starts[table.size + 1] = 0, <uint32_t>(start + size + 1)
    slot.head, slot.id = run.heads[i], <int32_t>table.size
    slot.tail = <uint32_t>start if is_long(slot.head) else run.tails[i]
    table.size += 1
    return 0


cdef inline int look_up(
    WordTable table, const Tokens* tokens, int32_t* ids, bint adds
) except -1 nogil:
    cdef Run runs[RUNS]
    cdef Py_ssize_t first, number, i, most
    cdef uint64_t elsewhere
    cdef Slot* slot
    for first in range(0, tokens.size, 256):
        most = table.size + min(tokens.size - first, RUNS * RUN)
        if adds and most > capacity_of(table.n_slots):
            table.make_room(most)
        for number in range(aim_runs(table, tokens, first, runs)):
            elsewhere = try_homes(runs + number, table.slots, ids)
            while elsewhere:
                i = lowest_bit(elsewhere)
                elsewhere &= elsewhere - 1
                slot = probe(table, runs + number, i)
                if adds and slot.head == 0:
                    occupy(table, slot, runs + number, i)
                ids[i] = slot.id if slot.head else UNKNOWN
            ids += RUN
    return 0


cdef inline Py_ssize_t capacity_of(size_t n_slots) noexcept nogil:
    """Half of the slots stay free, and more in a table that fits the cache."""
    return n_slots // (4 if n_slots < 1 << 16 else 2)


@cython.final
cdef class WordTable:
    """Numbers words in the order of their first coming, unless it is given other ids."""

    def __init__(self, Words words=None, const int32_t[::1] ids=None):
        self.slot_memory, self.spare_memory = Buffer(), Buffer()
        self.data, self.starts = Buffer(), Buffer()
        (<uint32_t*>room(self.starts, sizeof(uint32_t)))[0] = 0
        room(self.data, SLACK)
        self.make_room(0 if words is None else len(words))
        if words is not None:
            self.add_words(words)
            if self.size != len(words):
                raise ValueError("a word is listed twice")
        cdef size_t position
        if ids is not None and self.size:
            for position in range(self.n_slots):  # a free slot's id is 0, and is never read
                self.slots[position].id = ids[self.slots[position].id]

    cdef int make_room(self, Py_ssize_t n_words) except -1 nogil:
        cdef size_t n_slots = 256, n_old = 0, i, place
        while capacity_of(n_slots) < n_words:
            n_slots *= 2
        cdef uint32_t tail
        cdef Slot* old = self.slots
        cdef Slot* slots = <Slot*>self.spare_memory.zeros(n_slots * sizeof(Slot))
        for i in range(self.n_slots if self.size else 0):
            old[n_old] = old[i]
            n_old += old[i].head != 0
        self.slots, self.n_slots, self.mask = slots, n_slots, (n_slots - 1) * sizeof(Slot)
        for i in range(n_old):
            tail = LONG_TAIL if is_long(old[i].head) else old[i].tail
            place = home_of(old[i].head, tail, self.mask)
            while slot_at(slots, place).head:
                place = (place + sizeof(Slot)) & self.mask
            slot_at(slots, place)[0] = old[i]
        self.slot_memory.take_over(self.spare_memory)
        return 0

    cdef void clear(self) noexcept nogil:
        """Forgets every word, and keeps the room."""
        memset(self.slots, 0, self.n_slots * sizeof(Slot))
        self.size = 0

    cdef void find(self, const Tokens* tokens, int32_t* ids) noexcept nogil:
        look_up(self, tokens, ids, False)

    cdef int add(self, const Tokens* tokens, int32_t* ids) except -1 nogil:
        """As `find`, but a new word gets the next number."""
        return look_up(self, tokens, ids, True)

    def expect(self, Py_ssize_t n_words):
        """Makes room at once, which spares the steps of growing."""
        if n_words > capacity_of(self.n_slots):
            with nogil:
                self.make_room(n_words)

    def add_words(self, Words words not None):
        ids = np.empty(len(words) + 1, np.int32)
        cdef int32_t[::1] view = ids
        with nogil:
            self.add(&words.tokens, &view[0])
        return ids[:len(words)]

    def find_words(self, Words words not None):
        ids = np.empty(len(words) + 1, np.int32)
        cdef int32_t[::1] view = ids
        with nogil:
            self.find(&words.tokens, &view[0])
        return ids[:len(words)]

    def words(self):
        """The words, in the order of their first coming."""
        starts = np.frombuffer(self.starts, np.uint32, self.size + 1)
        return Words(np.frombuffer(self.data, np.uint8, starts[self.size]), starts)
