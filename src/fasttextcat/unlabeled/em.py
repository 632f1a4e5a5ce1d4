"""Naive Bayes from labelled and unlabelled rows (Nigam et al., 2000)."""

import numpy as np

from fasttextcat._base.parameters import check_number
from fasttextcat._core.sparse.rows import Rows
from fasttextcat.learners.base.traits import FitContext
from fasttextcat.unlabeled.base import SemiSupervised, check_smoothing
from fasttextcat.unlabeled.beliefs import Beliefs, View, ViewModel, softmax


class EM(SemiSupervised, stored_as="EM"):
    """Guesses the unlabelled rows' classes, refits naive Bayes on labels and guesses, and repeats.

    unlabelled_weight: what an unlabelled row counts for, where a labelled one counts 1.
    smoothing: the share of each class's distribution of terms that is uniform.
    tol: it stops once a round moves less than this share of the guesses.
    """

    short_names = ("em",)

    def __init__(
        self,
        unlabelled_weight: float = 1.0,
        *,
        smoothing: float = 0.3,
        max_iter: int = 10,
        tol: float = 0.02,
        n_jobs: int | None = None,
    ) -> None:
        self.unlabelled_weight = unlabelled_weight
        self.smoothing = smoothing
        self.max_iter = max_iter
        self.tol = tol
        self.n_jobs = n_jobs

    def _train(
        self, rows: Rows, beliefs: Beliefs, context: FitContext
    ) -> list[tuple[View, ViewModel]]:
        view, memberships = View(rows), beliefs.known
        model = view.naive_bayes(memberships, self.smoothing)
        all_guesses = float(beliefs.guess_weights.sum()) * memberships.shape[2]
        for done in range(self.max_iter if beliefs.has_guesses else 0):
            guesses = softmax(view.scores(model))
            earlier, memberships = memberships, beliefs.with_guesses(guesses)
            model, self.n_iter_ = view.naive_bayes(memberships, self.smoothing), done + 1
            if np.abs(memberships - earlier).sum() / 2 < self.tol * all_guesses:
                break
        return [(view, model)]

    def check_params(self) -> None:
        super().check_params()
        check_smoothing(self.smoothing)
        check_number("tol", self.tol, 0, 1)
