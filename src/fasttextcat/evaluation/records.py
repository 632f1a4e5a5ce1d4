"""The rows of a report's tables."""

from typing import NamedTuple

from fasttextcat._base.arrays import Label
from fasttextcat.metrics.resampling import Interval


class ClassFigures(NamedTuple):
    """One class's figures.

    Attributes
    ----------
    label : str, int, float or bool
        The class.
    precision, recall, f1 : float
        Its measures. 0/0 counts as 0.
    support : int
        The number of texts that truly have this label.
    predicted : int
        The number of texts that were given it.
    break_even, eleven_point_precision : float or None
        As in `Report`, for this class. None without scores, or if it has no true texts.
    """

    label: Label
    precision: float
    recall: float
    f1: float
    support: int
    predicted: int
    break_even: float | None
    eleven_point_precision: float | None


class ClassIntervals(NamedTuple):
    """How far one class's figures might move on other test texts.

    Attributes
    ----------
    precision, recall, f1 : Interval
        Exact binomial 95% intervals, each with `low` and `high`.
    """

    precision: Interval
    recall: Interval
    f1: Interval


class Baseline(NamedTuple):
    """The best that can be done without reading the texts.

    Attributes
    ----------
    labels : list
        What every text is given: the commonest test label, or for multi-label data as many of
        the commonest as score best.
    measure : str
        "accuracy", or for multi-label data "micro_f1".
    value : float
        That answer's score.
    """

    labels: list[Label]
    measure: str
    value: float


class Confusion(NamedTuple):
    """How often one class was taken for another.

    Attributes
    ----------
    true, predicted : str, int, float or bool
        The true class, and the one that was predicted in its place.
    n_texts : int
        The number of such texts.
    """

    true: Label
    predicted: Label
    n_texts: int


class Mistake(NamedTuple):
    """A text that the model got wrong.

    Attributes
    ----------
    row : int
        Its position among the texts given, counted from 0.
    true, predicted : list
        Its true labels and its predicted ones. They are lists for single-label data too.
    wrong : str, int, float, bool or None
        The most probable of the labels given wrongly. None if labels were only missed.
    confidence : float or None
        That label's probability, or its score if the model gives no probabilities.
    """

    row: int
    true: list[Label]
    predicted: list[Label]
    wrong: Label | None
    confidence: float | None
