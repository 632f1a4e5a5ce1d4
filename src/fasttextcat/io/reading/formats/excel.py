"""Excel and OpenDocument workbooks. Every cell is read as text, as it would be from CSV."""

from __future__ import annotations

import datetime
import io
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

import fasttextcat.io.arrow as arrow
from fasttextcat.errors import InputError, needs_extra
from fasttextcat.io.options import fold
from fasttextcat.io.reading.header_row import header_position
from fasttextcat.io.reading.source import HEADER_SEARCH_ROWS, Records, Source

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_BATCH_ROWS = 8192


class _Typed(str):
    """The text of a cell that holds a number, a truth value or a time."""

    kind: str


class _Table(NamedTuple):
    names: list[str]
    rows: list[list[str]]
    rows_above: int = 0


def read(source: Source) -> Iterator[Records]:
    table = _choose_table(source, _sheets(source))
    body = [row for row in table.rows if row != table.names or len(row) == 1]
    source.count("repeats of the header, skipped", len(table.rows) - len(body))
    positions = source.locate(table.names)
    if any(wanted.role == "label" for wanted in positions):  # else answers must line up
        body = list(filter(_is_filled, body))
    source.count("rows skipped above the header", table.rows_above)
    for start in range(0, len(body), _BATCH_ROWS):
        rows = body[start : start + _BATCH_ROWS]
        columns = {
            wanted: _column(
                [row[i] if i < len(row) else "" for row in rows],
                keeps_types=wanted.role == "keep" and source.output_format == "excel",
            )
            for wanted, i in positions.items()
        }
        yield Records(len(rows), columns)


def _column(cells: list[str], keeps_types: bool) -> arrow.Array:
    texts = arrow.from_strings(cells)
    if not keeps_types:
        return texts
    kinds = arrow.from_strings([cell.kind if isinstance(cell, _Typed) else "str" for cell in cells])
    return pa.StructArray.from_arrays([kinds, texts], fields=list(arrow.CELL))


def _sheets(source: Source) -> dict[str, list[list[str]]]:
    """The rows from the first value to the last, of each sheet that may hold the table."""
    with needs_extra("excel", "Reading a workbook"):
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    data, chosen = source.stream(binary=True).take_all(), source.options.sheet
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if chosen is None:
            shown = SheetVisibleEnum.Visible
            names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == shown]
        else:
            names = [name for name in book.sheet_names if fold(name) == fold(chosen)]
        sheets = {name: _rows(_sheet(book, name)) for name in names}
    except CalamineError as error:
        raise InputError(
            f"{source.name} cannot be read as a workbook: {error if data else 'it is empty'}. "
            "If it is another kind of file, say which with --format."
        ) from None
    if not sheets:
        raise InputError(
            f"{source.name} has no sheet {'that is visible' if chosen is None else repr(chosen)}. "
            f"Its sheets are {book.sheet_names}; choose one with --sheet."
        )
    return sheets


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    from python_calamine import MergedCellsNotSupported

    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _rows(sheet: CalamineSheet) -> list[list[str]]:
    rows = [[_typed(cell) for cell in row] for row in sheet.to_python()]
    first_row, first_column = sheet.start or (0, 0)
    # A cell merged downwards, as a label often is, speaks for each of its rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        column, covered = left - first_column, rows[top - first_row : bottom - first_row + 1]
        if top >= first_row and covered and 0 <= column < len(covered[0]):
            for row in covered[1:]:
                row[column] = covered[0][column] if any(row) else ""
    filled = [number for number, row in enumerate(rows) if _is_filled(row)]
    return rows[filled[0] : filled[-1] + 1] if filled else []


def _is_filled(row: list[str]) -> bool:
    return any(map(str.strip, row))


def _typed(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    text = _Typed(_shown(cell))
    text.kind = type(cell).__name__
    return text


def _shown(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.isoformat(" ") if isinstance(cell, datetime.datetime) else str(cell)


def _choose_table(source: Source, sheets: dict[str, list[list[str]]]) -> _Table:
    tables = {name: table for name, rows in sheets.items() if (table := _table(source, rows))}
    if not tables:
        tops = [row for rows in sheets.values() for row in rows[:HEADER_SEARCH_ROWS]]
        raise source.no_header(tops)
    filled = [name for name, table in tables.items() if table.rows] or list(tables)[:1]
    if len(filled) > 1:
        raise InputError(
            f"{source.name} has these columns in the sheets {filled}. Choose one with --sheet."
        )
    return tables[filled[0]]


def _table(source: Source, rows: list[list[str]]) -> _Table | None:
    if not source.options.has_header:
        return _Table(source.given_names(len(rows[0])), rows) if rows else None
    if (number := header_position(source, rows[:HEADER_SEARCH_ROWS])) is None:
        return None
    return _Table(rows[number], rows[number + 1 :], sum(map(_is_filled, rows[:number])))
