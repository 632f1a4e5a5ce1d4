"""Text that a spreadsheet would run, and the apostrophe that guards it in CSV and TSV.

A formula that already follows apostrophes gets one more, so reading undoes writing exactly.
"""

import numpy as np

import fasttextcat.io.arrow as arrow

_FORMULA = r"^'*(?:[\t\r]|[ \t\r\n]*[-=+@＝＋－＠](?s:.))"
_NUMBER = r"^'* *[-+](?:[0-9][0-9.,]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?%? *$"
_MAY_START_FORMULA = np.isin(np.arange(256), list(b"'=+-@\t\r\n \xef"))


def guard(cells: arrow.Array) -> tuple[arrow.Array, int]:
    """The cells, and how many of them got an apostrophe."""
    mask = _formulas(cells, _MAY_START_FORMULA[arrow.first_bytes(cells)])
    if not mask.any():
        return cells, 0
    return arrow.amend(cells, mask, lambda some: arrow.concatenate("'", some)), int(mask.sum())


def unguard(cells: arrow.Array) -> arrow.Array:
    mask = _formulas(cells, arrow.first_bytes(cells) == ord("'"))
    return arrow.amend(cells, mask, lambda some: arrow.replace(some, "^'('*)", r"\1", regex=True))


def _formulas(cells: arrow.Array, suspects: arrow.Mask) -> arrow.Mask:
    if suspects.any():
        some = arrow.pick(cells, suspects)
        suspects[suspects] = arrow.matches(some, _FORMULA) & ~arrow.matches(some, _NUMBER)
    return suspects
