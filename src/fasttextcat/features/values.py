"""The terms that a table's categories and numbers become: one of each column in each row."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from fasttextcat._base.arrays import Bytes, Codes, Doubles
from fasttextcat._core.sparse.rows import RowSource
from fasttextcat._core.text.values import WithValues
from fasttextcat._data.cells import MISSING, Categories, Column, Numbers, Values
from fasttextcat._data.numbers import DECIMAL_MARKS
from fasttextcat._storage.state import State, StateDict, Stored
from fasttextcat.features.bins import learn_cuts

_MANY_CATEGORIES = 1000  # past this, one that comes only once gets no term
_FLAGS = [("false", "true"), ("0", "1"), ("no", "yes"), ("n", "y"), ("f", "t")]
UNSEEN = -1


class CategoryTerms(Stored, stored_as="CategoryTerms"):
    """The first term is for a missing value."""

    def __init__(self, keys: Sequence[str]) -> None:
        self.keys = keys
        self._places = {key: place for place, key in enumerate([MISSING, *keys])}
        if any(set(keys) <= set(pair) for pair in _FLAGS):  # programs write these in many ways
            for spellings in zip(*_FLAGS, strict=True):
                for known in set(spellings) & set(keys):
                    self._places |= dict.fromkeys(spellings, self._places[known])

    @staticmethod
    def learn(column: Categories) -> "CategoryTerms":
        keys, places = np.unique(np.array(column.keys, object), return_inverse=True)
        counts = np.bincount(places[column.codes], minlength=len(keys)) * (keys != MISSING)
        return CategoryTerms(keys[counts > (np.count_nonzero(counts) > _MANY_CATEGORIES)].tolist())

    def names(self) -> list[str]:
        return [f"is {key}" for key in ["missing", *self.keys]]

    def read(self, column: Column, name: str) -> Categories:
        return Categories.of(column, name)

    def places(self, column: Column, name: str) -> Codes:
        found = self.read(column, name)
        return np.array([self._places.get(key, UNSEEN) for key in found.keys], np.int32)[
            found.codes
        ]

    def stored_state(self) -> StateDict:
        return {"keys": list(self.keys)}

    def restore_state(self, state: State) -> None:
        CategoryTerms.__init__(self, state.items("keys", str))


class NumberTerms(Stored, stored_as="NumberTerms"):
    """The first term is for a missing value, and each bin has one."""

    def __init__(self, cuts: Doubles, decimal_mark: str | None) -> None:
        self.cuts, self.decimal_mark = cuts, decimal_mark

    def names(self) -> list[str]:
        if not (cuts := [f"{cut:.15g}" for cut in self.cuts.tolist()]):
            return ["is missing", "is given"]
        between = [f"over {low} up to {high}" for low, high in pairwise(cuts)]
        return ["is missing", f"up to {cuts[0]}", *between, f"over {cuts[-1]}"]

    def read(self, column: Column, name: str) -> Numbers:
        return Numbers.of(column, name, self.decimal_mark)

    def places(self, column: Column, name: str) -> Codes:
        values = self.read(column, name).values
        places = (values == values).astype(np.int32)
        for cut in self.cuts:  # for so few, quicker than a search
            places += values > cut
        return places

    def stored_state(self) -> StateDict:
        return {"cuts": self.cuts, "decimal_mark": self.decimal_mark}

    def restore_state(self, state: State) -> None:
        self.cuts = state.array("cuts", np.float64, None)
        self.decimal_mark = state.get("decimal_mark", str) if state.has("decimal_mark") else None
        state.require(self.decimal_mark in (None, *DECIMAL_MARKS), "the decimal mark is unknown")


class ValueMap(Stored, stored_as="ValueMap"):
    """These terms take a row's first columns, each with the same `weight`."""

    def __init__(self, terms: Mapping[str, CategoryTerms | NumberTerms], weight: float) -> None:
        self.terms, self.weight = terms, weight
        self.names = [f"{field} {name}" for field, own in terms.items() for name in own.names()]
        self.weights = np.full(len(self.names), weight, np.float32)
        self._firsts = np.cumsum([0, *(len(own.names()) for own in terms.values())], dtype=np.int32)

    @staticmethod
    def learn(columns: Mapping[str, Values], codes: Codes, weight: float) -> "ValueMap":
        """`codes` stand for each row's labels."""
        terms = {
            name: CategoryTerms.learn(column)
            if isinstance(column, Categories)
            else NumberTerms(learn_cuts(column.values, codes), column.decimal_mark)
            for name, column in columns.items()
        }
        return ValueMap(terms, weight)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def decimal_marks(self) -> dict[str, str | None]:
        """For each column of numbers."""
        terms = self.terms.items()
        return {name: own.decimal_mark for name, own in terms if isinstance(own, NumberTerms)}

    def beside(
        self, words: RowSource, columns: Mapping[str, Column], evidence: Bytes | None
    ) -> RowSource:
        """The rows of the texts with these terms. A value that is known counts as evidence."""
        if not self.terms:
            return words
        places = np.stack([own.places(columns[name], name) for name, own in self.terms.items()])
        return WithValues(words, places, self._firsts, self.weight, evidence)

    def stored_state(self) -> StateDict:
        return {
            "fields": list(self.terms),
            "terms": list(self.terms.values()),
            "weight": self.weight,
        }

    def restore_state(self, state: State) -> None:
        fields, terms = state.items("fields", str), state.get("terms", list)
        are_terms = all(isinstance(own, CategoryTerms | NumberTerms) for own in terms)
        state.require(are_terms and len(fields) == len(terms), "a column has no terms")
        ValueMap.__init__(
            self, dict(zip(fields, terms, strict=True)), state.number("weight", 0, 1e6)
        )


NO_VALUES = ValueMap({}, 1.0)
