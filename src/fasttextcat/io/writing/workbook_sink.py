"""Puts columns into an Excel workbook. Text is written as text, so no cell is a formula."""

import re
import shutil
from collections.abc import Mapping, Sequence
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
        self._n_rows = 0
        self._add_row(names, names)

    def write(self, columns: Mapping[str, arrow.Array]) -> None:
        for row in zip(*map(_cells, columns.values()), strict=True):
            self._add_row(list(columns), row)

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

    def _add_row(self, names: Sequence[str], cells: Sequence[str | float | None]) -> None:
        if self._n_rows == _MOST_ROWS:
            raise InputError(f"A sheet holds {_MOST_ROWS:,} rows, and there are more. {_REMEDY}")
        for column, cell in enumerate(cells):
            if isinstance(cell, float):
                self._sheet.write_number(self._n_rows, column, cell)
            elif cell and len(cell.encode("utf-16-le")) > 2 * _LONGEST_CELL:
                raise InputError(
                    f"{excerpt(cell)} in {names[column]!r} is longer than the {_LONGEST_CELL:,} "
                    f"characters that a cell holds. {_REMEDY}"
                )
            elif cell:
                self._sheet.write_string(self._n_rows, column, cell)
        self._n_rows += 1


def _cells(column: arrow.Array) -> list[str | float | None]:
    """Ids that were read from a workbook as text become numbers again, so that look-ups match."""
    if pa.types.is_floating(column.type):
        return [text and float(text) for text in rendering.json_values(column).to_pylist()]
    texts = rendering.plain_text(column).to_pylist()
    return [float(text) if text and _WHOLE_NUMBER.fullmatch(text) else text for text in texts]
