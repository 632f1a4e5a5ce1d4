"""Folds text of any script to UTF-8 in which every byte above 127 belongs to a word.

Case and compatibility forms are folded and marks are composed (NFKC), separators become spaces,
and a character that is a token by itself gets a space on each side. ASCII passes through, so what
follows needs only the byte masks that serve plain English.
"""

cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from ..runtime.buffers cimport Buffer, room
from .marks cimport SPACE, append, attach
from ..runtime.primitives cimport bytes_between, lowest_bit
from .texts cimport ASCII, GIVEN, LATIN1, UCS2, UTF8, Text
from .unicode cimport (
    ALONE, CASE_IGNORABLE, CASED, COMPOSES, FOLDS, KIND, LOWERS, ORDER_SHIFT, PUNCTUATION,
    SEPARATOR, SKLEARN_WORD, UNSPACED, Codes, code_t, decode, encode, is_continuation, look_up,
    unicode_tables,
)

from fasttextcat.errors import InputError

ctypedef fused unit_t:
    uint8_t
    uint16_t
    uint32_t

cdef enum:
    MAX_SIZE = 2_000_000_000  # of a folded text, whose tokens' places have 32 bits
    N_SHORTCUTS = 0x10000
    SHORTCUT_BYTES = 6  # then a byte that flags an unspaced script, then the size
    RUN = 4096          # characters between checks for room
    BLOCK = 16          # characters that are tried together as ASCII
    WINDOW = 68         # 64 bytes, and the rest of a character that starts in them
    CAPITAL_SIGMA = 0x3A3
    FINAL_SIGMA = 0x3C2


