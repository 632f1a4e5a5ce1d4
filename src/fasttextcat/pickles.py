"""Classes by their stored names, which model files and pickles use in place of module paths.

Pickles call `blank` and `build` by name, so this module and those two must never move.
"""

import sys
from collections.abc import Callable

from fasttextcat.errors import ModelFileError

KINDS: dict[str, type] = {}


def kind_named(name: str) -> type:
    """The class that is stored under this name, importing no more than it takes to find it."""
    package = sys.modules[__package__]
    for public in (name, "TextClassifier", *package.__all__):
        if name not in KINDS and public in package.__all__:
            getattr(package, public)
    if name not in KINDS:
        raise ModelFileError(
            f"this release has no {name!r}. If that is a learner of your own, import its class "
            "first. Otherwise, upgrade fasttextcat."
        )
    return KINDS[name]


def blank(name: str) -> object:
    """An object of this kind, for its stored state to fill in."""
    return object.__new__(kind_named(name))


def build(name: str, *arguments: object) -> object:
    """An object of this kind, made from these arguments."""
    make: Callable[..., object] = kind_named(name)
    return make(*arguments)
