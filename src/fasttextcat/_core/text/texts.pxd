cimport cython
from libc.stdint cimport int64_t

from ..runtime.primitives cimport prefetch

cdef enum Encoding:
    ASCII
    LATIN1    # this and the next two are Python's own forms of a str
    UCS2
    UTF8
    UCS4
    GIVEN     # ready-made tokens in UTF-8, each ended by a NUL
    WORD_IDS  # int32 numbers of words


cdef struct Text:
    const void* data
    int64_t size  # in the encoding's units
    Encoding encoding


@cython.final
cdef class Texts:
    cdef readonly object entries, owners
    cdef const Text* at
    cdef Py_ssize_t size


cdef inline void fetch(Texts texts, Py_ssize_t row) noexcept nogil:
    """Starts to read a text that is needed soon, since it may lie anywhere in memory."""
    cdef Text text = texts.at[min(row, texts.size - 1)]
    cdef Py_ssize_t i
    for i in range(0, min(text.size, 768), 64):
        prefetch(<const char*>text.data + i)


cdef Text view_of(str text) noexcept
