"""What the learners from unlabelled rows share."""

from dataclasses import replace

import numpy as np

from fasttextcat._base.parameters import check_integer, check_number
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.labels import UNLABELLED
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import InputError
from fasttextcat.learners.base.counting import CountingMixin
from fasttextcat.learners.base.learner import Features
from fasttextcat.learners.base.linear import TrainedLinearLearner
from fasttextcat.learners.solvers.distinct import distinct_examples
from fasttextcat.learners.stores.weights import LinearWeights
from fasttextcat.unlabeled.beliefs import Beliefs, Model, View, linear_weights


class SemiSupervised(CountingMixin, TrainedLinearLearner):
    """A linear learner for which `None` marks a row without a label."""

    _takes_unlabelled = True

    unlabelled_weight: float
    max_iter: int
    n_iter_: int

    def _train(self, rows: Rows, beliefs: Beliefs) -> list[tuple[View, Model]]:
        """Models whose scores add up to the learner's. It counts its rounds in `n_iter_`."""
        raise NotImplementedError

    def _fit(self, rows: Rows, targets: Targets) -> None:
        if not targets.sample_weight[targets.codes != UNLABELLED].any():
            raise InputError("Every labelled row has weight zero, so no class has an example.")
        kept, merged = distinct_examples(rows, targets)
        rows, targets, self.n_iter_ = rows.take(kept), merged.take(kept), 1
        if targets.are_codewords and self.unlabelled_weight and UNLABELLED in targets.codes:
            targets = self._with_guessed_codewords(rows, targets)
        self.weights_ = self._weights(rows, targets)

    def _weights(self, rows: Rows, targets: Targets) -> LinearWeights:
        parts = self._train(rows, Beliefs(targets, self.unlabelled_weight))
        return linear_weights(parts, rows.n_terms, targets.n_outputs)

    def _with_guessed_codewords(self, rows: Rows, targets: Targets) -> Targets:
        """Guesses classes, not bits: a bit's halves are no clusters, so guesses of it drift."""
        classes = Targets(np.arange(targets.n_codes), targets.codes, targets.sample_weight)
        guesses, is_open = self._weights(rows, classes).best(rows), targets.codes == UNLABELLED
        weights = targets.sample_weight * np.where(is_open, self.unlabelled_weight, 1)
        return replace(
            targets, codes=np.where(is_open, guesses, targets.codes), sample_weight=weights
        )

    def _suited_features(self) -> Features:
        """A very rare word only confirms the guess about the texts that hold it."""
        return {"min_df": 2e-4}

    def check_params(self) -> None:
        check_number("unlabelled_weight", self.unlabelled_weight, 0, 1e6)
        check_integer("max_iter", self.max_iter, 1, 1_000_000)

    def fitted_state(self) -> StateDict:
        return super().fitted_state() | {"n_iter": self.n_iter_}

    def restore_fitted(self, state: State) -> None:
        super().restore_fitted(state)
        self.n_iter_ = state.integer("n_iter")


def check_smoothing(smoothing: float) -> None:
    check_number("smoothing", smoothing, 1e-6, 1 - 1e-6)
