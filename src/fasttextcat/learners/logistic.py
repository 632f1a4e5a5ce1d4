"""Logistic regression, one class against the rest or multinomial."""

from functools import cache
from typing import Literal

import numpy as np

from fasttextcat._base.arrays import Array, ClassWeight, Codes, Doubles, Floats
from fasttextcat._base.parameters import check_choice, check_integer, check_number, seed_of
from fasttextcat._core.scoring.probabilities import fill_logistic
from fasttextcat._core.solvers.logistic import Solver
from fasttextcat._core.solvers.logistic_binary import BinarySolver
from fasttextcat._core.solvers.logistic_softmax import SoftmaxSolver
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.outputs import as_outputs, log_softmax
from fasttextcat._data.targets import Targets
from fasttextcat.learners.base.learner import Grid, ProbabilityMixin, cost_grid
from fasttextcat.learners.base.linear import IterativeLinearLearner
from fasttextcat.learners.base.traits import FitContext, Traits
from fasttextcat.learners.solvers import logistic_newton as newton
from fasttextcat.learners.solvers.distinct import distinct_examples
from fasttextcat.learners.solvers.lanes import Solved, Trained, signed_costs, train_blocks
from fasttextcat.learners.stores.weights import LANES, DenseWeights, zero_table

_FLOAT32_TOL = 1e-6  # the closest that the dual solvers can measure


