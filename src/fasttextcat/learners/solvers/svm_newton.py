"""A float64 solver for the SVM problems that coordinate descent finds hard.

It is the proximal point method on the dual (an augmented Lagrangian), each step of which is a
smooth, piecewise quadratic problem in the weights, solved by Newton's method with conjugate
gradients. Its speed does not depend on how alike or how long the rows are.
"""

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Doubles, Floats, Matrix
from fasttextcat._core.sparse.rows import Rows

_MAX_ROUNDS = 40
_MAX_STEPS = 60
_BISECTIONS = 40


def solve_by_newton(
    rows: Rows, costs: Floats, duals: Floats, *, squared: bool, bias_feature: float, tol: float
) -> tuple[Doubles, float, bool]:
    """The weights and bias for signed `costs`, from rough `duals`, and whether `tol` was met."""
    from scipy import sparse

    used = np.flatnonzero(costs)
    X = sparse.hstack([rows.take(used).to_scipy(), np.full((len(used), 1), bias_feature)])
    X = (sparse.diags_array(np.sign(costs[used]).astype(np.float64)) @ X).tocsr()
    cost = np.abs(costs[used]).astype(np.float64)
    diagonal, upper = (0.5 / cost, np.inf) if squared else (0 * cost, cost)
    dual = np.clip(np.nan_to_num(duals[used].astype(np.float64), posinf=0), 0, upper)
    w, closeness = np.zeros(X.shape[1]), (0 * cost if squared else 1 / cost)
    for _ in range(_MAX_ROUNDS):
        w, dual = _minimise(X, w, 1 + closeness * dual, diagonal + closeness, upper, tol)
        loss = np.maximum(0, 1 - X @ w)
        primal = w @ w / 2 + cost @ (loss**2 if squared else loss)
        implied = X.T @ dual
        bound = dual.sum() - (implied @ implied + dual @ (diagonal * dual)) / 2
        if solved := bool(primal - bound <= max(tol, 1e-12) * bound):
            break
        closeness = np.maximum(closeness / 4, closeness * (closeness * cost < 1e-7))
    return w[:-1], float(w[-1] * bias_feature), solved


def _minimise(
    X: Matrix, w: Doubles, goal: Doubles, stiffness: Doubles, upper: Doubles | float, tol: float
) -> tuple[Doubles, Doubles]:
    """Solves w == X' dual(X w), which sets the gradient of a convex function to zero."""
    from scipy.sparse.linalg import LinearOperator, cg

    def dual_at(margins: Doubles) -> Doubles:
        return np.clip((goal - margins) / stiffness, 0, upper)

    margins = X @ w
    for _ in range(_MAX_STEPS):
        threads.stop_if_cancelled()
        dual = dual_at(margins)
        gradient = w - X.T @ dual
        size = w @ w + dual @ (stiffness * dual)
        if gradient @ gradient <= 0.01 * tol * min(tol * 1e3, 1) * size:
            break
        free = np.flatnonzero((dual > 0) & (dual < upper))
        part, curvature = X[free], 1 / stiffness[free]

        def times_hessian(
            v: Doubles, part: Matrix = part, curvature: Doubles = curvature
        ) -> Doubles:
            threads.stop_if_cancelled()
            return v + part.T @ (curvature * (part @ v))

        hessian = LinearOperator((len(w), len(w)), times_hessian, dtype=np.float64)
        direction, _ = cg(hessian, -gradient, rtol=0.01, maxiter=500)
        change = X @ direction
        start, rise = w @ direction, direction @ direction
        low, high = 0.0, 2.0
        for _ in range(_BISECTIONS):
            length = (low + high) / 2
            falling = start + length * rise < change @ dual_at(margins + length * change)
            low, high = (length, high) if falling else (low, length)
        w, margins = w + high * direction, margins + high * change
    return w, dual_at(margins)
