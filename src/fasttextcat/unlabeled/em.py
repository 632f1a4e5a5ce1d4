"""Naive Bayes from labelled and unlabelled rows (Nigam et al., 2000)."""

import numpy as np

from fasttextcat._base.parameters import check_number
from fasttextcat._core.sparse.rows import Rows
from fasttextcat.learners.base.traits import FitContext
from fasttextcat.unlabeled.base import SemiSupervised, check_smoothing
from fasttextcat.unlabeled.beliefs import Beliefs, View, ViewModel, softmax


class EM(SemiSupervised, stored_as="EM"):
    """Guesses the unlabelled rows' classes, refits naive Bayes on labels and guesses, and repeats.

    The label None marks an unlabelled row. No value of the matrix may be negative.

    Parameters
    ----------
    unlabelled_weight : float, default=1.0
        What an unlabelled row counts for, where a labelled one counts 1. 0 ignores them.
    smoothing : float, default=0.3
        The share of each class's distribution of terms that is uniform.
    max_iter : int, default=10
        The most rounds of guessing.
    tol : float, default=0.02
        It stops once a round moves less than this share of the guesses.
    n_checks : int, default=3
        The most fits that it makes to learn, on held-out labels, whether the unlabelled rows
        help. 0 trusts them unchecked, as the textbook method does.
    n_jobs : int or None, default=None
        The most threads to use; None for all cores. It changes no result.

    Attributes
    ----------
    unlabelled_share_ : float
        The share of the final weights that the unlabelled rows helped to learn: 0 is the model of
        the labels alone, and 1 is the textbook method's.
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    coef_ : ndarray of shape (n_classes, n_features)
        The weights; one row for two exclusive classes.
    intercept_ : ndarray of shape (n_classes,)
        The bias of each row of `coef_`.
    n_features_in_ : int
        The columns of the training matrix.
    n_iter_ : int
        The rounds of the final fit.

    Examples
    --------
    No labelled text has the word "referee", but an unlabelled one ties it to "goal".

    >>> import fasttextcat as ftc
    >>> texts = ["late goal", "new tax", "goal referee", "tax budget"]
    >>> model = ftc.TextClassifier(ftc.EM()).fit(texts, ["sport", "money", None, None])
    >>> model.predict(["referee", "budget"]).tolist()
    ['sport', 'money']
    """

    short_names = ("em",)

    def __init__(
        self,
        unlabelled_weight: float = 1.0,
        *,
        smoothing: float = 0.3,
        max_iter: int = 10,
        tol: float = 0.02,
        n_checks: int = 3,
        n_jobs: int | None = None,
    ) -> None:
        self.unlabelled_weight = unlabelled_weight
        self.smoothing = smoothing
        self.max_iter = max_iter
        self.tol = tol
        self.n_checks = n_checks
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
