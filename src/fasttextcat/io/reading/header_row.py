"""Tells a table's header from a record in which some cell happens to be a column's name."""

import re
from collections.abc import Sequence

from fasttextcat.io.reading.source import Source

_NAME = re.compile(r"[^\W\d][\w.()/#-]*(?: [\w.()/#-]+){0,2}")

Cells = Sequence[str]


def header_position(source: Source, rows: Sequence[Cells]) -> int | None:
    """Which of a table's first rows names the wanted columns."""
    for position, row in enumerate(rows):
        if source.has_columns(row):
            return None if _is_record(source, rows, position) else position
    return None


def _is_record(source: Source, rows: Sequence[Cells], position: int) -> bool:
    row, found = rows[position], source.find(rows[position])
    width = max(len(_filled(row)), 2)
    above = [other for other in rows[:position] if len(_filled(other)) >= width]
    if len(found) > 1 or not any(map(_could_be_header, above)):
        return False
    [[column, *_]] = found.values()
    recurs = any(other != row and row[column] in other for other in rows[position + 1 :])
    return recurs or not _could_be_header(row) or len(above) == position > 1


def _filled(row: Cells) -> list[str]:
    return list(filter(None, map(str.strip, row)))


def _could_be_header(row: Cells) -> bool:
    return all(map(_NAME.fullmatch, _filled(row)))
