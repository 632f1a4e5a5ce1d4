"""Cuts a text stream into blocks of records, and reports the bad ones by their lines."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
import pyarrow as pa

import fasttextcat.io.arrow as arrow
from fasttextcat._core.text.spans import line_offsets
from fasttextcat.errors import InputError
from fasttextcat.io.faults import BadRecord, decoded
from fasttextcat.io.reading.source import Records, Source, Wanted
from fasttextcat.io.reading.stream import Stream

Row = TypeVar("Row")
Problems = dict[int, BadRecord]  # by row of the block

LONGEST_RECORD = 512 << 20


class BlockParser(ABC):
    def __init__(self, source: Source, line: int = 1) -> None:
        self.source = source
        self.line = line  # the number of the block's first line

    @abstractmethod
    def parse(self, data: bytes, last: bool) -> tuple[Records, int]:
        """The whole records at the start of `data`, and the number of bytes that those take.

        `last` says that the input ends here. This moves `line` past the records.
        """

    def __iter__(self) -> Iterator[Records]:
        stream = self.source.stream()
        size = min(self.source.options.batch_bytes, LONGEST_RECORD)  # positions have 32 bits
        pending, after_return, last = b"", False, False
        while not last:
            data, last = stream.extend(pending, max(size, _more_than(pending))), stream.ended
            if after_return:  # a CR LF may lie across two blocks
                data, after_return = data.removeprefix(b"\n"), False
            if not data:
                continue
            records, used = self.parse(data, last)
            pending, after_return = data[used:], used == len(data) and data.endswith(b"\r")
            if len(pending) > LONGEST_RECORD:
                raise _too_long(f"{self.source.name}, line {self.line}")
            yield records

    def parse_lines(
        self, lines: list[bytes], parse: Callable[[str], Row | None], bad_row: Row
    ) -> tuple[list[Row], dict[int, str]]:
        """The rows of a format with a record a line, and the reasons for the bad ones."""
        rows: list[Row] = []
        errors = {}
        for number, line in enumerate(lines, self.line):
            try:
                row = parse(decoded(line))
            except BadRecord as problem:
                errors[len(rows)] = self.source.reject(f"line {number}", problem)
                row = bad_row
            if row is not None:
                rows.append(row)
        self.line += len(lines)
        return rows, errors

    def as_utf8(self, cells: arrow.Array, problems: Problems) -> arrow.Array:
        """The cells with U+FFFD for each byte that is not UTF-8, which makes its row a problem."""
        try:
            cells.validate(full=True)
        except pa.ArrowInvalid:
            texts = arrow.to_bytes(cells)
            for row, text in enumerate(texts):
                try:
                    decoded(text or b"")
                except BadRecord as problem:
                    problems.setdefault(row, problem)
                    texts[row] = text.decode(errors="replace").encode()
            return arrow.from_encoded(texts)
        return cells

    def records(
        self,
        columns: dict[Wanted, arrow.Array],
        is_record: arrow.Mask,
        problems: Problems,
        line_of: Callable[[int], int],
    ) -> Records:
        """The rows that are records. A bad one loses its text and label, and keeps the rest."""
        rows, errors = np.flatnonzero(is_record), {}
        for row in sorted(problems):
            reason = self.source.reject(f"line {line_of(row)}", problems[row])
            errors[int(np.searchsorted(rows, row))] = reason
        if errors or len(rows) < len(is_record):
            good = rows.copy()
            good[list(errors)] = -1
            for wanted, column in columns.items():
                columns[wanted] = arrow.take(
                    column, rows if wanted.role in ("id", "keep") else good
                )
        return Records(len(rows), columns, errors)


def _too_long(place: str) -> InputError:
    return InputError(
        f"{place}: the record has no end within {LONGEST_RECORD >> 20} MB. "
        "Look for an unclosed quote, or check --format."
    )


def _more_than(held: bytes) -> int:
    """How much to read next: as much again, but only just past the limit."""
    return min(len(held), LONGEST_RECORD + 1 - len(held))


def whole_record(stream: Stream) -> bytes:
    data = bytearray()
    while part := stream.take(1 << 20):
        data += part
        if len(data) > LONGEST_RECORD:
            raise _too_long(stream.name)
    return bytes(data)


def end_of_lines(data: bytes, last: bool = False) -> int:
    """Where the last whole line ends."""
    if last:
        return len(data)
    feed = data.rfind(b"\n")
    return max(feed, data.rfind(b"\r", feed + 1)) + 1


def count_lines(data: bytes, end: int) -> int:
    return len(line_offsets(data, end)) - 1


def first_lines(stream: Stream, enough: Callable[[bytes], object]) -> bytes:
    """The stream's first whole lines, read until they are `enough`, and left to be read again."""
    data = b""
    while True:
        data += stream.take(max(1 << 16, _more_than(data)))
        lines = data[: end_of_lines(data, stream.ended)]
        if stream.ended or enough(lines):
            stream.put_back(data)
            return lines
        if len(data) > LONGEST_RECORD:
            raise _too_long(f"{stream.name}, line {count_lines(lines, len(lines)) + 1}")
