"""What the learners from unlabelled rows share."""

from dataclasses import replace
from typing import Any

import numpy as np

from fasttextcat._base.labels import UNLABELLED
from fasttextcat._base.settings import check_integer, check_number
from fasttextcat._base.state import State
from fasttextcat._base.targets import Targets
from fasttextcat._core.rows import Rows
from fasttextcat.errors import InputError
from fasttextcat.learners.base import Features
from fasttextcat.learners.counting import CountingMixin
from fasttextcat.learners.distinct import distinct_examples
from fasttextcat.learners.linear import TrainedLinearLearner
from fasttextcat.learners.weights import LinearWeights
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
        if not targets.weights[targets.groups != UNLABELLED].any():
            raise InputError("Every labelled row has weight zero, so no class has an example.")
        kept, merged = distinct_examples(rows, targets)
        rows, targets, self.n_iter_ = rows.take(kept), merged.take(kept), 1
        if targets.are_codewords and self.unlabelled_weight and UNLABELLED in targets.groups:
            targets = self._with_guessed_codewords(rows, targets)
        self.weights_ = self._weights(rows, targets)

    def _weights(self, rows: Rows, targets: Targets) -> LinearWeights:
        parts = self._train(rows, Beliefs(targets, self.unlabelled_weight))
        return linear_weights(parts, rows.n_terms, targets.n_outputs)

    def _with_guessed_codewords(self, rows: Rows, targets: Targets) -> Targets:
        """Guesses classes, not bits: a bit's halves are no clusters, so guesses of it drift."""
        classes = Targets(np.arange(targets.n_groups), targets.groups, targets.weights)
        guesses, is_open = self._weights(rows, classes).best(rows), targets.groups == UNLABELLED
        weights = targets.weights * np.where(is_open, self.unlabelled_weight, 1)
        return replace(targets, groups=np.where(is_open, guesses, targets.groups), weights=weights)

    def _suited_features(self) -> Features:
        """A very rare word only confirms the guess about the texts that hold it."""
        return {"min_df": 2e-4}

    def _check_settings(self) -> None:
        check_number("unlabelled_weight", self.unlabelled_weight, 0, 1e6)
        check_integer("max_iter", self.max_iter, 1, 1_000_000)

    def _fitted_state(self) -> dict[str, Any]:
        return super()._fitted_state() | {"n_iter": self.n_iter_}

    def _restore_fitted(self, state: State) -> None:
        super()._restore_fitted(state)
        self.n_iter_ = state.integer("n_iter")


def check_smoothing(smoothing: float) -> None:
    check_number("smoothing", smoothing, 1e-6, 1 - 1e-6)
