"""How a delimited file marks its fields, and where its records end."""

import re

import numpy as np

from fasttextcat.errors import InputError
from fasttextcat.io.arrow import byte_set
from fasttextcat.io.faults import BadRecord, excerpt
from fasttextcat.io.reading.blocks import end_of_lines

NO_SEPARATOR = "\x1f"  # for a table of one column, whose commas are text
LINE = re.compile(rb"([^\r\n]*+)(?:\r\n|\r|\n|\Z)")

_SPELLINGS = {"tab": "\t", "\\t": "\t", "space": " ", "none": ""}


class Unfinished(Exception):
    """The record goes on past the bytes at hand."""


class BadQuote(BadRecord):
    def __init__(self, data: bytes, start: int) -> None:
        line = LINE.match(data, start)
        assert line
        super().__init__(
            f"the field {excerpt(line[1])} opens with a quote but does not end with one. Double "
            "the quotes inside a quoted field, or pass --quote none if quotes are plain text."
        )
        self.resume = line.end()


def character(option: str, value: str) -> str:
    value = _SPELLINGS.get(value.lower(), value)
    if len(value) > 1 or not value.isascii() or value.isalnum() or value in ("\r", "\n", "\0"):
        raise InputError(f"{option} must be one ASCII symbol, 'tab' or 'none', not {value!r}.")
    return value


class Dialect:
    def __init__(self, separator: str, quote: str, *, padded: bool = False) -> None:
        """`padded` says that the spaces after a separator belong to it."""
        self.separator, self.quote, self.padded = separator.encode(), quote.encode(), padded
        between, mark = re.escape(self.separator), re.escape(self.quote)
        lead = b" *+" if padded else b""
        trail = b"" if separator == " " else b" *+"
        quoted = b"%b((?:[^%b]++|%b%b)*+)%b" % ((mark,) * 5) + trail if quote else b"(?!)()"
        plain = (b"(?!%b)" % mark if quote else b"") + b"([^%b\r\n]*+)" % between
        self._field = re.compile(b"%b(?:%b|%b)(%b|\r\n|\r|\n|\\Z)" % (lead, quoted, plain, between))
        self._unclosed = re.compile(b"%b%b(?:[^%b]++|%b%b)*+\\Z" % (lead, *(mark or b"x",) * 4))
        self._beside_field = byte_set(self.separator + b"\r\n")
        self._beside_quote = byte_set(self.separator + b"\r\n" + self.quote)

    def split(self, data: bytes, start: int, last: bool) -> tuple[list[bytes], int]:
        """The fields of the record at `start`, and where the next record starts."""
        fields = []
        while True:
            match = self._field.match(data, start)
            if not match:
                fault = BadQuote(data, start)
                cut_short = fault.resume > end_of_lines(data) or self._unclosed.match(data, start)
                raise Unfinished if cut_short and not last else fault
            quoted, plain, ending = match.groups()
            if not ending and not last:
                raise Unfinished
            fields.append(plain if quoted is None else quoted.replace(self.quote * 2, self.quote))
            start = match.end()
            if ending != self.separator:
                return fields, start

    def quoted_spans(self, data: bytes, end: int) -> np.ndarray | None:
        """Rising positions, an odd number of which lie before any byte that is inside quotes.

        None if a quoted field is malformed. Arrow's parser would take such a field quietly, and
        with it the records that follow.
        """
        if not self.quote or data.find(self.quote, 0, end) < 0:
            return np.empty(0, np.intp)
        codes = np.frombuffer(data, np.uint8, end)
        marks = np.flatnonzero(codes == self.quote[0])
        # Clipping makes a quote at either end of the block its own neighbour, which passes.
        opening = self._beside_quote.take(codes.take(marks[::2] - 1, mode="clip"))
        closing = self._beside_quote.take(codes.take(marks[1::2] + 1, mode="clip"))
        return marks if opening.all() and closing.all() else self._switches(codes, marks)

    def _switches(self, codes: np.ndarray, marks: np.ndarray) -> np.ndarray | None:
        """The quotes that open and close fields, in a block that also has some as plain text.

        A run of an even number of quotes changes nothing. An odd run at a field's start switches
        between outside and inside, and any other odd run leaves the parser outside.
        """
        firsts = np.flatnonzero(np.diff(marks, prepend=-2) > 1)
        starts, lengths = marks[firsts], np.diff(firsts, append=len(marks))
        ends, odd = starts + lengths, lengths % 2 == 1
        at_start = self._beside_field[codes[starts - 1]] | (starts == 0)
        at_end = self._beside_field[codes.take(ends, mode="clip")] | (ends == len(codes))
        turns = np.cumsum(odd & at_start)
        inside = (turns - np.maximum.accumulate(np.where(odd & ~at_start, turns, 0))) % 2 == 1
        was_inside = np.concatenate([[False], inside[:-1]])
        closes = ~inside & (was_inside | at_start)
        return None if (closes & ~at_end).any() else starts[inside != was_inside]
