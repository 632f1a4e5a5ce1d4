"""Bernoulli naive Bayes."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from fasttextcat._base.arrays import Array
from fasttextcat._base.parameters import check_number
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Presence, Rows, RowSource
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.learners.base.traits import COUNTS, FitContext, Traits
from fasttextcat.learners.naive_bayes.base import Count, Counts, NaiveBayes

_IMAGINED_TEXTS = 10  # smoothing gives each class as many words as so many average texts hold


class BernoulliNB(NaiveBayes, stored_as="BernoulliNB"):
    """Naive Bayes in which each class decides for each word whether it occurs.

    The absence of every word is part of the bias, so a row costs time only for the words present.

    Parameters
    ----------
    alpha : float, optional
        Added to every count. By default it is 1 on a bare matrix. In a `TextClassifier` it is ten
        times an average text's distinct words over the vocabulary's, and at most 1. That is because
        at 1 a small class seems to use every word, and all those that a text lacks count against
        it.
    binarize : float or None, default=0.0
        A value above this counts as present. None takes the values as they are.
    fit_prior : bool, default=True
        Whether the classes' priors follow their sizes. Otherwise they are even.
    class_prior : array-like of shape (n_classes,), optional
        Priors of your own, in the order of `classes_`. Not for lists of labels.
    n_jobs : int, optional
        The most threads to use. By default, every CPU.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of scores.
    multilabel_ : bool
        Whether it learned from lists of labels.
    n_features_in_ : int
        The number of columns that it learned from.
    alpha_ : float
        The smoothing that was used.
    """

    short_names = ("bernoulli-nb",)
    traits = Traits(multilabel=True, features=COUNTS)

    _on_bare_matrix: bool

    def __init__(
        self,
        alpha: float | None = None,
        *,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(alpha, fit_prior=fit_prior, class_prior=class_prior, n_jobs=n_jobs)
        self.binarize = binarize

    def read_context(self, context: FitContext) -> None:
        if not self.is_fitted:
            self._on_bare_matrix = context.vectorizer is None

    def _chosen_alpha(self) -> float:
        if self.alpha is not None or self._on_bare_matrix:
            return super()._chosen_alpha()
        totals, size = self.totals()
        return min(_IMAGINED_TEXTS * float(totals.mean()) / size, 1.0)

    def _weigh(self, own: Counts, whole: Counts) -> Array:
        absent = np.maximum(own.size - own.count, 0)
        return np.log((own.count + self.alpha_) / (absent + self.alpha_))

    def _term_log_probabilities(self, own: Counts, whole: Counts) -> Array:
        return self._weigh(own, whole) + self._log_absence(own.count, own.size)

    def _biases(self, own: Counts, whole: Counts) -> Array:
        absence = self._log_absence(own.count, own.size).sum(axis=1, dtype=np.float64)
        return super()._biases(own, whole) + absence

    def _sparse_biases(self, whole: Counts) -> Array:
        counts, sizes = self.class_rows(), self.class_count_
        n_seen = np.diff(counts.indptr)
        seen = self._log_absence(counts.data, sizes.astype(np.float32).repeat(n_seen))
        unseen = (self.n_features_in_ - n_seen) * self._log_absence(0.0, sizes)
        return self.class_log_prior_ + unseen + csr.row_sums(counts.with_data(seen))

    def _log_absence(self, count: Count, size: Count) -> Array:
        """log P(absent), by a form that keeps its precision for rare words."""
        absent = np.maximum(size - count, 0) + self.alpha_
        return -np.log1p((count + self.alpha_) / absent)

    def _splits(self) -> bool:
        return not self.multilabel_

    def sum_rows(self, rows: Rows, targets: Targets) -> Rows:
        if self.binarize is not None:
            rows = rows.with_data(rows.data > np.float32(self.binarize))
        return super().sum_rows(rows, targets)

    def linear_input(self, source: RowSource) -> RowSource:
        return source if self.binarize is None else Presence(source, self.binarize)

    def check_params(self) -> None:
        super().check_params()
        if self.binarize is not None:
            check_number("binarize", self.binarize)

    def fitted_state(self) -> StateDict:
        return super().fitted_state() | {"on_bare_matrix": self._on_bare_matrix or None}

    def restore_fitted(self, state: State) -> None:
        self._on_bare_matrix = state.has("on_bare_matrix")
        super().restore_fitted(state)
