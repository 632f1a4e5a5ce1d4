"""Puts columns into an Excel workbook. Text is written as text, so no cell is a formula."""

import datetime
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import pyarrow as pa

import fasttextcat.io.arrow as arrow
from fasttextcat.errors import InputError, needs_extra
from fasttextcat.io.faults import excerpt
from fasttextcat.io.writing import rendering

_MOST_ROWS, _LONGEST_CELL = 1_048_576, 32_767
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,10}")  # that Excel shows with all its digits
_REMEDY = "Write .csv, .jsonl or .parquet instead."
Cell = str | float | datetime.date | datetime.time | datetime.timedelta | None
_SHOWN_AS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


class WorkbookSink:
    def __init__(self, file: BinaryIO, names: Sequence[str]) -> None:
        with needs_extra("excel", "Writing a workbook"):
            from xlsxwriter import Workbook

        self._file = file
        self._scratch = TemporaryDirectory(ignore_cleanup_errors=True)
        self._path = Path(self._scratch.name, "book.xlsx")
        options = {"constant_memory": True, "tmpdir": self._scratch.name}
        self._book = Workbook(self._path, options)
        self._sheet = self._book.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_column(0, len(names) - 1, 18)
        self._styles = {k: self._book.add_format({"num_format": v}) for k, v in _SHOWN_AS.items()}
        self._names, self._n_rows = names, 0
        self._add_row(names)

    def prepare(self, columns: Mapping[str, arrow.Array]) -> Callable[[], None]:
        def write() -> None:
            for row in zip(*map(_cells, columns.values()), strict=True):
                self._add_row(row)

        return write

    def close(self) -> None:
        from xlsxwriter.exceptions import FileCreateError, FileSizeError

        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError
        except FileSizeError:
            raise InputError(f"The answers are too large for a workbook. {_REMEDY}") from None
        with open(self._path, "rb") as book:
            shutil.copyfileobj(book, self._file)

    def abandon(self) -> None:
        self._scratch.cleanup()

    def _add_row(self, cells: Sequence[Cell]) -> None:
        if self._n_rows == _MOST_ROWS:
            raise InputError(f"A sheet holds {_MOST_ROWS:,} rows, and there are more. {_REMEDY}")
        for column, cell in enumerate(cells):
            if isinstance(cell, datetime.date | datetime.time | datetime.timedelta):
                self._sheet.write_datetime(self._n_rows, column, cell, self._styles[type(cell)])
            elif isinstance(cell, int | float):
                self._sheet.write(self._n_rows, column, cell)
            elif cell and len(cell.encode("utf-16-le")) > 2 * _LONGEST_CELL:
                raise InputError(
                    f"{excerpt(cell)} in {self._names[column]!r} is longer than the "
                    f"{_LONGEST_CELL:,} characters that a cell holds. {_REMEDY}"
                )
            elif cell:
                self._sheet.write_string(self._n_rows, column, cell)
        self._n_rows += 1


def _cells(column: arrow.Array) -> list[Cell]:
    """Ids that were read from CSV as text become numbers again, so that look-ups match."""
    if column.type == arrow.CELL:
        return list(map(_as_it_was, *(part.to_pylist() for part in column.flatten())))
    if pa.types.is_floating(column.type):
        return [text and float(text) for text in rendering.json_values(column).to_pylist()]
    texts = rendering.plain_text(column).to_pylist()
    return [float(text) if text and _WHOLE_NUMBER.fullmatch(text) else text for text in texts]


def _as_it_was(kind: str, text: str) -> Cell:
    if kind in ("date", "datetime", "time"):
        return getattr(datetime, kind).fromisoformat(text)
    if kind == "timedelta":  # as in "-1 day, 2:30:00"
        days, _, clock = text.rpartition(", ")
        hours, minutes, seconds = map(float, clock.split(":"))
        return datetime.timedelta(int(days.partition(" ")[0] or 0), seconds, 0, 0, minutes, hours)
    return text if kind == "str" else text == "TRUE" if kind == "bool" else float(text)
