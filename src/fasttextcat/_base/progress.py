"""Signs of life on standard error, if that is a terminal, or in a notebook."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import TYPE_CHECKING

from fasttextcat._base.display import escaped

if TYPE_CHECKING:
    from rich.progress import Progress

_PATIENCE = 0.4  # seconds; shorter work shows no bar, and does not wait for Rich to load
_REFRESHES_A_SECOND = 5


@contextmanager
def progress(title: str, wanted: bool = True) -> Iterator[Callable[[int, int, int | None], None]]:
    """Gives a function to call with the records so far, the bytes so far and all the bytes."""
    show_from = time.monotonic() + _PATIENCE
    wanted = wanted and sys.stderr.isatty()
    display: Progress | None = None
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
    display = _display(title, total)
    if display.console.is_jupyter:
        with _notebook_bar(title, total) as advance:
            yield advance
        return
    with display:
        yield lambda count: display.advance(display.task_ids[0], count)


@contextmanager
def working(title: str) -> Iterator[None]:
    """A pulsing bar and a clock, for work of unknown length."""
    with ExitStack() as closer:
        if sys.stderr.isatty():
            closer.enter_context(_display(title, None))
        yield


@contextmanager
def _notebook_bar(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """An output that is updated in place. Rich's own bar would need ipywidgets."""
    output = import_module("IPython.display")
    done, next_refresh, lock = 0, 0.0, threading.Lock()

    def bar() -> dict[str, str]:
        share = min(done / max(total, 1), 1)
        gauge = f'<progress value="{share}"></progress>'
        return {
            "text/html": f"<p>{escaped(title)} {gauge} {share:.0%}</p>",
            "text/plain": f"{title} {share:.0%}",
        }

    def advance(count: int) -> None:
        nonlocal done, next_refresh
        with lock:
            done += count
            if time.monotonic() >= next_refresh:
                next_refresh = time.monotonic() + 1 / _REFRESHES_A_SECOND
                handle.update(bar(), raw=True)

    handle = output.display(bar(), raw=True, display_id=True)
    try:
        yield advance
    finally:
        handle.update({"text/html": "", "text/plain": ""}, raw=True)


def _display(title: str, total: int | None) -> "Progress":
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
        refresh_per_second=_REFRESHES_A_SECOND,
    )
    display.add_task(title, total=total, detail="")
    return display
