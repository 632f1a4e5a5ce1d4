"""Measures of scores.

`scores` has a row per text and a column per class, or is one column for the second of two
classes. `classes` names the columns; by default they are the sorted labels of `y_true`. A true
label that has no column is never found.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from fasttextcat._base.arrays import Array, Doubles, Labels, Matrix
from fasttextcat._base.parameters import check_choice, check_integer
from fasttextcat.metrics.answers import PerAverage, plain
from fasttextcat.metrics.label_matrix import row_numbers
from fasttextcat.metrics.outcomes import Average, ratio
from fasttextcat.metrics.ranks import (
    ClassRankings,
    batches,
    places_among_classes,
    scored_labels,
    scores_at,
)


def break_even(
    y_true: Labels, scores: ArrayLike, *, average: Average = "micro", classes: Labels = None
) -> PerAverage:
    """The precision, and so recall, when each class takes as many top texts as it has true ones."""
    check_choice("average", average, ("micro", "macro", None))
    rankings = _rankings(y_true, scores, classes)
    if average == "micro":
        return rankings.break_even()
    by_class = ratio(rankings.break_even_hits(), rankings.support)
    return plain(rankings.mean_over_classes(by_class) if average else by_class)


def eleven_point_precision(
    y_true: Labels,
    scores: ArrayLike,
    *,
    average: Literal["macro"] | None = "macro",
    classes: Labels = None,
) -> PerAverage:
    """Each class's mean interpolated precision at recall 0, 0.1, ... 1, as it ranks the texts."""
    check_choice("average", average, ("macro", None))
    rankings = _rankings(y_true, scores, classes)
    by_class = rankings.interpolated_precision().mean(axis=1)
    return plain(rankings.mean_over_classes(by_class) if average else by_class)


def precision_at_k(y_true: Labels, scores: ArrayLike, k: int, *, classes: Labels = None) -> float:
    """The mean share of true labels among a text's `k` top-scored classes."""
    check_integer("k", k, 1)
    truth, values = scored_labels(y_true, scores, classes)
    hits = sum(
        places_among_classes(truth.marks[part], values[part]).within(k).sum()
        for part in batches(*values.shape)
    )
    return float(hits / (k * len(truth)))


@dataclass(frozen=True)
class Reliability:
    """Texts in bins of equal count, by the probability of their top label."""

    confidence: Doubles
    accuracy: Doubles
    sizes: Array

    @classmethod
    def of(cls, confidence: Array, right: Array, n_bins: int = 10) -> "Reliability":
        check_integer("n_bins", n_bins, 1)
        # Equal probabilities share their outcomes, so that the order of the rows cannot matter.
        levels, level_of, repeats = np.unique(confidence, return_inverse=True, return_counts=True)
        shares = np.bincount(level_of, right) / repeats
        n_bins = min(n_bins, len(right))
        sizes = len(right) // n_bins + (np.arange(n_bins) < len(right) % n_bins)
        sure, correct = (
            np.add.reduceat(np.repeat(values, repeats), np.cumsum(sizes) - sizes) / sizes
            for values in (levels.astype(np.float64), shares)
        )
        return cls(sure, correct, sizes)

    @property
    def error(self) -> float:
        return float(np.average(np.abs(self.confidence - self.accuracy), weights=self.sizes))


def reliability(
    y_true: Labels, probabilities: ArrayLike, *, n_bins: int = 10, classes: Labels = None
) -> Reliability:
    """The points of a reliability diagram: how sure the top label is, and how often it is true."""
    truth, values = scored_labels(y_true, probabilities, classes, probabilities=True)
    return Reliability.of(*top_label_outcomes(truth.marks, values), n_bins)


def calibration_error(
    y_true: Labels, probabilities: ArrayLike, *, n_bins: int = 10, classes: Labels = None
) -> float:
    """The expected calibration error of the top label, over bins of equal count."""
    return reliability(y_true, probabilities, n_bins=n_bins, classes=classes).error


def top_label_outcomes(marks: Matrix, probabilities: Array) -> tuple[Array, Array]:
    """Each text's highest probability, and whether that class is true."""
    best, rows = probabilities.argmax(axis=1), row_numbers(marks)
    right = np.zeros(len(best), bool)
    right[rows[marks.indices == best[rows]]] = True
    return probabilities[np.arange(len(best)), best], right


def _rankings(y_true: Labels, scores: ArrayLike, classes: Labels) -> ClassRankings:
    truth, values = scored_labels(y_true, scores, classes)
    true_scores = scores_at(truth.marks, values)
    return ClassRankings.of(truth.marks, true_scores, values.__getitem__, batches(*values.shape))
