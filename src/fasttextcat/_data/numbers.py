"""Numbers as people type them."""

import re
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from unicodedata import category, normalize

import numpy as np

from fasttextcat._base.arrays import Doubles
from fasttextcat._data.labels import is_missing

NUMBER_TYPES = (Real, Decimal, np.bool_)
DECIMAL_MARKS = (".", ",")

_LARGEST = 10**308
_NOT_A_NUMBER = "which is not a number. Correct that cell, or leave it empty."
_IN_DOUBT = (
    "in which the mark may set off thousands or decimals. Write the numbers with no mark for "
    "thousands, and with a point for decimals."
)
_NO_NUMBER = {"", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
_CURRENCY_CODE = re.compile(r"^[A-Z]{3}(?=[ \d(+-])|(?<=[ \d)])[A-Z]{3}$")
_GROUPING_SPACE = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# G sets off groups of digits, and D the decimals.
_FORM = r"[+-]?(inf|(?=D?\d)(\d*|[1-9]\d{0,2}(G\d{2,3})*G\d{3})(D\d*)?(e[+-]?\d+)?)"
_FORMS = {
    ".": re.compile(_FORM.replace("G", ",").replace("D", r"\.")),
    ",": re.compile(_FORM.replace("G", r"\.").replace("D", ",")),
}


def read_numbers(
    cells: Sequence[object], usual_mark: str | None
) -> tuple[Doubles, str | None, dict[int, str]]:
    """Each cell's number or NaN, the decimal mark if that is known, and what is wrong with any.

    A cell such as 1,234 is read by the mark that the other cells show, or else by `usual_mark`.
    """
    numbers, doubtful, marks, problems = np.full(len(cells), np.nan), {}, set[str](), {}
    for place, cell in enumerate(cells):
        if not isinstance(cell, str):
            if isinstance(cell, int):
                numbers[place] = max(min(cell, _LARGEST), -_LARGEST)
            elif isinstance(cell, NUMBER_TYPES):
                numbers[place] = cell
            elif not is_missing(cell):
                problems[place] = _NOT_A_NUMBER
        elif (digits := _bare(cell)) is None:
            continue
        elif _EITHER_WAY.fullmatch(digits):
            doubtful[place] = digits
        elif fitting := [mark for mark, form in _FORMS.items() if form.fullmatch(digits)]:
            numbers[place] = _with_mark(digits, fitting[0])
            marks.update(fitting if len(fitting) == 1 else ())
        else:
            problems[place] = _NOT_A_NUMBER
    mark = marks.pop() if len(marks) == 1 else None if marks else usual_mark
    for place, digits in doubtful.items():
        if mark is None and ("," in digits or marks):
            problems[place] = _IN_DOUBT
        else:
            numbers[place] = _with_mark(digits, mark or ".")
    return numbers, mark, problems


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
