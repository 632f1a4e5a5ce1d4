"""Co-training as gradient descent on the disagreement of two logistic models.

With p and q the views' probabilities, it minimises the mean of -log p[y] - log q[y] over labelled
rows, plus `unlabelled_weight` times the mean of -log sum(p * q) over unlabelled rows, plus
the squared weights over 2 * C * the number of labels. The sum is the chance that the views agree,
and its gradient for a view's scores is p less the normalised product p * q. Agreeing on one class
for every row would be the easy way out, so that product keeps the classes' shares of the labels.
"""

import numpy as np

from fasttextcat._base.arrays import Floats
from fasttextcat._base.parameters import check_number
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat.learners.base.learner import LEAST_PRIOR, Grid, cost_grid
from fasttextcat.learners.base.traits import FitContext
from fasttextcat.unlabeled.beliefs import Beliefs, View, ViewModel, softmax
from fasttextcat.unlabeled.views import TwoViews, Views

_MOMENTUM = 0.8


class GradientCoTraining(TwoViews, stored_as="GradientCoTraining"):
    """Makes two views agree on all unlabelled rows at every step, while both fit the labels.

    The label None marks an unlabelled row. No value of the matrix may be negative.

    Parameters
    ----------
    views : pair of str, pair of column sets, or None, default=None
        Two field names, also as "text,links"; two sets of a matrix's columns, each a slice, a
        mask or a list; or None for a random split of the terms.
    unlabelled_weight : float, default=1.0
        What all unlabelled rows count for, where all labelled ones count 1. 0 ignores them.
    C : float, default=100.0
        The inverse of the penalty on squared weights. The default suits rows of unit length.
    max_iter : int, default=30
        The steps of gradient descent.
    n_checks : int, default=3
        The most fits that it makes to learn, on held-out labels, whether the unlabelled rows
        help. 0 trusts them unchecked, as the textbook method does.
    random_state : int or None, default=0
        The seed of the random split.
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
        The steps of the final fit.
    """

    short_names = ("gradient-co-training",)

    def __init__(
        self,
        views: Views = None,
        *,
        unlabelled_weight: float = 1.0,
        C: float = 100.0,
        max_iter: int = 30,
        n_checks: int = 3,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.views = views
        self.unlabelled_weight = unlabelled_weight
        self.C = C
        self.max_iter = max_iter
        self.n_checks = n_checks
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _train(
        self, rows: Rows, beliefs: Beliefs, context: FitContext
    ) -> list[tuple[View, ViewModel]]:
        labelled = float(beliefs.row_weights.sum())
        guessed = max(float(beliefs.guess_weights.sum()), 1e-20)
        pulls = beliefs.guess_weights * np.float32(self.unlabelled_weight / guessed)
        known, importance = beliefs.known / labelled, beliefs.row_weights / labelled + pulls
        bias = np.log(beliefs.class_shares + LEAST_PRIOR) / 2
        alpha = min(1 / (self.C * labelled), 1e20)
        descents = [_Descent(view, importance, bias, alpha) for view in self._split(rows, context)]
        for _ in range(self.max_iter):
            scores = [descent.view.scores(descent.model) for descent in descents]
            goals = known
            if beliefs.has_guesses:
                agreed = beliefs.balanced_guesses(scores[0] + scores[1])
                goals = known + pulls * agreed
            for descent, own in zip(descents, scores, strict=True):
                descent.step(importance * softmax(own) - goals)
        self.n_iter_ = self.max_iter
        return [(descent.view, descent.model) for descent in descents]

    def tuning_grid(self) -> Grid:
        return cost_grid(self.C)

    def check_params(self) -> None:
        super().check_params()
        check_number("C", self.C, 1e-10, 1e10)


class _Descent:
    """One view's model. Each term's step is the inverse of a bound on its curvature, so no rate
    needs tuning and the rows may have any scale.
    """

    def __init__(self, view: View, importance: Floats, bias: Floats, alpha: float) -> None:
        self.view, self.alpha = view, np.float32(alpha)
        lengths = csr.row_sums(view.rows).astype(np.float32)[:, None, None]
        self.rates = 1 / (view.sums(importance * lengths) / 2 + self.alpha + np.float32(1e-20))
        self.model = ViewModel(np.zeros((view.rows.n_terms, *bias.shape), np.float32), bias)
        self.velocity = np.zeros_like(self.model.weights)

    def step(self, score_gradient: Floats) -> None:
        weights, gradient = self.model.weights, self.view.sums(score_gradient)
        gradient += self.alpha * weights
        gradient *= self.rates
        self.velocity *= _MOMENTUM
        self.velocity -= gradient
        weights += self.velocity
