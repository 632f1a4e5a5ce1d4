"""Finds a delimited file's header, and with it the separator."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from fasttextcat.errors import InputError
from fasttextcat.io.faults import BadRecord, decoded
from fasttextcat.io.reading.blocks import count_lines, first_lines
from fasttextcat.io.reading.formats.dialect import NO_SEPARATOR, Dialect, Rows, character
from fasttextcat.io.reading.header_row import header_position
from fasttextcat.io.reading.source import HEADER_SEARCH_ROWS, Source

_LINE = re.compile(rb"([^\r\n]*+)(?:\r\n|\r|\n|\Z)")
_EXCEL_HINT = re.compile(rb'\s*"?sep=(.)"?[\r\n]', re.IGNORECASE)


class Header(NamedTuple):
    names: list[str]
    dialect: Dialect
    first_line: int  # of the records
    is_quoted: bool  # which shows that the file's writer quotes


class _Row(NamedTuple):
    cells: list[str]
    dialect: Dialect
    start: int
    end: int


def read_header(source: Source) -> Header:
    """Leaves the stream at the first record."""
    stream, has_header = source.stream(), source.options.has_header
    head = first_lines(
        stream,
        lambda lines: (
            _first_fit(source, lines) or count_lines(lines, len(lines)) > HEADER_SEARCH_ROWS
        ),
    )
    row = _first_fit(source, head)
    if row is None:
        raise _no_header(source, head)
    names = row.cells if has_header else source.given_names(len(row.cells))
    above = [line for line in head[: row.start].splitlines(True) if not _EXCEL_HINT.match(line)]
    source.count("lines skipped above the header", has_header * sum(map(_has_words, above)))
    skipped = row.end if has_header else 0
    if skipped:
        stream.take(skipped)
    separator, quote = row.dialect.separator, row.dialect.quote
    if len(names) == 1 and source.options.separator is None:
        separator = NO_SEPARATOR
    line = head[row.start : row.end].rstrip()
    padded = separator != " " and 0 < len(names) - 1 <= line.count(separator.encode() + b" ")
    dialect = Dialect(separator, quote, padded=padded and has_header)
    is_quoted = has_header and bool(quote) and line.startswith(quote.encode())
    return Header(names, dialect, 1 + count_lines(head, skipped), is_quoted)


def _has_words(line: bytes) -> bool:
    return bool(line.strip(b' \t\r\n,;|"'))


def _first_fit(source: Source, head: bytes) -> _Row | None:
    readings = _readings(source, head)
    if source.options.has_header:
        row = next((r for rows in readings for r in rows if source.has_columns(r.cells)), None)
        if row is None or not _has_words(head[: row.start]):
            return row
        table = [r for rows in _readings(source, head) for r in rows if r.dialect == row.dialect]
        return None if header_position(source, [r.cells for r in table]) is None else row
    # With no names to go by, the separator is the one that gives the most rows the same width.
    sample = [rows for rows in readings if rows]
    widths = Counter((row.dialect, len(row.cells)) for rows in sample for row in rows)

    def agreement(row: _Row) -> int:
        width = len(source.given_names(len(row.cells)))
        return widths[row.dialect, width] if width > 1 else 0

    return max(sample[0], key=agreement) if sample else None


def _readings(source: Source, head: bytes) -> Iterator[list[_Row]]:
    """Each of the first rows that are not empty, split by every separator that it may have."""
    options = source.options
    quote = '"' if options.quote is None else character("--quote", options.quote)
    if options.separator is not None:
        separators = character("--separator", options.separator) or NO_SEPARATOR
    elif (hint := _EXCEL_HINT.match(head)) and hint[1] in b",;|\t:":
        separators = hint[1].decode()
    else:
        separators = "\t,;|" if source.format == "tsv" else ",;\t|"
    if quote and quote in separators:
        raise InputError(f"{quote!r} cannot be both the separator and the quote.")
    dialects = [Dialect(mark, quote, padded=mark != " ") for mark in separators]
    for line in islice(_LINE.finditer(head), HEADER_SEARCH_ROWS):
        if not _has_words(line[1]):
            continue
        rows = []
        for dialect in dialects:
            one = Rows(head, line.start(), line.start() + 1, True, dialect)
            if one.bad_quotes[0] < 0:
                rows.append(_Row(one.cells(0), dialect, line.start(), int(one.ends[0])))
        yield sorted(rows, key=lambda row: len(row.cells) == 1)


def _no_header(source: Source, head: bytes) -> InputError:
    for line in head.splitlines()[:1]:
        try:
            decoded(line)
        except BadRecord as problem:
            return InputError(f"{source.name}, line 1: {problem}")
    rows = []
    for readings in _readings(source, head):
        if not any(source.has_columns(row.cells) for row in readings):  # else it is a record
            rows += [row.cells for row in readings]
    if head.strip() and not rows:
        return InputError(f"{source.name} has no row that can be read. Check --quote.")
    return source.no_header(
        rows, " If these look wrong, check --format, --separator and --encoding."
    )
