from libc.stdint cimport uint8_t

from .texts cimport LATIN1, UCS2, UCS4, Text


cdef inline Py_ssize_t most_utf8_bytes(Text text) noexcept nogil:
    return text.size * (4 if text.encoding in (LATIN1, UCS2, UCS4) else 1)


cdef uint8_t* write_utf8(Text text, uint8_t* out) noexcept nogil
