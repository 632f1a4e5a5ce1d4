"""How a model's answers on labelled texts fared, and the thresholds that follow from that."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Doubles, Mask
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._storage.state import State, StateDict
from fasttextcat.decisions.answers import Answers
from fasttextcat.decisions.held_out import effective_size
from fasttextcat.errors import InputError

NEVER = 1.0  # the threshold of a class that is not to be answered
_Z_OF_95 = 1.959964


class HeldOutScore(NamedTuple):
    """How well a model did on the rows that its fit held out.

    Attributes
    ----------
    value : float
        The accuracy, or for lists of labels the micro F1.
    low : float
        The lower end of its 95% interval, which is Wilson's.
    high : float
        The upper end.
    n_texts : int
        The texts that were held out.
    """

    value: float
    low: float
    high: float
    n_texts: int

    @staticmethod
    def of(chosen: Rows, truth: Rows, weights: Doubles) -> "HeldOutScore":
        """Measure some answers by micro F1, which is accuracy where each text has one label.

        Parameters
        ----------
        chosen, truth : Rows
            The classes that each text was given, and those that it has.
        weights : ndarray of shape (n_texts,)

        Returns
        -------
        HeldOutScore
        """
        rows = chosen.row_numbers()
        hits = weights[rows] @ _are_among(rows, chosen.indices, truth)
        marks = weights[rows].sum() + weights @ np.diff(truth.indptr)
        value = min(float(2 * hits / marks), 1.0) if marks else 1.0
        pull = _Z_OF_95**2 / effective_size(weights)
        centre, reach = value + pull / 2, math.sqrt(pull * value * (1 - value) + pull**2 / 4)
        low, high = ((centre + side * reach) / (1 + pull) for side in (-1, 1))
        return HeldOutScore(
            value, max(min(low, value), 0.0), min(max(high, value), 1.0), len(weights)
        )


class Distillation(NamedTuple):
    """How `distill` made a model.

    Attributes
    ----------
    teacher : str
        The teacher's name.
    recipe : {"teacher and neighbours", "teacher", "labels alone"}
        The one that won.
    scores : dict of str to float
        Each recipe's accuracy, or micro F1, on held-out labelled texts. Empty if they are too few.
    n_labelled, n_unlabelled : int
        The texts that were used, after sampling and without repeated unlabelled ones.
    """

    teacher: str
    recipe: str
    scores: dict[str, float]
    n_labelled: int
    n_unlabelled: int


@dataclass(frozen=True)
class Record:
    """The labels that were given to some texts whose true labels are known."""

    confidences: Doubles  # the probability of each
    right: Mask
    weights: Doubles  # as shares of the texts, with those that got no answer; or of the labels
    codes: Codes | None  # model format 1 has none

    @staticmethod
    def of(answers: Answers, truth: Rows, weights: Doubles) -> "Record":
        """`truth` has the codes of each text's true labels among those of the answers."""
        rows, codes, confidences = answers.given()
        whole = weights.sum() if answers.indptr is None else weights[rows].sum()
        shares = weights[rows] / (whole or 1)
        return Record(confidences, _are_among(rows, codes, truth), shares, codes)

    def share_kept(self, least: Doubles) -> float:
        """The share of the answers that reach their class's least probability."""
        assert self.codes is not None
        return float(self.weights @ (self.confidences >= least[self.codes]))

    def threshold(self, precision: float, confidence: float | None) -> float:
        """The lowest probability from which on at least this share of the answers is right."""
        found = self._threshold(np.flatnonzero(self.weights), precision, confidence)
        if found == NEVER:
            raise self._shortfall(precision, confidence, "")
        return found

    def thresholds(self, precision: float, confidence: float | None, n_classes: int) -> list[float]:
        """`threshold` for the answers that name each class, or NEVER."""
        if self.codes is None:
            raise InputError(
                "This model was saved by release 0.1.0, which kept no held-out answers by class. "
                "Pass labelled texts that it was not trained on, or fit it again."
            )
        order = np.flatnonzero(self.weights)
        order = order[np.argsort(self.codes[order], kind="stable")]
        parts = np.split(order, np.searchsorted(self.codes[order], np.arange(1, n_classes)))
        found = [self._threshold(rows, precision, confidence) for rows in parts]
        if min(found) == NEVER:
            raise self._shortfall(precision, confidence, " for any one class")
        return found

    def _threshold(self, rows: Array, precision: float, confidence: float | None) -> float:
        """With a confidence, the lower Clopper-Pearson bound of the share must reach it."""
        from scipy.special import betainc

        rows = rows[np.argsort(-self.confidences[rows], kind="stable")]
        confidences, weights = self.confidences[rows], self.weights[rows]
        totals = weights.cumsum()
        shares = (weights * self.right[rows]).cumsum() / totals
        is_last_of_tie = np.diff(confidences, append=-1) != 0
        ends = np.flatnonzero((shares >= precision - 1e-12) & is_last_of_tie)
        if confidence is not None and precision > 0:
            sizes = totals[ends] ** 2 / (weights**2).cumsum()[ends]
            hits = sizes * shares[ends]
            ends = ends[betainc(hits, sizes - hits + 1, precision) <= 1 - confidence]
        return float(min(confidences[ends[-1]], np.nextafter(1, 0))) if len(ends) else NEVER

    def _shortfall(self, precision: float, confidence: float | None, scope: str) -> InputError:
        answers = f"these {np.count_nonzero(self.weights):,} answers"
        failure = f"No threshold gives a precision of {precision}{scope} on {answers}"
        if confidence is None:
            return InputError(f"{failure}. Ask for less, or train on more labels.")
        if precision == 1:
            return InputError("No number of labels can show a precision of 1. Ask for less.")
        needed = math.ceil(math.log1p(-confidence) / math.log(precision)) if precision else 1
        return InputError(
            f"{failure}, with a confidence of {confidence}. To show that takes at least "
            f"{needed:,} labelled texts above the threshold if the model gets all of them right, "
            "and more if it does not. Label more texts, or ask for less precision."
            + self._within_reach(confidence)
            * (not scope)
        )

    def _within_reach(self, confidence: float) -> str:
        rows = np.flatnonzero(self.weights)
        for percent in 99, 95, 90, 85, 80, 70, 60:
            if self._threshold(rows, percent / 100, confidence) != NEVER:
                return f" A precision of {percent / 100} is within reach."
        return ""

    def stored_state(self) -> StateDict:
        return dict(vars(self))

    @staticmethod
    def restored(state: State) -> "Record":
        confidences = state.array("confidences", np.float64, None)
        size, codes = len(confidences), None
        weights = np.full(size, 1 / max(size, 1))
        if state.has("codes"):
            codes = state.indices("codes", 2**31 - 1, size)
            weights = state.array("weights", np.float64, size)
        return Record(confidences, state.array("right", bool, size), weights, codes)


def _are_among(rows: Array, codes: Codes, truth: Rows) -> Mask:
    true = truth.row_numbers().astype(np.int64) * truth.n_terms + truth.indices
    return np.isin(rows.astype(np.int64) * truth.n_terms + codes, true, kind="sort")
