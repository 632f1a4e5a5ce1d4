"""A classifier's answers, and its reasons for giving none."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.arrays import Array, Bytes, Codes, Doubles, Labels, Mask
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.labels import as_label_column, encode_labels, holds_label_sets, is_missing
from fasttextcat._data.matrices import keep_values
from fasttextcat.errors import InputError

# Indexed by the kernels' evidence about a text, and then by UNSURE.
REASONS = (None, "empty", "nothing known", "unsure")
ANSWERED, UNSURE = 0, 3
NO_LABEL = -1


class Prediction(NamedTuple):
    """`label` is None when the model abstains, and `reason` then says why.

    For a multi-label model, `label` and `probability` are lists, likeliest first.
    """

    label: Labels
    probability: Any
    reason: str | None = None


@dataclass(frozen=True)
class Answers:
    """The predictions for a batch of texts, as arrays."""

    labels: Array  # what the codes stand for
    codes: Codes  # NO_LABEL where the model abstains
    probabilities: Doubles  # NaN where the text gave nothing to go on
    reasons: Bytes
    indptr: NDArray[np.int64] | None = None  # multi-label: where each text's codes begin

    @staticmethod
    def of_one_each(
        classes: Array, codes: Codes, probabilities: Doubles, reasons: Bytes, least: float
    ) -> "Answers":
        """Abstains where `reasons` has one, or the probability is under `least`. It changes all."""
        probabilities[reasons != ANSWERED] = np.nan
        reasons[probabilities < least] = UNSURE
        codes[reasons != ANSWERED] = NO_LABEL
        return Answers(classes, codes, probabilities, reasons)

    @staticmethod
    def of_lists(
        classes: Array, offered: Rows, probabilities: Doubles, reasons: Bytes, least: float
    ) -> "Answers":
        """No label is an answer too. A text is unsure if `least` takes all its labels."""
        kept = ~(probabilities < least) & (reasons[offered.row_numbers()] == ANSWERED)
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
            firsts = np.cumsum([0] + [len(part.labels) for part in parts])
            codes = [np.where(c < 0, c, c + first) for c, first in zip(codes, firsts, strict=False)]
            labels = np.concatenate([part.labels for part in parts], dtype=object)
        counts = [np.diff(part.indptr) for part in parts if part.indptr is not None]
        return Answers(
            labels,
            np.concatenate(codes),
            np.concatenate([part.probabilities for part in parts]),
            np.concatenate([part.reasons for part in parts]),
            np.append(0, np.cumsum(np.concatenate(counts))) if counts else None,
        )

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
