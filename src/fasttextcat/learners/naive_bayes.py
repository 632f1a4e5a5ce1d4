"""The three naive Bayes learners. They agree with scikit-learn's."""

from typing import Any

import numpy as np

from fasttextcat._base.arrays import Array, Doubles
from fasttextcat._base.parameters import check_choice, check_number
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Presence, Rows, RowSource
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.learners.base.naive_bayes import Counts, NaiveBayes
from fasttextcat.learners.base.traits import origin

_IMAGINED_TEXTS = 10  # smoothing gives each class as many words as so many average texts hold


class MultinomialNB(NaiveBayes, stored_as="MultinomialNB"):
    """Each class draws a text's words from its own distribution (McCallum and Nigam, 1998)."""

    def _weigh(self, own: Counts, whole: Counts) -> Array:
        return self._log_shares(own)


class ComplementNB(NaiveBayes, stored_as="ComplementNB"):
    """Picks the class whose complement fits worst, which suits skewed classes (Rennie, 2003)."""

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_prior: bool = True,
        class_prior: Any = None,
        norm: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(alpha, fit_prior=fit_prior, class_prior=class_prior, n_jobs=n_jobs)
        self.norm = norm

    def _weigh(self, own: Counts, whole: Counts) -> Array:
        logs = self._log_shares(own.rest(whole))
        if not self.norm:
            return -logs
        return np.divide(logs, np.minimum(logs.sum(axis=-1, keepdims=True), -1e-30))

    def _biases(self, own: Counts, whole: Counts) -> Array:
        """No prior, except that a class without rows is never chosen."""
        return np.where(own.size[:, 0] > 0, 0.0, -1e6)

    def _splits(self) -> bool:
        return not self.norm

    def check_params(self) -> None:
        super().check_params()
        check_choice("norm", self.norm, (True, False))


class BernoulliNB(NaiveBayes, stored_as="BernoulliNB"):
    """Each class decides for each word whether it occurs.

    The absence of every word is part of the bias, so a row costs time only for the words present.

    With no `alpha` it is 1 on a bare matrix. A text classifier suits it to the vocabulary, since
    at 1 a small class seems to use every word, and all those that a text lacks count against it.
    """

    _takes_negative_values = True
    _on_bare_matrix = False

    def __init__(
        self,
        alpha: float | None = None,
        *,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(alpha, fit_prior=fit_prior, class_prior=class_prior, n_jobs=n_jobs)
        self.binarize = binarize

    def _fit(self, rows: Rows, targets: Targets) -> None:
        self._on_bare_matrix = origin() is None
        super()._fit(rows, targets)

    def _chosen_alpha(self) -> float:
        if self.alpha is not None or self._on_bare_matrix:
            return super()._chosen_alpha()
        totals, size = self._totals()
        return min(_IMAGINED_TEXTS * float(totals.mean()) / size, 1.0)

    def _weigh(self, own: Counts, whole: Counts) -> Array:
        absent = np.maximum(own.size - own.count, 0)
        return np.log((own.count + self.alpha_) / (absent + self.alpha_))

    def _log_probabilities(self, own: Counts, whole: Counts) -> Array:
        return self._weigh(own, whole) + self._log_absence(own.count, own.size)

    def _biases(self, own: Counts, whole: Counts) -> Array:
        absence = self._log_absence(own.count, own.size).sum(axis=1, dtype=np.float64)
        return super()._biases(own, whole) + absence

    def _sparse_biases(self, whole: Counts) -> Array:
        counts, sizes = self._class_rows(), self.class_count_
        n_seen = np.diff(counts.indptr)
        seen = self._log_absence(counts.data, sizes.astype(np.float32).repeat(n_seen))
        unseen = (self.n_features_in_ - n_seen) * self._log_absence(0.0, sizes)
        return self.class_log_prior_ + unseen + csr.row_sums(counts.with_data(seen))

    def _log_absence(self, count: Any, size: Any) -> Array:
        """log P(absent), by a form that keeps its precision for rare words."""
        absent = np.maximum(size - count, 0) + self.alpha_
        return -np.log1p((count + self.alpha_) / absent)

    def _splits(self) -> bool:
        return not self.multilabel_

    def _sum(self, rows: Rows, targets: Targets) -> tuple[Rows, Doubles]:
        if self.binarize is not None:
            rows = rows.with_data(rows.data > np.float32(self.binarize))
        return super()._sum(rows, targets)

    def _linear_input(self, source: RowSource) -> RowSource:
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
