"""How a delimited file marks its fields."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import fasttextcat.io.arrow as arrow
from fasttextcat._core.text.csv_records import split_rows, unquote
from fasttextcat.errors import InputError

NO_SEPARATOR = "\x1f"  # for a table of one column, whose commas are text

_SPELLINGS = {"tab": "\t", "\\t": "\t", "space": " ", "none": ""}


def character(option: str, value: str) -> str:
    value = _SPELLINGS.get(value.lower(), value)
    if len(value) > 1 or not value.isascii() or value.isalnum() or value in ("\r", "\n", "\0"):
        raise InputError(f"{option} must be one ASCII symbol, 'tab' or 'none', not {value!r}.")
    return value


class Dialect(NamedTuple):
    separator: str
    quote: str
    padded: bool = False  # whether the spaces after a separator belong to it
    plain_width: int = 0  # a row with a bad quote and this many fields is read without quoting
    backslashes: bool = False  # whether a quote inside quotes is \", as Spark writes it


class Rows:
    """The whole rows that begin in data[start:stop]. `last` says that the input ends with data."""

    def __init__(self, data: bytes, start: int, stop: int, last: bool, dialect: Dialect) -> None:
        self._data, self._quote = data, ord(dialect.quote) if dialect.quote else -1
        self._backslashes = dialect.backslashes
        marks = ord(dialect.separator), self._quote, dialect.padded, dialect.plain_width
        rows, self._fields = split_rows(data, start, stop, last, *marks, dialect.backslashes)
        # `filled` is the width less any blank fields at the end. A bad quote is a position, or -1.
        self.starts, self.ends, self._firsts, self.widths, self.filled, self.bad_quotes = rows

    def written(self, row: int) -> bytes:
        return self._data[self.starts[row] : self.ends[row]]

    def cells(self, row: int) -> list[str]:
        first = self._firsts[row]
        cells = self._texts(self._fields[:, first : first + self.widths[row]])
        return [cell.decode(errors="replace") for cell in arrow.to_bytes(cells)]

    def column(self, position: int, present: arrow.Mask) -> arrow.Array:
        """The cells at one position, not yet checked for UTF-8; null where not `present`."""
        return self._texts(self.fields(position, present), present)

    def fields(self, position: int, present: arrow.Mask) -> NDArray[np.int32]:
        """The start, the end and the quotedness of those cells; zeros where not `present`."""
        if not present.any():
            return np.zeros((3, len(present)), np.int32)
        fields = self._fields.T.take(self._firsts + position, 0, mode="clip")
        fields[~present] = 0
        return fields.T

    def _texts(self, fields: NDArray[np.int32], present: arrow.Mask | None = None) -> arrow.Array:
        return arrow.from_bytes(
            *unquote(self._data, fields, self._quote, self._backslashes), present
        )
