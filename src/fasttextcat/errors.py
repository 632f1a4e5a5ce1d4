"""The package's errors and warnings."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

Kind = TypeVar("Kind", bound=Exception)


class InputError(ValueError):
    """Texts, labels, a matrix, a file or a parameter that cannot be used."""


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
