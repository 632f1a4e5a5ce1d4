"""Printing. Results go to standard output, and all else to standard error.

Users' texts, labels and file names pass through `visible`, so they never act on a terminal.
"""

import json
import sys
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import TYPE_CHECKING

from fasttextcat._base.display import visible

if TYPE_CHECKING:
    from rich.console import RenderableType

_MAX_NOTICES = 20
_BAD_RECORDS_SHOWN = 5
_PIPED_WIDTH = 100


def say(line: str = "") -> None:
    print(visible(line), flush=True)


def tell(line: str) -> None:
    print(visible(line), file=sys.stderr, flush=True)


def notify(notices: Iterable[str]) -> None:
    """Prints the notices, less the middle of a long list: its last lines hold the totals."""
    lines, half = list(dict.fromkeys(notices)), _MAX_NOTICES // 2
    if len(lines) > _MAX_NOTICES + 1:
        lines[half:-half] = [f"{len(lines) - 2 * half:,} more notes are left out."]
    for line in lines:
        tell(f"Note: {line}")


def notify_of_reading(errors: Mapping[int, str], notices: Iterable[str]) -> None:
    notify([*(f"Skipped {why}" for why in islice(errors.values(), _BAD_RECORDS_SHOWN)), *notices])


def show(renderable: "RenderableType") -> None:
    """Prints Rich's tables and texts. Strings in them are never read as markup."""
    from rich.console import Console

    width = None if sys.stdout.isatty() else _PIPED_WIDTH
    console = Console(width=width, markup=False, emoji=False, highlight=False)
    if console.legacy_windows and console.is_terminal:  # it would show captured styles as codes
        console.print(renderable)
        return
    with console.capture() as captured:  # Rich would end the process itself at a closed pipe
        console.print(renderable)
    print(*(line.rstrip() for line in captured.get().splitlines()), sep="\n", flush=True)


def show_json(value: object, indent: int | None = 2) -> None:
    print(json.dumps(value, indent=indent, default=_plain), flush=True)


def _plain(value: object) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def file_size(n_bytes: int) -> str:
    return f"{n_bytes / 1e6:,.1f} MB" if n_bytes >= 1e6 else f"{n_bytes / 1e3:,.1f} kB"