@cython.final
cdef class Folder:
    def __init__(self, Rules rules):
        """Works out the bytes of each common character whose neighbours cannot change them."""
        cdef uint8_t trial[PADDING]
        cdef Folded out
        cdef code_t code
        self.rules, self.unicode, self.shortcut_memory = rules, unicode_tables(), Buffer()
        self.shortcuts = <uint64_t*>self.shortcut_memory.zeros(N_SHORTCUTS * sizeof(uint64_t))
        for code in range(<code_t>N_SHORTCUTS):
            out = Folded(&trial[0], 0, 0, False)
            if self.add(code, &out) and 0 < out.size <= SHORTCUT_BYTES:
                memcpy(&self.shortcuts[code], trial, out.size)
                self.shortcuts[code] |= <uint64_t>out.has_unspaced << 48 | <uint64_t>out.size << 56

    cdef int fold(self, Text text, Buffer memory, Folded* out) except -1 nogil:
        """Adds the text to what `out` holds."""
        check_size(text.size)
        out.bytes = <uint8_t*>room(memory, out.size + text.size + PADDING)
        if text.encoding == ASCII or text.encoding == GIVEN:
            memcpy(out.bytes + out.size, text.data, text.size)
            out.size += text.size
        elif text.encoding == UTF8:
            fold_utf8(self, text, memory, out)
        elif text.encoding == LATIN1:
            fold_units(self, text, <const uint8_t*>text.data, memory, out)
        elif text.encoding == UCS2:
            fold_units(self, text, <const uint16_t*>text.data, memory, out)
        else:
            fold_units(self, text, <const uint32_t*>text.data, memory, out)
        return 0

    cdef int fold_with_origins(
        self, Text text, Buffer memory, Folded* out, Buffer origins
    ) except -1 nogil:
        """Also gives, for each folded byte, the range of characters that it came from."""
        cdef Py_ssize_t position = 0, n_read = 0, start, old_size, i
        cdef Origin* origin
        cdef code_t code
        check_size(text.size)
        out.bytes = <uint8_t*>room(memory, PADDING)
        while position < text.size:
            start, old_size = position, out.size
            check_size(out.size)
            out.bytes, out.rewritten_from = <uint8_t*>room(memory, out.size + 2 * PADDING), out.size
            code = next_code(text, &position)
            if text.encoding == GIVEN:
                out.size += encode(code, out.bytes + out.size)
            else:
                self.add_at(text, start, position, code, out)
            n_read += 1
            origin = <Origin*>room(origins, out.size * sizeof(Origin))
            for i in range(out.rewritten_from, out.size):
                origin[i].end = n_read
                if i >= old_size:
                    origin[i].start = n_read - 1
        return 0

    cdef void add_at(
        self, Text text, Py_ssize_t start, Py_ssize_t end, code_t code, Folded* out
    ) noexcept nogil:
        if self.rules == SKLEARN and code == CAPITAL_SIGMA:  # str.lower's one rule of context
            if cased_from(self, text, start - 1, -1) and not cased_from(self, text, end, 1):
                code = FINAL_SIGMA
        self.add(code, out)

    cdef bint add(self, code_t code, Folded* out) noexcept nogil:
        """Folds one character. Says whether its bytes are the same in any context."""
        cdef Codes parts = Codes(&code, 1)
        cdef bint context_free = not (self.rules == SKLEARN and code == CAPITAL_SIGMA)
        cdef Py_ssize_t i
        if self.rules == SKLEARN:
            if self.unicode.properties[code] & LOWERS:
                parts = look_up(&self.unicode.lowers, code)
        elif self.unicode.properties[code] & FOLDS:
            parts = look_up(&self.unicode.folds, code)
        for i in range(parts.size):
            context_free &= self.put(parts.at[i], out)
        return context_free

    cdef bint put(self, code_t code, Folded* out) noexcept nogil:
        cdef uint16_t properties = self.unicode.properties[code]
        cdef int kind = properties & KIND
        if self.rules == SKLEARN:
            append(code if properties & SKLEARN_WORD else SPACE, out)
            return True
        if properties & COMPOSES or properties >> ORDER_SHIFT:
            attach(self.unicode, code, out)
            return False
        if kind == SEPARATOR or (kind == PUNCTUATION and self.rules == WORDS and code > 127):
            append(SPACE, out)
        elif (kind == ALONE or kind == PUNCTUATION) and self.rules != CHARACTERS and code > 127:
            append(SPACE, out)
            append(code, out)
            append(SPACE, out)
        else:
            append(code, out)
            out.has_unspaced |= kind == UNSPACED
        return True


cdef int check_size(Py_ssize_t size) except -1 nogil:
    if size > MAX_SIZE:
        with gil:
            raise InputError(
                f"A text has {size:,} bytes or more, and may have {MAX_SIZE:,}. Split it."
            )
    return 0


cdef inline uint8_t* take_shortcut(uint64_t shortcut, uint8_t* end) noexcept nogil:
    memcpy(end, &shortcut, sizeof(shortcut))
    return end + (shortcut >> 56)


cdef inline uint8_t* resume(Buffer memory, Folded* out) except NULL nogil:
    check_size(out.size)
    out.bytes = <uint8_t*>room(memory, out.size + RUN * SHORTCUT_BYTES + 2 * PADDING)
    return out.bytes + out.size


