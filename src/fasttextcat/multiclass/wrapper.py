"""The base of the learners that fit another learner to outputs of their own making."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Floats, Matrix
from fasttextcat._base.estimator import clone
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.matrices import collect
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import StateDict
from fasttextcat.errors import InputError
from fasttextcat.learners.adapters.binary_relevance import rewrite_all
from fasttextcat.learners.adapters.scikit_learn import as_learner
from fasttextcat.learners.base.learner import Features, Learner
from fasttextcat.learners.base.traits import Demands
from fasttextcat.learners.stores.weights import LinearWeights

if TYPE_CHECKING:
    from sklearn.utils import Tags


class Wrapper(Learner):
    """Its scores are made from the outputs of `learners_`, set side by side."""

    learner: Any
    learners_: list[Learner]

    @property
    def _takes_unlabelled(self) -> bool:  # type: ignore[override]
        return as_learner(self.learner)._takes_unlabelled

    @property
    def _takes_negative_values(self) -> bool:  # type: ignore[override]
        return as_learner(self.learner)._takes_negative_values

    @property
    def decision_function(self) -> Callable[[Matrix], Floats]:
        """Around a learner of counts it exists once fitted, as that learner's own does."""
        if not self._takes_negative_values:
            self.require_fitted()
        return super().decision_function

    def _mixture(self, outputs: Floats, output: int) -> Array | None:
        """The factor on each of one row's inner outputs in a column of `_scores`, or None."""
        raise NotImplementedError

    def _contributions(self, row: Rows, output: int) -> tuple[Codes, Array, float]:
        parts = [part for one in self.learners_ if (part := one._linear_weights()) is not None]
        is_linear = len(parts) == len(self.learners_)
        if not is_linear or (factors := self._mixture(self._outputs(row), output)) is None:
            return super()._contributions(row, output)
        read = collect(self._linear_input(row))
        weights = np.hstack([part.dense(read.indices) for part in parts]).astype(np.float64)
        added = weights @ factors * read.data
        return read.indices, added, float(self._scores(row)[0, output] - added.sum())

    def _outputs(self, source: RowSource) -> Floats:
        parts = [learner._scores(source) for learner in self.learners_]
        return np.ascontiguousarray(parts[0] if len(parts) == 1 else np.hstack(parts), np.float32)

    def _inner_problem(self, targets: Targets) -> tuple[Learner, Targets]:
        """The inner learner never sees the user's classes, so weights by name go on the rows."""
        learner = as_learner(self.learner)
        named = getattr(self.learner, "class_weight", None)
        if not isinstance(named, Mapping):
            return learner, targets
        if targets.multilabel:
            raise InputError(
                f"Inside a multi-label {type(self).__name__}, class_weight cannot name labels. "
                "Use class_weight='balanced' or sample_weight."
            )
        factors = np.append(targets.class_factors(named), 1.0)  # the last is for unlabelled rows
        weighted = replace(targets, sample_weight=targets.sample_weight * factors[targets.codes])
        return as_learner(clone(self.learner, class_weight=None)), weighted

    def _suited_features(self) -> Features:
        return as_learner(self.learner)._suited_features()

    def _demands(self) -> Demands:
        return as_learner(self.learner)._demands()

    def _linear_input(self, source: RowSource) -> RowSource:
        return self.learners_[0]._linear_input(source)

    def _rewrite_weights(self, rewrite: Callable[[LinearWeights], LinearWeights]) -> bool:
        return rewrite_all(self.learners_, rewrite)

    def check_params(self) -> None:
        as_learner(self.learner).check_params()

    def fitted_state(self) -> StateDict:
        return super().fitted_state() | {"learners": self.learners_}

    def __sklearn_tags__(self) -> "Tags":
        tags, inner = super().__sklearn_tags__(), as_learner(self.learner).__sklearn_tags__()
        tags.classifier_tags.poor_score = inner.classifier_tags.poor_score
        return tags
