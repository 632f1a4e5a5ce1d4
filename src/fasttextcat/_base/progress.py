"""Signs of life on standard error, if that is a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_PATIENCE = 0.4  # seconds; shorter work shows no bar, and does not wait for Rich to load


@contextmanager
def progress(title: str, wanted: bool = True) -> Iterator[Callable[[int, int, int | None], None]]:
    """Gives a function to call with the records so far, the bytes so far and all the bytes."""
    show_from = time.monotonic() + _PATIENCE
    wanted = wanted and sys.stderr.isatty()
    display: Any = None
    with ExitStack() as closer:

        def advance(n_records: int, bytes_done: int, bytes_total: int | None) -> None:
            nonlocal display
            if not wanted or time.monotonic() < show_from:
                return
            if display is None:
                display = closer.enter_context(_display(title, bytes_total))
            detail = f"{n_records:,} records"
            display.update(display.task_ids[0], completed=bytes_done, detail=detail)

        yield advance


@contextmanager
def counting(title: str, total: int, wanted: bool | None = None) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each further count. By default only a terminal gets a bar."""
    if not (sys.stderr.isatty() if wanted is None else wanted):
        yield lambda _: None
        return
    with _display(title, total) as display:
        yield lambda count: display.advance(display.task_ids[0], count)


@contextmanager
def working(title: str) -> Iterator[None]:
    """A pulsing bar and a clock, for work of unknown length."""
    with ExitStack() as closer:
        if sys.stderr.isatty():
            closer.enter_context(_display(title, None))
        yield


def _display(title: str, total: int | None) -> Any:
    from rich import progress as bars
    from rich.console import Console

    display = bars.Progress(
        title,
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        "{task.fields[detail]}",
        bars.TimeElapsedColumn() if total is None else bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    )
    display.add_task(title, total=total, detail="")
    return display