cdef inline bint is_ascii(const unit_t* units) noexcept nogil:
    """Of BLOCK characters, read eight bytes at a time."""
    cdef uint64_t some, all_bits = 0
    cdef size_t i
    for i in range(0, BLOCK * sizeof(unit_t), 8):
        memcpy(&some, <const char*>units + i, 8)
        all_bits |= some
    return not all_bits & ~(~0ULL // <unit_t>~0ULL * 127)


cdef inline uint8_t* copy_ascii(const unit_t* units, uint8_t* end) noexcept nogil:
    cdef uint8_t narrow[BLOCK]
    cdef int i
    for i in range(BLOCK):
        narrow[i] = <uint8_t>units[i]
    return <uint8_t*>memcpy(end, narrow, BLOCK) + BLOCK


cdef int fold_units(
    Folder folder, Text text, const unit_t* units, Buffer memory, Folded* out
) except -1 nogil:
    cdef const uint64_t* shortcuts = folder.shortcuts
    cdef Py_ssize_t i = 0, stop, block_end
    cdef uint64_t shortcut, flags = 0
    cdef uint8_t* end
    while i < text.size:
        end, stop, shortcut = resume(memory, out), min(i + RUN, text.size), 1
        while i < stop and shortcut:
            while i + BLOCK <= stop and is_ascii(units + i):
                end, i = copy_ascii(units + i, end), i + BLOCK
            block_end = min(i + BLOCK, stop)
            while i < block_end:
                if unit_t is uint32_t:
                    shortcut = shortcuts[units[i]] if units[i] < N_SHORTCUTS else 0
                else:
                    shortcut = shortcuts[units[i]]
                if not shortcut:
                    break
                end, flags = take_shortcut(shortcut, end), flags | shortcut
                i += 1
        out.size = end - out.bytes
        if not shortcut:
            folder.add_at(text, i, i + 1, units[i], out)
            i += 1
    out.has_unspaced |= flags >> 48 & 1
    return 0


cdef int fold_utf8(Folder folder, Text text, Buffer memory, Folded* out) except -1 nogil:
    """A mask finds the characters past ASCII, so that a space between words is no branch."""
    cdef const uint8_t* data = <const uint8_t*>text.data
    cdef const uint64_t* shortcuts = folder.shortcuts
    cdef uint8_t last[WINDOW + 64]
    cdef const uint8_t* window
    cdef Py_ssize_t base = 0, size, i, start
    cdef uint64_t unread, shortcut, flags = 0
    cdef uint8_t* end
    cdef code_t code
    while base < text.size:
        window, size = data + base, text.size - base
        if size < WINDOW + 64:  # nothing may be read past the text
            window = <uint8_t*>memcpy(memset(last, 0, sizeof(last)), window, size)
        end, i = resume(memory, out), 0
        unread = bytes_between(window, 0x80, 0xFF)
        while unread:
            start = lowest_bit(unread)
            memcpy(end, window + i, 16)
            if start - i > 16:
                memcpy(end, window + i, 64)
            end, i = end + (start - i), start
            code = decode(window, &i, size)
            unread &= -((unread & -unread) << (i - start))
            shortcut = shortcuts[code] if code < N_SHORTCUTS else 0
            if shortcut:
                end, flags = take_shortcut(shortcut, end), flags | shortcut
            else:
                out.size = end - out.bytes
                folder.add_at(text, base + start, base + i, code, out)
                end = resume(memory, out)
        memcpy(end, window + i, 64)
        size = max(min(size, 64), i)
        out.size, base = end + (size - i) - out.bytes, base + size
    out.has_unspaced |= flags >> 48 & 1
    return 0


cdef code_t next_code(Text text, Py_ssize_t* position) noexcept nogil:
    if text.encoding == UTF8 or text.encoding == GIVEN:
        return decode(<const uint8_t*>text.data, position, text.size)
    position[0] += 1
    if text.encoding == ASCII or text.encoding == LATIN1:
        return (<const uint8_t*>text.data)[position[0] - 1]
    if text.encoding == UCS2:
        return (<const uint16_t*>text.data)[position[0] - 1]
    return (<const uint32_t*>text.data)[position[0] - 1]


cdef bint cased_from(Folder folder, Text text, Py_ssize_t start, int step) noexcept nogil:
    """Whether the nearest character that case does not ignore, in this direction, is cased."""
    cdef Py_ssize_t position
    cdef uint16_t properties
    while 0 <= start < text.size:
        position, start = start, start + step
        if text.encoding != UTF8 or not is_continuation((<const uint8_t*>text.data)[position]):
            properties = folder.unicode.properties[next_code(text, &position)]
            if not properties & CASE_IGNORABLE:
                return (properties & CASED) != 0
    return False
