"""The linear support vector machine."""

from functools import partial
from typing import Literal

import numpy as np

from fasttextcat._base.arrays import ClassWeight, Codes, Doubles, Floats
from fasttextcat._base.estimator import clone
from fasttextcat._base.parameters import check_choice, check_integer, check_number, seed_of
from fasttextcat._core.scoring import tables
from fasttextcat._core.search import shortlists
from fasttextcat._core.solvers import svm
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import squared_norms_of
from fasttextcat._data.targets import Targets
from fasttextcat.learners.base.learner import Grid, Learner, cost_grid
from fasttextcat.learners.base.linear import IterativeLinearLearner
from fasttextcat.learners.base.traits import LOG_ODDS_PER_MARGIN, FitContext, Traits
from fasttextcat.learners.solvers.distinct import distinct_examples
from fasttextcat.learners.solvers.hard_negatives import (
    CAREFUL,
    NEGATIVES,
    QUICK,
    ROUGH,
    PartSolver,
    mines_negatives,
    train_on_hard_negatives,
)
from fasttextcat.learners.solvers.lanes import Solved, Trained, is_scattered, signed_costs
from fasttextcat.learners.solvers.svm_newton import solve_by_newton
from fasttextcat.learners.stores.weights import zero_table

_FLOAT32_TOL = 1e-6  # the closest that coordinate descent can measure
_ROUGH_TOL = 0.1  # such an SVM's scores calibrate as well, in half the epochs


class LinearSVM(IterativeLinearLearner, stored_as="LinearSVM"):
    """One linear SVM per class against the rest, with the objective of scikit-learn's LinearSVC.

    It has no probabilities of its own; a `TextClassifier` gives them.

    Parameters
    ----------
    C : float, default=1.0
        The cost of errors against the size of the weights.
    loss : {"squared_hinge", "hinge"}, default="squared_hinge"
        How an error's cost grows with its distance from the margin.
    tol : float, default=1e-3
        How far each class's objective may be from its optimum, as a share of it.
    fit_intercept : bool, default=True
        Whether to learn a bias. It is the weight of a constant feature, and is regularised.
    intercept_scaling : float, default=1.0
        The value of that constant feature.
    class_weight : dict, "balanced", "auto" or float, optional
        A factor on each class's rows. "balanced" gives every class the same total weight. "auto"
        balances exclusive classes, and leaves lists of labels alone. A number from 0 to 1 is a
        power of the balanced weights. As in LIBLINEAR, with more than two classes it weighs a
        class's rows in that class's own problem.
    max_iter : int, default=1000
        The passes of coordinate descent after which Newton's method finishes a class.
    negatives : {"auto", "all", "nearest"}, default="auto"
        The rows that each class trains against. "all" is exact. "nearest" takes only the rows near
        the class, and fewer of them if `tol` is 0.1 or more; it does not meet `tol`. "auto" is
        "all" up to 950 classes, and beyond that a quicker, rougher "nearest".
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
        The passes that the solver took.

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> texts = ["refund my card", "wrong invoice", "parcel is late", "lost parcel"]
    >>> labels = ["billing", "billing", "shipping", "shipping"]
    >>> model = ftc.TextClassifier(ftc.LinearSVM(C=0.5)).fit(texts, labels)
    >>> model.predict(["where is my parcel", "refund the invoice"]).tolist()
    ['shipping', 'billing']
    """

    short_names = ("svm",)

    def __init__(
        self,
        C: float = 1.0,
        *,
        loss: Literal["squared_hinge", "hinge"] = "squared_hinge",
        tol: float = 1e-3,
        fit_intercept: bool = True,
        intercept_scaling: float = 1.0,
        class_weight: ClassWeight = None,
        max_iter: int = 1000,
        negatives: Literal["auto", "all", "nearest"] = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.loss = loss
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.negatives = negatives
        self.random_state = random_state
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        check_number("C", self.C, 1e-12, 1e12)
        check_choice("loss", self.loss, ("squared_hinge", "hinge"))
        check_number("tol", self.tol, 1e-15)
        check_choice("fit_intercept", self.fit_intercept, (True, False))
        check_number("intercept_scaling", self.intercept_scaling, 1e-6, 1e6)
        check_integer("max_iter", self.max_iter, 1, 10**9)
        check_choice("negatives", self.negatives, NEGATIVES)

    @property
    def traits(self) -> Traits:
        return Traits(
            multilabel=True,
            log_odds_per_score=LOG_ODDS_PER_MARGIN,
            has_margins=True,
            solves_costs_together=self.negatives != "nearest",
        )

    def learn(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        order, targets = distinct_examples(rows, targets)
        solve = partial(self._solve, seed_of(self.random_state))
        if not mines_negatives(self.negatives, targets.n_outputs):
            self.take_solution(self._train_on_all(rows, order, targets, solve, context))
            return
        factors = targets.class_factors(self.class_weight)
        care = QUICK if self.negatives == "auto" else ROUGH if self.tol >= _ROUGH_TOL else CAREFUL
        self.take_solution(
            train_on_hard_negatives(
                rows, order, targets, self.C, factors, solve, self.fit_intercept, care
            )
        )

    def rough(self) -> Learner:
        return clone(self, tol=max(self.tol, _ROUGH_TOL))

    def tuning_grid(self) -> Grid:
        return cost_grid(self.C)

    @classmethod
    def candidate(cls, targets: Targets) -> None:
        """The default model stands for it."""

    def _train_on_all(
        self, rows: Rows, order: Codes, targets: Targets, solve: PartSolver, context: FitContext
    ) -> Trained:
        n_terms, terms, tol = rows.n_terms, None, self.tol
        if is_scattered(rows, targets.n_outputs):
            rows, terms = shortlists.compact(rows, order, np.zeros(n_terms, np.int32))
            rows = rows.collect(sort=True)  # rare terms side by side wait for memory together
            targets, order = targets.take(order), np.arange(len(order), dtype=np.int32)
        costs_of = signed_costs(targets, self.C, self.class_weight)
        norms = squared_norms_of(rows)

        def solve_block(block: slice, weights: Floats) -> Solved:
            packed = weights if terms is None else zero_table(rows.n_terms, weights.shape[1])
            solved = solve(rows, order, norms, costs_of(block), packed, block, tol)
            if terms is not None:
                tables.scatter(packed, terms, weights)
            return solved

        return context.train_blocks(n_terms, targets.n_outputs, solve_block)

    def _solve(
        self,
        seed: int,
        rows: Rows,
        order: Codes,
        squared_norms: Doubles,
        costs: Floats,
        weights: Floats,
        outputs: slice,
        tol: float,
    ) -> Solved:
        squared, converged = self.loss == "squared_hinge", True
        feature = self.intercept_scaling if self.fit_intercept else 0.0
        bias, unsolved, duals, n_epochs = svm.solve(
            *(rows, order, squared_norms, costs, weights),
            squared=squared,
            bias_feature=feature,
            tol=max(tol, _FLOAT32_TOL),
            max_passes=self.max_iter,
            seed=seed + outputs.start,
        )
        for lane in range(len(bias)) if tol < _FLOAT32_TOL else unsolved:
            problem = rows.take(order), costs[order, lane], duals[order, lane]
            weights[:, lane], bias[lane], solved = solve_by_newton(
                *problem, squared=squared, bias_feature=feature, tol=tol
            )
            converged &= solved
        return Solved(bias, n_epochs, converged)
