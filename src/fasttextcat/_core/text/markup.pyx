"""Blanks out HTML markup, keeping every other character at its place so that spans stay true."""

from cpython.unicode cimport PyUnicode_FromKindAndData
from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memchr, memcpy

from ..runtime.buffers cimport Buffer, room
from .texts cimport ASCII, LATIN1, UCS2, Text, view_of

ctypedef fused letter_t:
    uint8_t
    uint16_t
    uint32_t

cdef enum:
    LONGEST_ENTITY = 32


def strip_html(str text not None, plain_of):
    """Comments, scripts, styles and tags become spaces, and an entity `plain_of(entity)`.

    That must be as long as the entity. The time is linear, whatever is left unclosed.
    """
    cdef Text view = view_of(text)
    cdef Buffer memory = Buffer()
    cdef int kind = max(<int>view.encoding, 1)
    cdef void* letters = room(memory, view.size * kind)
    cdef list entities = []
    memcpy(letters, view.data, view.size * kind)
    if view.encoding == ASCII or view.encoding == LATIN1:
        blank_markup(<uint8_t*>letters, view.size, entities)
    elif view.encoding == UCS2:
        blank_markup(<uint16_t*>letters, view.size, entities)
    else:
        blank_markup(<uint32_t*>letters, view.size, entities)
    cdef str blanked = PyUnicode_FromKindAndData(kind, letters, view.size)
    cdef Py_ssize_t start, end, done = 0
    parts = []
    for start, end in entities:
        parts += blanked[done:start], plain_of(text[start:end])
        done = end
    return "".join([*parts, blanked[done:]])


cdef int blank_markup(letter_t* text, Py_ssize_t size, list entities) except -1:
    cdef Py_ssize_t i, end, tag = find(text, 0, size, c"<"), entity = find(text, 0, size, c"&")
    while tag < size or entity < size:
        if tag < entity:
            end = end_of_markup(text, tag, size)
            for i in range(tag, end):
                text[i] = c" "
            tag = find(text, max(end, tag + 1), size, c"<")
            if entity < end:
                entity = find(text, end, size, c"&")
        else:
            end = end_of_entity(text, entity, size)
            if end:
                entities.append((entity, end))
            entity = find(text, entity + 1, size, c"&")
    return 0


cdef inline Py_ssize_t find(
    const letter_t* text, Py_ssize_t start, Py_ssize_t size, char sign
) noexcept:
    """The sign's next place, or `size`."""
    if letter_t is uint8_t:
        found = <const uint8_t*>memchr(text + start, sign, size - start)
        return found - text if found else size
    else:
        while start < size and text[start] != <letter_t>sign:
            start += 1
        return start


cdef inline Py_ssize_t after(
    const letter_t* text, Py_ssize_t start, Py_ssize_t size, const char* word
) noexcept:
    """The end of a lower-case word that stands at `start` in any case, or 0."""
    while word[0]:
        if start >= size or text[start] | (0x20 if word[0] >= c"a" else 0) != <letter_t>word[0]:
            return 0
        start, word = start + 1, word + 1
    return start


cdef inline bint is_in_word(Py_UCS4 letter) noexcept:
    return letter.isalnum() or letter == "_"


cdef Py_ssize_t end_of_markup(const letter_t* text, Py_ssize_t start, Py_ssize_t size) noexcept:
    """Of what the < at `start` opens, or 0 if it is plain text."""
    cdef Py_ssize_t at = after(text, start, size, "<!--"), end
    cdef const char* name
    if at:
        while at < size and not after(text, at, size, "-->"):
            at = find(text, at + 1, size, c"-")
        return min(at + 3, size)
    name = "script" if after(text, start + 1, size, "script") else "style"
    at = after(text, start + 1, size, name)
    if at and (at == size or not is_in_word(<Py_UCS4>text[at])):
        while at < size:
            at = find(text, at, size, c"<")
            end = after(text, at, size, "</") and after(text, at + 2, size, name)
            while 0 < end < size and (<Py_UCS4>text[end]).isspace():
                end += 1
            if 0 < end < size and text[end] == c">":
                return end + 1
            at += 1
        return size
    cdef uint32_t first = text[start + 1] if start + 1 < size else 0
    if not (c"a" <= first | 0x20 <= c"z" or first == c"/" or first == c"!" or first == c"?"):
        return 0
    for at in range(start + 2, size):
        if text[at] == c"<" or text[at] == c">":
            return at + 1 if text[at] == c">" else 0
    return 0


cdef Py_ssize_t end_of_entity(const letter_t* text, Py_ssize_t start, Py_ssize_t size) noexcept:
    """Of the one that the & at `start` opens, or 0."""
    cdef Py_ssize_t first = after(text, start, size, "&#") or start + 1, at = first
    while at < min(size, first + <int>LONGEST_ENTITY) and is_in_word(<Py_UCS4>text[at]):
        at += 1
    return at + 1 if first < at < size and text[at] == c";" else 0
