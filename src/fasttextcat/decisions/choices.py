"""The conditional logit model, with which calibration and the boundary are fitted."""

import numpy as np

from fasttextcat._base.arrays import Doubles


def fit_choices(
    choices: Doubles,
    repeats: Doubles,
    truth: Doubles,
    weights: Doubles,
    start: Doubles,
    lowest: Doubles,
    pull: float | Doubles,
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
        return float(loss + np.sum(pull / 2 * (coefficients - start) ** 2)), odds / totals[:, None]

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
