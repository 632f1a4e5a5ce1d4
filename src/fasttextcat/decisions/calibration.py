"""Probabilities of exclusive classes, fitted to held-out scores."""

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Doubles, Floats
from fasttextcat._core.scoring.probabilities import Softmax
from fasttextcat._data.outputs import as_class_scores
from fasttextcat._storage.state import State, StateDict, Stored
from fasttextcat.decisions.boundary import Priors, boundary_shift
from fasttextcat.decisions.choices import fit_choices
from fasttextcat.decisions.held_out import HeldOut, effective_size

_EXACT_OTHERS = 8  # the fit sees the nearest classes one by one, and the others in groups
_MAX_ROWS = 4000
_LEAST = 1e-3
_CAUTION = 4  # held-out rows at which the best class's log-odds are halved
_NO_CORRECTION = np.array([0.0, 1.0, 0.0])


class Calibration(Stored, stored_as="Calibration"):
    """A `shift` that is added to the scores, and the parameters of the kernel `Softmax`."""

    def __init__(
        self,
        shape: Doubles,
        correction: Doubles,
        knee: float,
        ramp: tuple[float, float],
        smoothing: float = 0.0,
        shift: Floats | None = None,
    ) -> None:
        self.shape, self.correction, self.knee, self.ramp = shape, correction, knee, ramp
        self.smoothing, self.shift = smoothing, shift
        slopes, jumps = (shape[:2] / knee).tolist(), shape[2:].tolist()
        self.softmax = Softmax(slopes, jumps, correction.tolist(), knee, ramp, smoothing)

    @staticmethod
    def fit(held_out: HeldOut, priors: Priors | None = None) -> "Calibration":
        """Minimises the log loss over all classes, and then that of the best class being right.

        Given priors, it first moves the boundary to where the classes are equally likely.
        """
        start = np.array([0.5, 0.5, 1, 1]) * np.log(max(held_out.targets.n_classes, 2))
        if not len(held_out):
            return Calibration(start, _NO_CORRECTION, 1.0, (0.0, 0.0), _label_smoothing(0))
        n_all = effective_size(held_out.targets.sample_weight)
        held_out = held_out.sample(_MAX_ROWS)
        truths, weights = held_out.targets.codes, held_out.weights()
        shift = None if priors is None else boundary_shift(held_out, priors)
        scores = held_out.scores if shift is None else held_out.scores + shift
        n_rows = weights.sum()
        ramp, blends = _blends(scores)
        by_class = as_class_scores(scores, max(scores.shape[1], 2))
        gaps = by_class.max(axis=1, keepdims=True) - by_class
        true_gaps = gaps[np.arange(len(gaps)), truths]
        gaps, repeats = _summarised(np.sort(gaps, axis=1))
        margins = gaps[:, 1][gaps[:, 1] > 0]
        knee = float(np.clip(np.median(margins) / 2, 1e-6, 1e6)) if len(margins) else 1.0
        others = _terms(gaps, blends[:, None], knee)
        # As in Platt's method, label smoothing keeps perfect scores from certainty.
        smoothing = _label_smoothing(n_rows)
        any_other = others[:, :, 1:] @ repeats[1:] / repeats[1:].sum()
        truth = (1 - smoothing) * _terms(true_gaps, blends, knee) + smoothing * any_other
        taught = weights * held_out.is_taught  # the score of a class without examples says nothing
        shape = fit_choices(others, repeats, truth, taught, start, np.full(4, _LEAST), pull=0.2)

        best, probabilities = Calibration(shape, _NO_CORRECTION, knee, ramp).top(scores, 1)
        log_odds = np.log(probabilities[:, 0] / (1 - probabilities[:, 0]))
        wrong = np.stack([np.ones(len(scores)), log_odds, blends])
        truth = wrong * np.where(best[:, 0] == truths, smoothing, 1 - smoothing)
        sides, lowest = np.stack([0 * wrong, wrong], axis=2), np.array([-30, 0.1, -30])
        correction = fit_choices(sides, np.ones(2), truth, weights, _NO_CORRECTION, lowest, pull=4)
        # Few rows leave the curve itself uncertain, and an average of steep curves is flatter.
        correction[1] *= n_rows / (n_rows + _CAUTION)
        return Calibration(shape, correction, knee, ramp, _label_smoothing(n_all), shift)

    def unmoved(self) -> "Calibration":
        return Calibration(self.shape, self.correction, self.knee, self.ramp, self.smoothing)

    def moved(self, scores: Floats) -> Floats:
        return np.ascontiguousarray(scores if self.shift is None else scores + self.shift)

    def probabilities(self, scores: Floats) -> Doubles:
        probabilities = np.empty((len(scores), max(scores.shape[1], 2)))
        self.softmax.fill(self.moved(scores), probabilities)
        return probabilities

    def top(self, scores: Floats, k: int) -> tuple[Codes, Doubles]:
        """The k likeliest classes of each row and their probabilities, best first."""
        classes, probabilities = np.empty((len(scores), k), np.int32), np.empty((len(scores), k))
        self.softmax.fill(self.moved(scores), probabilities, classes)
        return classes, probabilities

    def stored_state(self) -> StateDict:
        return {
            "shape": self.shape,
            "correction": self.correction,
            "knee": self.knee,
            "doubt": self.smoothing,
            "start": self.ramp[0],
            "rate": self.ramp[1],
            "shift": self.shift,
        }

    def restore_state(self, state: State) -> None:
        shape = state.array("shape", np.float64, 4)
        correction = state.array("correction", np.float64, 3)
        in_range = shape.min() > _LEAST / 2 and max(shape.max(), abs(correction).max()) < 1e9
        state.require(in_range, "the calibration is out of range")
        ramp = state.number("start", -1e38, 1e38), state.number("rate", 0)
        knee, smoothing = state.number("knee", 1e-6, 1e6), state.number("doubt", 0, 0.5)
        shift = state.array("shift", np.float32, None) if state.has("shift") else None
        Calibration.__init__(self, shape, correction, knee, ramp, smoothing, shift)


