"""What every learner shares: checks of its input, and labels from its scores."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import (
    Array,
    Codes,
    Doubles,
    Floats,
    Labels,
    Mask,
    Matrix,
    SampleWeight,
)
from fasttextcat._base.estimator import clone, refitting
from fasttextcat._base.parameters import check_integer
from fasttextcat._core.search import shortlists
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.matrices import as_rows, collect, keep_values, stack
from fasttextcat._data.targets import Targets, as_targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import InputError
from fasttextcat.learners.base.classifier import Classifier
from fasttextcat.learners.base.traits import Demands
from fasttextcat.learners.stores.weights import LinearWeights

if TYPE_CHECKING:
    from sklearn.utils import Tags


LEAST_PRIOR = 1e-30  # that of a class without rows, whose logarithm must be finite
LOG_ODDS_PER_MARGIN = 4.0  # for the uncalibrated probabilities of an SVM

# The features that TextClassifier gives a learner when the user chooses none: a name, or the
# parameters of a Vectorizer.
Features = Literal["recommended", "tfidf", "counts"] | dict[str, Any]

_SCORES_PER_BATCH = 1 << 20
_MAX_LEFT_OUT = 1000  # the terms of a row that an explanation tries without
_VALUES_PER_BATCH = 1 << 22


class Learner(Classifier):
    """A classifier of matrix rows. A subclass gives `_fit`, `_scores` and its fitted state.

    Scores have `Targets.n_outputs` columns, and higher is likelier. Where a column is a yes-or-no
    question (two classes, or each label of multi-label data), a score above 0 says yes.
    """

    n_features_in_: int

    _takes_unlabelled: ClassVar[bool] = False
    _takes_multilabel: ClassVar[bool] = True
    _takes_negative_values: ClassVar[bool] = True

    def fit(self, X: Matrix, y: Labels, sample_weight: SampleWeight = None) -> Self:
        """Learns from a matrix with one row, and one label or list of labels, per example."""
        with refitting(self) as twin:
            rows = as_rows(X)
            targets = as_targets(
                y, rows.n_rows, sample_weight, allow_unlabelled=self._takes_unlabelled
            )
            twin._learn(rows, targets)
            twin.answers_as_matrix_ = targets.came_as_matrix
        return self

    def decision_function(self, X: Matrix) -> Floats:
        """Scores with columns as in `classes_`; for two classes, the score of the second."""
        with threads.thread_limit(self.n_jobs):
            return self._public_scores(self._scores(self._checked(X)))

    def predict(self, X: Matrix) -> Any:
        """Each row's label; for multi-label data its list of labels, or a matrix if y was one."""
        with threads.thread_limit(self.n_jobs):
            rows = self._checked(X)
            if self.multilabel_:
                return self._label_sets(self._chosen(rows))
            return self.classes_[self._best(rows)]

    def top_k(self, X: Matrix, k: int = 5) -> tuple[Array, Floats]:
        """Labels and scores [row, rank], best first, for at most k classes."""
        check_integer("k", k, 1)
        with threads.thread_limit(self.n_jobs):
            rows = self._checked(X)
            if self.n_outputs_ < len(self.classes_):
                codes, scores = top_scores(self._scores(rows) * np.array([-1, 1], np.float32), k)
            else:
                codes, scores = self._top(rows, min(k, self.n_outputs_))
        return self.classes_[codes], scores

    def _fit(self, rows: Rows, targets: Targets) -> None:
        raise NotImplementedError

    def _scores(self, source: RowSource) -> Floats:
        """[row, output]. `collect(source)` gives a matrix to a learner that needs one."""
        raise NotImplementedError

    def _suited_features(self) -> Features:
        return "recommended"

    def _demands(self) -> Demands:
        return Demands()

    def _linear_weights(self) -> LinearWeights | None:
        """The weights whose scores of `_linear_input` are this learner's, if it has such."""
        return None

    def _linear_input(self, source: RowSource) -> RowSource:
        return source

    def _rewrite_weights(self, rewrite: Callable[[LinearWeights], LinearWeights]) -> bool:
        """Replaces all weights that read the input, if the learner reads it through no others."""
        return False

    def _contributions(self, row: Rows, output: int) -> tuple[Codes, Array, float]:
        """Terms, what each adds to one row's score for an output, and the rest of that score.

        Without linear weights, a term adds what the score loses when the term is left out.
        """
        if (weights := self._linear_weights()) is not None:
            row = collect(self._linear_input(row))
            parts = weights.column(output, row.indices).astype(np.float64) * row.data
            return row.indices, parts, float(weights.bias[output])
        score, losses = float(self._scores(row)[0, output]), np.zeros(len(row.indices))
        telling = np.argsort(-np.abs(row.data), kind="stable")[:_MAX_LEFT_OUT]
        size = max(1, _VALUES_PER_BATCH // (len(row.indices) + self.n_outputs_))
        for first in range(0, len(telling), size):
            places = telling[first : first + size]
            variants = stack(
                [keep_values(row, row.indices != term) for term in row.indices[places]]
            )
            losses[places] = score - self._scores(variants)[:, output].astype(np.float64)
        return row.indices, losses, score - float(losses.sum())

    def _best(self, source: RowSource) -> Codes:
        """Each row's best class."""
        return np.concatenate([best_classes(self._scores(b)) for b in self._batches(source)])

    def _top(
        self, source: RowSource, k: int, scale_shift: Floats | None = None
    ) -> tuple[Codes, Floats]:
        """Each row's k best outputs and their scores, as in `LinearWeights.top`."""
        scales, shifts = (np.float32(1), np.float32(0)) if scale_shift is None else scale_shift
        parts = [top_scores(self._scores(b) * scales + shifts, k) for b in self._batches(source)]
        outputs, best = map(np.concatenate, zip(*parts, strict=True))
        return outputs, best

    def _chosen(self, source: RowSource) -> Rows:
        """Each row's labels, for multi-label data."""
        return stack([true_cells(self._scores(batch) > 0) for batch in self._batches(source)])

    @property
    def _rows_per_batch(self) -> int:
        """So many rows' scores take little memory, however many classes there are."""
        return max(1, _SCORES_PER_BATCH // len(self.classes_))

    def _batches(self, source: RowSource, size: int | None = None) -> list[RowSource]:
        size = size or self._rows_per_batch
        if source.n_rows <= size:
            return [source]
        return [source.slice(i, min(i + size, len(source))) for i in range(0, len(source), size)]

    def _trained(self, rows: Rows, targets: Targets) -> Self:
        """A fitted copy, from input that is already checked."""
        learner: Self = clone(self)
        with refitting(learner) as twin:
            twin._learn(rows, targets)
        return learner

    def _learn(self, rows: Rows, targets: Targets) -> None:
        if rows.n_terms == 0:
            raise InputError(
                f"The matrix has 0 feature(s) (shape=({rows.n_rows}, 0)) "
                "while a minimum of 1 is required."
            )
        if targets.multilabel and not self._takes_multilabel:
            raise InputError(f"{type(self).__name__} takes one label a row, not lists of labels.")
        self._check_signs(rows)
        self._take_classes(targets)
        self.n_features_in_ = rows.n_terms
        self._fit(rows, targets)

    def _checked(self, X: Matrix) -> Rows:
        self.require_fitted()
        rows = as_rows(X)
        if rows.n_terms != self.n_features_in_:
            raise InputError(
                f"X has {rows.n_terms} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return rows

    def _check_signs(self, rows: Rows) -> None:
        if not self._takes_negative_values and csr.scan_values(rows.data)[1]:
            raise InputError(f"Negative values in data passed to {type(self).__name__}.")

    def fitted_state(self) -> StateDict:
        return super().fitted_state() | {"n_features": self.n_features_in_}

    def restore_fitted(self, state: State) -> None:
        super().restore_fitted(state)
        self.n_features_in_ = state.integer("n_features", 1)

    def __sklearn_tags__(self) -> "Tags":
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = not self._takes_negative_values
        tags.classifier_tags.multi_label = self._takes_multilabel
        return tags


class LogOddsMixin(Learner):
    """Probabilities for a learner whose scores are log-probabilities, up to a constant a row."""

    _log_odds_per_score: float = 1.0  # a power of two, which keeps distinct scores distinct

    def predict_proba(self, X: Matrix) -> Doubles:
        log_odds = Learner.decision_function(self, X)
        if self.multilabel_ or log_odds.ndim == 1:
            return sigmoids(log_odds * self._log_odds_per_score)
        return np.exp(self._log_probabilities_of(log_odds))

    def predict_log_proba(self, X: Matrix) -> Doubles:
        return self._log_probabilities_of(Learner.decision_function(self, X))

    def _log_probabilities_of(self, log_odds: Floats) -> Doubles:
        scores = log_odds.astype(np.float64) * self._log_odds_per_score
        if self.multilabel_:
            return -np.logaddexp(0, -scores)
        return log_softmax(np.c_[np.zeros(len(scores)), scores] if scores.ndim == 1 else scores)


def sigmoids(log_odds: Floats) -> Doubles:
    """Each label's probability, never 0 or 1; for one value a row, those of the two classes."""
    against = np.exp(np.clip(-log_odds, -690, 690, dtype=np.float64))
    chances = 1 / (1 + against)
    if log_odds.ndim == 1:
        return np.stack([against * chances, chances], axis=1)
    return np.minimum(chances, np.nextafter(1, 0), out=chances)


def log_softmax(scores: Array) -> Array:
    lowered = scores - scores.max(axis=1, keepdims=True)
    return np.subtract(lowered, np.log(np.exp(lowered).sum(axis=1, keepdims=True)), out=lowered)


def top_scores(scores: Floats, k: int) -> tuple[Codes, Floats]:
    """The columns of each row's k highest scores, and those scores. Ties go to the earlier."""
    shape = len(scores), min(k, scores.shape[1])
    columns, best = np.empty(shape, np.int32), np.empty(shape, np.float32)
    shortlists.top_of_scores(np.ascontiguousarray(scores, np.float32), columns, best)
    return columns, best


def true_cells(mask: Mask) -> Rows:
    """Rows of ones where a matrix is true."""
    n_rows, width = mask.shape
    cells = np.flatnonzero(mask)
    starts = np.searchsorted(cells, np.arange(n_rows + 1) * width).astype(np.int64)
    return Rows(starts, (cells % width).astype(np.int32), np.ones(len(cells), np.float32), width)


def best_classes(scores: Floats) -> Codes:
    best = scores[:, 0] > 0 if scores.shape[1] == 1 else scores.argmax(axis=1)
    return best.astype(np.int32)
