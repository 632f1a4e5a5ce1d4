"""Numbers as people type them."""

import re
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from unicodedata import category, normalize

import numpy as np

from fasttextcat._base.arrays import Doubles
from fasttextcat._data.labels import is_missing
from fasttextcat.errors import InputError

NUMBER_TYPES = (Real, Decimal, np.bool_)
DECIMAL_MARKS = (".", ",")

_NO_NUMBER = {"", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
_CURRENCY_CODE = re.compile(r"^[A-Z]{3}(?=[ \d(+-])|(?<=[ \d)])[A-Z]{3}$")
_GROUPING_SPACE = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_FORM = r"[+-]?(\d*|[1-9]\d{0,2}(G\d{2,3})*G\d{3})(D\d*)?(e[+-]?\d+)?"  # G groups, D is decimal
_FORMS = {
    ".": re.compile(_FORM.replace("G", ",").replace("D", r"\.")),
    ",": re.compile(_FORM.replace("G", r"\.").replace("D", ",")),
}


def read_numbers(
    cells: Sequence[object], column: str, usual_mark: str | None
) -> tuple[Doubles, str | None]:
    """Each cell's number or NaN, and the column's decimal mark if that is known.

    A cell such as 1,234 is read by the mark that the other cells show, or else by `usual_mark`.
    """
    numbers, typed, doubtful, marks = np.full(len(cells), np.nan), {}, [], set[str]()
    for place, cell in enumerate(cells):
        if isinstance(cell, str):
            typed[place] = cell
        elif isinstance(cell, NUMBER_TYPES):
            numbers[place] = cell
        elif not is_missing(cell):
            raise _no_number(column, cell)
    for place, cell in typed.items():
        if (digits := _bare(cell)) is None:
            continue
        if _EITHER_WAY.fullmatch(digits):
            doubtful.append((place, digits))
            continue
        fitting = [mark for mark, form in _FORMS.items() if form.fullmatch(digits)]
        if not fitting or not any(map(str.isdigit, digits.partition("e")[0])):
            raise _no_number(column, cell)
        numbers[place] = _with_mark(digits, fitting[0])
        marks.update(fitting if len(fitting) == 1 else ())
    mark = marks.pop() if len(marks) == 1 else None if marks else usual_mark
    for place, digits in doubtful:
        if mark is None and ("," in digits or marks):
            raise InputError(
                f"The column {column!r} has {typed[place]!r}, in which the mark may set off "
                "thousands or decimals. Write the numbers with no mark for thousands, and with a "
                "point for decimals."
            )
        numbers[place] = _with_mark(digits, mark or ".")
    return numbers, mark


def _bare(cell: str) -> str | None:
    """The sign, digits and marks, without a currency or a percent sign. None if there is none."""
    if not cell.replace(".", "").isdecimal():
        cell = normalize("NFKC", cell).strip()
        if cell.lower() in _NO_NUMBER:
            return None
        cell = "".join(c for c in _CURRENCY_CODE.sub("", cell) if category(c) != "Sc" and c != "%")
        cell = _GROUPING_SPACE.sub("", cell.strip().lower().replace("−", "-"))
        cell = re.sub(r"^([+-]) +", r"\1", re.sub(r"^\( *(.*?) *\)$", r"-\1", cell))
    return cell


def _with_mark(digits: str, mark: str) -> float:
    return float(digits.replace("," if mark == "." else ".", "").replace(",", "."))


def _no_number(column: str, cell: object) -> InputError:
    return InputError(
        f"The column {column!r} has {cell!r:.60}, which is not a number. Correct that cell, or "
        "leave it empty."
    )
