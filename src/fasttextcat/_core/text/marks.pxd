# Adds characters to folded text, with marks in their canonical order and composed.

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from .folding cimport Folded
from .unicode cimport (
    COMPOSES, KIND, LETTER, MARK, ORDER_SHIFT, UNSPACED, Codes, Unicode, code_t, decode, encode,
    is_continuation, look_up,
)

cdef enum:
    MAX_MARKS = 30  # as in Unicode's stream-safe format; keeps the time linear
    SPACE = 0x20


cdef inline void append(code_t code, Folded* out) noexcept nogil:
    out.size += encode(code, out.bytes + out.size)


cdef inline int order_of(const Unicode* unicode, code_t code) noexcept nogil:
    return unicode.properties[code] >> ORDER_SHIFT


cdef inline code_t step_back(const Folded* out, Py_ssize_t* position) noexcept nogil:
    cdef Py_ssize_t start = position[0] - 1
    if start < 0:
        return SPACE
    while is_continuation(out.bytes[start]):
        start -= 1
    position[0] = start
    cdef code_t code = decode(out.bytes, &start, out.size)
    return code | 0x20 if c"A" <= code <= c"Z" else code


cdef inline void attach(const Unicode* unicode, code_t code, Folded* out) noexcept nogil:
    """Adds a mark, and rewrites the last letter and its marks in their canonical, composed form."""
    cdef code_t cluster[MAX_MARKS + 8]
    cdef Py_ssize_t start = out.size, first = MAX_MARKS + 7, i
    cdef int order = order_of(unicode, code)
    cdef code_t base = step_back(out, &start)
    cdef int kind = unicode.properties[base] & KIND
    if unicode.properties[code] & KIND == MARK and not (LETTER <= kind <= MARK or kind == UNSPACED):
        return  # a mark on no letter
    if not unicode.properties[code] & COMPOSES and order_of(unicode, base) <= order:
        append(code, out)
        return
    cluster[first] = code
    while order and order_of(unicode, base):
        if first <= 8:
            append(code, out)
            return
        first -= 1
        cluster[first] = base
        base = step_back(out, &start)
    cdef Codes parts = look_up(&unicode.decompositions, base) if order else Codes(NULL, 0)
    if parts.at == NULL:
        parts = Codes(&base, 1)
    first -= parts.size
    memcpy(cluster + first, parts.at, parts.size * sizeof(code_t))
    out.size = start
    out.rewritten_from = min(out.rewritten_from, start)
    for i in range(compose(unicode, cluster + first, MAX_MARKS + 8 - first)):
        append(cluster[first + i], out)


cdef inline Py_ssize_t compose(
    const Unicode* unicode, code_t* codes, Py_ssize_t size
) noexcept nogil:
    """Unicode's canonical ordering and composition, of one base and what follows it."""
    cdef Py_ssize_t i, j, kept = 1
    cdef code_t joined
    for i in range(2, size):
        j = i
        while j > 1 and order_of(unicode, codes[j - 1]) > order_of(unicode, codes[j]) > 0:
            codes[j - 1], codes[j] = codes[j], codes[j - 1]
            j -= 1
    for i in range(1, size):
        joined = 0
        if kept == 1 or 0 < order_of(unicode, codes[kept - 1]) < order_of(unicode, codes[i]):
            joined = composite(unicode, codes[0], codes[i])
        if joined:
            codes[0] = joined
        else:
            codes[kept] = codes[i]
            kept += 1
    return kept


cdef inline code_t composite(const Unicode* unicode, code_t first, code_t second) noexcept nogil:
    if 0x1100 <= first < 0x1113 and 0x1161 <= second < 0x1176:  # Hangul composes by arithmetic
        return 0xAC00 + ((first - 0x1100) * 21 + second - 0x1161) * 28
    if 0xAC00 <= first < 0xD7A4 and (first - 0xAC00) % 28 == 0 and 0x11A8 <= second < 0x11C3:
        return first + second - 0x11A7
    cdef Codes joined = look_up(&unicode.compositions, <int64_t>first << 21 | second)
    return joined.at[0] if joined.at else 0
