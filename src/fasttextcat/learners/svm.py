"""The linear support vector machine."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from fasttextcat._base.arrays import ClassWeight, Codes, Doubles, Floats
from fasttextcat._base.parameters import check_choice, check_integer, check_number, seed_of
from fasttextcat._core.scoring import tables
from fasttextcat._core.search import shortlists
from fasttextcat._core.solvers import svm
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import ConvergenceWarning, as_sklearn
from fasttextcat.learners.base.linear import TrainedLinearLearner
from fasttextcat.learners.solvers.distinct import distinct_examples
from fasttextcat.learners.solvers.hard_negatives import (
    NEGATIVES,
    mines_negatives,
    train_on_hard_negatives,
)
from fasttextcat.learners.solvers.lanes import is_scattered, signed_costs, train_blocks
from fasttextcat.learners.solvers.svm_newton import solve_by_newton
from fasttextcat.learners.stores.weights import LinearWeights, zero_table


class LinearSVM(TrainedLinearLearner, stored_as="LinearSVM"):
    """One linear SVM per class against the rest, with the objective of scikit-learn's LinearSVC.

    `tol` bounds each class's relative distance from its optimal objective. A class that coordinate
    descent has not solved within the work of `max_iter` passes is finished by Newton's method.

    `negatives="nearest"` trains each class against the rows near it only, and roughly, whatever
    `tol` is; "all" is exact, and "auto" is exact up to 950 classes.
    """

    n_iter_: int

    def __init__(
        self,
        C: float = 1.0,
        *,
        loss: str = "squared_hinge",
        tol: float = 1e-3,
        fit_intercept: bool = True,
        intercept_scaling: float = 1.0,
        class_weight: ClassWeight = None,
        max_iter: int = 1000,
        negatives: str = "auto",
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

    def _fit(self, rows: Rows, targets: Targets) -> None:
        order, targets = distinct_examples(rows, targets)
        seed = seed_of(self.random_state)
        problem: dict[str, Any] = {
            "squared": self.loss == "squared_hinge",
            "bias_feature": self.intercept_scaling if self.fit_intercept else 0.0,
        }
        epochs = []

        def solve(
            rows: Rows,
            order: Codes,
            squared_norms: Doubles,
            costs: Floats,
            weights: Floats,
            outputs: slice,
            tol: float,
        ) -> Floats:
            bias, unsolved, duals, n_epochs = svm.solve(
                rows,
                order,
                squared_norms,
                costs,
                weights,
                **problem,
                tol=max(tol, _FLOAT32_TOL),
                max_passes=self.max_iter,
                seed=seed + outputs.start,
            )
            epochs.append(n_epochs)
            for lane in range(len(bias)) if tol < _FLOAT32_TOL else unsolved:
                weights[:, lane], bias[lane], solved = solve_by_newton(
                    rows.take(order), costs[order, lane], duals[order, lane], **problem, tol=tol
                )
                if not solved:
                    warnings.warn(_UNSOLVED, as_sklearn(ConvergenceWarning), stacklevel=2)
            return bias

        if mines_negatives(self.negatives, targets.n_outputs):
            factors = targets.class_factors(self.class_weight)
            self.weights_ = train_on_hard_negatives(
                rows.take(order), targets.take(order), self.C, factors, solve, self.fit_intercept
            )
        else:
            self.weights_ = self._train_on_all(rows, order, targets, solve)
        self.n_iter_ = max(epochs)

    def _train_on_all(
        self, rows: Rows, order: Codes, targets: Targets, solve: Callable[..., Floats]
    ) -> LinearWeights:
        n_terms, terms = rows.n_terms, None
        if is_scattered(rows, targets.n_outputs):
            rows, terms = shortlists.compact(rows, order, np.zeros(n_terms, np.int32))
            rows = rows.collect(sort=True)  # rare terms side by side wait for memory together
            targets, order = targets.take(order), np.arange(len(order), dtype=np.int32)
        costs_of = signed_costs(targets, self.C, self.class_weight)
        norms = csr.row_sums(rows, squared=True)

        def solve_block(block: slice, weights: Floats) -> Floats:
            packed = weights if terms is None else zero_table(rows.n_terms, weights.shape[1])
            bias = solve(rows, order, norms, costs_of(block), packed, block, self.tol)
            if terms is not None:
                tables.scatter(packed, terms, weights)
            return bias

        return train_blocks(n_terms, targets.n_outputs, solve_block)

    def fitted_state(self) -> StateDict:
        return super().fitted_state() | {"n_iter": self.n_iter_}

    def restore_fitted(self, state: State) -> None:
        super().restore_fitted(state)
        self.n_iter_ = state.integer("n_iter")


_FLOAT32_TOL = 1e-6  # the closest that coordinate descent can measure
_UNSOLVED = "LinearSVM did not reach its tolerance. Scale the features, or lower C."
