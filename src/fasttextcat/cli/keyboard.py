"""Keys from a terminal, one at a time, and which of them came too early or by repeating."""

import codecs
import os
import re
import sys
import time
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager

import click

ENTER, BACKSPACE, ESCAPE, UP, DOWN = "enter", "backspace", "escape", "up", "down"
PAGE_UP, PAGE_DOWN, END_OF_INPUT, IDLE = "page up", "page down", "end of input", "idle"

_NAMES = {
    **dict.fromkeys(["\r", "\n"], ENTER),
    **dict.fromkeys(["\x7f", "\b"], BACKSPACE),
    **dict.fromkeys(["\x1b[A", "\x1bOA", "\xe0H"], UP),
    **dict.fromkeys(["\x1b[B", "\x1bOB", "\xe0P"], DOWN),
    **dict.fromkeys(["\x1b[5~", "\xe0I"], PAGE_UP),
    **dict.fromkeys(["\x1b[6~", "\xe0Q"], PAGE_DOWN),
    "\x1b": ESCAPE,
    "\x04": END_OF_INPUT,
}
# A paste, or the sequence of a special key, is one key: its letters must not give labels.
PASTE_START, PASTE_END = "\x1b[200~", "\x1b[201~"
_KEY = re.compile(r"\x1b\[200~.*?\x1b\[201~|\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|\x1b\w|.", re.DOTALL)

# In seconds. Keyboards repeat a held key every 0.03 to 0.09.
_TICK, _REPEAT, _PAUSE = 0.03, 0.12, 0.5


class Typing(Iterator[str]):
    """The keys of `keyboard`, with the means to ignore those that were not meant.

    Parameters
    ----------
    keys : iterator of str
    """

    def __init__(self, keys: Iterator[str]) -> None:
        self._keys = keys
        self._ahead: list[str] = []  # at most one key, which was read and put back
        self._before_last, self._last = IDLE, ENTER  # which began the command, and may be held
        self._last_time = time.monotonic()

    def __next__(self) -> str:
        if self._ahead:
            return self._ahead.pop()
        if (key := next(self._keys, END_OF_INPUT)) != IDLE:
            self._before_last, self._last, self._last_time = self._last, key, time.monotonic()
        return key

    def is_held(self) -> bool:
        """Whether the last key is being held down. If so, this returns once it is let go."""
        key, n_repeats = self._last, 0
        if key != self._before_last:
            return False
        while (following := self._next_within(_PAUSE if n_repeats else _REPEAT)) == key:
            n_repeats += 1
        self._ahead += [following] * (following != IDLE)
        return n_repeats > 0

    def drop_early_keys(self, keep: Container[str]) -> bool:
        """Drop keys until the typing pauses.

        Parameters
        ----------
        keep : container of str
            Keys that end the dropping, and are kept, if one of them comes first.

        Returns
        -------
        bool
            Whether any key was dropped.
        """
        has_dropped = False
        while (key := self._next_within(_PAUSE if has_dropped else _REPEAT)) != IDLE:
            is_new = key != self._before_last
            if key == END_OF_INPUT or (key in keep and is_new and not has_dropped):
                self._ahead.append(key)
                break
            has_dropped = True
        return has_dropped

    def _next_within(self, seconds: float) -> str:
        """The next key, or IDLE if there is none so long after the last."""
        while (key := next(self)) == IDLE and time.monotonic() < self._last_time + seconds:
            pass
        return key


@contextmanager
def keyboard() -> Iterator[Iterator[str]]:
    """Characters, the names above, and whole pastes. IDLE comes when nothing is typed."""
    if sys.platform == "win32":
        import msvcrt

        yield windows_keys(msvcrt.kbhit)
    else:
        import termios
        import tty

        before = termios.tcgetattr(sys.stdin)
        try:
            tty.setcbreak(sys.stdin)  # drops what was typed before any text was on show
            print("\x1b[?2004h", end="", flush=True)  # asks the terminal to mark pastes
            yield _keys(sys.stdin.fileno())
        finally:
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)
            print("\x1b[?2004l", end="", flush=True)


def windows_keys(has_key: Callable[[], object]) -> Iterator[str]:
    while True:
        if not has_key():
            yield IDLE
            time.sleep(_TICK)
            continue
        try:
            key = click.getchar()
        except EOFError:  # Ctrl-Z
            key = END_OF_INPUT
        yield _NAMES.get(key, key)


def _keys(terminal: int) -> Iterator[str]:
    from select import select

    decoder, typed = codecs.getincrementaldecoder(sys.stdin.encoding)("ignore"), ""
    while True:
        if select([terminal], [], [], _PAUSE if typed else _TICK)[0]:
            data = os.read(terminal, 4096)
            typed += decoder.decode(data) if data else "\x04"
            is_pasting = typed.count(PASTE_START) > typed.count(PASTE_END)
            if data and (is_pasting or re.search(r"\x1b[\[O][0-?]*$", typed)):
                continue
        yield from [_NAMES.get(key, key) for key in _KEY.findall(typed)] or [IDLE]
        typed = ""
