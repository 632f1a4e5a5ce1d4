"""What every learner shares: checks of its input, and labels from its scores."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple, Self

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Doubles, Floats, SampleWeight
from fasttextcat._base.estimator import Tags, clone, refitting
from fasttextcat._base.inputs import LabelsLike, MatrixLike, PredictedLabels
from fasttextcat._base.parameters import check_integer
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.labels import as_label_sets
from fasttextcat._data.matrices import as_rows, stack, true_cells
from fasttextcat._data.outputs import as_decisions, top_scores
from fasttextcat._data.targets import Targets, as_targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import InputError
from fasttextcat.learners.base.classifier import Classifier
from fasttextcat.learners.base.scorer import RowScorer
from fasttextcat.learners.base.traits import BARE_MATRIX, FitContext
from fasttextcat.learners.stores.weights import LinearWeights

_COST_FACTORS = (1, 0.5, 2, 0.25, 4, 0.125, 0.05, 10)
_SHARED_ATTRIBUTES = ("classes_", "multilabel_", "n_features_in_", "answers_as_matrix_")
LEAST_PRIOR = 1e-30  # that of a class without rows, whose logarithm must be finite

Grid = dict[str, list[object]]
Rewrite = Callable[[LinearWeights], LinearWeights]


class Workload(NamedTuple):
    """Counted work, of which more than 1 is too slow for `compare` to do unasked, and its cause."""

    amount: float
    cause: str


class Learner(RowScorer, Classifier):
    """The base of every classifier of matrix rows.

    A subclass gives `learn` and `score_rows`, and `traits` where it differs from the usual. To be
    saved it takes a name for the file, as in `class Mine(Learner, stored_as="Mine")`. All its
    attributes are stored, unless it extends `fitted_state` and `restore_fitted`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of scores.
    multilabel_ : bool
        Whether it learned from lists of labels.
    n_features_in_ : int
        The number of columns that it learned from.
    short_names : tuple of str
        More names for `--learner`, beside the class's own.
    """

    short_names: ClassVar[tuple[str, ...]] = ()  # for --learner, beside the class's name

    @abstractmethod
    def learn(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        """Set the fitted attributes from checked input. `classes_` is already there.

        Parameters
        ----------
        rows : Rows
            A checked CSR matrix, with `indptr`, `indices`, `data` and `to_scipy()`.
        targets : Targets
            The `classes`, each row's position among them in `codes`, and `sample_weight`. A class
            may have no row in a fold.
        context : FitContext
            Where the rows come from.
        """

    def fit(self, X: MatrixLike, y: LabelsLike, sample_weight: SampleWeight = None) -> Self:
        """Learn from a matrix with a row for each example. For texts, use a `TextClassifier`.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_rows, n_features)
        y : array-like
            A label, or a list of labels, for each row; or a matrix of 0 and 1.
        sample_weight : array-like of float, optional
            A weight for each row.

        Returns
        -------
        Self
            This estimator.
        """
        with refitting(self) as twin:
            rows = as_rows(X)
            takes_unlabelled = self.traits.unlabelled
            targets = as_targets(y, len(rows), sample_weight, allow_unlabelled=takes_unlabelled)
            twin.learn_anew(rows, targets, BARE_MATRIX)
            twin.answers_as_matrix_ = targets.came_as_matrix
        return self

    def decision_function(self, X: MatrixLike) -> Floats:
        """Return each row's score for each class. Higher is likelier.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows, n_classes) or (n_rows,)
            Columns are as in `classes_`. Two exclusive classes give the score of the second alone.
        """
        return as_decisions(self.score_matrix(X), len(self.classes_))

    def predict(self, X: MatrixLike) -> PredictedLabels:
        """Return each row's label.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows,), or list of lists
            For multi-label data, the labels whose scores are above 0: a list for each row, or a
            matrix of 0 and 1 if `y` was one.
        """
        with threads.thread_limit(self.n_jobs):
            rows = self.checked_rows(X)
            if not self.multilabel_:
                return self.classes_[self.predict_codes(rows)]
            chosen = stack([true_cells(self.score_rows(b) > 0) for b in self.batches(rows)])
        return as_label_sets(self.classes_, chosen, self.answers_as_matrix_)

    def top_k(self, X: MatrixLike, k: int = 5) -> tuple[Array, Floats]:
        """Return the k best labels of each row.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_rows, n_features)
        k : int, default=5
            Capped at the number of classes.

        Returns
        -------
        labels : ndarray of shape (n_rows, k)
            Best first.
        scores : ndarray of shape (n_rows, k)
        """
        check_integer("k", k, 1)
        with threads.thread_limit(self.n_jobs):
            rows = self.checked_rows(X)
            if self.n_outputs_ < len(self.classes_):
                codes, scores = top_scores(self.score_rows(rows) * np.array([-1, 1], "f4"), k)
            else:
                codes, scores = self.top_outputs(rows, min(k, self.n_outputs_))
        return self.classes_[codes], scores

    def trained(self, rows: Rows, targets: Targets, context: FitContext = BARE_MATRIX) -> Self:
        """Fit a copy, from input that is already checked.

        Parameters
        ----------
        rows : Rows
            A checked CSR matrix.
        targets : Targets
            Each row's classes and weight.
        context : FitContext, optional
            Where the rows come from.

        Returns
        -------
        Self
        """
        with refitting(learner := clone(self)) as twin:
            twin.learn_anew(rows, targets, context)
        return learner

    def learn_anew(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        """Fit this very object: refuse what the traits rule out, and call `learn`.

        Parameters
        ----------
        rows : Rows
            A checked CSR matrix.
        targets : Targets
            Each row's classes and weight.
        context : FitContext
            Where the rows come from.
        """
        if rows.n_terms == 0:
            raise InputError(
                f"The matrix has 0 feature(s) (shape=({rows.n_rows}, 0)) "
                "while a minimum of 1 is required."
            )
        if targets.multilabel and not self.traits.multilabel:
            raise InputError(f"{type(self).__name__} takes one label a row, not lists of labels.")
        self.check_signs(rows)
        self.take_shape(rows.n_terms, targets)
        self.learn(rows, targets, context)
        if not type(self).__module__.startswith("fasttextcat."):
            self._check_scores(rows.slice(0, min(len(rows), 3)))

    def _check_scores(self, rows: Rows) -> None:
        scores, shape = np.asarray(self.score_rows(rows)), (len(rows), self.n_outputs_)
        if scores.dtype != np.float32 or scores.shape != shape:
            raise InputError(
                f"{type(self).__name__}.score_rows gave {scores.dtype} of shape {scores.shape}, "
                f"not float32 of shape {shape}: a row for each row, and `n_outputs_` columns."
            )

    def take_shape(self, n_terms: int, targets: Targets) -> None:
        """Set the attributes that every fitted learner has.

        Parameters
        ----------
        n_terms : int
        targets : Targets
            Each row's classes and weight.
        """
        self.classes_, self.multilabel_ = targets.classes, targets.multilabel
        self.n_features_in_ = n_terms

    def score_matrix(self, X: MatrixLike) -> Floats:
        """Return `score_rows` for a user's matrix.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows, n_outputs)
        """
        with threads.thread_limit(self.n_jobs):
            return self.score_rows(self.checked_rows(X))

    def checked_rows(self, X: MatrixLike) -> Rows:
        """Check a user's matrix, which must have the fitted width.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_rows, n_features)

        Returns
        -------
        Rows
        """
        self.require_fitted()
        rows = as_rows(X)
        if rows.n_terms != self.n_features_in_:
            raise InputError(
                f"X has {rows.n_terms} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return rows

    def check_signs(self, rows: Rows) -> None:
        """Refuse negative values, if the traits do.

        Parameters
        ----------
        rows : Rows
            A checked CSR matrix.
        """
        if not self.traits.negative_values and csr.scan_values(rows.data)[1]:
            raise InputError(f"Negative values in data passed to {type(self).__name__}.")

    def rewrite_weights(self, rewrite: Rewrite) -> bool:
        """Replace all weights that read the input, if the learner reads it through no others.

        Parameters
        ----------
        rewrite : callable
            From the old `LinearWeights` to the new.

        Returns
        -------
        bool
            Whether they were replaced.
        """
        return False

    def suited_to(self, targets: Targets | None) -> Learner:
        """Return the learner to fit to these labels. Most are the same for all.

        Parameters
        ----------
        targets : Targets or None
            None before any labels are seen.

        Returns
        -------
        Learner
        """
        return self

    def rough(self) -> Learner:
        """Return a quicker learner whose held-out scores calibrate as well, or else this one.

        Returns
        -------
        Learner
        """
        return self

    def tuning_grid(self) -> Grid:
        """Return the values of its main parameter for `tune` to try.

        Returns
        -------
        dict of str to list
            The learner's own value comes first.
        """
        return {}

    @classmethod
    def candidate(cls, targets: Targets) -> Learner | None:
        """Return what `compare` tries on these labels when it is given no learners.

        Parameters
        ----------
        targets : Targets
            Each row's classes and weight.

        Returns
        -------
        Learner or None
        """
        return None if (learner := cls()).traits.unlabelled else learner

    def workload(self, n_tokens: int, targets: Targets) -> Workload:
        """Count the work of a fit and its test, in a way that is the same on every machine.

        Parameters
        ----------
        n_tokens : int
            The size of the corpus.
        targets : Targets
            Each row's classes and weight.

        Returns
        -------
        Workload
            An `amount`, of which more than 1 is too slow for `compare` to do unasked, and its
            `cause`.
        """
        return Workload(0, "")

    def fitted_state(self) -> StateDict:
        """Return all that a fit has learned, for the model file. By default, every attribute.

        Returns
        -------
        dict
            Of numbers, strings and arrays, and lists and dicts of these.
        """
        state = super().fitted_state() | {"n_features": self.n_features_in_}
        if type(self).fitted_state is Learner.fitted_state:
            known = {*self.get_params(deep=False), *_SHARED_ATTRIBUTES}
            state["attributes"] = {name: x for name, x in vars(self).items() if name not in known}
        return state

    def restore_fitted(self, state: State) -> None:
        """Take up a `fitted_state`, and check it. Extend the two together.

        Parameters
        ----------
        state : State
            What the file holds, with methods that read and check each value.
        """
        super().restore_fitted(state)
        self.n_features_in_ = state.integer("n_features", 1)
        if type(self).fitted_state is Learner.fitted_state:
            vars(self).update(state.get("attributes", dict))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = not self.traits.negative_values
        tags.classifier_tags.multi_label = self.traits.multilabel
        return tags


class ProbabilityMixin(Learner):
    """Shows users the learner's own probabilities."""

    def predict_proba(self, X: MatrixLike) -> Doubles:
        """Return the learner's own probabilities. A `TextClassifier` gives calibrated ones.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            Columns are as in `classes_`.
        """
        return self.probabilities(self.score_matrix(X))

    def predict_log_proba(self, X: MatrixLike) -> Doubles:
        """Return the logarithms of `predict_proba`.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
        """
        return self.log_probabilities(self.score_matrix(X))


def cost_grid(C: float) -> Grid:
    return {"C": [C * factor for factor in _COST_FACTORS]}
