"""Two naive Bayes models, each on its own view, that teach each other."""

from abc import abstractmethod

import numpy as np

from fasttextcat._base.arrays import Codes, Floats, Mask
from fasttextcat._core.sparse.rows import Rows
from fasttextcat.learners.base.traits import FitContext
from fasttextcat.unlabeled.base import check_smoothing
from fasttextcat.unlabeled.beliefs import Beliefs, View, ViewModel, sum_classes, sum_rows
from fasttextcat.unlabeled.views import TwoViews, Views


class TwoBayesViews(TwoViews):
    """It answers by the product of the two views' likelihoods, and one prior."""

    def __init__(
        self,
        views: Views = None,
        *,
        unlabelled_weight: float = 1.0,
        smoothing: float = 0.3,
        max_iter: int = 10,
        n_checks: int = 3,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.views = views
        self.unlabelled_weight = unlabelled_weight
        self.smoothing = smoothing
        self.max_iter = max_iter
        self.n_checks = n_checks
        self.random_state = random_state
        self.n_jobs = n_jobs

    @abstractmethod
    def _memberships(self, views: list[View], beliefs: Beliefs) -> list[Floats]:
        """For each view, the weight of each row in each class, from labels and guesses."""

    def _train(
        self, rows: Rows, beliefs: Beliefs, context: FitContext
    ) -> list[tuple[View, ViewModel]]:
        views, memberships = self._split(rows, context), [beliefs.known] * 2
        if beliefs.has_guesses:
            memberships, self.n_iter_ = self._memberships(views, beliefs), self.max_iter
        models = [v.naive_bayes(m, self.smoothing) for v, m in zip(views, memberships, strict=True)]
        return [
            (v, ViewModel(m.weights, m.bias * np.float32(0.5)))
            for v, m in zip(views, models, strict=True)
        ]

    def _scores_after(self, view: View, memberships: Floats) -> Floats:
        return view.scores(view.naive_bayes(memberships, self.smoothing))

    def check_params(self) -> None:
        super().check_params()
        check_smoothing(self.smoothing)


class CoEM(TwoBayesViews, stored_as="CoEM"):
    """Two naive Bayes views that learn from each other's probabilities for all unlabelled rows.

    The method is Nigam and Ghani's (2000). The guesses keep the classes' shares of the labels.
    The label None marks an unlabelled row. No value of the matrix may be negative.

    Parameters
    ----------
    views : pair of str, pair of column sets, or None, default=None
        Two field names, also as "text,links"; two sets of a matrix's columns, each a slice, a
        mask or a list; or None for a random split of the terms.
    unlabelled_weight : float, default=1.0
        What an unlabelled row counts for, where a labelled one counts 1. 0 ignores them.
    smoothing : float, default=0.3
        The share of each class's distribution of terms that is uniform.
    max_iter : int, default=10
        The rounds, in each of which both views take a turn.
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
        The rounds of the final fit.
    """

    short_names = ("co-em",)

    def _memberships(self, views: list[View], beliefs: Beliefs) -> list[Floats]:
        memberships = [beliefs.known] * 2
        for _ in range(self.max_iter):
            for teacher in 0, 1:
                scores = self._scores_after(views[teacher], memberships[teacher])
                memberships[1 - teacher] = beliefs.with_guesses(beliefs.balanced_guesses(scores))
        return memberships


class CoTraining(TwoBayesViews, stored_as="CoTraining"):
    """Two naive Bayes views that take turns to label the rows that they are surest of.

    The method is Blum and Mitchell's (1998). The batches grow, keep the classes' shares of the
    labels, and cover nearly all unlabelled rows in `max_iter` rounds. The label None marks an
    unlabelled row. No value of the matrix may be negative.

    Parameters
    ----------
    views : pair of str, pair of column sets, or None, default=None
        Two field names, also as "text,links"; two sets of a matrix's columns, each a slice, a
        mask or a list; or None for a random split of the terms.
    unlabelled_weight : float, default=1.0
        What an unlabelled row counts for, where a labelled one counts 1. 0 ignores them.
    smoothing : float, default=0.3
        The share of each class's distribution of terms that is uniform.
    max_iter : int, default=10
        The rounds, in each of which both views take a turn.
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
        The rounds of the final fit.
    """

    short_names = ("co-training",)

    def _memberships(self, views: list[View], beliefs: Beliefs) -> list[Floats]:
        is_open = beliefs.guess_weights > 0
        guesses = np.zeros_like(beliefs.known)
        n_turns, final_sizes = 2 * self.max_iter, beliefs.class_shares * is_open.sum()
        for turn in range(n_turns):
            view = views[turn % 2]
            scores = self._scores_after(view, beliefs.with_guesses(guesses))
            has_terms = np.diff(view.rows.indptr)[:, None, None] > 0
            is_free = is_open & has_terms & (sum_classes(guesses) == 0)
            wanted = np.ceil(final_sizes * ((turn + 1) / n_turns) ** 2) - sum_rows(guesses)
            guesses += _surest(scores, is_free, wanted.astype(np.int32))
        return [beliefs.with_guesses(guesses)] * 2


def _surest(scores: Floats, is_free: Mask, wanted: Codes) -> Mask:
    """For each class, so many of the free rows in which it leads the next class by the most."""
    if scores.shape[1] == 2:
        leads = scores - scores[:, ::-1]
    else:
        leads = scores - np.partition(scores, -2, axis=1)[:, -2:-1]
    leads *= is_free
    ranked = np.ascontiguousarray(leads.transpose(1, 2, 0))
    ranked.sort()
    places = len(leads) - np.clip(wanted, 1, len(leads))
    least = np.take_along_axis(ranked, places[:, :, None], 2)[:, :, 0]
    return np.asarray((leads >= least) & (leads > 0) & (wanted > 0))
