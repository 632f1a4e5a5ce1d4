"""Where the true labels stand among the scores, found a batch of texts at a time.

Every measure of ranking needs only the places of the true labels, so no more than a batch of
scores is held. Tied scores share their places, which makes the order of the rows irrelevant.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fasttextcat._base.arrays import Array, Doubles, Labels, Matrix
from fasttextcat.errors import InputError
from fasttextcat.metrics.label_matrix import LabelMatrix, check_lengths, row_numbers, true_labels
from fasttextcat.metrics.outcomes import ratio

SCORES_PER_BATCH = 1 << 23
RECALL_LEVELS = np.arange(11) / 10

ScoreSource = Callable[[slice], Array]  # a run of texts -> their scores [text, class]


def batches(n_texts: int, n_classes: int) -> list[slice]:
    size = max(1, SCORES_PER_BATCH // max(1, n_classes))
    return [slice(start, min(start + size, n_texts)) for start in range(0, n_texts, size)]


def as_scores(
    scores: ArrayLike, n_classes: int | None = None, probabilities: bool = False
) -> Array:
    """Checked scores [text, class]. A single column of values is for the second of two classes."""
    name = "probabilities" if probabilities else "scores"
    values = np.asarray(scores)
    if values.dtype.kind not in "biuf" or values.ndim not in (1, 2):
        raise InputError(f"The {name} must be a dense array of numbers, with a row per text.")
    values = values if values.dtype in (np.float32, np.float64) else values.astype(np.float64)
    low, high = values.min(initial=0), values.max(initial=0)
    if np.isnan(low):
        raise InputError(
            f"The {name} hold NaN, first in row {np.argwhere(np.isnan(values))[0, 0]}."
        )
    if probabilities and not 0 <= low <= high <= 1 + 1e-5:
        raise InputError(f"Probabilities lie from 0 to 1, but one is {low if low < 0 else high:g}.")
    if values.ndim == 1:
        values = np.c_[1 - values if probabilities else -values, values]
    if n_classes is not None and values.shape[1] != n_classes:
        raise InputError(
            f"The {name} have {values.shape[1]:,} columns for {n_classes:,} classes. "
            "Name their columns with classes=model.classes_."
        )
    return values


def scored_labels(
    y_true: Labels, scores: ArrayLike, classes: Labels, probabilities: bool = False
) -> tuple[LabelMatrix, Array]:
    """The truth, whose first classes are the columns of the scores, and those scores."""
    truth = true_labels(y_true, classes)
    values = as_scores(scores, len(truth.classes if classes is None else classes), probabilities)
    check_lengths(len(truth), len(values), "rows of scores")
    return truth, values


def scores_at(marks: Matrix, scores: Array) -> Array:
    """The score of each mark, in the matrix's order; NaN in a class that has no scores."""
    scored = marks.indices < scores.shape[1]
    found = np.full(len(scored), np.nan, scores.dtype)
    found[scored] = scores[row_numbers(marks)[scored], marks.indices[scored]]
    return found


@dataclass(frozen=True)
class Places:
    """For each true label that has a score: how many rivals score higher, and how many no lower."""

    higher: Array
    no_lower: Array  # itself included

    @classmethod
    def among(cls, table: Array, lines: Array, values: Array) -> Places:
        """The place of each value in its line, which is a row of `table`."""
        ordered = np.array(table, order="C")
        ordered.sort(axis=1)
        width, flat = ordered.shape[1], ordered.ravel()
        starts = lines.astype(np.int64) * width
        lower = _count_leading(flat, starts, width, np.less, values)
        no_higher = lower.copy()
        tied = np.flatnonzero(flat[starts + np.minimum(lower, width - 1)] == values)
        no_higher[tied] = _count_leading(flat, starts[tied], width, np.less_equal, values[tied])
        return cls(width - no_higher, width - lower)

    def within(self, cut: Array | int) -> Doubles:
        """The chance of being among the first `cut` when ties are broken at random."""
        return np.clip(ratio(cut - self.higher, self.no_lower - self.higher), 0, 1)


def places_among_classes(marks: Matrix, scores: Array) -> Places:
    """Each true label against the other classes of its text."""
    scored = marks.indices < scores.shape[1]
    rows, values = row_numbers(marks)[scored], scores_at(marks, scores)[scored]
    if len(rows) > len(scores):
        return Places.among(scores, rows, values)
    rivals, own = scores[rows], values[:, None]  # for one label a text, counting beats sorting
    return Places(np.count_nonzero(rivals > own, axis=1), np.count_nonzero(rivals >= own, axis=1))


@dataclass(frozen=True)
class ClassRankings:
    """Each true label against the other texts in its class, ordered by class and falling score."""

    support: Array  # the true texts of each class, with or without a score
    columns: Array
    places: Places

    @classmethod
    def of(
        cls, marks: Matrix, true_scores: Array, source: ScoreSource, parts: list[slice]
    ) -> ClassRankings:
        """`true_scores` are those of the marks, by `scores_at`."""
        scored = ~np.isnan(true_scores)
        columns, values = marks.indices[scored], true_scores[scored]
        order = np.argsort(-values)
        order = order[np.argsort(columns[order], kind="stable")]
        columns, values = columns[order], values[order]
        higher, no_lower = np.zeros((2, len(values)), np.int64)
        for part in parts:
            places = Places.among(source(part).T, columns, values)
            higher += places.higher
            no_lower += places.no_lower
        support = np.bincount(marks.indices, minlength=marks.shape[1])
        return cls(support, columns, Places(higher, no_lower))

    def break_even_hits(self) -> Doubles:
        """For each class, the true texts among as many top-scored texts as it has true ones."""
        hits = self.places.within(self.support[self.columns])
        return np.bincount(self.columns, hits, len(self.support)).astype(np.float64)

    def interpolated_precision(self) -> Doubles:
        """[class, recall level]: the best precision at that recall or more."""
        # Of tied true texts the last has the counts of them all, and so the best precision.
        found = np.arange(len(self.columns)) - np.searchsorted(self.columns, self.columns) + 1
        levels = 10 * found // self.support[self.columns]
        best = np.zeros(len(self.support) * 11)
        np.maximum.at(best, self.columns * 11 + levels, ratio(found, self.places.no_lower))
        return np.maximum.accumulate(best.reshape(-1, 11)[:, ::-1], axis=1)[:, ::-1]

    def mean_over_classes(self, by_class: Doubles) -> Doubles:
        """The mean over the classes that have a true text."""
        present = self.support > 0
        return ratio(by_class[present].sum(axis=0), present.sum())

    def break_even(self) -> float:
        return float(ratio(self.break_even_hits().sum(), self.support.sum()))


def _count_leading(flat: Array, starts: Array, width: int, test: np.ufunc, values: Array) -> Array:
    """Bisects many sorted runs at once, for how many items of each pass `test(item, value)`."""
    at = starts.copy()
    while width > 1:
        half = width // 2
        at += half * test(flat[at + (half - 1)], values)
        width -= half
    return at - starts + test(flat[at], values)
