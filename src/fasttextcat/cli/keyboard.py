"""Keys from a terminal, one at a time, without losing any that are typed ahead."""

import codecs
import os
import re
import sys
from collections.abc import Iterator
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


@contextmanager
def keyboard() -> Iterator[Iterator[str]]:
    """Characters, the names above, and whole pastes. IDLE comes when nothing is typed."""
    if sys.platform == "win32":
        yield windows_keys()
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


def windows_keys() -> Iterator[str]:
    while True:
        try:
            key = click.getchar()
        except EOFError:  # Ctrl-Z
            key = END_OF_INPUT
        yield _NAMES.get(key, key)


def _keys(terminal: int) -> Iterator[str]:
    from select import select

    decoder, typed = codecs.getincrementaldecoder(sys.stdin.encoding)("ignore"), ""
    while True:
        if select([terminal], [], [], 0.25)[0]:
            data = os.read(terminal, 4096)
            typed += decoder.decode(data) if data else "\x04"
            is_pasting = typed.count(PASTE_START) > typed.count(PASTE_END)
            if data and (is_pasting or re.search(r"\x1b[\[O][0-?]*$", typed)):
                continue
        yield from [_NAMES.get(key, key) for key in _KEY.findall(typed)] or [IDLE]
        typed = ""
