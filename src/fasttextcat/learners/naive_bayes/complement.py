"""Complement naive Bayes."""

import numpy as np
from numpy.typing import ArrayLike

from fasttextcat._base.arrays import Array
from fasttextcat._base.parameters import check_choice
from fasttextcat.learners.naive_bayes.base import Counts, NaiveBayes


class ComplementNB(NaiveBayes, stored_as="ComplementNB"):
    """Picks the class whose complement fits worst, which suits skewed classes (Rennie, 2003)."""

    short_names = ("complement-nb",)

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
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
