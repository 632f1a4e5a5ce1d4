"""Complement naive Bayes."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from fasttextcat._base.arrays import Array
from fasttextcat._base.parameters import check_choice
from fasttextcat.learners.naive_bayes.base import Counts, NaiveBayes


class ComplementNB(NaiveBayes, stored_as="ComplementNB"):
    """Picks the class whose complement fits worst, which suits skewed classes (Rennie, 2003).

    Parameters
    ----------
    alpha : float, default=1.0
        Added to every count. Text usually does better with 0.01 to 0.3.
    fit_prior : bool, default=True
        Whether `class_log_prior_` follows the classes' sizes. The scores use no prior.
    class_prior : array-like of shape (n_classes,), optional
        Priors of your own for `class_log_prior_`, in the order of `classes_`.
    norm : bool, default=False
        Whether to scale each class's weights to the same sum.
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
