"""What the learners from unlabelled rows share."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from fasttextcat._base.parameters import check_integer, check_number
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.labels import UNLABELLED
from fasttextcat._data.targets import Targets
from fasttextcat.errors import InputError
from fasttextcat.learners.base.counting import CountingMixin
from fasttextcat.learners.base.linear import IterativeLinearLearner
from fasttextcat.learners.base.traits import FitContext, Traits
from fasttextcat.learners.solvers.distinct import distinct_examples
from fasttextcat.learners.stores.weights import LinearWeights
from fasttextcat.unlabeled.beliefs import Beliefs, View, ViewModel, linear_weights


class SemiSupervised(CountingMixin, IterativeLinearLearner):
    """A linear learner for which `None` marks a row without a label."""

    unlabelled_weight: float
    max_iter: int

    @abstractmethod
    def _train(
        self, rows: Rows, beliefs: Beliefs, context: FitContext
    ) -> list[tuple[View, ViewModel]]:
        """Models whose scores add up to the learner's. It counts its rounds in `n_iter_`."""

    def learn(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        if not targets.sample_weight[targets.codes != UNLABELLED].any():
            raise InputError("Every labelled row has weight zero, so no class has an example.")
        kept, merged = distinct_examples(rows, targets)
        rows, targets, self.n_iter_ = rows.take(kept), merged.take(kept), 1
        if targets.are_codewords and self.unlabelled_weight and UNLABELLED in targets.codes:
            targets = self._with_guessed_codewords(rows, targets, context)
        self.weights_ = self._weights(rows, targets, context)

    def _weights(self, rows: Rows, targets: Targets, context: FitContext) -> LinearWeights:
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


def check_smoothing(smoothing: float) -> None:
    check_number("smoothing", smoothing, 1e-6, 1 - 1e-6)
