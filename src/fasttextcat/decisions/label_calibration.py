"""Probabilities of labels that do not exclude each other, fitted to held-out scores.

A scale and a shift put each label's score on a common scale. Less a share of the text's best, that
is the label's level, and one rising curve turns levels into log-odds. Scales and shifts follow from
how common the labels are, but for offsets that only good evidence moves: so rare labels are safe.
"""

from typing import NamedTuple

import numpy as np

from fasttextcat._base.arrays import Array, Doubles, Floats, Mask
from fasttextcat._data.outputs import sigmoid, top_scores
from fasttextcat._storage.state import State, StateDict, Stored
from fasttextcat.decisions.held_out import HeldOut

_MAX_ROWS = 5000
_SAMPLED = 3  # labels of each text that stand for all its unlikely ones
_KNOTS = (0.03, 0.1, 0.25, 0.5, 0.75)  # quantiles of the true labels' scores
_FAR = 1000.0  # the curve is flat beyond, in standard deviations of those scores
_OFFSET_PULL = 80.0
_FIRST_SLOPE, _LEAST_SLOPE = 2.0, 0.2


class Pairs(NamedTuple):
    """Pairs of a held-out text and a label, by text. A weight counts the pairs it stands for."""

    texts: Array
    labels: Array
    scores: Floats
    truths: Mask
    weights: Doubles

    @staticmethod
    def of(held_out: HeldOut) -> "Pairs":
        """The true labels, the best scored ones, and a sample of the others."""
        rng = np.random.default_rng(0)
        rows = np.sort(rng.permutation(len(held_out.scores))[:_MAX_ROWS])
        scores = held_out.scores if len(rows) == len(held_out.scores) else held_out.scores[rows]
        targets, (n_rows, n_labels) = held_out.targets.take(rows), scores.shape
        members, firsts = targets.membership(), np.arange(n_rows)[:, None] * n_labels
        true = members.row_numbers().astype(np.int64) * n_labels + members.indices
        best = top_scores(scores, 4 + 2 * len(true) // max(n_rows, 1))[0]
        known = np.union1d(true, firsts + best)
        sampled = (firsts + rng.integers(n_labels, size=(n_rows, _SAMPLED))).ravel()
        sampled = sampled[~np.isin(sampled, known, kind="sort")]
        cells = np.r_[known, sampled]
        weights = np.r_[np.ones(len(known)), np.full(len(sampled), n_labels / _SAMPLED)]
        order = np.argsort(cells, kind="stable")
        texts, labels = np.divmod(cells[order], n_labels)
        weights = (
            weights[order] * (targets.sample_weight * n_rows / targets.sample_weight.sum())[texts]
        )
        truths = np.isin(cells[order], true, kind="sort")
        return Pairs(texts, labels, scores[texts, labels], truths, weights)

    def best(self, values: Array) -> Array:
        """For each pair, the highest value among its text's pairs."""
        firsts = np.flatnonzero(np.diff(self.texts, prepend=-1))
        return np.maximum.reduceat(values, firsts)[self.texts]


class LabelCalibration(Stored, stored_as="LabelCalibration"):
    def __init__(
        self, scale_shift: Floats, competition: float, knots: Doubles, log_odds: Doubles
    ) -> None:
        self.scale_shift = scale_shift  # the labels' scales, and their shifts
        self.competition = competition  # the share of a text's best
        self.knots, self.log_odds = knots, log_odds

    @staticmethod
    def fit(pairs: Pairs, counts: Doubles) -> "LabelCalibration":
        """`counts` has each label's number of training texts."""
        true = pairs.scores[pairs.truths].astype(np.float64)
        # A few examples of spread 1 keep the unit from vanishing with the data.
        unit = np.sqrt((np.var(true) * len(true) + 2) / (len(true) + 2)) if len(true) else 1.0
        quantiles = np.quantile(true, _KNOTS) if len(true) else np.zeros(len(_KNOTS))
        centre = quantiles[2]
        inner = np.unique(((quantiles - centre) / unit).round(2).clip(-_FAR / 2, _FAR / 2))
        knots = np.r_[-_FAR, inner, _FAR]
        commonness = np.log1p(counts) - np.average(np.log1p(counts), weights=counts + 1e-9)
        standard = ((pairs.scores - centre) / unit).clip(-_FAR, _FAR)
        fit = _Fit(pairs, standard, commonness, knots, _FIRST_SLOPE * centre / unit)
        # Rounding hides the last bits, in which linear algebra libraries differ by thread count.
        shared, offsets = (part.astype(np.float32).astype(np.float64) for part in fit.minimise())
        scales, shifts = fit.scale_shift(shared, offsets)
        scale_shift = np.array([scales / unit, shifts - scales * centre / unit], np.float32)
        return LabelCalibration(
            scale_shift, float(shared[2]), knots, shared[3:] @ _ramps(knots, knots)
        )

    def aligned(self, scores: Floats, labels: Array | slice = slice(None)) -> Floats:
        aligned: Floats = scores * self.scale_shift[0, labels]
        aligned += self.scale_shift[1, labels]
        return aligned

    def levels(self, aligned: Floats, best: Floats | None = None) -> Floats:
        """Overwrites [text, label] scores on the common scale, which include each text's best."""
        best = aligned.max(axis=1, keepdims=True) if best is None else best
        aligned -= np.float32(self.competition) * best
        return aligned

    def probabilities(self, levels: Floats) -> Doubles:
        return sigmoid(np.interp(levels, self.knots, self.log_odds))

    def level_of(self, probabilities: Doubles) -> Doubles:
        return np.interp(np.log(probabilities / (1 - probabilities)), self.log_odds, self.knots)

    def stored_state(self) -> StateDict:
        return {
            "lines": self.scale_shift,
            "rivalry": self.competition,
            "knots": self.knots,
            "log_odds": self.log_odds,
        }

    def restore_state(self, state: State) -> None:
        self.scale_shift = state.array("lines", np.float32, 2, None)
        self.competition = state.number("rivalry", 0, 1)
        self.knots = state.array("knots", np.float64, None)
        self.log_odds = state.array("log_odds", np.float64, len(self.knots))
        state.require(len(self.knots) and (self.scale_shift[0] > 0).all(), "bad calibration")


class _Fit:
    """Minimises the log loss by Gauss-Newton steps, with weak pulls toward the learner's own view.

    The shared parameters are the shift and the log scale per unit of a label's commonness, the
    competition, the log-odds at level 0, and the slope between each two knots.
    """

    def __init__(
        self, pairs: Pairs, scores: Doubles, commonness: Doubles, knots: Doubles, height: float
    ) -> None:
        self.pairs, self.scores, self.commonness, self.knots = pairs, scores, commonness, knots
        slopes = np.ones(len(knots) - 1)
        self.start = np.r_[0, 0, 0, np.clip(height, -5, 5), _FIRST_SLOPE * slopes]
        self.pull = np.r_[100, 100, 100, 1, 0.1 * slopes]
        self.low = np.r_[-1, -0.5, 0, -50, _LEAST_SLOPE * slopes]
        self.high = np.r_[1, 0.5, 0.9, 50, 200 * slopes]

    def scale_shift(self, shared: Doubles, offsets: Doubles) -> tuple[Doubles, Doubles]:
        return np.exp(shared[1] * self.commonness), shared[0] * self.commonness + offsets

    def minimise(self) -> tuple[Doubles, Doubles]:
        shared, offsets = self.start, np.zeros(len(self.commonness))
        if not len(self.scores):
            return shared, offsets
        loss, *state = self._loss(shared, offsets)
        for _ in range(25):
            step, offset_step = self._step(shared, offsets, *state)
            for share in 0.5 ** np.arange(10):
                moved = (shared + share * step).clip(self.low, self.high)
                trial = moved, offsets + share * offset_step
                trial_loss, *state = self._loss(*trial)
                if trial_loss < loss:
                    break
            else:
                break
            (shared, offsets), gain, loss = trial, loss - trial_loss, trial_loss
            if gain < 3e-4 * loss:
                break
        return shared, offsets

    def _loss(
        self, shared: Doubles, offsets: Doubles
    ) -> tuple[float, Doubles, Doubles, Doubles, Doubles]:
        """The loss, and each pair's scaled score, text's best, level and probability."""
        pairs, (scales, shifts) = self.pairs, self.scale_shift(shared, offsets)
        scaled = self.scores * scales[pairs.labels]
        aligned = scaled + shifts[pairs.labels]
        best = pairs.best(aligned)
        levels = aligned - shared[2] * best
        log_odds = np.interp(levels, self.knots, shared[3:] @ _ramps(self.knots, self.knots))
        softplus = np.maximum(log_odds, 0) + np.log1p(np.exp(-np.abs(log_odds)))
        losses = softplus - log_odds * pairs.truths
        pulls = self.pull @ (shared - self.start) ** 2 + _OFFSET_PULL * offsets @ offsets
        return pairs.weights @ losses + pulls / 2, scaled, best, levels, sigmoid(log_odds)

    def _step(self, shared: Doubles, offsets: Doubles, *state: Doubles) -> tuple[Doubles, Doubles]:
        """The offsets do not interact, so they are eliminated and a small system is left."""
        (scaled, best, levels, probabilities), pairs = state, self.pairs
        slopes = shared[4:][np.searchsorted(self.knots[1:-1], levels)]
        common = slopes * self.commonness[pairs.labels]
        terms = np.r_[[common, common * scaled, -slopes * best], _ramps(levels, self.knots)]
        errors = pairs.weights * (probabilities - pairs.truths)
        curvatures = pairs.weights * probabilities * (1 - probabilities)

        def by_label(values: Doubles) -> Doubles:
            return np.bincount(pairs.labels, values * slopes, len(offsets)).astype(np.float64)

        weighted = terms * curvatures
        links = np.array([by_label(term) for term in weighted])
        own_curvature = by_label(curvatures * slopes) + _OFFSET_PULL
        own_step = -(by_label(errors) + _OFFSET_PULL * offsets) / own_curvature
        gradient = terms @ errors + self.pull * (shared - self.start) + links @ own_step
        hessian = weighted @ terms.T + np.diag(self.pull) - (links / own_curvature) @ links.T
        free = np.where(gradient > 0, shared > self.low, shared < self.high)
        step = np.zeros(len(shared))
        step[free] = -np.linalg.solve(hessian[np.ix_(free, free)], gradient[free])
        return step, own_step - step @ links / own_curvature


def _ramps(levels: Doubles, knots: Doubles) -> Doubles:
    """[parameter, level]: ones, and the part of the way from 0 to a level between two knots."""
    low, high = knots[:-1, None], knots[1:, None]
    return np.r_[np.ones((1, len(levels))), levels.clip(low, high) - np.clip(0, low, high)]
