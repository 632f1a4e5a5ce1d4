"""Finds the members of JSON objects without building their values, and codes JSON strings.

The grammar is that of RFC 8259, with Python's NaN and Infinity. UTF-8 is not checked here.
Each `skip_` function gives the position after what it names, or NULL if that is malformed.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcmp, memcpy, strlen

from ..runtime.buffers cimport Buffer, room
from .spans cimport cursor, find, table_row

import numpy as np


cdef enum:
    DEEPEST = 200  # Python's own parser must be able to read whatever passes
    LONGEST_NUMBER = 4000
    MEMBER_WIDTH = 5

cdef const char* HEX_DIGITS = b"0123456789abcdef"
cdef uint8_t MEANING[256]  # of the letter after a backslash
cdef uint8_t LETTER[256]   # that stands for a byte
cdef uint8_t letter, meaning
for letter, meaning in zip(b'"\\/bfnrt', b'"\\/\b\f\n\r\t'):
    MEANING[letter], LETTER[meaning] = meaning, letter


cdef struct Members:
    void* table  # a Buffer
    Py_ssize_t size
    cursor base
    int32_t owner


cdef inline bint is_at(cursor at, cursor end, uint8_t byte) noexcept nogil:
    return at < end and at[0] == byte


cdef inline cursor skip_spaces(cursor at, cursor end) noexcept nogil:
    while at < end and at[0] <= 32 and at[0] in b" \t\r\n":
        at += 1
    return at


cdef inline cursor skip_word(cursor at, cursor end, const char* word) noexcept nogil:
    cdef Py_ssize_t size = strlen(word)
    return at + size if end - at >= size and memcmp(at, word, size) == 0 else NULL


cdef inline cursor skip_digits(cursor at, cursor end) noexcept nogil:
    cdef cursor start = at
    while at < end and c"0" <= at[0] <= c"9":
        at += 1
    return at if 0 < at - start <= LONGEST_NUMBER else NULL


cdef cursor skip_number(cursor at, cursor end) noexcept nogil:
    at += at[0] == b"-"
    if is_at(at, end, b"I"):
        return skip_word(at, end, b"Infinity")
    at = at + 1 if is_at(at, end, b"0") else skip_digits(at, end)
    if at and is_at(at, end, b"."):
        at = skip_digits(at + 1, end)
    if at and (is_at(at, end, b"e") or is_at(at, end, b"E")):
        at += 1
        at = skip_digits(at + (is_at(at, end, b"+") or is_at(at, end, b"-")), end)
    return at


cdef inline int code_unit(cursor at, cursor end) noexcept nogil:
    """The value of the backslash, u and four digits at `at`, or -1."""
    cdef int value = 0, place
    if end - at < 6 or at[0] != b"\\" or at[1] != b"u":
        return -1
    for place in range(2, 6):
        if c"0" <= at[place] <= c"9":
            value = 16 * value + at[place] - c"0"
        elif c"a" <= at[place] | 32 <= c"f":
            value = 16 * value + (at[place] | 32) - c"a" + 10
        else:
            return -1
    return value


cdef inline cursor skip_string(cursor at, cursor end) noexcept nogil:
    at += 1
    while True:
        if not is_at(at, end, b"\\"):  # in most scripts, escapes come in runs
            at = find(at, end, b'"', b"\\", 0, 31)
        if not is_at(at, end, b"\\"):
            return at + 1 if is_at(at, end, b'"') else NULL
        if end - at >= 2 and MEANING[at[1]]:
            at += 2
        elif code_unit(at, end) >= 0:
            at += 6
        else:
            return NULL


cdef cursor skip_value(cursor at, cursor end, int depth) except? NULL nogil:
    if at == end or depth > DEEPEST:
        return NULL
    if at[0] == b'"':
        return skip_string(at, end)
    if at[0] == b"{" or at[0] == b"[":
        return skip_items(at, end, depth, NULL)
    if at[0] == b"t":
        return skip_word(at, end, b"true")
    if at[0] == b"f":
        return skip_word(at, end, b"false")
    if at[0] == b"n":
        return skip_word(at, end, b"null")
    return skip_word(at, end, b"NaN") if at[0] == b"N" else skip_number(at, end)


cdef cursor skip_items(cursor at, cursor end, int depth, Members* members) except? NULL nogil:
    """An array or an object. An object's own members are added to `members`, if that is given."""
    cdef uint8_t closer = c"}" if at[0] == b"{" else c"]"
    cdef cursor key = NULL, key_end = NULL, value
    cdef int32_t* member
    at = skip_spaces(at + 1, end)
    if is_at(at, end, closer):
        return at + 1
    while True:
        if closer == b"}":
            key = at
            key_end = skip_string(at, end) if is_at(at, end, b'"') else NULL
            if not key_end:
                return NULL
            at = skip_spaces(key_end, end)
            if not is_at(at, end, b":"):
                return NULL
            at = skip_spaces(at + 1, end)
        value, at = at, skip_value(at, end, depth + 1)
        if not at:
            return NULL
        if members:
            member = table_row(<Buffer>members.table, members.size, MEMBER_WIDTH)
            member[0] = members.owner
            member[1], member[2] = key - members.base, key_end - members.base
            member[3], member[4] = value - members.base, at - members.base
            members.size += 1
        at = skip_spaces(at, end)
        if not is_at(at, end, b","):
            return at + 1 if is_at(at, end, closer) else NULL
        at = skip_spaces(at + 1, end)


