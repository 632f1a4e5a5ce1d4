"""Any text as UTF-8, with nothing folded."""

from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

from .texts cimport LATIN1, UCS2, UCS4, Text
from .unicode cimport encode

cdef enum:
    N_TABLED = 0x10000

ctypedef fused unit_t:
    uint8_t
    uint16_t
    uint32_t

cdef uint8_t ENCODED[N_TABLED][4]  # a character's UTF-8, and last its size
cdef int character
for character in range(N_TABLED):
    ENCODED[character][3] = encode(character, ENCODED[character])


cdef inline uint8_t* encode_units(
    const unit_t* units, Py_ssize_t size, uint8_t* out
) noexcept nogil:
    """By table, since a branch on a character's size would miss at every space."""
    cdef Py_ssize_t i
    cdef uint32_t code
    for i in range(size):
        code = units[i]
        if code < N_TABLED:
            memcpy(out, ENCODED[code], 4)
            out += ENCODED[code][3]
        else:
            out += encode(code, out)
    return out


cdef uint8_t* write_utf8(Text text, uint8_t* out) noexcept nogil:
    """Gives the end of what it wrote. `out` needs room for `most_utf8_bytes`."""
    if text.encoding == LATIN1:
        return encode_units(<const uint8_t*>text.data, text.size, out)
    if text.encoding == UCS2:
        return encode_units(<const uint16_t*>text.data, text.size, out)
    if text.encoding == UCS4:
        return encode_units(<const uint32_t*>text.data, text.size, out)
    if text.size:
        memcpy(out, text.data, text.size)
    return out + text.size
