"""Several fields as one text, with no Python string for each row."""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from ..runtime.buffers cimport Buffer, room
from ..runtime.interrupts cimport spend
from .texts cimport ASCII, GIVEN, UTF8, Text, Texts, fetch
from .utf8 cimport most_utf8_bytes, write_utf8

import numpy as np

from fasttextcat._core.text.texts import ENTRY


def join(list parts not None, bytes separator not None):
    """Each row's texts end to end, with ASCII between. Ready-made tokens are joined by spaces."""
    cdef Texts part = parts[0], joined = Texts(np.empty(part.size, ENTRY), None)
    cdef Text* rows = <Text*>joined.at
    cdef Buffer table = Buffer()
    cdef void** fields = <void**>room(table, len(parts) * sizeof(void*))
    cdef const char* between = separator
    cdef Py_ssize_t row, field, i, n_fields = len(parts), gap = len(separator), budget = 0
    cdef Py_ssize_t most = 4 + gap * n_fields * joined.size
    for field, part in enumerate(parts):
        fields[field] = <void*>part
        for row in range(joined.size):
            most += most_utf8_bytes(part.at[row])
    joined.owners = np.empty(most, np.uint8)  # pages that are never written take no memory
    cdef uint8_t[::1] memory = joined.owners
    cdef uint8_t* out = &memory[0]
    cdef uint8_t* start
    cdef Text text
    with nogil:
        for row in range(joined.size):
            rows[row] = Text(out, 0, ASCII)
            for field in range(n_fields):
                fetch(<Texts>fields[field], row + 4)
                if field:
                    out = <uint8_t*>memcpy(out, between, gap) + gap
                start, text = out, (<Texts>fields[field]).at[row]
                out = write_utf8(text, out)
                if text.encoding != ASCII:
                    rows[row].encoding = UTF8
                if text.encoding == GIVEN and text.size:
                    out -= 1
                    for i in range(out - start):
                        start[i] = start[i] or ord(" ")
            rows[row].size = out - <const uint8_t*>rows[row].data
            spend(&budget, 20 + rows[row].size)
    return joined
