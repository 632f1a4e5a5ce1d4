"""A classifier's answers, and its reasons for giving none."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.arrays import Array, Codes, Doubles, Labels, Mask
from fasttextcat._data.labels import as_label_column, encode_labels, holds_label_sets, is_missing
from fasttextcat.errors import InputError

# Indexed by the kernels' evidence about a text, and then by UNSURE.
REASONS = (None, "empty", "nothing known", "unsure")
ANSWERED, UNSURE = 0, 3
NO_LABEL = -1


class Prediction(NamedTuple):
    """`label` is None when the model abstains, and `reason` then says why.

    For a multi-label model, `label` and `probability` are lists, likeliest first.
    """

    label: Any
    probability: Any
    reason: str | None = None


@dataclass(frozen=True)
class Answers:
    """The predictions for a batch of texts, as arrays."""

    labels: Array  # what the codes stand for
    codes: Codes  # NO_LABEL where the model abstains
    probabilities: Doubles  # NaN where the text gave nothing to go on
    reasons: NDArray[np.uint8]
    starts: NDArray[np.int64] | None = None  # multi-label: where each text's codes begin

    def predictions(self) -> Iterator[Prediction]:
        labels = np.append(self.labels.astype(object), np.array([None]))[self.codes].tolist()
        probabilities = self.probabilities.tolist()
        abstained = np.flatnonzero(self.reasons).tolist()
        if self.starts is not None:
            runs = list(map(slice, self.starts.tolist(), self.starts[1:].tolist()))
            labels, probabilities = (
                [items[run] for run in runs] for items in (labels, probabilities)
            )
        for row in abstained:
            labels[row] = None
            if self.starts is not None or self.reasons[row] != UNSURE:
                probabilities[row] = None
        reasons = np.array(REASONS, object)[self.reasons].tolist()
        fields = zip(labels, probabilities, reasons, strict=True)
        return map(tuple.__new__, repeat(Prediction), fields)


def with_labels(answers: Answers, labels: Array, probabilities: Doubles) -> Answers:
    """Single-label answers in which unsure texts take these labels, unless theirs is None."""
    rescued = (answers.reasons == UNSURE) & np.not_equal(labels, np.array(None))
    extra, positions = encode_labels(labels[rescued])
    answers.codes[rescued] = len(answers.labels) + positions
    answers.probabilities[rescued], answers.reasons[rescued] = probabilities[rescued], ANSWERED
    return replace(answers, labels=np.concatenate([answers.labels, extra], dtype=object))


def record_of(predictions: list[Prediction], labels: Labels) -> tuple[Doubles, Mask]:
    """The probability of each label that was given, and whether it was right."""
    truths = as_label_column(labels)
    if len(truths) != len(predictions):
        raise InputError(f"There are {len(predictions):,} texts but {len(truths):,} labels.")
    if getattr(truths, "ndim", 1) == 2:
        truths = [np.flatnonzero(row) for row in truths]
    are_sets = holds_label_sets(truths)
    record: list[tuple[float, bool]] = []
    for (label, probability, reason), truth in zip(predictions, truths, strict=True):
        if reason is not None or is_missing(truth):
            continue
        if isinstance(label, list) != are_sets or (are_sets and isinstance(truth, str)):
            form = "a list of labels" if isinstance(label, list) else "one label"
            raise InputError(f"This model answers with {form} a text. Give the true labels so too.")
        if are_sets:
            record += zip(probability, (one in truth for one in label), strict=True)
        else:
            record.append((probability, label == truth))
    table = np.array(record, np.float64).reshape(-1, 2)
    return table[:, 0], table[:, 1] > 0


def threshold_for_precision(confidences: Array, right: Array, precision: float) -> float:
    """The lowest confidence from which on at least this share of the answers is right."""
    order = np.argsort(-confidences, kind="stable")
    confidences = confidences[order]
    shares = np.cumsum(right[order]) / np.arange(1, len(order) + 1)
    is_last_of_tie = np.diff(confidences, append=-1) != 0
    reached = np.flatnonzero((shares >= precision) & is_last_of_tie)
    if not len(reached):
        best = shares[is_last_of_tie].max(initial=0)
        raise InputError(
            f"No threshold gives a precision of {precision} on these {len(order):,} answers; "
            f"the most is {best:.3f}."
        )
    return float(confidences[reached[-1]])
