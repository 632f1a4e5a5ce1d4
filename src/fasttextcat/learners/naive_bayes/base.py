"""What the naive Bayes variants share: from counts to linear weights, in log space."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Doubles, Floats
from fasttextcat._base.inputs import MatrixLike
from fasttextcat._base.parameters import check_choice, check_number
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import collect
from fasttextcat._data.outputs import as_outputs
from fasttextcat.errors import InputError
from fasttextcat.learners.base.class_sums import ClassSumLearner
from fasttextcat.learners.base.counting import CountingMixin
from fasttextcat.learners.base.learner import LEAST_PRIOR, Grid
from fasttextcat.learners.stores.weights import (
    DenseWeights,
    LinearWeights,
    weights_from_columns,
    zero_table,
)

_MIN_ALPHA = 1e-10

Precision = type[np.float32] | type[np.float64]
Count = Any  # an array, or a number


class Counts(NamedTuple):
    """What is known of terms in classes, as arrays that broadcast together."""

    count: Count  # of the term in the class
    mass: Count  # of all terms in the class
    size: Count  # the rows of the class

    def rest(self, whole: Counts) -> Counts:
        return Counts(*(np.maximum(all_ - own, 0) for all_, own in zip(whole, self, strict=True)))


class NaiveBayes(CountingMixin, ClassSumLearner):
    """The variants differ in a term's weight, and in a class's bias.

    Scores are kept relative to an average class, so that float32 holds their differences well.
    Multi-label data gets one two-class model per label.
    """

    alpha_: float

    def __init__(
        self,
        alpha: float | None = 1.0,
        *,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.n_jobs = n_jobs

    @property
    def class_count_(self) -> Doubles:
        """The weight of each class's training rows."""
        return self.sizes_[: len(self.classes_)]

    @property
    def feature_count_(self) -> Doubles:
        """Each term's count in each class, of shape (n_classes, n_features)."""
        return self.class_rows().to_dense().astype(np.float64)

    @property
    def class_log_prior_(self) -> Doubles:
        """The logarithm of each class's prior."""
        return self._log_priors(self.class_count_, self.totals()[1])

    @property
    def feature_log_prob_(self) -> Doubles:
        """Each term's smoothed log-probability in each class, as scikit-learn defines it."""
        own, whole = self._dense_counts(slice(None), np.float64), self._whole(np.float64)
        return self._term_log_probabilities(own, whole)

    def predict_joint_log_proba(self, X: MatrixLike) -> Doubles:
        """Return the joint log-likelihoods, log P(row, class).

        Parameters
        ----------
        X : sparse matrix or array of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            Columns are as in `classes_`.
        """
        rows = self.checked_rows(X)
        if self.n_outputs_ > 1 and not self.multilabel_:
            with threads.thread_limit(self.n_jobs):
                average = self._average.scores(self.linear_input(rows))
                return np.add(self.score_rows(rows), average, dtype=np.float64)
        own, whole = self._dense_counts(slice(None), np.float64), self._whole(np.float64)
        weights, bias = self._class_models(own, whole)
        return np.asarray(
            collect(self.linear_input(rows)).to_scipy() @ weights.T + bias, np.float64
        )

    def decisions(self, scores: Floats) -> Floats:
        """The log-probabilities; for two classes or for labels, the log-odds.

        Joint log-likelihoods would mostly tell a text's length, and mislead a calibrator.
        """
        if self.n_outputs_ == 1 or self.multilabel_:
            return super().decisions(scores)
        return self.log_probabilities(scores).astype(np.float32)

    def tuning_grid(self) -> Grid:
        return {"alpha": [self.alpha, 1.0, 0.3, 0.1, 0.03, 0.01]}

    @abstractmethod
    def _weigh(self, own: Counts, whole: Counts) -> Array:
        """What one occurrence of a term adds to a class's score."""

    def _term_log_probabilities(self, own: Counts, whole: Counts) -> Array:
        return self._weigh(own, whole)

    def _biases(self, own: Counts, whole: Counts) -> Array:
        """One for each class, from dense counts [class, term] or none."""
        return self._log_priors(own.size[:, 0].astype(np.float64), whole.size)

    def _splits(self) -> bool:
        """Whether an unseen term's weight is a part for the term plus a part for the class."""
        return True

    def _class_models(self, own: Counts, whole: Counts) -> tuple[Array, Array]:
        return self._weigh(own, whole), self._biases(own, whole)

    def derive_weights(self) -> LinearWeights:
        if csr.scan_values(self.sums_.data)[1]:
            raise InputError("Naive Bayes cannot learn from negative counts.")
        whole = self._whole(np.float32)
        if self.n_outputs_ == 1 and not self.multilabel_:
            weights, bias = self._class_models(self._dense_counts(slice(None), np.float32), whole)
            return DenseWeights(as_outputs(weights.T, 1), as_outputs(bias, 1))
        # What `_relative` leaves out, since it is the same for every class.
        average = self._weigh(self._mean(whole), whole) * self._splits()
        self._average = DenseWeights(average[:, None], np.zeros(1))
        return self._sparse_weights(whole) if self._splits() else self._dense_weights(whole)

    def _relative(self, own: Counts, whole: Counts) -> Array:
        """A term's weight in a class, less that in the rest (for labels) or in the average."""
        other = own.rest(whole) if self.multilabel_ else self._mean(whole)
        return np.subtract(self._weigh(own, whole), self._weigh(other, whole))

    def _sparse_weights(self, whole: Counts) -> LinearWeights:
        counts, classes = self.class_rows(), self._class_counts(np.float32)
        by_term = self._relative(Counts(np.float32(0), classes.mass[0], classes.size[0]), whole)
        unseen = self._relative(classes, whole._replace(count=whole.count[0]))
        by_term = np.broadcast_to(by_term - unseen[0], self.n_features_in_)
        lengths = np.diff(counts.indptr)
        seen = Counts(counts.data, classes.mass.repeat(lengths), classes.size.repeat(lengths))
        rest = self._relative(seen, whole._replace(count=whole.count[counts.indices]))
        rest -= by_term[counts.indices]
        rest -= unseen.repeat(lengths)
        return weights_from_columns(
            counts.with_data(rest), self._sparse_biases(whole), by_term, unseen
        )

    def _sparse_biases(self, whole: Counts) -> Array:
        own = Counts(*(np.reshape(part, (-1, 1)) for part in self._class_counts(np.float64)))
        bias = self._biases(own, whole)
        return bias - self._biases(own.rest(whole), whole) if self.multilabel_ else bias

    def _dense_weights(self, whole: Counts) -> LinearWeights:
        n_classes = len(self.classes_)
        table, bias = zero_table(self.n_features_in_, n_classes), np.empty(n_classes)
        block = 16 if self.multilabel_ else n_classes
        for part in (slice(i, i + block) for i in range(0, n_classes, block)):
            own = self._dense_counts(part, np.float32)
            weights, bias[part] = self._class_models(own, whole)
            if self.multilabel_:
                other_weights, other_bias = self._class_models(own.rest(whole), whole)
                weights, bias[part] = weights - other_weights, bias[part] - other_bias
            table[:, part] = weights.T
        return DenseWeights(table, bias)

    def _mean(self, whole: Counts) -> Counts:
        return Counts(*(part / len(self.classes_) for part in whole))

    def _whole(self, dtype: Precision) -> Counts:
        totals, size = self.totals()
        return Counts(totals.astype(dtype), dtype(totals.sum()), dtype(size))

    def _class_counts(self, dtype: Precision) -> Counts:
        masses = csr.row_sums(self.class_rows())
        return Counts(dtype(0), masses.astype(dtype), self.class_count_.astype(dtype))

    def _dense_counts(self, classes: slice, dtype: Precision) -> Counts:
        chosen = np.arange(len(self.classes_))[classes]
        counts = self.sums_.slice(chosen[0], chosen[-1] + 1)
        masses, sizes = csr.row_sums(counts), self.sizes_[chosen]
        parts = counts.to_dense(), masses[:, None], sizes[:, None]
        return Counts(*(part.astype(dtype, copy=False) for part in parts))

    def _log_priors(self, sizes: Doubles, total: float) -> Doubles:
        if self.class_prior is not None:
            priors = np.asarray(self.class_prior)
            fits = priors.shape == sizes.shape and priors.dtype.kind in "iuf"
            if self.multilabel_ or not (fits and (priors >= 0).all()):
                raise InputError(
                    "class_prior needs a list of one probability for each exclusive class, in "
                    f"the order of classes_, not {self.class_prior!r:.100}."
                )
        elif self.fit_prior:
            priors = sizes / total
        else:
            priors = (sizes > 0) / (2 if self.multilabel_ else len(sizes))
        return np.log(np.clip(priors.astype(np.float64), LEAST_PRIOR, 1e30))

    def _log_shares(self, own: Counts) -> Array:
        """The smoothed share of a term among the class's terms."""
        return np.log((own.count + self.alpha_) / (own.mass + self.alpha_ * self.n_features_in_))

    def take_sums(self, sums: Rows, sizes: Doubles) -> None:
        self.sums_, self.sizes_ = sums, sizes
        self.alpha_ = max(float(self._chosen_alpha()), _MIN_ALPHA)
        super().take_sums(sums, sizes)

    def _chosen_alpha(self) -> float:
        return 1.0 if self.alpha is None else self.alpha

    def check_params(self) -> None:
        if self.alpha is not None:
            check_number("alpha", self.alpha, 0, 1e15)
        check_choice("fit_prior", self.fit_prior, (True, False))
