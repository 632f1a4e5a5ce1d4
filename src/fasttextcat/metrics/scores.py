"""Measures of scores."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from fasttextcat._base.arrays import Array, Doubles, Labels, Matrix
from fasttextcat._base.inputs import (
    LabelsLike,
)
from fasttextcat._base.parameters import check_choice, check_integer
from fasttextcat.metrics.answers import plain
from fasttextcat.metrics.label_matrix import row_numbers
from fasttextcat.metrics.outcomes import Average, ratio
from fasttextcat.metrics.ranks import (
    ClassRankings,
    batches,
    places_among_classes,
    scored_labels,
    scores_at,
)


@overload
def break_even(
    y_true: LabelsLike,
    scores: ArrayLike,
    *,
    average: Literal["micro", "macro"] = "micro",
    classes: LabelsLike | None = None,
) -> float: ...
@overload
def break_even(
    y_true: LabelsLike, scores: ArrayLike, *, average: None, classes: LabelsLike | None = None
) -> Doubles: ...
def break_even(
    y_true: LabelsLike,
    scores: ArrayLike,
    *,
    average: Average = "micro",
    classes: LabelsLike | None = None,
) -> float | Doubles:
    """Return the precision at the point where it equals recall.

    Each class takes as many top-scored texts as it has true ones.

    Parameters
    ----------
    y_true : array-like
        Each text's true label or list of labels, or a matrix of 0 and 1.
    scores : array of shape (n_texts, n_classes) or (n_texts,)
        A single column is for the second of two classes.
    average : {"micro", "macro", None}, default="micro"
        "micro" pools the hits of all classes. "macro" is the mean over the classes that have a true
        text. None gives a value for each class.
    classes : array-like, optional
        The class of each column, such as `model.classes_`. By default, the sorted labels of
        `y_true`. A true label that has no column is never found.

    Returns
    -------
    float or ndarray of shape (n_classes,)
        An array if `average` is None.
    """
    check_choice("average", average, ("micro", "macro", None))
    rankings = _rankings(y_true, scores, classes)
    if average == "micro":
        return rankings.break_even()
    by_class = ratio(rankings.break_even_hits(), rankings.support)
    return plain(rankings.mean_over_classes(by_class) if average else by_class)


@overload
def eleven_point_precision(
    y_true: LabelsLike,
    scores: ArrayLike,
    *,
    average: Literal["macro"] = "macro",
    classes: LabelsLike | None = None,
) -> float: ...
@overload
def eleven_point_precision(
    y_true: LabelsLike, scores: ArrayLike, *, average: None, classes: LabelsLike | None = None
) -> Doubles: ...
def eleven_point_precision(
    y_true: LabelsLike,
    scores: ArrayLike,
    *,
    average: Literal["macro"] | None = "macro",
    classes: LabelsLike | None = None,
) -> float | Doubles:
    """Return the mean interpolated precision at recall 0, 0.1, ... 1, as a class ranks texts.

    Parameters
    ----------
    y_true : array-like
        Each text's true label or list of labels, or a matrix of 0 and 1.
    scores : array of shape (n_texts, n_classes) or (n_texts,)
        A single column is for the second of two classes.
    average : {"macro", None}, default="macro"
        "macro" is the mean over the classes that have a true text. None gives a value for each
        class.
    classes : array-like, optional
        The class of each column, such as `model.classes_`. By default, the sorted labels of
        `y_true`. A true label that has no column is never found.

    Returns
    -------
    float or ndarray of shape (n_classes,)
        An array if `average` is None.
    """
    check_choice("average", average, ("macro", None))
    rankings = _rankings(y_true, scores, classes)
    by_class = rankings.interpolated_precision().mean(axis=1)
    return plain(rankings.mean_over_classes(by_class) if average else by_class)


def precision_at_k(
    y_true: LabelsLike, scores: ArrayLike, k: int, *, classes: LabelsLike | None = None
) -> float:
    """Return the mean share of true labels among a text's top-scored classes.

    Parameters
    ----------
    y_true : array-like
        Each text's true label or list of labels, or a matrix of 0 and 1.
    scores : array of shape (n_texts, n_classes) or (n_texts,)
        A single column is for the second of two classes.
    k : int
        How many classes each text takes.
    classes : array-like, optional
        The class of each column, such as `model.classes_`. By default, the sorted labels of
        `y_true`. A true label that has no column is never found.

    Returns
    -------
    float
    """
    check_integer("k", k, 1)
    truth, values = scored_labels(y_true, scores, classes)
    hits = sum(
        places_among_classes(truth.marks[part], values[part]).within(k).sum()
        for part in batches(*values.shape)
    )
    return float(hits / (k * len(truth)))


@dataclass(frozen=True)
class Reliability:
    """Texts in bins of equal count, by the probability of their top label.

    Attributes
    ----------
    confidence : ndarray of shape (n_bins,)
        The mean probability in each bin.
    accuracy : ndarray of shape (n_bins,)
        The share of each bin's top labels that are true.
    sizes : ndarray of shape (n_bins,)
        The texts in each bin.
    """

    confidence: Doubles
    accuracy: Doubles
    sizes: Array

    @classmethod
    def of(cls, confidence: Array, right: Array, n_bins: int = 10) -> Reliability:
        """Put texts into bins.

        Parameters
        ----------
        confidence : ndarray of shape (n_texts,)
            The probability of each text's top label.
        right : ndarray of bool
            Whether that label is true.
        n_bins : int, default=10

        Returns
        -------
        Reliability
        """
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
        """The expected calibration error: the mean gap between `confidence` and `accuracy`."""
        return float(np.average(np.abs(self.confidence - self.accuracy), weights=self.sizes))


def reliability(
    y_true: LabelsLike,
    probabilities: ArrayLike,
    *,
    n_bins: int = 10,
    classes: LabelsLike | None = None,
) -> Reliability:
    """Return the points of a reliability diagram: how sure the top label is, and how right.

    Parameters
    ----------
    y_true : array-like
        Each text's true label or list of labels, or a matrix of 0 and 1.
    probabilities : array of shape (n_texts, n_classes) or (n_texts,)
        A single column is for the second of two classes.
    n_bins : int, default=10
        The texts are sorted by their top probability, and cut into this many bins of equal count.
    classes : array-like, optional
        The class of each column, such as `model.classes_`. By default, the sorted labels of
        `y_true`. A true label that has no column is never found.

    Returns
    -------
    Reliability
    """
    truth, values = scored_labels(y_true, probabilities, classes, probabilities=True)
    return Reliability.of(*top_label_outcomes(truth.marks, values), n_bins)


def calibration_error(
    y_true: LabelsLike,
    probabilities: ArrayLike,
    *,
    n_bins: int = 10,
    classes: LabelsLike | None = None,
) -> float:
    """Return the mean gap between the top label's probability and how often it is true.

    Parameters
    ----------
    y_true : array-like
        Each text's true label or list of labels, or a matrix of 0 and 1.
    probabilities : array of shape (n_texts, n_classes) or (n_texts,)
        A single column is for the second of two classes.
    n_bins : int, default=10
        The texts are sorted by their top probability, and cut into this many bins of equal count.
    classes : array-like, optional
        The class of each column, such as `model.classes_`. By default, the sorted labels of
        `y_true`. A true label that has no column is never found.

    Returns
    -------
    float
    """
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
