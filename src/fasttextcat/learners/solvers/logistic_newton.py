"""Newton's method for logistic regression: with L1, and with L2 where the dual finds it hard.

Both solvers take the matrix by columns, with a constant last column for the bias, and a penalty
factor for each column. Their weights are [column, output].
"""

from typing import NamedTuple

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Codes, Doubles, Floats, Mask
from fasttextcat._core.solvers import lasso, lasso_lanes
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import as_rows, stack
from fasttextcat._data.outputs import log_softmax
from fasttextcat.learners.stores.weights import LANES, DenseWeights, zero_table

_MAX_HALVINGS = 40
_MAX_L2_STEPS = 200
_ENOUGH_DESCENT = 0.01  # the share of its promised decrease that a step must deliver
_L1_CAUTION = 0.3  # steps are inexact, so more is left than the last one promised
_FLOAT32_TOL = 1e-7
_FIRST_DAMPING, _LEAST_DAMPING = 0.25, 1e-4
_EASING = 0.5  # of the damping, after a step that needed no shortening
_SATURATED = 40  # log-odds beyond this would only make slow subnormal numbers


class Quadratic(NamedTuple):
    """A loss near some scores. A row's Hessian is diag(masses) - masses * shares'."""

    slopes: Doubles
    masses: Doubles
    shares: Doubles | None = None

    def times_hessian(self, change: Doubles) -> Doubles:
        if self.shares is not None:
            change = change - (self.shares * change).sum(axis=1, keepdims=True)
        return self.masses * change


class BinaryLoss:
    """A problem for each column of `costs`, which is y * C."""

    def __init__(self, costs: Array) -> None:
        self.costs, self.signs = np.abs(costs).astype(np.float64), np.sign(costs)

    def by_problem(self, by_output: Array) -> Array:
        return by_output

    def value(self, scores: Doubles) -> Array:
        softplus = np.maximum(-self.signs * scores, 0) + np.log1p(np.exp(-np.abs(scores)))
        return np.einsum("ro,ro->o", self.costs, softplus)

    def near(self, scores: Doubles) -> Quadratic:
        wrong = 1 / (1 + np.exp(np.minimum(self.signs * scores, _SATURATED)))
        return Quadratic(-self.signs * self.costs * wrong, self.costs * wrong * (1 - wrong))


class SoftmaxLoss:
    """One problem over all columns."""

    def __init__(self, classes: Codes, costs: Doubles) -> None:
        self.truth, self.costs = (np.arange(len(classes)), classes), costs

    def by_problem(self, by_output: Array) -> Array:
        return by_output.sum(keepdims=True)

    def value(self, scores: Doubles) -> Array:
        return -self.by_problem(self.costs * log_softmax(scores)[self.truth])

    def near(self, scores: Doubles) -> Quadratic:
        probabilities = np.exp(np.maximum(log_softmax(scores), -_SATURATED))
        masses = self.costs[:, None] * probabilities
        slopes = masses.copy()
        slopes[self.truth] -= self.costs
        return Quadratic(slopes, masses, probabilities)


Loss = BinaryLoss | SoftmaxLoss


def columns_with_bias(rows: Rows, bias_feature: float) -> Rows:
    return stack([csr.transpose(rows), as_rows(np.full((1, rows.n_rows), bias_feature))])


def solve_l1(
    columns: Rows, penalties: Floats, loss: Loss, n_outputs: int, tol: float, max_steps: int
) -> tuple[Floats, bool, int]:
    """The weights, whether they met `tol`, and the number of steps."""
    weights = np.zeros((columns.n_rows, n_outputs), np.float32)
    scores = np.zeros((columns.n_terms, n_outputs))
    value = loss.value(scores)
    damping = np.full(len(value), _FIRST_DAMPING)

    def total(outputs: Array, amounts: Array) -> Array:
        return loss.by_problem(np.bincount(outputs, amounts, n_outputs))

    for n_steps in range(1, max_steps + 1):
        model = loss.near(scores)
        gradient = DenseWeights(model.slopes, np.zeros(n_outputs)).scores(columns)
        movable = (np.abs(gradient) > penalties[:, None]) | (weights != 0)
        dampings = np.broadcast_to(damping, n_outputs).astype(np.float32)
        step = _step_in_lanes if model.shares is None and n_outputs > 1 else _step_by_pairs
        terms, outputs, new, change = step(
            columns, penalties, weights, movable, model, dampings, n_steps
        )
        old, factors = weights[terms, outputs].astype(np.float64), penalties[terms]
        size = total(outputs, factors * np.abs(old))
        promise = size - total(outputs, factors * np.abs(new))
        promise = promise - loss.by_problem(np.einsum("ro,ro->o", model.slopes, change))
        objective, length = value + size, np.ones(len(value))
        settled = promise <= _L1_CAUTION * max(tol, _FLOAT32_TOL) * objective
        for _ in range(_MAX_HALVINGS):
            tried_scores = scores + length * change
            tried = old + np.broadcast_to(length, n_outputs)[outputs] * (new - old)
            value = loss.value(tried_scores)
            descent = objective - value - total(outputs, factors * np.abs(tried))
            short = (length > 0) & ~(descent >= _ENOUGH_DESCENT * length * promise)
            if not short.any():
                break
            length[short] *= np.where(settled, 0, 0.5)[short]
        scores, weights[terms, outputs] = tried_scores, tried
        damping = (damping * np.where(length < 1, 4, _EASING)).clip(_LEAST_DAMPING, 1)
        if settled.all():
            return weights, True, n_steps
    return weights, False, max_steps


