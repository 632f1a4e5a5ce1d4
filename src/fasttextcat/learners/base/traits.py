"""For the few learners that must know what the columns of their rows stand for."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fasttextcat._data.targets import Targets
    from fasttextcat.features.vectorizer import Vectorizer


@dataclass(frozen=True)
class Demands:
    """What a learner needs of a text classifier, whichever vectorizer the user chose."""

    fields: tuple[str, ...] = ()  # each gets columns of its own
    keywords: tuple[str, ...] = ()  # the only terms
    classes: tuple[object, ...] = ()  # the model has these, whatever the labels


@dataclass(frozen=True)
class Origin:
    """The vectorizer that made the rows, and the targets as the user gave them."""

    vectorizer: "Vectorizer"
    targets: "Targets"


_origin: ContextVar[Origin | None] = ContextVar("origin", default=None)


def origin() -> Origin | None:
    """That of the rows being learned, or None for a bare matrix."""
    return _origin.get()


@contextmanager
def coming_from(vectorizer: "Vectorizer", targets: "Targets") -> Iterator[None]:
    """Reaches the learners that are fitted inside the block, through any wrappers."""
    token = _origin.set(Origin(vectorizer, targets))
    try:
        yield
    finally:
        _origin.reset(token)
