"""Several fields as one text, with no Python string for each row."""

from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memcpy

from ..runtime.buffers cimport Buffer, room
from ..runtime.interrupts cimport spend
from .texts cimport ASCII, GIVEN, UCS2, UTF8, Encoding, Text, Texts, fetch
from .utf8 cimport write_utf8

import numpy as np

from fasttextcat._core.text.texts import ENTRY


def join(list parts not None, bytes separator not None):
    """Each row's texts end to end, with ASCII between. Ready-made tokens are joined by spaces.

    A row stays in the widest of its texts' encodings up to UCS2, which is read faster than UTF-8.
    """
    cdef Texts part = parts[0], joined = Texts(np.zeros(part.size, ENTRY), None)
    cdef Text* rows = <Text*>joined.at
    cdef Buffer table = Buffer()
    cdef void** fields = <void**>room(table, len(parts) * sizeof(void*))
    cdef Text between = Text(<const char*>separator, len(separator), ASCII)
    cdef Py_ssize_t row, field, n_fields = len(parts), most = 4, budget = 0
    for field, part in enumerate(parts):
        fields[field] = <void*>part
        for row in range(joined.size):
            rows[row].encoding = <Encoding>min(max(rows[row].encoding, part.at[row].encoding), UTF8)
            rows[row].size += part.at[row].size + between.size
    for row in range(joined.size):
        most += 1 + rows[row].size * (1 if rows[row].encoding < UCS2 else 4)
    joined.owners = np.empty(most, np.uint8)  # pages that are never written take no memory
    cdef uint8_t[::1] memory = joined.owners
    cdef uint8_t* out = &memory[0]
    with nogil:
        for row in range(joined.size):
            out += <size_t>out & 1
            rows[row].data = out
            for field in range(n_fields):
                fetch(<Texts>fields[field], row + 4)
                if field:
                    out = write(between, rows[row].encoding, out)
                out = write((<Texts>fields[field]).at[row], rows[row].encoding, out)
            rows[row].size = (out - <const uint8_t*>rows[row].data) >> (rows[row].encoding == UCS2)
            spend(&budget, 20 + rows[row].size)
    return joined


cdef inline uint8_t* write(Text text, Encoding encoding, uint8_t* out) noexcept nogil:
    cdef Py_ssize_t i, n_bytes = text.size << (encoding == UCS2)
    if not text.size:
        return out
    if text.encoding == GIVEN:
        for i in range(text.size - 1):
            out[i] = (<const uint8_t*>text.data)[i] or ord(" ")
        return out + text.size - 1
    if encoding == UTF8:
        return write_utf8(text, out)
    if encoding == UCS2 and text.encoding != UCS2:
        for i in range(text.size):
            (<uint16_t*>out)[i] = (<const uint8_t*>text.data)[i]
    else:
        memcpy(out, text.data, n_bytes)
    return out + n_bytes