def split_objects(bytes data not None, const int32_t[:] starts, const int32_t[:] ends):
    """The object in each span, and the members of all.

    The first table has columns for the positions of the two braces: both -1 if the span is not
    one object, and both -2 if it is blank. The second has a column for each member: the number
    of its span, the span of its key, and the span of its value.
    """
    braces = np.full((2, starts.shape[0]), -1, np.int32)
    cdef int32_t[:, ::1] found = braces
    cdef Buffer table = Buffer()
    cdef cursor base = data
    cdef Members members = Members(<void*>table, 0, base, 0)
    cdef cursor at, end, after
    cdef Py_ssize_t span, size_before
    with nogil:
        for span in range(starts.shape[0]):
            at, end = base + starts[span], base + ends[span]
            after = skip_word(at, end, b"\xef\xbb\xbf")  # files joined end to end keep their marks
            at = skip_spaces(after if after else at, end)
            members.owner, size_before = span, members.size
            after = skip_items(at, end, 0, &members) if is_at(at, end, b"{") else NULL
            if at == end:
                found[0, span] = found[1, span] = -2
            elif after and skip_spaces(after, end) == end:
                found[0, span], found[1, span] = at - base, after - 1 - base
            else:
                members.size = size_before
    cells = table.into_array(members.size * MEMBER_WIDTH, np.int32)
    return braces, cells.reshape(-1, MEMBER_WIDTH).T


def item_ends(bytes data not None):
    """Where each whole item ends, in data that starts between two items of an array.

    That is the position of its comma or, for the last, of the closing bracket.
    """
    cdef Buffer ends = Buffer()
    cdef cursor base = data
    cdef cursor at = base, end = base + len(data)
    cdef Py_ssize_t n_items = 0, depth = 0
    with nogil:
        while at < end and depth >= 0:
            if at[0] == b'"':
                at = find(at + 1, end, b'"', b'"', b"\\", b"\\")
                while end - at > 1 and at[0] == b"\\":
                    at = find(at + 2, end, b'"', b'"', b"\\", b"\\")
            else:
                depth += (at[0] in b"[{") - (at[0] in b"]}")
                if depth < 0 or (depth == 0 and at[0] == b","):
                    table_row(ends, n_items, 1)[0] = at - base
                    n_items += 1
            at += at < end
    return ends.into_array(n_items, np.int32)