def _step_by_pairs(
    columns: Rows,
    penalties: Floats,
    weights: Floats,
    movable: Mask,
    model: Quadratic,
    dampings: Floats,
    seed: int,
) -> tuple[Array, Array, Floats, Floats]:
    """The terms and outputs of some weights, their new values, and the change in the scores."""
    terms, outputs = np.divmod(np.flatnonzero(movable), weights.shape[1])
    new = weights[terms, outputs]
    change = lasso.newton_step(
        columns, terms, outputs, penalties[terms], new, *model, dampings, seed
    )
    return terms, outputs, new, change


def _step_in_lanes(
    columns: Rows,
    penalties: Floats,
    weights: Floats,
    movable: Mask,
    model: Quadratic,
    dampings: Floats,
    seed: int,
) -> tuple[Array, Array, Floats, Floats]:
    def in_lanes(table: Array) -> Floats:
        padded = zero_table(len(table), LANES)
        padded[:, :width] = table
        return padded

    width, terms = weights.shape[1], np.flatnonzero(movable.any(axis=1))
    new, stiffness = in_lanes(weights[terms]), model.masses + np.abs(model.slopes) * dampings
    change = lasso_lanes.newton_step(
        columns, terms, penalties[terms], new, in_lanes(model.slopes), in_lanes(stiffness), seed
    )
    places, outputs = np.nonzero((new[:, :width] != 0) | (weights[terms] != 0))
    return terms[places], outputs, new[places, outputs], change[:, :width]


def solve_l2(
    columns: Rows, penalties: Floats, loss: Loss, start: Array, tol: float
) -> tuple[Doubles, bool]:
    """One problem's weights, by conjugate gradients in float64, and whether they met `tol`."""
    from scipy.sparse.linalg import LinearOperator, cg

    by_term, factors = columns.to_scipy().astype(np.float64), penalties[:, None]
    X, squares = by_term.T, by_term.power(2)

    def objective(w: Doubles) -> float:
        return float(loss.value(X @ w)[0] + (factors * w * w).sum() / 2)

    def times_hessian(flat: Doubles) -> Doubles:
        threads.stop_if_cancelled()
        v = flat.reshape(start.shape)
        return ((factors + 1e-10) * v + by_term @ model.times_hessian(X @ v)).ravel()

    w = min(np.nan_to_num(start).astype(np.float64), np.zeros(start.shape), key=objective)
    value, shape = objective(w), (w.size, w.size)
    for _ in range(_MAX_L2_STEPS):
        model = loss.near(X @ w)
        gradient = (factors * w + by_term @ model.slopes).ravel()
        if gradient @ gradient <= 2 * tol * value:
            return w, True
        diagonal = (1 + 0.01 * (squares @ model.masses)).ravel()
        step, _ = cg(
            LinearOperator(shape, times_hessian, dtype=np.float64),
            -gradient,
            rtol=0.01,
            maxiter=250,
            M=LinearOperator(shape, lambda v, d=diagonal: v / d, dtype=np.float64),
        )
        promise, step = -gradient @ step, step.reshape(w.shape)
        for length in 0.5 ** np.arange(_MAX_HALVINGS):
            reached = objective(w + length * step)
            if value - reached > _ENOUGH_DESCENT * length * promise:
                break
        else:
            return w, bool(promise <= max(tol, 1e-12) * value)
        w, value = w + length * step, reached
    return w, False
