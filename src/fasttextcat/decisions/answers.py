"""A classifier's answers, and its reasons for giving none."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Any, Final, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.arrays import (
    Array,
    Bytes,
    Codes,
    Doubles,
    Label,
    Labels,
    MinProbability,
)
from fasttextcat._base.parameters import check_number
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import keep_values
from fasttextcat.errors import InputError

# Indexed by the kind of a text's evidence, and then by UNSURE.
REASONS: Final = (None, "empty", "nothing known", "unsure")
ANSWERED, UNSURE = 0, 3
NO_LABEL = -1


class Prediction(NamedTuple):
    """One answer of `classify`.

    Attributes
    ----------
    label : label, list of labels, or None
        None if the model abstains. A multi-label model gives a list, likeliest first.
    probability : float, list of float, or None
        That of the label, or of each label. None if the text gave nothing to go on, and whenever a
        multi-label model abstains.
    reason : {None, "empty", "nothing known", "unsure"}
        Why the model abstains, or None if it answers:

        - "empty": the text has no word, and no symbol that the model knows.
        - "nothing known": the model knows none of its words, and under two fifths of their
          subwords.
        - "unsure": the best class is less likely than `min_probability`. A `Hierarchy` first tries
          the class's ancestors.
    """

    label: Labels
    probability: Any
    reason: Literal["empty", "nothing known", "unsure"] | None = None


ABSTENTIONS = [Prediction(None, None, reason) for reason in REASONS]


@dataclass(frozen=True)
class Answers:
    """The predictions for a batch of texts, as arrays."""

    labels: Array  # what the codes stand for
    codes: Codes  # NO_LABEL where the model abstains
    probabilities: Doubles  # NaN where the text gave nothing to go on
    reasons: Bytes
    indptr: NDArray[np.int64] | None = None  # multi-label: where each text's codes begin
    class_probabilities: Doubles | None = None  # [text, class], of the classes asked for

    @staticmethod
    def of_one_each(
        classes: Array, codes: Codes, probabilities: Doubles, reasons: Bytes, least: Doubles
    ) -> "Answers":
        """Abstains where `reasons` has one, or the probability is under its class's `least`."""
        probabilities[reasons != ANSWERED] = np.nan
        reasons[probabilities < least[codes]] = UNSURE
        codes[reasons != ANSWERED] = NO_LABEL
        return Answers(classes, codes, probabilities, reasons)

    @staticmethod
    def of_lists(
        classes: Array, offered: Rows, probabilities: Doubles, reasons: Bytes, least: Doubles
    ) -> "Answers":
        """No label is an answer too. A text is unsure if `least` takes all its labels."""
        kept = ~(probabilities < least[offered.indices])
        kept &= reasons[offered.row_numbers()] == ANSWERED
        given = keep_values(offered, kept)
        emptied = (np.diff(given.indptr) == 0) & (np.diff(offered.indptr) > 0)
        reasons[emptied & (reasons == ANSWERED)] = UNSURE
        return Answers(classes, given.indices, probabilities[kept], reasons, given.indptr)

    @staticmethod
    def joined(parts: list["Answers"]) -> "Answers":
        if len(parts) == 1:
            return parts[0]
        labels, codes = parts[0].labels, [part.codes for part in parts]
        if any(part.labels is not labels for part in parts):  # each has added parents of its own
            every = dict.fromkeys(chain.from_iterable(part.labels.tolist() for part in parts))
            places = {label: code for code, label in enumerate(every)}
            moves = ([*map(places.get, part.labels.tolist()), NO_LABEL] for part in parts)
            codes = [np.array(move, np.int32)[own] for move, own in zip(moves, codes, strict=True)]
            labels = np.array(list(every), object)
        counts = [np.diff(part.indptr) for part in parts if part.indptr is not None]
        asked = [p.class_probabilities for p in parts if p.class_probabilities is not None]
        return Answers(
            labels,
            np.concatenate(codes),
            np.concatenate([part.probabilities for part in parts]),
            np.concatenate([part.reasons for part in parts]),
            np.append(0, np.cumsum(np.concatenate(counts))) if counts else None,
            np.concatenate(asked) if asked else None,
        )

    def given(self) -> tuple[Array, Codes, Doubles]:
        """For each label that was given: its text, its code and its probability."""
        if self.indptr is None:
            rows = np.flatnonzero(self.codes != NO_LABEL)
            return rows, self.codes[rows], self.probabilities[rows]
        rows = np.repeat(np.arange(len(self.reasons)), np.diff(self.indptr))
        return rows, self.codes, self.probabilities

    def predictions(self) -> Iterator[Prediction]:
        labels = np.append(self.labels.astype(object), np.array([None]))[self.codes].tolist()
        probabilities = self.probabilities.tolist()
        abstained = np.flatnonzero(self.reasons).tolist()
        if self.indptr is not None:
            runs = list(map(slice, self.indptr.tolist(), self.indptr[1:].tolist()))
            labels, probabilities = (
                [items[run] for run in runs] for items in (labels, probabilities)
            )
        for row in abstained:
            labels[row] = None
            if self.indptr is not None or self.reasons[row] != UNSURE:
                probabilities[row] = None
        reasons = np.array(REASONS, object)[self.reasons].tolist()
        fields = zip(labels, probabilities, reasons, strict=True)
        return map(tuple.__new__, repeat(Prediction), fields)


def with_labels(answers: Answers, labels: Array, probabilities: Doubles) -> Answers:
    """Single-label answers in which unsure texts take these labels, unless theirs is None."""
    rescued = (answers.reasons == UNSURE) & np.not_equal(labels, np.array(None))
    places = {label: code for code, label in enumerate(answers.labels.tolist())}
    answers.codes[rescued] = [places.setdefault(label, len(places)) for label in labels[rescued]]
    answers.probabilities[rescued], answers.reasons[rescued] = probabilities[rescued], ANSWERED
    return replace(answers, labels=np.array(list(places), object))


def by_class(name: str, values: object, classes: Array, default: float, high: float) -> Doubles:
    """A number for each class, from a parameter that is a dict of some classes' numbers."""
    if not isinstance(values, Mapping):
        raise InputError(f"{name} must be a dict from classes to numbers, not {values!r:.100}.")
    numbers = dict.fromkeys(classes.tolist(), default)
    for label, value in values.items():
        check_number(f"{name}[{label!r}]", value, 0, high)
        if label not in numbers:
            raise InputError(
                f"{name} names {label!r}, which is not one of the classes: {list(numbers)!r:.300}"
            )
        numbers[label] = value
    return np.array(list(numbers.values()), np.float64)


def least_probabilities(min_probability: MinProbability, classes: Array) -> Doubles:
    """What each class needs to be given. Not even certainty is enough for one that needs 1."""
    if isinstance(min_probability, Mapping):
        least = by_class("min_probability", min_probability, classes, 0.0, 1.0)
        return np.where(least < 1, least, np.inf)
    check_number("min_probability", min_probability, 0, 1)
    return np.broadcast_to(np.float64(min_probability), len(classes))


def class_costs(costs: Mapping[Label, float] | None, classes: Array) -> Doubles | None:
    """The cost of missing each class, or None if all are 1."""
    found = None if costs is None else by_class("costs", costs, classes, 1.0, 1e12)
    return None if found is None or (found == 1).all() else found
