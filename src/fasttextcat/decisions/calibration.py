"""Probabilities of exclusive classes, fitted to held-out scores without changing their order."""

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Doubles, Floats
from fasttextcat._core.scoring.probabilities import Softmax
from fasttextcat._data.outputs import as_class_scores
from fasttextcat._storage.state import State, StateDict, Stored
from fasttextcat.decisions.held_out import HeldOut

_EXACT_OTHERS = 8  # the fit sees the nearest classes one by one, and the others in groups
_MAX_ROWS = 4000
_LEAST = 1e-3
_CAUTION = 4  # held-out rows at which the best class's log-odds are halved
_NO_CORRECTION = np.array([0.0, 1.0, 0.0])


class Calibration(Stored, stored_as="Calibration"):
    """The parameters of the kernel `Softmax`, which describes the model."""

    def __init__(
        self,
        shape: Doubles,
        correction: Doubles,
        knee: float,
        ramp: tuple[float, float],
        smoothing: float = 0.0,
    ) -> None:
        self.shape, self.correction, self.knee, self.ramp = shape, correction, knee, ramp
        self.smoothing = smoothing
        slopes, jumps = (shape[:2] / knee).tolist(), shape[2:].tolist()
        self.softmax = Softmax(slopes, jumps, correction.tolist(), knee, ramp, smoothing)

    @staticmethod
    def fit(held_out: HeldOut) -> "Calibration":
        """Minimises the log loss over all classes, and then that of the best class being right."""
        targets = held_out.targets
        start = np.array([0.5, 0.5, 1, 1]) * np.log(max(targets.n_classes, 2))
        if not len(targets):
            return Calibration(start, _NO_CORRECTION, 1.0, (0.0, 0.0), _label_smoothing(0))
        rows = np.random.default_rng(0).permutation(len(targets))[:_MAX_ROWS]
        scores, truths = held_out.scores[rows], targets.codes[rows]
        weights = targets.sample_weight[rows] / targets.sample_weight[rows].mean()
        ramp, blends = _blends(scores)
        by_class = as_class_scores(scores, max(scores.shape[1], 2))
        gaps = by_class.max(axis=1, keepdims=True) - by_class
        true_gaps = gaps[np.arange(len(gaps)), truths]
        gaps, repeats = _summarised(np.sort(gaps, axis=1))
        margins = gaps[:, 1][gaps[:, 1] > 0]
        knee = float(np.clip(np.median(margins) / 2, 1e-6, 1e6)) if len(margins) else 1.0
        others = _terms(gaps, blends[:, None], knee)
        # As in Platt's method, label smoothing keeps perfect scores from certainty.
        smoothing = _label_smoothing(len(rows))
        any_other = others[:, :, 1:] @ repeats[1:] / repeats[1:].sum()
        truth = (1 - smoothing) * _terms(true_gaps, blends, knee) + smoothing * any_other
        shape = _minimise(others, repeats, truth, weights, start, np.full(4, _LEAST), pull=0.2)

        best, probabilities = Calibration(shape, _NO_CORRECTION, knee, ramp).top(scores, 1)
        log_odds = np.log(probabilities[:, 0] / (1 - probabilities[:, 0]))
        wrong = np.stack([np.ones(len(rows)), log_odds, blends])
        truth = wrong * np.where(best[:, 0] == truths, smoothing, 1 - smoothing)
        sides, lowest = np.stack([0 * wrong, wrong], axis=2), np.array([-30, 0.1, -30])
        correction = _minimise(sides, np.ones(2), truth, weights, _NO_CORRECTION, lowest, pull=4)
        # Few rows leave the curve itself uncertain, and an average of steep curves is flatter.
        correction[1] *= len(rows) / (len(rows) + _CAUTION)
        return Calibration(shape, correction, knee, ramp, _label_smoothing(len(targets)))

    def probabilities(self, scores: Floats) -> Doubles:
        probabilities = np.empty((len(scores), max(scores.shape[1], 2)))
        self.softmax.fill(np.ascontiguousarray(scores), probabilities)
        return probabilities

    def top(self, scores: Floats, k: int) -> tuple[Codes, Doubles]:
        """The k likeliest classes of each row and their probabilities, best first."""
        classes, probabilities = np.empty((len(scores), k), np.int32), np.empty((len(scores), k))
        self.softmax.fill(np.ascontiguousarray(scores), probabilities, classes)
        return classes, probabilities

    def stored_state(self) -> StateDict:
        return {
            "shape": self.shape,
            "correction": self.correction,
            "knee": self.knee,
            "doubt": self.smoothing,
            "start": self.ramp[0],
            "rate": self.ramp[1],
        }

    def restore_state(self, state: State) -> None:
        shape = state.array("shape", np.float64, 4)
        correction = state.array("correction", np.float64, 3)
        in_range = shape.min() > _LEAST / 2 and max(shape.max(), abs(correction).max()) < 1e9
        state.require(in_range, "the calibration is out of range")
        ramp = state.number("start", -1e38, 1e38), state.number("rate", 0)
        knee, smoothing = state.number("knee", 1e-6, 1e6), state.number("doubt", 0, 0.5)
        Calibration.__init__(self, shape, correction, knee, ramp, smoothing)


def _label_smoothing(n_rows: int) -> float:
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


def _minimise(
    choices: Doubles,
    repeats: Doubles,
    truth: Doubles,
    weights: Doubles,
    start: Doubles,
    lowest: Doubles,
    pull: float,
) -> Doubles:
    """The coefficients c for which odds of exp(-c . choices[:, row, choice]) have the least loss.

    `truth` [term, row] is the choice that was made. The loss is convex, and Newton's method keeps
    above `lowest`, with a pull to `start` that matters only for want of data.
    """
    flat, observed = choices.reshape(len(start), -1), truth @ weights

    def loss_and_shares(coefficients: Doubles) -> tuple[float, Doubles]:
        odds = np.exp(-np.clip(coefficients @ flat, -300, 80)).reshape(choices.shape[1:]) * repeats
        totals = odds @ np.ones(len(repeats))
        loss = coefficients @ observed + weights @ np.log(totals)
        return float(loss + pull / 2 * np.sum((coefficients - start) ** 2)), odds / totals[:, None]

    coefficients = start
    loss, shares = loss_and_shares(start)
    for _ in range(30):
        means = np.einsum("crk,rk->cr", choices, shares)
        gradient = observed - means @ weights + pull * (coefficients - start)
        squares = (flat * (shares * weights[:, None]).ravel()) @ flat.T
        hessian = squares - (means * weights) @ means.T + pull * np.eye(len(start))
        free, step = (coefficients > lowest) | (gradient < 0), np.zeros(len(start))
        step[free] = -np.linalg.solve(hessian[np.ix_(free, free)], gradient[free])
        if -gradient @ step < 0.02:
            break
        for halvings in range(30):
            trial = np.maximum(coefficients + step / 2**halvings, lowest)
            trial_loss, trial_shares = loss_and_shares(trial)
            if trial_loss < loss:
                coefficients, loss, shares = trial, trial_loss, trial_shares
                break
        else:
            break
    # Rounding hides the last bits, in which linear algebra libraries differ by their thread count.
    return coefficients.astype(np.float32).astype(np.float64)
