"""scikit-learn's names for the arguments that this package calls `texts` and `labels`."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_OUR_NAMES = {"X": "texts", "y": "labels"}


def takes_x_and_y(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Lets a method take `X=` and `y=` too, as libraries built on scikit-learn pass them."""
    own = inspect.signature(method).parameters
    aliases = {theirs: ours for theirs, ours in _OUR_NAMES.items() if ours in own}

    @wraps(method)
    def renaming(*args: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        for theirs, ours in aliases.items():
            if theirs in keywords:
                if ours in keywords:
                    raise TypeError(f"{method.__name__}() takes {ours} or {theirs}, not both.")
                keywords[ours] = keywords.pop(theirs)
        return method(*args, **keywords)

    return renaming
