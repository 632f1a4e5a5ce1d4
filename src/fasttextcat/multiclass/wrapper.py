"""The base of the learners that fit another learner to outputs of their own making."""

from __future__ import annotations

import copy
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Floats
from fasttextcat._base.estimator import Tags
from fasttextcat._base.inputs import MatrixLike
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.matrices import collect
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import StateDict
from fasttextcat.errors import InputError
from fasttextcat.learners.adapters.binary_relevance import rewrite_all
from fasttextcat.learners.adapters.scikit_learn import AnyLearner, as_learner, named_class_weights
from fasttextcat.learners.base.learner import Grid, Learner, Rewrite
from fasttextcat.learners.base.traits import Traits


class Wrapper(Learner):
    """Its scores are made from the outputs of `learners_`, set side by side."""

    learner: AnyLearner
    learners_: list[Learner]

    @property
    def traits(self) -> Traits:
        inner = as_learner(self.learner).traits
        return replace(
            inner,
            multilabel=True,
            separator=None,
            has_margins=False,
            solves_costs_together=False,
            quantised=False,
        )

    @property
    def decision_function(self) -> Callable[[MatrixLike], Floats]:
        """A method that scores the rows of a matrix `X`, as `Learner.decision_function` does.

        Around a learner of counts it exists once fitted, as that learner's own does.
        """
        if not self.traits.negative_values:
            self.require_fitted()
        return super().decision_function

    @abstractmethod
    def _mixture(self, outputs: Floats, output: int) -> Array | None:
        """The factor on each of one row's inner outputs in a column of `score_rows`, or None."""

    def contributions(self, row: Rows, output: int) -> tuple[Codes, Array, float]:
        parts = [part for one in self.learners_ if (part := one.linear_weights()) is not None]
        is_linear = len(parts) == len(self.learners_)
        if not is_linear or (factors := self._mixture(self._outputs(row), output)) is None:
            return super().contributions(row, output)
        read = collect(self.linear_input(row))
        weights = np.hstack([part.dense(read.indices) for part in parts]).astype(np.float64)
        added = weights @ factors * read.data
        return read.indices, added, float(self.score_rows(row)[0, output] - added.sum())

    def _outputs(self, source: RowSource) -> Floats:
        parts = [learner.score_rows(source) for learner in self.learners_]
        return np.ascontiguousarray(parts[0] if len(parts) == 1 else np.hstack(parts), np.float32)

    def term_strengths(self, n_terms: int) -> Callable[[int], Array]:
        """From the inner outputs: its own scores may move in steps, as Hamming distances do."""
        inner = self._outputs(self.lone_terms(n_terms))
        if self._mixture(inner[:1], 0) is None:
            return super().term_strengths(n_terms)
        gains = inner[1:] - inner[0]
        return lambda output: gains @ np.asarray(self._mixture(inner[:1], output), np.float32)

    def tuning_grid(self) -> Grid:
        inner = as_learner(self.learner).suited_to(None).tuning_grid()
        return {f"learner__{name}": values for name, values in inner.items()}

    def _inner_problem(self, targets: Targets) -> tuple[Learner, Targets]:
        """The inner learner never sees the user's classes, so weights by name go on the rows."""
        if not (named := named_class_weights(self.learner)):
            return as_learner(self.learner), targets
        if targets.multilabel:
            raise InputError(
                f"Inside a multi-label {type(self).__name__}, class_weight cannot name labels. "
                "Use class_weight='balanced' or sample_weight."
            )
        factors = targets.class_factors(next(iter(named.values())))
        factors = np.append(factors, 1.0)  # the last is for unlabelled rows
        weighted = replace(targets, sample_weight=targets.sample_weight * factors[targets.codes])
        return as_learner(copy.deepcopy(self.learner).set_params(**dict.fromkeys(named))), weighted

    def linear_input(self, source: RowSource) -> RowSource:
        return self.learners_[0].linear_input(source)

    def rewrite_weights(self, rewrite: Rewrite) -> bool:
        return rewrite_all(self.learners_, rewrite)

    def check_params(self) -> None:
        as_learner(self.learner).check_params()

    def fitted_state(self) -> StateDict:
        return super().fitted_state() | {"learners": self.learners_}

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), as_learner(self.learner).__sklearn_tags__()
        tags.classifier_tags.poor_score = inner.classifier_tags.poor_score
        return tags
