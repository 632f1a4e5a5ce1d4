"""Checks of estimators' parameters."""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np

from fasttextcat.errors import InputError


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if not (np.isscalar(value) or value is None) or value not in list(choices):
        options = ", ".join(map(repr, choices))
        raise InputError(f"{name} must be one of {options}, not {value!r}.")


def check_integer(name: str, value: object, low: float = 0, high: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number {_span(low, high)}, not {value!r}.")


def check_number(name: str, value: object, low: float = 0, high: float = math.inf) -> None:
    if not (_is_finite(value) and low <= float(value) <= high):  # type: ignore[arg-type]
        raise InputError(f"{name} must be a number {_span(low, high)}, not {value!r}.")


def check_positive(name: str, value: object) -> None:
    if not (_is_finite(value) and float(value) > 0):  # type: ignore[arg-type]
        raise InputError(f"{name} must be a number above 0, not {value!r}.")


def seed_of(random_state: object) -> int:
    """A seed for the kernels and for NumPy. `None` asks for a fresh one."""
    if random_state is None or isinstance(
        random_state, np.random.RandomState | np.random.Generator
    ):
        source = np.random.default_rng() if random_state is None else random_state
        return int.from_bytes(source.bytes(4))
    check_integer("random_state", random_state, 0, 2**32 - 1)
    return int(random_state)  # type: ignore[call-overload]


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _span(low: float, high: float) -> str:
    return f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
