from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t

ctypedef uint32_t code_t  # a Unicode code point

# A character's properties, as tools/make_unicode_tables.py writes them.
cdef enum:
    SEPARATOR, LETTER, MARK
    ALONE        # a token by itself: an ideograph, an emoji or a currency sign
    UNSPACED     # a letter of a script written without spaces
    PUNCTUATION
    KIND = 7
    FOLDS = 1 << 3
    COMPOSES = 1 << 4  # may join the character before it
    LOWERS = 1 << 5
    SKLEARN_WORD = 1 << 6
    CASED = 1 << 7
    CASE_IGNORABLE = 1 << 8
    ORDER_SHIFT = 9    # above it, the rank of the canonical combining class


cdef struct Mapping:
    const int64_t* keys    # rising; key i becomes values[starts[i]:starts[i + 1]]
    const int64_t* starts
    const code_t* values
    Py_ssize_t size


cdef struct Codes:
    const code_t* at
    Py_ssize_t size


cdef struct Unicode:
    const uint16_t* properties
    Mapping folds, lowers, decompositions, compositions


cdef const Unicode* unicode_tables() except NULL


cdef inline Codes look_up(const Mapping* mapping, int64_t key) noexcept nogil:
    """What the key becomes; `at` is NULL if the mapping lacks it."""
    cdef Py_ssize_t low = 0, size = mapping.size, half
    cdef Codes found
    while size > 1:
        half = size >> 1
        low += half if mapping.keys[low + half] <= key else 0
        size -= half
    found.at = mapping.values + mapping.starts[low] if mapping.keys[low] == key else NULL
    found.size = mapping.starts[low + 1] - mapping.starts[low]
    return found


cdef inline bint is_continuation(uint8_t byte) noexcept nogil:
    return (byte & 0xC0) == 0x80


cdef inline int encoded_size(uint8_t first) noexcept nogil:
    return 1 + (first >= 0xC0) + (first >= 0xE0) + (first >= 0xF0)


cdef inline int encode(code_t code, uint8_t* out) noexcept nogil:
    cdef int i, size = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    for i in range(size - 1, 0, -1):
        out[i] = 0x80 | (code & 0x3F)
        code >>= 6
    out[0] = <uint8_t>(code if size == 1 else code | 0xF00U >> size)
    return size


cdef inline code_t decode(const uint8_t* data, Py_ssize_t* position, Py_ssize_t end) noexcept nogil:
    """The UTF-8 character at `position`, which moves past it. Broken bytes read as a space."""
    cdef const uint8_t* at = data + position[0]
    cdef Py_ssize_t left = end - position[0]
    cdef code_t code = at[0]
    position[0] += 1
    if code < 0x80:
        return code
    if code < 0xC0 or left < 2 or not is_continuation(at[1]):
        return 0x20
    if code < 0xE0:
        position[0] += 1
        return (code & 0x1F) << 6 | (at[1] & 0x3F)
    if left < 3 or not is_continuation(at[2]):
        return 0x20
    if code < 0xF0:
        position[0] += 2
        return (code & 0x0F) << 12 | (at[1] & 0x3F) << 6 | (at[2] & 0x3F)
    if left < 4 or not is_continuation(at[3]):
        return 0x20
    position[0] += 3
    code = (code & 0x0F) << 18 | (at[1] & 0x3F) << 12 | (at[2] & 0x3F) << 6 | (at[3] & 0x3F)
    return code if code < 0x110000 else 0x20
