"""The averaged perceptron."""

import numpy as np

from fasttextcat._base.arrays import Array, ClassWeight, Codes, Floats, Mask
from fasttextcat._base.parameters import check_choice, check_integer, check_number, seed_of
from fasttextcat._core.solvers import perceptron
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import rows_from_lists
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.learners.base.incremental import IncrementalMixin
from fasttextcat.learners.base.learner import Grid, ProbabilityMixin, Rewrite
from fasttextcat.learners.base.linear import IterativeLinearLearner
from fasttextcat.learners.base.traits import FitContext, Traits
from fasttextcat.learners.solvers.distinct import distinct_examples
from fasttextcat.learners.solvers.lanes import Solved, signed_costs, train_blocks
from fasttextcat.learners.stores.weights import LANES, DenseWeights, zero_table

_BIAS_RATE = 0.1  # against 1 for what a step does to a typical row through the weights
_UNSEEN_HANDICAP = 100  # keeps a class without examples from winning where all scores are negative


class Perceptron(
    ProbabilityMixin, IncrementalMixin, IterativeLinearLearner, stored_as="Perceptron"
):
    """One perceptron per class against the rest, whose weights are averaged over all visits.

    `predict_proba` is the softmax of the scores, which is not calibrated.

    Parameters
    ----------
    margin : float, default=0.5
        A row causes a step unless it is right by more than this. One step moves a typical row's
        score by about 1, whatever the scale of the features. 0 is the classical rule.
    max_iter : int, default=3
        The passes over the rows. A pass without a step ends the fit sooner. `partial_fit` makes one
        pass over each batch after the first.
    fit_intercept : bool, default=True
        Whether to learn intercepts.
    class_weight : dict, "balanced", "auto" or float, optional
        A factor on each class's rows, as for `LinearSVM`. "balanced" is computed for each batch
        alone.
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
        The passes that it made.
    """

    traits = Traits(multilabel=True)

    short_names = ("perceptron",)

    rate_: float  # the size of a step: one over the mean squared length of a row
    n_averaged_: int  # the rows that the average stands for
    seen_: Mask  # the classes that have had an example
    latest_: Floats | None  # [term and bias, output] before averaging, kept only by partial_fit

    def __init__(
        self,
        *,
        margin: float = 0.5,
        max_iter: int = 3,
        fit_intercept: bool = True,
        class_weight: ClassWeight = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.margin = margin
        self.max_iter = max_iter
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        check_number("margin", self.margin, 0, 1e6)
        check_integer("max_iter", self.max_iter, 1, 10**9)
        check_choice("fit_intercept", self.fit_intercept, (True, False))

    def learn(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        self.n_averaged_, self.rate_, self.latest_ = 0, 0.0, None
        self.seen_ = targets.class_totals() > 0
        if self._has_one_class:
            self.latest_ = np.zeros((rows.n_terms + 1, 1), np.float32)
        self._train(rows, targets, self.max_iter, None)

    def learn_batch(self, rows: Rows, targets: Targets, moved: Codes, context: FitContext) -> None:
        mean = np.vstack([self.weights_.dense(), self.weights_.bias + self._handicaps])
        self.latest_ = self._grown(mean if self.latest_ is None else self.latest_, moved)
        seen = targets.class_totals() > 0
        seen[moved] |= self.seen_
        self.seen_ = seen
        self._train(rows, targets, 1, self._grown(mean, moved))

    def tuning_grid(self) -> Grid:
        return {"margin": [self.margin, 0.1, 0.25, 0.5, 1.0]}

    def _train(self, rows: Rows, targets: Targets, n_passes: int, mean: Floats | None) -> None:
        """Continues from `latest_`, if any, and blends the new average with the earlier `mean`."""
        order, targets = distinct_examples(rows, targets)
        if self._has_one_class:
            targets = targets.recoded(rows_from_lists([[0]], 1))
        costs_of = signed_costs(targets, 1, None if self._has_one_class else self.class_weight)
        squared_norms = csr.row_sums(rows, squared=True)
        if not self.rate_ and (typical := squared_norms[order].mean()) > 0:
            self.rate_ = min(1 / float(typical), 1e12)
        rate, bias_rate = self.rate_, _BIAS_RATE * self.fit_intercept
        seed = seed_of(self.random_state) + self.n_averaged_
        self.n_averaged_ += len(order)
        latest, handicaps = self.latest_, self._handicaps
        share = len(order) / self.n_averaged_

        def solve(outputs: slice, weights: Floats) -> Solved:
            width, bias = outputs.stop - outputs.start, np.zeros(LANES, np.float32)
            examples = zero_table(rows.n_rows, 2 * LANES)
            examples[:, :width] = costs_of(outputs)
            if latest is not None:
                weights[:, :width], bias[:width] = latest[:-1, outputs], latest[-1, outputs]
            n_done = perceptron.train(
                *(rows, order.copy(), squared_norms, examples, weights, bias),
                rate=rate,
                bias_rate=bias_rate,
                margin=self.margin,
                n_passes=n_passes,
                seed=seed,
            )
            if latest is not None:
                latest[:-1, outputs], latest[-1, outputs] = weights[:, :width], bias[:width]
            perceptron.average(rows, order, examples, weights, bias, rate, bias_rate)
            if mean is not None:
                weights[:, :width] += (1 - share) * (mean[:-1, outputs] - weights[:, :width])
                bias[:width] += (1 - share) * (mean[-1, outputs] - bias[:width])
            return Solved(bias[:width] - handicaps[outputs], n_done)

        self.take_solution(train_blocks(rows.n_terms, targets.n_outputs, solve))
        if self._has_one_class:  # a lone output above 0 would mean the second class
            self.weights_ = DenseWeights(zero_table(rows.n_terms, 1), np.zeros(1))

    @property
    def _has_one_class(self) -> bool:
        return len(self.classes_) == 1 and not self.multilabel_

    @property
    def _handicaps(self) -> Floats:
        if len(self.seen_) <= 2 and not self.multilabel_:
            return np.zeros(1, np.float32)
        return np.where(self.seen_, 0, _UNSEEN_HANDICAP).astype(np.float32)

    def _grown(self, table: Array, moved: Codes) -> Floats:
        """[term and bias, output] for the present terms and classes; class i is now moved[i]."""
        if table.shape[1] < len(moved):
            table = np.hstack([-table, table])
        grown = np.zeros((self.n_features_in_ + 1, len(self.classes_)), np.float32)
        places = slice(None) if len(moved) == len(self.classes_) else moved
        grown[: len(table) - 1, places], grown[-1, places] = table[:-1], table[-1]
        if self.n_outputs_ < len(self.classes_):
            return np.diff(grown) / np.float32(len(moved))
        return grown

    def rewrite_weights(self, rewrite: Rewrite) -> bool:
        self.latest_ = None
        return super().rewrite_weights(rewrite)

    def fitted_state(self) -> StateDict:
        return super().fitted_state() | {
            "rate": self.rate_,
            "n_averaged": self.n_averaged_,
            "seen": self.seen_,
            "latest": self.latest_,
        }

    def restore_fitted(self, state: State) -> None:
        super().restore_fitted(state)
        self.rate_ = state.number("rate", 0, 1e12)
        self.n_averaged_ = state.integer("n_averaged", 0, 2**62)
        self.seen_, self.latest_ = state.array("seen", np.bool_, len(self.classes_)), None
        if state.has("latest"):
            shape = self.n_features_in_ + 1, self.n_outputs_
            self.latest_ = state.array("latest", np.float32, *shape)