cdef inline uint8_t* put_utf8(uint8_t* out, int code) noexcept nogil:
    cdef int n_more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000), place
    out[0] = (0xFF80 >> n_more) | (code >> 6 * n_more) if n_more else code
    for place in range(1, n_more + 1):
        out[place] = 0x80 | (code >> 6 * (n_more - place)) & 0x3F
    return out + n_more + 1


cdef uint8_t* put_unescaped(uint8_t* out, cursor at, cursor end, bint* has_half) noexcept nogil:
    cdef cursor stop
    cdef int code, low
    while at < end:
        if at[0] != b"\\":
            stop = find(at, end, b"\\", b"\\", b"\\", b"\\")
            memcpy(out, at, stop - at)
            out, at = out + (stop - at), stop
        elif at[1] != b"u":
            out[0] = MEANING[at[1]]
            out, at = out + 1, at + 2
        else:
            code, at = code_unit(at, end), at + 6
            if 0xD800 <= code < 0xE000:
                low = code_unit(at, end)
                if code < 0xDC00 <= low < 0xE000:
                    code, at = 0x10000 + ((code - 0xD800) << 10) + low - 0xDC00, at + 6
                else:
                    code, has_half[0] = 0xFFFD, True
            out = put_utf8(out, code)
    return out


def unescape(bytes data not None, const int32_t[:] starts, const int32_t[:] ends):
    """The text of each span that `split_objects` found: a string's content, or else its bytes.

    Gives the bytes, their offsets, and the number of texts with half of a surrogate pair.
    """
    offsets = np.zeros(starts.shape[0] + 1, np.int64)
    cdef int64_t[::1] text_ends = offsets[1:]
    cdef Buffer texts = Buffer()
    cdef cursor base = data
    cdef cursor at, end
    cdef Py_ssize_t span, size = 0, n_halves = 0
    cdef uint8_t* out
    cdef bint has_half
    with nogil:
        for span in range(starts.shape[0]):
            size += ends[span] - starts[span]
        out = <uint8_t*>room(texts, size)
        for span in range(starts.shape[0]):
            at, end, has_half = base + starts[span], base + ends[span], False
            if is_at(at, end, b'"'):
                out = put_unescaped(out, at + 1, end - 1, &has_half)
            else:
                out = <uint8_t*>memcpy(out, at, end - at) + (end - at)
            text_ends[span] = out - <uint8_t*>texts.data
            n_halves += has_half
    return texts.into_array(offsets[offsets.size - 1], np.uint8), offsets, n_halves


def escape(const uint8_t[::1] data, const int32_t[::1] starts):
    """Each data[starts[i]:starts[i + 1]] as a JSON string. Gives the bytes and their offsets."""
    offsets = np.zeros(starts.shape[0], np.int64)
    cdef int64_t[::1] string_ends = offsets[1:]
    cdef Buffer strings = Buffer()
    cdef cursor base = &data[0] if data.shape[0] else <cursor>HEX_DIGITS
    cdef cursor at, end, stop
    cdef Py_ssize_t row, size = 0
    cdef char* out
    with nogil:
        room(strings, data.shape[0] + data.shape[0] // 8 + 2 * starts.shape[0])
        for row in range(starts.shape[0] - 1):
            at, end = base + starts[row], base + starts[row + 1]
            (<char*>room(strings, size + 1))[size] = b'"'
            size += 1
            while True:
                stop = find(at, end, b'"', b"\\", 0, 31)
                out = <char*>room(strings, size + (stop - at) + 6) + size
                out = <char*>memcpy(out, at, stop - at) + (stop - at)
                if stop == end:
                    break
                if LETTER[stop[0]]:
                    out[0], out[1] = b"\\", LETTER[stop[0]]
                    size = out + 2 - strings.data
                else:
                    memcpy(out, b"\\u00", 4)
                    out[4], out[5] = HEX_DIGITS[stop[0] >> 4], HEX_DIGITS[stop[0] & 15]
                    size = out + 6 - strings.data
                at = stop + 1
            out[0] = b'"'
            size = string_ends[row] = out + 1 - strings.data
    return strings.into_array(size, np.uint8), offsets
