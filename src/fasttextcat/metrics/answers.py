"""Measures of predicted labels."""

from __future__ import annotations

from typing import Literal, overload

from fasttextcat._base.arrays import Doubles
from fasttextcat._base.inputs import LabelsLike
from fasttextcat.metrics.outcomes import Average, ConfusionMatrix, Outcomes


def accuracy(y_true: LabelsLike, y_pred: LabelsLike) -> float:
    """Return the share of texts whose label, or whole set of labels, is right.

    Parameters
    ----------
    y_true : array-like
        Each text's true label or list of labels, or a matrix of 0 and 1.
    y_pred : array-like
        The predictions, in the same form. None stands for no answer.

    Returns
    -------
    float

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> ftc.metrics.accuracy(["a", "a", "b", "b"], ["a", None, "b", "b"])
    0.75
    """
    return float(Outcomes.of(y_true, y_pred).right.mean())


@overload
def precision(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    *,
    average: Literal["micro", "macro"] = "macro",
    classes: LabelsLike | None = None,
) -> float: ...
@overload
def precision(
    y_true: LabelsLike, y_pred: LabelsLike, *, average: None, classes: LabelsLike | None = None
) -> Doubles: ...
def precision(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    *,
    average: Average = "macro",
    classes: LabelsLike | None = None,
) -> float | Doubles:
    """Return the share of predicted labels that are true; 0 for a class never predicted.

    Parameters
    ----------
    y_true : array-like
        Each text's true label or list of labels, or a matrix of 0 and 1.
    y_pred : array-like
        The predictions, in the same form. None stands for no answer.
    average : {"macro", "micro", None}, default="macro"
        "macro" is the mean over the classes that are true or predicted somewhere. "micro" pools the
        counts of all classes. None gives a value for each class.
    classes : array-like, optional
        The classes that come first in the result. By default, all are sorted.

    Returns
    -------
    float or ndarray of shape (n_classes,)
        An array if `average` is None.
    """
    return plain(Outcomes.of(y_true, y_pred, classes).counts.precision(average))


@overload
def recall(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    *,
    average: Literal["micro", "macro"] = "macro",
    classes: LabelsLike | None = None,
) -> float: ...
@overload
def recall(
    y_true: LabelsLike, y_pred: LabelsLike, *, average: None, classes: LabelsLike | None = None
) -> Doubles: ...
def recall(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    *,
    average: Average = "macro",
    classes: LabelsLike | None = None,
) -> float | Doubles:
    """Return the share of true labels that are predicted; 0 for a class that is never true.

    Parameters
    ----------
    y_true : array-like
        Each text's true label or list of labels, or a matrix of 0 and 1.
    y_pred : array-like
        The predictions, in the same form. None stands for no answer.
    average : {"macro", "micro", None}, default="macro"
        "macro" is the mean over the classes that are true or predicted somewhere. "micro" pools the
        counts of all classes. None gives a value for each class.
    classes : array-like, optional
        The classes that come first in the result. By default, all are sorted.

    Returns
    -------
    float or ndarray of shape (n_classes,)
        An array if `average` is None.
    """
    return plain(Outcomes.of(y_true, y_pred, classes).counts.recall(average))


@overload
def f_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    *,
    beta: float = 1.0,
    average: Literal["micro", "macro"] = "macro",
    classes: LabelsLike | None = None,
) -> float: ...
@overload
def f_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    *,
    beta: float = 1.0,
    average: None,
    classes: LabelsLike | None = None,
) -> Doubles: ...
def f_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    *,
    beta: float = 1.0,
    average: Average = "macro",
    classes: LabelsLike | None = None,
) -> float | Doubles:
    """Return the harmonic mean of precision and recall.

    Parameters
    ----------
    y_true : array-like
        Each text's true label or list of labels, or a matrix of 0 and 1.
    y_pred : array-like
        The predictions, in the same form. None stands for no answer.
    beta : float, default=1.0
        How many times as important recall is.
    average : {"macro", "micro", None}, default="macro"
        "macro" is the mean over the classes that are true or predicted somewhere. "micro" pools the
        counts of all classes. None gives a value for each class.
    classes : array-like, optional
        The classes that come first in the result. By default, all are sorted.

    Returns
    -------
    float or ndarray of shape (n_classes,)
        An array if `average` is None.
    """
    return plain(Outcomes.of(y_true, y_pred, classes).counts.f_score(average, beta))


def hierarchical_f1(y_true: LabelsLike, y_pred: LabelsLike, *, separator: str = "/") -> float:
    """Return micro F1 over labels and their ancestors, so that a sibling is partly right.

    Parameters
    ----------
    y_true : array-like
        Each text's true label or list of labels, or a matrix of 0 and 1.
    y_pred : array-like
        The predictions, in the same form. None stands for no answer.
    separator : str, default="/"
        What divides the levels of a label.

    Returns
    -------
    float
    """
    return float(Outcomes.of(y_true, y_pred).with_ancestors(separator).counts.f_score("micro"))


def confusion_matrix(
    y_true: LabelsLike, y_pred: LabelsLike, *, classes: LabelsLike | None = None
) -> ConfusionMatrix:
    """Count how often each class was taken for each other.

    Parameters
    ----------
    y_true : array-like
        Each text's true label or list of labels, or a matrix of 0 and 1.
    y_pred : array-like
        The predictions, in the same form. None stands for no answer.
    classes : array-like, optional
        The classes that come first in the result. By default, all are sorted.

    Returns
    -------
    ConfusionMatrix
        Its `to_dense()` gives the square array.
    """
    return Outcomes.of(y_true, y_pred, classes).confusions()


def plain(values: Doubles) -> float | Doubles:
    """A float for one value, else the array."""
    return float(values) if values.ndim == 0 else values
