"""A scikit-learn classifier in the place of one of the package's learners."""

import copy
import inspect
from typing import Any

import numpy as np

from fasttextcat._base.arrays import Array, Floats
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.matrices import collect
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import InputError
from fasttextcat.learners.adapters.binary_relevance import BinaryRelevance
from fasttextcat.learners.base.learner import Learner

_LEAST_PROBABILITY = 1e-12  # keeps the logarithm of a zero finite


def as_learner(estimator: Any) -> Learner:
    """The estimator itself if it is one of the package's learners, or else an adapter for it."""
    if isinstance(estimator, Learner):
        return estimator
    if type(estimator).__module__ == "fasttextcat.rules":  # a classifier that is a learner too
        return as_learner(estimator.learner)
    if isinstance(estimator, type):
        raise InputError(f"The learner is a class. Pass an instance: {estimator.__name__}().")
    is_ours = type(estimator).__module__.startswith("fasttextcat.")
    if is_ours or not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise InputError(
            f"{estimator!r} is not a learner. Pass one such as LinearSVM(), or a scikit-learn "
            "classifier."
        )
    return ScikitLearnAdapter(estimator)


class ScikitLearnAdapter(Learner, stored_as="Foreign"):
    """Fits a copy of `estimator` to the class codes, or a copy to each label of multi-label data.

    Its scores are the estimator's `decision_function`, or else its log-probabilities, or else its
    answers. It can be pickled but not saved, since a model file holds no code.
    """

    estimator_: Any
    _seen: Array  # the classes that had rows

    def __init__(self, estimator: Any, *, n_jobs: int | None = None) -> None:
        self.estimator = estimator
        self.n_jobs = n_jobs

    def _fit(self, rows: Rows, targets: Targets) -> None:
        used = targets.sample_weight > 0
        self._seen = np.unique(targets.codes[used])
        if targets.multilabel:
            self.estimator_ = BinaryRelevance(self)._trained(rows, targets)
            return
        self.estimator_ = None
        if len(self._seen) < 2:
            return
        blank = getattr(self.estimator, "__sklearn_clone__", lambda: copy.deepcopy(self.estimator))
        self.estimator_ = model = blank()
        weights = targets.sample_weight[used]
        weighted = {"sample_weight": weights} if (weights != 1).any() else {}
        taken = inspect.signature(model.fit).parameters
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in taken.values())
        if weighted and not (takes_any or "sample_weight" in taken):
            raise InputError(f"{type(model).__name__} takes no sample_weight. Leave it out.")
        model.fit(self._matrix(rows.take(used)), targets.codes[used], **weighted)

    def _scores(self, source: RowSource) -> Floats:
        if self.multilabel_:
            return self.estimator_._scores(source)
        if source.n_rows == 0:
            return np.empty((0, self.n_outputs_), np.float32)
        seen = self._seen_scores(collect(source))
        scores = np.empty((len(seen), len(self.classes_)), np.float32)
        scores[:] = seen.min(axis=1, keepdims=True) - 1
        scores[:, self._seen] = seen
        return scores[:, 1:] - scores[:, :1] if self.n_outputs_ == 1 else scores

    def _seen_scores(self, rows: Rows) -> Array:
        model = self.estimator_
        if model is None:
            return np.zeros((rows.n_rows, 1))
        X = self._matrix(rows)
        # A score for each pair of classes says nothing of any one class.
        by_pairs = getattr(model, "decision_function_shape", None) == "ovo"
        if hasattr(model, "decision_function") and not by_pairs:
            scores = np.asarray(model.decision_function(X)).reshape(rows.n_rows, -1)
            return scores * [-0.5, 0.5] if scores.shape[1] == 1 else scores
        if hasattr(model, "predict_log_proba"):
            with np.errstate(divide="ignore"):
                logs = model.predict_log_proba(X)
            return np.where(np.isfinite(logs), logs, np.log(_LEAST_PROBABILITY))
        if hasattr(model, "predict_proba"):
            return np.log(np.maximum(model.predict_proba(X), _LEAST_PROBABILITY))
        return (np.asarray(model.predict(X))[:, None] == self._seen).astype(np.float32)

    def _matrix(self, rows: Rows) -> Any:
        """A copy, since the estimator may keep or change it."""
        return rows.to_scipy().astype(np.float64)

    def fitted_state(self) -> StateDict:
        return super().fitted_state() | {"estimator": self.estimator_, "seen": self._seen}

    def restore_fitted(self, state: State) -> None:
        super().restore_fitted(state)
        state.require(hasattr(self.estimator, "fit"), "the estimator is missing")
        self.estimator_ = state.get("estimator", object)
        self._seen = state.array("seen", np.int32, None)
