"""Cuts a text stream into blocks of records, for a quick parser with an exact one behind it."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

import fasttextcat.io.arrow as arrow
from fasttextcat.errors import InputError
from fasttextcat.io.faults import BadRecord, decoded
from fasttextcat.io.reading.source import Records, Source
from fasttextcat.io.reading.stream import Stream

Row = TypeVar("Row")

LONGEST_RECORD = 512 << 20
_PIECES = 16  # a block that the quick parser refuses is tried again in this many
_SMALLEST_SPLIT = 1 << 17


class BlockParser:
    """Each method gets bytes that start at a record, and whether the input ends with them. It
    returns the whole records among them, and the number of bytes that those take.
    """

    def __init__(self, source: Source, line: int = 1) -> None:
        self.source = source
        self.line = line  # the number of the block's first line

    def quick(self, data: bytes, last: bool) -> tuple[Records, int] | None:
        """None if the block needs a closer look."""
        return None

    def exact(self, data: bytes, last: bool) -> tuple[Records, int]:
        raise NotImplementedError

    def count_lines(self, data: bytes, end: int) -> int:
        return count_lines(data, end)

    def __iter__(self) -> Iterator[Records]:
        stream, size = self.source.stream(), self.source.options.batch_bytes
        pieces: deque[bytes] = deque()
        pending, after_return, last = b"", False, False
        while not last:
            is_piece = bool(pieces)
            fresh = pieces.popleft() if pieces else stream.take(max(size, len(pending)))
            if after_return:  # a CR LF may lie across two blocks
                fresh, after_return = fresh.removeprefix(b"\n"), False
            data, last = pending + fresh, stream.ended and not pieces
            if not data:
                continue
            parsed = self.quick(data, last)
            if not parsed and not is_piece and len(fresh) > _SMALLEST_SPLIT:
                step = len(fresh) // _PIECES + 1
                pieces.extend(fresh[start : start + step] for start in range(0, len(fresh), step))
                last = False
                continue
            records, used = parsed or self.exact(data, last)
            self.line += self.count_lines(data, used)
            pending, after_return = data[used:], used == len(data) and data.endswith(b"\r")
            if len(pending) > LONGEST_RECORD:
                raise InputError(
                    f"{self.source.name}, line {self.line}: the record has no end within "
                    f"{LONGEST_RECORD >> 20} MB. Look for an unclosed quote, or check --format."
                )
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
        return rows, errors


def end_of_lines(data: bytes, last: bool = False, before: int | None = None) -> int:
    """Where the last whole line ends."""
    if last:
        return len(data)
    feed = data.rfind(b"\n", 0, before)
    return max(feed, data.rfind(b"\r", feed + 1, before)) + 1


def count_lines(data: bytes, end: int) -> int:
    codes = np.frombuffer(data, np.uint8, end)
    feeds = codes == ord("\n")
    count = np.count_nonzero(feeds)
    if data.find(b"\r", 0, end) >= 0:
        returns = codes == ord("\r")
        count += np.count_nonzero(returns[:-1] > feeds[1:]) + returns[-1]
    return int(count)


def split_lines(data: bytes, end: int, ending: bytes = b"\n") -> arrow.Array:
    """The lines of data[:end] with their endings, uncopied and unchecked."""
    ends_line = np.frombuffer(data, np.uint8, end) == ending[0]
    ends_line[-1:] = True
    return arrow.from_bytes(data, np.concatenate([[0], np.flatnonzero(ends_line) + 1]))


def first_lines(stream: Stream, enough: Callable[[bytes], object]) -> bytes:
    """The stream's first whole lines, read until they are `enough`, and left to be read again."""
    data = b""
    while True:
        data += stream.take(max(1 << 16, len(data)))
        lines = data[: end_of_lines(data, stream.ended)]
        if stream.ended or enough(lines):
            stream.put_back(data)
            return lines
