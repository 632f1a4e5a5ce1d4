"""The support vector machine with a kernel."""

from typing import TYPE_CHECKING, Literal

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import ClassWeight, Codes, Doubles, Floats
from fasttextcat._base.parameters import check_choice, check_integer, check_number, check_positive
from fasttextcat._core.search.inverted import InvertedIndex
from fasttextcat._core.solvers.kernel_rows import KERNELS, Kernel
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.matrices import as_rows, collect, stack
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import InputError, warn_unsolved
from fasttextcat.learners.base.learner import Grid, ProbabilityMixin, Workload, cost_grid
from fasttextcat.learners.base.traits import LOG_ODDS_PER_MARGIN, TFIDF, FitContext, Traits
from fasttextcat.learners.solvers.distinct import distinct_examples
from fasttextcat.learners.solvers.kernel_svm import KernelSolver, Solution
from fasttextcat.learners.solvers.lanes import signed_costs
from fasttextcat.learners.stores.neighbour_index import product_work, squared_lengths

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_ABSENT = -10.0  # the score of an exclusive class without rows, far below any margin
_MAX_KERNEL_VALUE = 1e30


class KernelSVM(ProbabilityMixin, stored_as="KernelSVM"):
    """One SVM with a kernel per class against the rest. Two classes give scikit-learn's SVC.

    Training time grows at least with the square of the rows. On text, `LinearSVM` is about as
    accurate. `predict_proba` is the softmax of 4 times the scores, which is not calibrated.

    Parameters
    ----------
    C : float, default=10.0
        The cost of a margin error. `SVC`'s default of 1 underfits tf-idf rows.
    kernel : {"rbf", "linear", "poly", "sigmoid"}, default="rbf"
        Defined as in `SVC`.
    degree : int, default=3
        The polynomial's degree.
    gamma : "scale", "auto" or float, default="scale"
        The kernel's coefficient. "scale" is 1 / (columns × variance), which is about 1 on rows of
        unit length. "auto" is 1 / columns.
    coef0 : float, default=0.0
        The constant of the polynomial and of the sigmoid.
    shrinking : bool, default=True
        Whether to set aside rows at their bounds, once they are three quarters of all.
    tol : float, default=1e-3
        The largest violation of optimality that is left. It is at least 1e-6 in effect.
    cache_size : float, default=500
        Megabytes of kernel rows, but at least 128 rows and 33 for each thread. It changes scores
        only within `tol`.
    class_weight : dict, "balanced", "auto" or float, optional
        A factor on each class's rows, as for `LinearSVM`. With more than two classes, a class's
        weight applies in its own problem.
    max_iter : int, default=-1
        The steps for each class, after which it warns. -1 allows a million, or 100 a row if that is
        more.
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
    support_ : ndarray of int
        The support vectors' positions among the training rows. Equal rows with the same labels
        count as one.
    intercept_ : ndarray
        The bias for each row of `dual_coef_`.
    gamma_ : float
        The value of `gamma` that was used.
    n_iter_ : ndarray of int
        The steps that each class took.
    """

    gamma_: float
    support_: Codes  # the support vectors' positions among the training rows
    duals_: Rows  # [output, support vector]
    intercept_: Floats
    n_iter_: Codes

    short_names = ("kernel-svm",)
    traits = Traits(multilabel=True, features=TFIDF, log_odds_per_score=LOG_ODDS_PER_MARGIN)

    def __init__(
        self,
        C: float = 10.0,
        *,
        kernel: Literal["rbf", "linear", "poly", "sigmoid"] = "rbf",
        degree: int = 3,
        gamma: Literal["scale", "auto"] | float = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 500,
        class_weight: ClassWeight = None,
        max_iter: int = -1,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.n_jobs = n_jobs

    @property
    def support_vectors_(self) -> "csr_matrix":
        """The training rows that the model keeps, as a sparse matrix."""
        self.require_fitted()
        return csr.transpose(self._kernel.index.postings).to_scipy()

    @property
    def dual_coef_(self) -> Floats:
        """The support vectors' weights: a row for each class, or one for two classes."""
        self.require_fitted()
        return self.duals_.to_dense()

    def check_params(self) -> None:
        check_number("C", self.C, 1e-12, 1e12)
        check_choice("kernel", self.kernel, KERNELS)
        check_integer("degree", self.degree, 0, 100)
        if isinstance(self.gamma, str):
            check_choice("gamma", self.gamma, ("scale", "auto"))
        else:
            check_number("gamma", self.gamma, 0, _MAX_KERNEL_VALUE)
        check_number("coef0", self.coef0, -1e15, 1e15)
        check_choice("shrinking", self.shrinking, (True, False))
        check_positive("tol", self.tol)
        check_number("cache_size", self.cache_size, 0, 1e9)
        check_integer("max_iter", self.max_iter, -1, 2**31 - 1)

    def learn(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        order, targets = distinct_examples(rows, targets)
        rows, targets = rows.take(order), targets.take(order)
        self.gamma_ = self._chosen_gamma(rows, targets.sample_weight)
        duals = self._solve(rows, targets)
        # One row stays even if no class has support, since an index cannot be empty.
        used = np.unique(duals.indices) if len(duals.indices) else np.zeros(1, np.int32)
        self.support_ = order[used]
        places = np.searchsorted(used, duals.indices).astype(np.int32)
        self.duals_ = Rows(duals.indptr, places, duals.data, len(used))
        self._kernel = self._kernel_of(rows.take(used))

    def tuning_grid(self) -> Grid:
        return cost_grid(self.C)

    def workload(self, n_tokens: int, targets: Targets) -> Workload:
        n_texts = len(targets)
        cause = f"it compares pairs of the {n_texts:,} texts for {targets.n_classes:,} classes"
        return Workload(n_texts * (n_tokens + 10 * n_texts * targets.n_outputs) / 3e10, cause)

    def _solve(self, rows: Rows, targets: Targets) -> Rows:
        """The duals [output, row]. Also sets the intercepts and the counts of steps."""
        solver = KernelSolver(
            self._kernel_of(rows),
            rows,
            n_bytes=int(self.cache_size * 2**20),
            tol=max(self.tol, 1e-6),  # working sets are chosen in float32
            shrinking=self.shrinking,
            max_steps=self.max_iter if self.max_iter >= 0 else max(10**6, 100 * len(rows)),
        )
        if np.abs(solver.diagonal[: len(rows)]).max() >= np.float32(_MAX_KERNEL_VALUE):
            raise InputError("The kernel's values overflow. Scale the features, or lower gamma.")
        block_costs = signed_costs(targets, self.C, self.class_weight)

        def costs_of(output: int) -> Doubles:
            return block_costs(slice(output, output + 1))[:, 0].astype(np.float64)

        # An output whose rows are all on one side needs no solver.
        absent = -1 if targets.multilabel or targets.n_outputs == 1 else _ABSENT
        no_duals, outputs, found = as_rows(np.zeros((1, len(rows)))), range(targets.n_outputs), {}
        for output in outputs:
            if not (costs := costs_of(output)).min() < 0 < costs.max():
                found[output] = Solution(no_duals, 1 if costs.max() > 0 else absent, 0, True)
        two_sided = [output for output in outputs if output not in found]
        found.update(zip(two_sided, solver.solve(costs_of, two_sided), strict=True))
        duals, biases, n_steps, solved = zip(*(found[output] for output in outputs), strict=True)
        self.intercept_, self.n_iter_ = np.array(biases, np.float32), np.array(n_steps, np.int32)
        if not all(solved):
            warn_unsolved(type(self).__name__)
        return stack(list(duals))

    def _chosen_gamma(self, rows: Rows, weights: Doubles) -> float:
        if self.gamma != "scale":
            return 1 / rows.n_terms if self.gamma == "auto" else float(self.gamma)
        mean = np.average(csr.row_sums(rows), weights=weights)
        square = np.average(csr.row_sums(rows, squared=True), weights=weights)
        spread = float(square - mean**2 / rows.n_terms)  # the variance times the number of terms
        return 1 / spread if spread > 1 / _MAX_KERNEL_VALUE else 1.0

    def _kernel_of(self, rows: Rows) -> Kernel:
        return _kernel_on(csr.transpose(rows), self.kernel, self.gamma_, self.coef0, self.degree)

    def score_rows(self, source: RowSource) -> Floats:
        scores = np.empty((source.n_rows, self.n_outputs_), np.float32)

        def score(part: slice) -> None:
            rows = collect(source.slice(part.start, part.stop))
            sizes = csr.row_sums(rows, squared=True).astype(np.float32)
            self._kernel.score(rows, sizes, self.duals_, scores[part])

        threads.run(score, threads.split(len(source), product_work(source, len(self.support_))))
        return np.add(scores, self.intercept_, out=scores)

    def fitted_state(self) -> StateDict:
        return super().fitted_state() | {
            "postings": self._kernel.index.postings,
            "kernel": self._kernel.name,
            "gamma": self.gamma_,
            "coef0": self._kernel.coef0,
            "degree": self._kernel.degree,
            "support": self.support_,
            "duals": self.duals_,
            "intercept": self.intercept_,
            "n_iter": self.n_iter_,
        }

    def restore_fitted(self, state: State) -> None:
        super().restore_fitted(state)
        self.support_ = state.indices("support", 2**31 - 1, None)
        state.require(len(self.support_), "there are no support vectors")
        self.duals_ = state.rows("duals", self.n_outputs_, len(self.support_))
        self.intercept_ = state.array("intercept", np.float32, self.n_outputs_)
        self.n_iter_ = state.array("n_iter", np.int32, self.n_outputs_)
        self.gamma_, name = state.number("gamma", 0), state.get("kernel", str)
        state.require(name in KERNELS, "the kernel is unknown")
        postings = state.rows("postings", self.n_features_in_, len(self.support_))
        shape = state.number("coef0"), state.integer("degree", 0, 100)
        self._kernel = _kernel_on(postings, name, self.gamma_, *shape)


def _kernel_on(postings: Rows, name: str, gamma: float, coef0: float, degree: int) -> Kernel:
    return Kernel(InvertedIndex(postings), squared_lengths(postings), name, gamma, coef0, degree)
