"""What the learners from unlabelled rows share."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np

from fasttextcat._base.estimator import clone
from fasttextcat._base.parameters import check_integer, check_number
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.labels import UNLABELLED
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import InputError
from fasttextcat.learners.base.counting import CountingMixin
from fasttextcat.learners.base.linear import IterativeLinearLearner
from fasttextcat.learners.base.traits import FitContext, Traits
from fasttextcat.learners.solvers.distinct import distinct_examples
from fasttextcat.learners.stores.weights import DenseWeights, LinearWeights, zero_table
from fasttextcat.unlabeled.beliefs import Beliefs, View, ViewModel, linear_weights
from fasttextcat.unlabeled.check import labelled_part, unlabelled_share


class SemiSupervised(CountingMixin, IterativeLinearLearner):
    """A linear learner for which `None` marks a row without a label."""

    unlabelled_weight: float
    max_iter: int
    n_checks: int
    unlabelled_share_: float
    _keeps_shares: ClassVar[bool] = False  # whether its guesses keep the labels' class shares

    @abstractmethod
    def _train(
        self, rows: Rows, beliefs: Beliefs, context: FitContext
    ) -> list[tuple[View, ViewModel]]:
        """Models whose scores add up to the learner's. It counts its rounds in `n_iter_`."""

    def learn(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        if not targets.sample_weight[targets.codes != UNLABELLED].any():
            raise InputError("Every labelled row has weight zero, so no class has an example.")
        kept, merged = distinct_examples(rows, targets)
        rows, targets = rows.take(kept), merged.take(kept)

        def fit(rows: Rows, targets: Targets) -> LinearWeights:
            if targets.are_codewords and UNLABELLED in targets.codes:
                targets = self._with_guessed_codewords(rows, targets, context)
            return self._weights(rows, targets, context)

        has_guesses = self.unlabelled_weight > 0 and UNLABELLED in targets.codes
        if has_guesses and not self.n_checks:
            self.weights_, self.unlabelled_share_ = fit(rows, targets), 1.0
            return
        alone, share = fit(*labelled_part(rows, targets)), 0.0
        n_iter_alone = self.n_iter_
        if has_guesses:
            share = unlabelled_share(fit, rows, targets, alone, self.n_checks, self._keeps_shares)
        self.unlabelled_share_, self.n_iter_ = share, n_iter_alone
        self.weights_ = _blend(alone, fit(rows, targets), share) if share else alone

    def _weights(self, rows: Rows, targets: Targets, context: FitContext) -> LinearWeights:
        self.n_iter_ = 1
        parts = self._train(rows, Beliefs(targets, self.unlabelled_weight), context)
        return linear_weights(parts, rows.n_terms, targets.n_outputs)

    def _with_guessed_codewords(self, rows: Rows, targets: Targets, context: FitContext) -> Targets:
        """Guesses classes, not bits: a bit's halves are no clusters, so guesses of it drift."""
        classes = Targets(np.arange(targets.n_codes), targets.codes, targets.sample_weight)
        guesses, is_open = (
            self._weights(rows, classes, context).best(rows),
            targets.codes == UNLABELLED,
        )
        weights = targets.sample_weight * np.where(is_open, self.unlabelled_weight, 1)
        return replace(
            targets, codes=np.where(is_open, guesses, targets.codes), sample_weight=weights
        )

    @property
    def traits(self) -> Traits:
        features = {"min_df": 2e-4}  # a very rare word only confirms the guesses about its texts
        return Traits(
            multilabel=True,
            unlabelled=True,
            negative_values=False,
            features=features,
            fixed_features=True,
        )

    def check_params(self) -> None:
        check_number("unlabelled_weight", self.unlabelled_weight, 0, 1e6)
        check_integer("max_iter", self.max_iter, 1, 1_000_000)
        check_integer("n_checks", self.n_checks, 0, 1000)

    def rough(self) -> Self:
        """Each fold that calibrates a text classifier checks just once."""
        self.check_params()
        return clone(self, n_checks=min(self.n_checks, 1))

    def fitted_state(self) -> StateDict:
        return super().fitted_state() | {"unlabelled_share": self.unlabelled_share_}

    def restore_fitted(self, state: State) -> None:
        super().restore_fitted(state)
        is_checked = state.has("unlabelled_share")  # the files of release 0.1.0 are not
        self.unlabelled_share_ = state.number("unlabelled_share", 0, 1) if is_checked else 1.0


def _blend(first: LinearWeights, second: LinearWeights, share: float) -> LinearWeights:
    if share == 1:
        return second
    table = zero_table(first.n_terms, first.n_outputs)
    table += (1 - share) * first.dense()
    table += share * second.dense()
    return DenseWeights(table, (1 - share) * first.bias + share * second.bias)


def check_smoothing(smoothing: float) -> None:
    check_number("smoothing", smoothing, 1e-6, 1 - 1e-6)
