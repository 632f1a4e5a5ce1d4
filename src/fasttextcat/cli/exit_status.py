"""How a command ends: one message and an exit status, never a traceback."""

import errno
import gc
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import StringIO
from typing import NoReturn

import click

from fasttextcat._base.display import visible
from fasttextcat.cli.output import notify, tell
from fasttextcat.errors import InputError, LabelWarning, ModelFileError, command_wording

FAILED = 1
_BY_SIGNAL = 128  # plus the signal's number, as shells report it
INTERRUPTED, PIPE_CLOSED, TERMINATED = _BY_SIGNAL + 2, _BY_SIGNAL + 13, _BY_SIGNAL + 15


class _Terminated(BaseException):
    """Unwinds like Ctrl-C, so that no partial file stays behind."""


def status_of(command: Callable[[], None]) -> int:
    try:
        with warnings.catch_warnings(), command_wording():
            warnings.simplefilter("ignore", LabelWarning)  # the readers have settled the labels
            warnings.showwarning = lambda message, *_, **__: notify([str(message)])
            command()
        sys.stdout.flush()
    except click.exceptions.Exit as early:
        return early.exit_code
    except click.ClickException as error:
        error.show(usage := StringIO())  # it may quote an argument
        print(visible(usage.getvalue(), keep="\n"), end="", file=sys.stderr, flush=True)
        return error.exit_code
    except (KeyboardInterrupt, click.Abort):
        return INTERRUPTED
    except _Terminated:
        return TERMINATED
    except Exception as error:
        if _is_closed_pipe(error):
            return PIPE_CLOSED
        if os.environ.get("FASTTEXTCAT_TRACEBACK"):
            raise
        tell(f"Error: {_message(error)}")
        return FAILED
    return 0


def _is_closed_pipe(error: Exception) -> bool:
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        # So Windows reports it, but also a bad file name.
        return error.filename is None and not (sys.stdout.seekable() or sys.stdout.isatty())
    return isinstance(error, BrokenPipeError)


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, InputError | ModelFileError | ImportError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory."
    return (
        f"Unexpected {type(error).__name__}: {str(error).rstrip('.')}. "
        "To see where it arose, set FASTTEXTCAT_TRACEBACK=1."
    )


def run_process(run: Callable[[Sequence[str]], int]) -> NoReturn:
    """Runs the process's command line, and exits with its status."""

    def terminate(*_: object) -> NoReturn:
        raise _Terminated

    signal.signal(signal.SIGTERM, terminate)
    with suppress(AttributeError):  # a terminal's encoding may lack some of a label's letters
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = run(sys.argv[1:])
    if status in (INTERRUPTED, TERMINATED) and os.name == "posix":
        # A shell leaves its loop only if the command dies of the signal.
        signal.signal(status - _BY_SIGNAL, signal.SIG_DFL)
        signal.raise_signal(status - _BY_SIGNAL)
    if status or threading.active_count() > 1:
        # Python's shutdown would flush a failed output again, and abort at a blocked reader.
        os._exit(status)
    gc.freeze()  # spares the shutdown a walk over every object
    sys.exit(status)
