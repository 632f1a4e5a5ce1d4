"""Texts where they lie, in Python strings or Arrow buffers, for kernels that hold no GIL."""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.unicode cimport (
    PyUnicode_DATA, PyUnicode_FromKindAndData, PyUnicode_GET_LENGTH, PyUnicode_KIND,
)
from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np

from fasttextcat.errors import InputError


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)


ENTRY = np.dtype([("data", np.uintp), ("size", np.int64), ("encoding", np.intc)], align=True)

ctypedef fused arrow_offset_t:
    int32_t
    int64_t


cdef struct ArrowView:
    int32_t size
    int32_t prefix  # a text of up to 12 bytes starts here, inside the view
    int32_t buffer
    int32_t offset


@cython.final
cdef class Texts:
    """An array of `Text`, and the objects that own the memory it points to."""

    def __init__(self, entries, owners):
        self.entries, self.owners = np.ascontiguousarray(entries, ENTRY), owners
        self.at, self.size = first_entry(self.entries), len(entries)

    def __len__(self):
        return self.size

    def __getitem__(self, rows):
        """The texts in a slice, at an array of positions, or under a mask."""
        return Texts(self.entries[rows], self.owners)

    @property
    def sizes(self):
        return self.entries["size"]

    @property
    def total_size(self):
        cdef Py_ssize_t i
        cdef int64_t total = 0
        for i in range(self.size):
            total += self.at[i].size
        return total

    def to_list(self):
        """Each text as a str, or as its list of ready-made tokens."""
        return [as_object(self.at[i]) for i in range(self.size)]


cdef object as_object(Text text):
    if text.encoding == UTF8 or text.encoding == GIVEN:
        decoded = (<const char*>text.data)[:text.size].decode("utf-8", "replace")
        return decoded if text.encoding == UTF8 else decoded.split("\0")[:decoded.count("\0")]
    return PyUnicode_FromKindAndData(max(<int>text.encoding, 1), text.data, text.size)


cdef Text* first_entry(entries) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(entries, &view, PyBUF_SIMPLE)
    PyBuffer_Release(&view)
    return <Text*>view.buf


cdef Text view_of(str text) noexcept:
    cdef int encoding = ASCII if PyUnicode_IS_ASCII(text) else PyUnicode_KIND(text)
    return Text(PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text), <Encoding>encoding)


def from_list(list items not None, convert):
    """Takes over the list. `convert(item, row)` makes a str, or GIVEN bytes, of any other item."""
    entries = np.empty(len(items), ENTRY)
    cdef Text* at = first_entry(entries)
    cdef Py_ssize_t row
    for row in range(len(items)):
        item = items[row]
        if type(item) is not str:
            item = items[row] = convert(item, row)
        if type(item) is bytes:
            at[row] = Text(<const char*><bytes>item, len(<bytes>item), GIVEN)
        else:
            at[row] = view_of(item)
    return Texts(entries, items)


def from_offsets(const arrow_offset_t[::1] offsets, data, bint word_ids=False):
    """Text i is data[offsets[i]:offsets[i + 1]]: UTF-8 bytes, or int32 numbers of words."""
    entries = np.empty(offsets.shape[0] - 1, ENTRY)
    cdef Text* at = first_entry(entries)
    cdef const char* base = <const char*>first_entry(data)
    cdef Py_ssize_t row, size = len(data), unit = data.itemsize
    cdef Encoding encoding = WORD_IDS if word_ids else UTF8
    for row in range(offsets.shape[0] - 1):
        if not 0 <= offsets[row] <= offsets[row + 1] <= size:
            raise InputError("The Arrow column's offsets point outside its data.")
        at[row] = Text(base + offsets[row] * unit, offsets[row + 1] - offsets[row], encoding)
    return Texts(entries, data)


def from_views(const uint8_t[::1] views, list buffers, const uint8_t[::1] valid):
    """Arrow's string views. Those of missing texts may hold anything."""
    entries = np.zeros(valid.shape[0], ENTRY)
    cdef Text* at = first_entry(entries)
    cdef Texts blocks = Texts(
        np.array([(b.ctypes.data, len(b), UTF8) for b in buffers], ENTRY), buffers
    )
    cdef const ArrowView* view
    cdef Py_ssize_t row
    for row in range(valid.shape[0]):
        view = <const ArrowView*>&views[row * sizeof(ArrowView)]
        if not valid[row] or 0 <= view.size <= 12:
            at[row] = Text(&view.prefix, view.size if valid[row] else 0, UTF8)
        elif (
            0 <= view.buffer < blocks.size
            and 0 <= view.offset < <int64_t>view.offset + view.size <= blocks.at[view.buffer].size
        ):
            at[row] = Text(<const char*>blocks.at[view.buffer].data + view.offset, view.size, UTF8)
        else:
            raise InputError("The Arrow column's views point outside its data.")
    return Texts(entries, (views, buffers))


def concatenate(list parts):
    if len(parts) == 1:
        return parts[0]
    entries = np.concatenate([np.empty(0, ENTRY), *[part.entries for part in parts]], dtype=ENTRY)
    return Texts(entries, [part.owners for part in parts])
