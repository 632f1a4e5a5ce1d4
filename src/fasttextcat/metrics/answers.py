"""Measures of predicted labels.

`y_true` and `y_pred` hold a label or a list of labels per text, or are matrices of 0 and 1. A
prediction of None is no answer. With `average=None` the result has a value per class: sorted, or
with `classes` first. A macro average is over the classes that are true or predicted somewhere.
"""

from typing import Any

from fasttextcat._base.arrays import Doubles, Labels
from fasttextcat.metrics.outcomes import Average, ConfusionMatrix, Outcomes

PerAverage = Any  # a float, or with average=None an array of one for each class


def accuracy(y_true: Labels, y_pred: Labels) -> float:
    """The share of texts whose label, or whole set of labels, is right."""
    return float(Outcomes.of(y_true, y_pred).right.mean())


def precision(
    y_true: Labels, y_pred: Labels, *, average: Average = "macro", classes: Labels = None
) -> PerAverage:
    """The share of predicted labels that are true; 0 for a class that is never predicted."""
    return plain(Outcomes.of(y_true, y_pred, classes).counts.precision(average))


def recall(
    y_true: Labels, y_pred: Labels, *, average: Average = "macro", classes: Labels = None
) -> PerAverage:
    """The share of true labels that are predicted; 0 for a class that is never true."""
    return plain(Outcomes.of(y_true, y_pred, classes).counts.recall(average))


def f_score(
    y_true: Labels,
    y_pred: Labels,
    *,
    beta: float = 1.0,
    average: Average = "macro",
    classes: Labels = None,
) -> PerAverage:
    """The harmonic mean of precision and recall, with recall `beta` times as important."""
    return plain(Outcomes.of(y_true, y_pred, classes).counts.f_score(average, beta))


def hierarchical_f1(y_true: Labels, y_pred: Labels, *, separator: str = "/") -> float:
    """Micro F1 over labels and their ancestors, so that a sibling is partly right."""
    return float(Outcomes.of(y_true, y_pred).with_ancestors(separator).counts.f_score("micro"))


def confusion_matrix(y_true: Labels, y_pred: Labels, *, classes: Labels = None) -> ConfusionMatrix:
    """How often each class was taken for each other. `.to_dense()` gives the square array."""
    return Outcomes.of(y_true, y_pred, classes).confusions()


def plain(values: Doubles) -> PerAverage:
    """A float for one value, else the array."""
    return float(values) if values.ndim == 0 else values
