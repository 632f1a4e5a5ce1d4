cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t

from ..runtime.buffers cimport Buffer
from .texts cimport Text
from .unicode cimport Unicode, code_t

cdef enum Rules:
    WORDS
    WORDS_AND_PUNCTUATION
    SKLEARN
    CHARACTERS

cdef enum:
    PADDING = 512  # writable bytes past a folded text's end


cdef struct Folded:
    uint8_t* bytes
    Py_ssize_t size
    Py_ssize_t rewritten_from  # where the last character began to change the bytes
    bint has_unspaced


cdef struct Origin:
    int64_t start
    int64_t end


@cython.final
cdef class Folder:
    cdef Rules rules
    cdef const Unicode* unicode
    cdef Buffer shortcut_memory
    cdef uint64_t* shortcuts

    cdef int fold(self, Text text, Buffer memory, Folded* out) except -1 nogil
    cdef int fold_with_origins(
        self, Text text, Buffer memory, Folded* out, Buffer origins
    ) except -1 nogil
    cdef void add_at(
        self, Text text, Py_ssize_t start, Py_ssize_t end, code_t code, Folded* out
    ) noexcept nogil
    cdef bint add(self, code_t code, Folded* out) noexcept nogil
    cdef bint put(self, code_t code, Folded* out) noexcept nogil


cdef int check_size(Py_ssize_t size) except -1 nogil