class LogisticRegression(ProbabilityMixin, IterativeLinearLearner, stored_as="LogisticRegression"):
    """Linear weights whose scores are log-odds.

    Parameters
    ----------
    C : float, default=1.0
        The weight of the log loss against the penalty. Rows of unit length usually do best at 10 or
        more.
    penalty : {"l2", "l1"}, default="l2"
        With "l1", most weights are exactly zero.
    multi_class : {"ovr", "multinomial"}, default="ovr"
        "ovr" trains each class against the rest, with LIBLINEAR's objective, which penalises the
        intercept; `predict_proba` gives each sigmoid as a share of their sum. "multinomial" is one
        softmax with free intercepts, the objective of scikit-learn's `lbfgs` and `saga`.
        Multi-label data is always "ovr".
    tol : float, default=1e-4
        How far the objective may be above its optimum, as a share of it. A fit that ends short of
        it gives a `ConvergenceWarning`.
    fit_intercept : bool, default=True
        Whether to learn intercepts.
    intercept_scaling : float, default=1.0
        For "ovr", the value of the constant feature. A larger one penalises the intercept less.
    class_weight : dict, "balanced", "auto" or float, optional
        A factor on each class's rows, as for `LinearSVM`.
    max_iter : int, default=300
        For "l2", the epochs before Newton's method takes over. For "l1", the Newton steps.
    random_state : int or None, default=0
        Seeds the order in which rows are visited.
    n_jobs : int, optional
        The most threads to use. By default, every CPU.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of scores.
    multilabel_ : bool
        Whether it learned from lists of labels.
    n_features_in_ : int
        The number of columns that it learned from.
    n_iter_ : int
        The epochs or steps that the solver took.

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> texts = ["refund my card", "wrong invoice", "parcel is late", "lost parcel"]
    >>> labels = ["billing", "billing", "shipping", "shipping"]
    >>> model = ftc.TextClassifier(ftc.LogisticRegression(C=10)).fit(texts, labels)
    >>> model.predict(["where is my parcel", "refund the invoice"]).tolist()
    ['shipping', 'billing']
    """

    short_names = ("logistic",)

    def __init__(
        self,
        C: float = 1.0,
        *,
        penalty: Literal["l2", "l1"] = "l2",
        multi_class: Literal["ovr", "multinomial"] = "ovr",
        tol: float = 1e-4,
        fit_intercept: bool = True,
        intercept_scaling: float = 1.0,
        class_weight: ClassWeight = None,
        max_iter: int = 300,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.penalty = penalty
        self.multi_class = multi_class
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def traits(self) -> Traits:
        return Traits(
            multilabel=True, solves_costs_together=(self.multi_class, self.penalty) == ("ovr", "l2")
        )

    def probabilities(self, scores: Floats) -> Doubles:
        """The softmax of the scores; for "ovr", their sigmoids as shares of the row's sum."""
        if self.multilabel_ or self.n_outputs_ == 1:
            return super().probabilities(scores)
        probabilities = np.empty(scores.shape)
        fill_logistic(scores, probabilities, one_vs_rest=self.multi_class == "ovr")
        return probabilities

    def log_probabilities(self, scores: Floats) -> Doubles:
        if self.multi_class == "ovr" and self.n_outputs_ > 1 and not self.multilabel_:
            return log_softmax(-np.logaddexp(0, -scores.astype(np.float64)))
        return super().log_probabilities(scores)

    def tuning_grid(self) -> Grid:
        return cost_grid(self.C)

    def check_params(self) -> None:
        check_number("C", self.C, 1e-12, 1e12)
        check_choice("penalty", self.penalty, ("l2", "l1"))
        check_choice("multi_class", self.multi_class, ("ovr", "multinomial"))
        check_number("tol", self.tol, 1e-15)
        check_choice("fit_intercept", self.fit_intercept, (True, False))
        check_number("intercept_scaling", self.intercept_scaling, 1e-6, 1e6)
        check_integer("max_iter", self.max_iter, 1, 10**9)

    def learn(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        order, targets = distinct_examples(rows, targets)
        costs = self.C * targets.sample_weight
        jointly = self.multi_class == "multinomial" and not targets.multilabel
        if jointly:
            costs *= targets.class_factors(self.class_weight)[targets.codes]
        # With rows of one class only, an intercept without a penalty has no optimum.
        if jointly and np.count_nonzero(np.bincount(targets.codes, costs)) > 1:
            self.take_solution(self._fit_multinomial(rows, order, targets, costs))
        else:
            self.take_solution(self._fit_one_vs_rest(rows, order, targets))

    def _fit_one_vs_rest(self, rows: Rows, order: Codes, targets: Targets) -> Trained:
        costs_of = signed_costs(targets, self.C, self.class_weight)
        squared_norms, seed = csr.row_sums(rows, squared=True), seed_of(self.random_state)
        feature = self.intercept_scaling if self.fit_intercept else 0.0
        columns = cache(lambda: newton.columns_with_bias(rows.take(order), feature))
        penalties = np.ones(rows.n_terms + 1, np.float32)

        def solve_l1(outputs: slice, weights: Floats) -> Solved:
            costs = costs_of(outputs)[order]
            loss, width = newton.BinaryLoss(costs), costs.shape[1]
            table, solved, n_steps = newton.solve_l1(
                columns(), penalties, loss, width, self.tol, self.max_iter
            )
            weights[:, :width] = table[:-1]
            return Solved(table[-1] * np.float32(feature), n_steps, solved)

        def solve_l2(outputs: slice, weights: Floats) -> Solved:
            costs, duals = costs_of(outputs), zero_table(rows.n_rows, 2 * LANES)
            solver = BinarySolver(rows, order, squared_norms, costs, weights, duals, feature)
            bias, solved, n_epochs = self._solve_dual(solver, seed + outputs.start)
            converged = True
            for lane in range(0 if solved else costs.shape[1]):
                start = np.r_[weights[:, lane], bias[lane] / (feature or 1)][:, None]
                loss = newton.BinaryLoss(costs[order, lane, None])
                found, solved = newton.solve_l2(columns(), penalties, loss, start, self.tol)
                weights[:, lane], bias[lane] = found[:-1, 0], found[-1, 0] * feature
                converged &= solved
            return Solved(bias[: costs.shape[1]], n_epochs, converged)

        solve = solve_l1 if self.penalty == "l1" else solve_l2
        return train_blocks(rows.n_terms, targets.n_outputs, solve)

    def _fit_multinomial(
        self, rows: Rows, order: Codes, targets: Targets, costs: Doubles
    ) -> Trained:
        n_classes, classes = targets.n_classes, targets.codes
        if n_classes == 2 and self.penalty == "l2":
            costs = costs / 2  # the weights w / 2 and -w / 2 have half the penalty of w
        squared_norms = csr.row_sums(rows, squared=True)
        feature = 0.0
        if self.fit_intercept:
            # This sets only how fast the intercepts move: enough for the lightest class.
            totals = np.bincount(classes[order], costs[order])
            lightest = max(totals[totals > 0].min(), costs[order].mean() / 10, 1e-20)
            feature = max(np.median(squared_norms[order]) / 4, 2 / lightest) ** 0.5
        columns = cache(lambda: newton.columns_with_bias(rows.take(order), feature))
        penalties = np.r_[np.ones(rows.n_terms), 0].astype(np.float32)
        loss = newton.SoftmaxLoss(classes[order], costs[order])
        table: Array
        bias: Array
        if self.penalty == "l1":
            found, solved, n_steps = newton.solve_l1(
                columns(), penalties, loss, n_classes, self.tol, self.max_iter
            )
            table, bias = found[:-1], found[-1] * feature
        else:
            table = zero_table(rows.n_terms, n_classes + -n_classes % LANES)
            solver = SoftmaxSolver(
                rows, order, squared_norms, classes, n_classes, costs, table, feature
            )
            bias, solved, n_steps = self._solve_dual(solver, seed_of(self.random_state))
            table, bias = table[:, :n_classes], bias[:n_classes]
            if not solved:
                start = np.vstack([table, bias / (feature or 1)])
                exact, solved = newton.solve_l2(columns(), penalties, loss, start, self.tol)
                table, bias = exact[:-1], exact[-1] * feature
        bias = bias if n_classes == 2 else bias - bias.mean()
        weights = DenseWeights(*(as_outputs(part, targets.n_outputs) for part in (table, bias)))
        return Trained(weights, n_steps, solved)

    def _solve_dual(self, solver: Solver, seed: int) -> tuple[Floats, bool, int]:
        bias, solved, n_epochs = solver.solve(max(self.tol, _FLOAT32_TOL), self.max_iter, seed)
        return bias, solved and self.tol >= _FLOAT32_TOL, n_epochs
