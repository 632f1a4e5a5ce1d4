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
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.views = views
        self.unlabelled_weight = unlabelled_weight
        self.smoothing = smoothing
        self.max_iter = max_iter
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
    """Each view in turn learns from the other's probabilities for all unlabelled rows (Nigam and
    Ghani, 2000). The guesses keep the classes' shares of the labels.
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
    """Each view in turn labels the rows that it is surest of, and both learn from them (Blum and
    Mitchell, 1998). The batches grow, keep the classes' shares of the labels, and cover nearly all
    unlabelled rows in `max_iter` rounds.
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
