"""A scikit-learn classifier in the place of one of the package's learners."""

import copy
import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, runtime_checkable

import numpy as np

from fasttextcat._base.arrays import Array, Floats, Label, Matrix
from fasttextcat._base.estimator import Estimator, Params, has_params
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.matrices import collect
from fasttextcat._data.outputs import as_outputs
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import InputError
from fasttextcat.learners.adapters.binary_relevance import BinaryRelevance
from fasttextcat.learners.base.learner import Grid, Learner, cost_grid
from fasttextcat.learners.base.traits import LOG_ODDS_PER_MARGIN, FitContext, Traits

AnyLearner = Any  # one of the package's learners, or a scikit-learn classifier

_LEAST_PROBABILITY = 1e-12  # keeps the logarithm of a zero finite
_KEYED_BY_CLASS = ("class_weight", "sampling_strategy")
_GRIDS = ("param_grid", "param_distributions")


@runtime_checkable
class HasLearner(Protocol):
    """A classifier that can also stand where a learner does."""

    def as_learner(self) -> Learner: ...


def as_learner(estimator: object) -> Learner:
    """The estimator itself if it is one of the package's learners, or else an adapter for it."""
    if isinstance(estimator, Learner):
        return estimator
    if isinstance(estimator, type):
        raise InputError(f"The learner is a class. Pass an instance: {estimator.__name__}().")
    if isinstance(estimator, HasLearner):
        return estimator.as_learner()
    classifies = hasattr(estimator, "fit") and hasattr(estimator, "predict")
    if isinstance(estimator, Estimator) or not classifies:
        raise InputError(
            f"{estimator!r} is not a learner. Pass one such as LinearSVM(), or a scikit-learn "
            "classifier."
        )
    return ScikitLearnAdapter(estimator)


def named_class_weights(estimator: object) -> dict[str, Mapping[Label, float]]:
    """Each `class_weight` that names classes, of an estimator and of its parts."""
    params = estimator.get_params() if has_params(estimator) else {}
    return {
        name: value
        for name, value in params.items()
        if name.endswith("class_weight") and isinstance(value, Mapping)
    }


def _each(change: Callable[[object], object], values: object) -> object:
    return list(map(change, values)) if isinstance(values, list | tuple) else values


class ScikitLearnAdapter(Learner, stored_as="Foreign"):
    """Fits a copy of `estimator` to the class codes, or a copy to each label of multi-label data.

    Its scores are the estimator's `decision_function`, or else its log-probabilities, or else its
    answers. It can be pickled but not saved, since a model file holds no code.
    """

    estimator_: AnyLearner
    _seen: Array  # the classes that had rows

    def __init__(self, estimator: AnyLearner, *, n_jobs: int | None = None) -> None:
        self.estimator = estimator
        self.n_jobs = n_jobs

    def learn(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        used = targets.sample_weight > 0
        self._seen = np.unique(targets.codes[used])
        if targets.multilabel:
            self.estimator_ = BinaryRelevance(self).trained(
                rows, targets, replace(context, targets=targets)
            )
            return
        self.estimator_ = None
        if len(self._seen) < 2:
            return
        blank = getattr(self.estimator, "__sklearn_clone__", lambda: copy.deepcopy(self.estimator))
        self.estimator_ = model = blank()
        if by_code := self._params_by_code(targets, context.targets or targets):
            model.set_params(**by_code)
        weights = targets.sample_weight[used]
        weighted = {"sample_weight": weights} if (weights != 1).any() else {}
        taken = inspect.signature(model.fit).parameters
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in taken.values())
        if weighted and not (takes_any or "sample_weight" in taken):
            raise InputError(f"{type(model).__name__} takes no sample_weight. Leave it out.")
        model.fit(self._matrix(rows.take(used)), targets.codes[used], **weighted)

    @property
    def traits(self) -> Traits:
        has_log_odds = hasattr(self.estimator, "predict_proba")
        return Traits(
            multilabel=True, log_odds_per_score=1.0 if has_log_odds else LOG_ODDS_PER_MARGIN
        )

    def tuning_grid(self) -> Grid:
        C = getattr(self.estimator, "C", None)
        return cost_grid(C) if isinstance(C, int | float) else {}

    def _params_by_code(self, targets: Targets, given: Targets) -> Params:
        """The estimator sees class codes, so parameters that name classes must name those."""
        codes = {targets.classes.tolist()[code]: code for code in self._seen.tolist()}
        labels = set(given.classes.tolist())

        def translated(name: str, value: object) -> object:
            own = name.rpartition("__")[2]
            if own in _GRIDS and isinstance(value, Mapping):
                return {key: _each(partial(translated, key), x) for key, x in value.items()}
            if own in _GRIDS:
                return _each(partial(translated, name), value)
            if own == "constant" and np.isscalar(value):
                return codes.get(value, value)
            if own not in _KEYED_BY_CLASS or not isinstance(value, Mapping):
                return value
            is_yes_or_no = given.multilabel or "estimator__" in name  # as in OneVsRestClassifier
            if is_yes_or_no and value.keys() <= {0, 1} and not value.keys() <= labels:
                return value
            given.class_factors(value)  # refuses a name that is no class
            return {codes[label]: value[label] for label in value.keys() & codes}

        found = self.estimator.get_params() if has_params(self.estimator) else {}
        params = {name: translated(name, value) for name, value in found.items()}
        return {name: value for name, value in params.items() if value is not found[name]}

    def score_rows(self, source: RowSource) -> Floats:
        if self.multilabel_:
            return self.estimator_.score_rows(source)
        if source.n_rows == 0:
            return np.empty((0, self.n_outputs_), np.float32)
        seen = self._seen_scores(collect(source))
        scores = np.empty((len(seen), len(self.classes_)), np.float32)
        scores[:] = seen.min(axis=1, keepdims=True) - 1
        scores[:, self._seen] = seen
        return as_outputs(scores, self.n_outputs_)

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

    def _matrix(self, rows: Rows) -> Matrix:
        """A copy, since the estimator may keep or change it."""
        return rows.to_scipy().astype(np.float64)

    def fitted_state(self) -> StateDict:
        return super().fitted_state() | {"estimator": self.estimator_, "seen": self._seen}

    def restore_fitted(self, state: State) -> None:
        super().restore_fitted(state)
        state.require(hasattr(self.estimator, "fit"), "the estimator is missing")
        self.estimator_ = state.get("estimator", object)
        self._seen = state.array("seen", np.int32, None)