def _label_smoothing(n_rows: float) -> float:
    """The chance of a surprise after so many rows without one (Laplace's rule of succession)."""
    return 1 / (n_rows + 2)


def _blends(scores: Floats) -> tuple[tuple[float, float], Doubles]:
    """A ramp from 0 to 1 over the usual best scores, and each row's place on it.

    That place blends the temperatures of low and of high best scores.

    For two classes it is a step at the boundary, so that each side has a curve of its own.
    """
    levels, ramp = scores.max(axis=1).astype(np.float64), (0.0, 1e30)
    if scores.shape[1] > 1:
        low, high = np.quantile(levels, [0.05, 0.95]).tolist()
        ramp = low, 1 / max(high - low, 1e-6)
    return ramp, np.clip((levels - ramp[0]) * ramp[1], 0, 1)


def _summarised(gaps: Array) -> tuple[Doubles, Doubles]:
    """Sorted gaps in few columns, and the number of classes that each column stands for."""
    n_classes = gaps.shape[1]
    if n_classes <= 2 * _EXACT_OTHERS:
        return gaps.astype(np.float64), np.ones(n_classes)
    spread = np.geomspace(_EXACT_OTHERS, n_classes, _EXACT_OTHERS).round().astype(int)
    edges = np.unique(np.r_[:_EXACT_OTHERS, spread])
    return gaps[:, (edges[:-1] + edges[1:] - 1) // 2].astype(np.float64), np.diff(edges) * 1.0


def _terms(gaps: Array, blends: Doubles, knee: float) -> Doubles:
    """What each coefficient of the shape multiplies, along a new first axis."""
    slope, jump = np.minimum(gaps / knee, 1e6), gaps / (gaps + knee)
    return np.stack([slope * (1 - blends), slope * blends, jump * (1 - blends), jump * blends])
