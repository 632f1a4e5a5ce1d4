"""The state of an object as plain values and arrays, for model files and pickles."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from fasttextcat import pickles
from fasttextcat._base.arrays import Array
from fasttextcat._base.parameters import check_integer, check_number
from fasttextcat._core.sparse.rows import Rows
from fasttextcat.errors import ModelFileError

Kind = TypeVar("Kind")
StateDict = dict[str, object]


class Stored(ABC):
    """Something that a model file or a pickle holds under the name `stored_as`.

    Its state is a dict of None, bools, numbers, strings, arrays, `Rows`, other stored objects,
    and lists, tuples and dicts of these. That name and the dict's keys are part of the format.
    """

    stored_name: ClassVar[str | None]

    def __init_subclass__(cls, stored_as: str | None = None) -> None:
        cls.stored_name = stored_as
        if stored_as is not None:
            home = pickles.KINDS.get(stored_as, cls).__module__
            if home != cls.__module__ and home.startswith("fasttextcat."):
                raise TypeError(f"A class of {home} is already stored as {stored_as!r}.")
            pickles.KINDS[stored_as] = cls

    @abstractmethod
    def stored_state(self) -> StateDict: ...

    @abstractmethod
    def restore_state(self, state: "State") -> None:
        """Fills in a blank object, checking all that a kernel would trust."""

    def __reduce__(self) -> tuple[object, ...]:
        if self.stored_name is None:
            return object.__new__, (type(self),), self.__getstate__()
        return pickles.blank, (self.stored_name,), self.__getstate__()

    def __getstate__(self) -> StateDict:
        return self.stored_state()

    def __setstate__(self, state: StateDict) -> None:
        self.restore_state(State(state))


class State:
    """Checked access to a state that may come from a damaged or forged file."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values

    def has(self, name: str) -> bool:
        return self._values.get(name) is not None

    def get(self, name: str, kind: type[Kind]) -> Kind:
        value = self._values.get(name)
        if not isinstance(value, kind):
            raise ModelFileError(f"{name} is missing or is not a {kind.__name__}")
        return value

    def items(self, name: str, kind: type[Kind]) -> list[Kind]:
        values = self.get(name, list)
        self.require(all(isinstance(x, kind) for x in values), f"{name} holds a wrong item")
        return values

    def integer(self, name: str, low: int = 0, high: int = 2**31 - 1) -> int:
        check_integer(name, self._values.get(name), low, high)
        return int(self._values[name])

    def number(self, name: str, low: float = -1e30, high: float = 1e30) -> float:
        check_number(name, self._values.get(name), low, high)
        return float(self._values[name])

    def array(self, name: str, dtype: DTypeLike, *shape: int | None) -> Array:
        """A finite array of this type and shape; None in the shape allows any length."""
        array = self.get(name, np.ndarray)
        fits = array.ndim == len(shape) and all(
            wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
        )
        self.require(array.dtype == dtype and fits, f"{name} has the wrong type or shape")
        finite = array.dtype.kind != "f" or bool(np.isfinite(array).all())
        self.require(finite, f"{name} is not finite")
        return np.ascontiguousarray(array)

    def indices(self, name: str, bound: int, *shape: int | None, low: int = 0) -> Array:
        """An int32 array whose values lie in range(low, bound)."""
        array = self.array(name, np.int32, *shape)
        inside = array.size == 0 or (low <= array.min() and array.max() < bound)
        self.require(inside, f"{name} points out of range")
        return array

    def rows(self, name: str, n_rows: int | None = None, n_terms: int | None = None) -> Rows:
        rows = self.get(name, Rows)
        fits = n_rows in (None, rows.n_rows) and n_terms in (None, rows.n_terms)
        self.require(fits, f"{name} has the wrong shape")
        return rows

    @staticmethod
    def require(condition: object, fault: str) -> None:
        if not condition:
            raise ModelFileError(fault)
