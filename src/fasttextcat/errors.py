"""The package's errors and warnings."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

Kind = TypeVar("Kind", bound=Exception)

_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`[^`]*+`)"""
_FLAG = re.compile(rf"{_QUOTED}|(?<!\S)--([a-z][a-z-]*)(?: ({_QUOTED}|[A-Z]+\b|\d+(?:\.\d+)?))?")
_SWITCHES = ("keep-all", "overwrite")
_commands_running: list[None] = []


@contextmanager
def command_wording() -> Iterator[None]:
    """Leaves the options in messages as the commands spell them, on every thread."""
    _commands_running.append(None)
    try:
        yield
    finally:
        _commands_running.pop()


def is_command_running() -> bool:
    return bool(_commands_running)


def worded(message: str) -> str:
    """Outside a command, `--label-separator '|'` becomes `label_separator='|'`.

    What is in quotes may be a user's own words, and stays.
    """

    def keyword(found: re.Match[str]) -> str:
        if not (flag := found[1]):
            return found[0]
        return f"{flag.replace('-', '_')}={'True' if flag in _SWITCHES else found[2] or '...'}"

    if is_command_running() or "--" not in message:
        return message
    return _FLAG.sub(keyword, message).replace("=....", "=...")


class InputError(ValueError):
    """Texts, labels, a matrix, a file or a parameter that cannot be used."""

    def __init__(self, message: str = "") -> None:
        super().__init__(worded(message))


class NoTermsError(InputError):
    """Texts that give an empty vocabulary."""


class ModelFileError(ValueError):
    """A file that is not a whole, valid model."""


class NotFittedError(ValueError, AttributeError):
    """An estimator was asked for answers before `fit`."""


class ConvergenceWarning(UserWarning):
    """A solver stopped short of its tolerance."""


class DataConversionWarning(UserWarning):
    """Input was reshaped to be usable."""


class LabelWarning(UserWarning):
    """Some labels may not be the classes that were meant."""


class TeacherWarning(UserWarning):
    """`distill` could not measure its model, or its teacher was of no use."""


def as_sklearn(kind: type[Kind]) -> type[Kind]:
    """`kind`, made to match scikit-learn's namesake too if the program has imported that."""
    theirs = sys.modules.get("sklearn.exceptions")
    return kind if theirs is None else _joined(kind, getattr(theirs, kind.__name__))  # type: ignore[arg-type]


@cache
def _joined(ours: type[Kind], theirs: type) -> type[Kind]:
    return type(ours.__name__, (ours, theirs), {"__reduce__": lambda self: (ours, self.args)})


def warn_unsolved(learner: str) -> None:
    message = f"{learner} did not reach its tolerance. Scale the features, or lower C."
    warnings.warn(message, as_sklearn(ConvergenceWarning), stacklevel=6)


def require_thread_memory() -> None:
    """A thread's `start` never returns if the thread runs out of memory as it begins."""
    require_memory(32 << 20)


def require_memory(n_bytes: int) -> None:
    """Raises MemoryError ahead of code that needs so many bytes and could not raise it itself."""
    import numpy as np

    np.empty(n_bytes + (2 << 20), np.uint8)


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wraps the import of an optional dependency, to say how to get it."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"{purpose} needs {error.name}. Install fasttextcat with its [{extra}] extra."
        ) from error
