"""How many texts a model can answer by itself at a given precision."""

from typing import NamedTuple

import numpy as np

from fasttextcat._base.arrays import Doubles, Mask
from fasttextcat.decisions.record import Record
from fasttextcat.errors import InputError

PRECISIONS = (0.7, 0.8, 0.9, 0.95, 0.99)
CONFIDENCE = 0.9  # the default of `threshold_for_precision`


class Automation(NamedTuple):
    """What a model can answer by itself while it keeps a precision.

    Attributes
    ----------
    precision : float
        The share of the answers that must be right.
    min_probability : float or None
        The lowest threshold that keeps that precision on new texts, with 90% confidence. None if
        the test texts show no such threshold.
    share : float
        The share of the texts that are answered at that threshold. For multi-label data, the
        share of the predicted labels that are kept.
    """

    precision: float
    min_probability: float | None
    share: float


class RankedAnswers:
    """The labels that a model gave, the most probable first. Shares are of `n_total`."""

    def __init__(self, probabilities: Doubles, right: Mask, n_total: int) -> None:
        order = np.argsort(-probabilities, kind="stable")
        self._probabilities, self._right = probabilities[order].astype(np.float64), right[order]
        self._n_total = max(n_total, 1)

    def at(self, precision: float) -> Automation:
        record = Record(self._probabilities, self._right, np.ones(len(self._right)), None)
        try:
            least = record.threshold(precision, CONFIDENCE)
        except InputError:
            return Automation(precision, None, 0.0)
        n_answers = int((self._probabilities >= least).sum())
        return Automation(precision, least, n_answers / self._n_total)

    def measured_shares(self, precisions: Doubles) -> Doubles:
        """The largest share that reaches each precision on these very texts."""
        sizes = 1 + np.flatnonzero(np.diff(self._probabilities, append=-1))  # ties stay together
        reached = self._right.cumsum()[sizes - 1] / sizes
        best_from_here = np.maximum.accumulate(reached[::-1])[::-1]
        n_enough = np.searchsorted(-best_from_here, 1e-12 - precisions, side="right")
        return np.r_[0, sizes][n_enough] / self._n_total
