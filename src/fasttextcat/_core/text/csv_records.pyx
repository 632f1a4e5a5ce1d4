"""Finds the rows and fields of CSV, and takes quotes off cells and puts them on.

Unlike the usual parsers, it refuses a field that opens with a quote and does not end with one,
since such a field would quietly swallow the records after it.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memchr, memcpy

from ..runtime.buffers cimport Buffer, room
from .spans cimport cursor, find, next_line, table_row

import numpy as np


cdef enum:
    ROW_WIDTH = 6
    FIELD_WIDTH = 3

cdef enum Outcome:
    WHOLE
    UNFINISHED  # the row goes on past the bytes at hand
    BAD_QUOTE

cdef struct Block:
    cursor base
    cursor end
    bint is_last
    uint8_t separator
    bint padded
    bint backslashes  # as in Spark's files, which have \" and \\ inside quotes

cdef struct Row:
    cursor at  # the next row or, at a bad quote, that quote
    Py_ssize_t first_field
    Py_ssize_t n_fields
    Py_ssize_t n_filled  # up to the last field that is not blank


cdef inline cursor find_byte(cursor at, cursor end, uint8_t byte) noexcept nogil:
    cdef cursor found = <cursor>memchr(at, byte, end - at)
    return found if found else end


cdef inline cursor closing_quote(cursor at, cursor end, uint8_t quote) noexcept nogil:
    while True:
        at = find_byte(at, end, quote)
        if end - at < 2 or at[1] != quote:
            return at
        at += 2


cdef inline cursor unescaped_quote(cursor at, cursor end, uint8_t quote) noexcept nogil:
    while at < end and at[0] != quote:
        at += 1 + (at[0] == b"\\" and end - at > 1)
    return at


cdef inline Py_ssize_t put_unescaped(char* out, cursor at, cursor end, int quote) noexcept nogil:
    cdef Py_ssize_t size = 0
    while at < end:
        at += at[0] == b"\\" and end - at > 1 and (at[1] == quote or at[1] == b"\\")
        out[size] = at[0]
        size, at = size + 1, at + 1
    return size


cdef inline cursor skip_spaces(cursor at, cursor end) noexcept nogil:
    while at < end and at[0] == b" ":
        at += 1
    return at


cdef inline bint is_blank(cursor at, cursor end) noexcept nogil:
    while at < end and (at[0] == b" " or 9 <= at[0] <= 13):
        at += 1
    return at == end


cdef int split_row(
    const Block* block, cursor at, int quote, Buffer fields, Row* row
) except -1 nogil:
    cdef cursor end = block.end, start, stop
    cdef bint is_quoted
    cdef int32_t* field
    row.n_fields = row.n_filled = 0
    while True:
        row.at = at = skip_spaces(at, end) if block.padded else at
        is_quoted = at < end and at[0] == quote
        start = at + is_quoted
        if is_quoted:
            if block.backslashes:
                stop = unescaped_quote(start, end, quote)
            else:
                stop = closing_quote(start, end, quote)
            if stop == end:
                return BAD_QUOTE if block.is_last else UNFINISHED
            at = stop + 1 if block.separator == b" " else skip_spaces(stop + 1, end)
            if at < end and at[0] != block.separator and at[0] not in b"\r\n":
                return BAD_QUOTE
        else:
            at = stop = find(at, end, block.separator, b"\n", b"\r", b"\r")
        if at == end and not block.is_last:
            return UNFINISHED
        field = table_row(fields, row.first_field + row.n_fields, FIELD_WIDTH)
        field[0], field[1], field[2] = start - block.base, stop - block.base, is_quoted
        row.n_fields += 1
        if not is_blank(start, stop):
            row.n_filled = row.n_fields
        if at == end or at[0] != block.separator:
            row.at = at + (at < end) + (end - at >= 2 and at[0] == b"\r" and at[1] == b"\n")
            return WHOLE
        at += 1


def split_rows(
    bytes data not None, Py_ssize_t start, Py_ssize_t stop, bint is_last, uint8_t separator,
    int quote, bint padded, Py_ssize_t plain_width, bint backslashes,
):
    """The whole rows that begin in data[start:stop], and their fields. `quote` may be -1.

    A row with a bad quote is read without quoting if it then has `plain_width` fields.
    The first table has a column for each row: its span, its first field, its number of fields,
    that number less the blank fields at its end, and the position of its bad quote or -1.
    The second has a column for each field: its span inside any quotes, and whether it has them.
    """
    cdef Buffer rows = Buffer(), fields = Buffer()
    cdef cursor base = data
    cdef Block block = Block(base, base + len(data), is_last, separator, padded, backslashes)
    cdef Row row = Row(base + start, 0, 0, 0)
    cdef cursor at, fault
    cdef Py_ssize_t n_rows = 0
    cdef int32_t* entry
    cdef int outcome
    with nogil:
        while row.at < base + stop:
            at, fault = row.at, NULL
            outcome = split_row(&block, at, quote, fields, &row)
            if outcome == BAD_QUOTE:
                fault = row.at
                if not is_last and find(fault, block.end, b"\n", b"\n", b"\r", b"\r") == block.end:
                    break
                if plain_width:
                    outcome = split_row(&block, at, -1, fields, &row)
                if outcome == WHOLE and row.n_fields == plain_width:
                    fault = NULL
                else:
                    row = Row(next_line(fault, block.end), row.first_field, 0, 0)
            if outcome == UNFINISHED:
                break
            entry = table_row(rows, n_rows, ROW_WIDTH)
            entry[0], entry[1], entry[2] = at - base, row.at - base, row.first_field
            entry[3], entry[4], entry[5] = row.n_fields, row.n_filled, fault - base if fault else -1
            row.first_field += row.n_fields
            n_rows += 1
    return (
        rows.into_array(n_rows * ROW_WIDTH, np.int32).reshape(-1, ROW_WIDTH).T,
        fields.into_array(row.first_field * FIELD_WIDTH, np.int32).reshape(-1, FIELD_WIDTH).T,
    )


def unquote(bytes data not None, const int32_t[:, :] fields, int quote, bint backslashes):
    """The text of some fields that `split_rows` found. Gives the bytes and their offsets."""
    offsets = np.zeros(fields.shape[1] + 1, np.int64)
    cdef int64_t[::1] text_ends = offsets[1:]
    cdef Buffer texts = Buffer()
    cdef cursor base = data
    cdef cursor at, end, stop
    cdef Py_ssize_t field, size = 0
    with nogil:
        for field in range(fields.shape[1]):
            size += fields[1, field] - fields[0, field]
        room(texts, size)
        size = 0
        for field in range(fields.shape[1]):
            at, end = base + fields[0, field], base + fields[1, field]
            if backslashes and fields[2, field]:
                size, at = size + put_unescaped(<char*>texts.data + size, at, end, quote), end
            while at < end:
                stop = find_byte(at, end, quote) if fields[2, field] else end
                stop += stop < end  # the first quote of a pair stays
                memcpy(texts.data + size, at, stop - at)
                size, at = size + (stop - at), stop + (stop < end)
            text_ends[field] = size
    return texts.into_array(size, np.uint8), offsets


def quote(const uint8_t[::1] data, const int32_t[::1] starts):
    """Each data[starts[i]:starts[i + 1]] as a cell. Gives the bytes and their offsets.

    Spreadsheets split on the separator of their locale, so any usual one calls for quotes.
    """
    offsets = np.zeros(starts.shape[0], np.int64)
    cdef int64_t[::1] cell_ends = offsets[1:]
    cdef Buffer cells = Buffer()
    cdef cursor base = &data[0] if data.shape[0] else <cursor>b""
    cdef cursor at, end, stop
    cdef Py_ssize_t row, size = 0
    cdef char* out
    with nogil:
        room(cells, data.shape[0] + data.shape[0] // 8 + 2 * starts.shape[0])
        for row in range(starts.shape[0] - 1):
            at, end = base + starts[row], base + starts[row + 1]
            out = <char*>room(cells, size + 2 * (end - at) + 2) + size
            if find(at, end, b'"', b",", b"\t", b"\r") == end and find_byte(at, end, b";") == end:
                out = <char*>memcpy(out, at, end - at) + (end - at)
            else:
                out[0] = b'"'
                out += 1
                while at < end:
                    stop = find_byte(at, end, b'"')
                    out = <char*>memcpy(out, at, stop - at) + (stop - at)
                    if stop < end:
                        out[0] = out[1] = b'"'
                        out += 2
                    at = stop + (stop < end)
                out[0] = b'"'
                out += 1
            size = cell_ends[row] = out - cells.data
    return cells.into_array(size, np.uint8), offsets
