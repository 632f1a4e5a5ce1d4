"""Text that a spreadsheet would run, and the apostrophe that guards it in CSV and TSV."""

import re

# Both Arrow and Python read these patterns.
FORMULA = r"^(?:[\t\r]|[ \t\r\n]*[-=+@＝＋－＠](?s:.))"
NUMBER = r"^ *[-+](?:[0-9][0-9.,]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?%? *$"
FIRST_BYTES = b"=+-@\t\r\n \xef"


def unguarded(cell: str) -> str:
    """The cell as it was before a writer guarded it."""
    return cell[1:] if cell.startswith("'") and re.match(FORMULA, cell[1:]) else cell
