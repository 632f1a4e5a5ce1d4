"""The choice of parameters by cross-validation, with the work shared between them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Json
from fasttextcat._base.display import Block, Heading, Hint, Table, counted
from fasttextcat._base.estimator import Params, plain_params
from fasttextcat._base.inputs import (
    LabelsLike,
    LearnerLike,
    PredictedLabels,
    TextsLike,
)
from fasttextcat._base.parameters import check_choice, check_positive
from fasttextcat._base.progress import counting
from fasttextcat._data.folds import Fold
from fasttextcat._storage import model_file
from fasttextcat.classifier import TextClassifier, as_classifier, trainer_for
from fasttextcat.errors import InputError, NoTermsError
from fasttextcat.evaluation.rendering.shown import Shown
from fasttextcat.evaluation.rendering.wording import title_of
from fasttextcat.metrics.outcomes import Measure
from fasttextcat.model_selection import cost_lanes
from fasttextcat.model_selection.cross_validation import MAX_KEPT_SCORES, SCORINGS, Answered
from fasttextcat.model_selection.grids import combinations, default_grid, with_params
from fasttextcat.model_selection.splitting import CV, Splits, model_first_or_last
from fasttextcat.pipeline.trainer import FoldFit, Trainer

if TYPE_CHECKING:
    import pandas as pd

Scoring = Measure | Literal["break_even"]

_FITS_IN_A_REFIT = 2.5  # one on all rows, and one on a fold for calibration
_FITS_IN_A_MULTILABEL_REFIT = 6.5


class Trial(NamedTuple):
    """One combination of parameters that `tune` tried.

    Attributes
    ----------
    params : dict
        The parameters, named as for `set_params`.
    score : float
        The mean of `fold_scores`. NaN if these parameters leave a fold without any terms.
    fold_scores : list of float
        The score on each fold.
    """

    params: Params
    score: float
    fold_scores: list[float]


@dataclass(frozen=True, repr=False)
class Tuning(Shown):
    """The best model and all trials, as `tune` returns them. `print` and notebooks show a table.

    Attributes
    ----------
    model : TextClassifier
        The model with the best parameters, fitted on all the texts.
    best_params : dict
        Those parameters.
    best_score : float
        Their mean score. As the highest of several estimates it is a little optimistic, so
        measure the final model on other texts.
    trials : list of Trial
        Every trial, best first. All ran on the same folds.
    scoring : str
        The name of the measure.
    untried : list of dict
        The combinations that the time budget left out.
    n_folds_skipped : int
        The number of folds that it left out.
    """

    model: TextClassifier
    trials: list[Trial]
    scoring: Scoring
    untried: list[Params]
    n_folds_skipped: int

    @property
    def best_params(self) -> Params:
        """The parameters of the best trial."""
        return self.trials[0].params

    @property
    def best_score(self) -> float:
        """The best trial's mean score over the folds."""
        return self.trials[0].score

    def predict(self, texts: TextsLike) -> PredictedLabels:
        """Predict with the best model.

        Parameters
        ----------
        texts : iterable of str, or a data frame
            The texts to classify.

        Returns
        -------
        ndarray, or list of lists
            Each text's label, or for multi-label data its labels.
        """
        return self.model.predict(texts)

    def save(self, path: model_file.Path) -> None:
        """Save the best model, for `load`.

        Parameters
        ----------
        path : str or path-like
            The file to write.
        """
        self.model.save(path)

    def to_frame(self) -> pd.DataFrame:
        """Return the trials as a table, best first. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            A column for each parameter, then the mean `score`, its standard deviation `std`
            over the folds, and `fold_scores`.
        """
        import pandas as pd

        return pd.DataFrame([trial.params for trial in self.trials]).assign(
            score=[trial.score for trial in self.trials],
            std=[np.std(trial.fold_scores) for trial in self.trials],
            fold_scores=[trial.fold_scores for trial in self.trials],
        )

    def to_dict(self) -> Json:
        """Return the figures as plain values, for `json.dumps`.

        Returns
        -------
        dict
            Every attribute but `model`. Trials without a score are left out.
        """
        trials = [
            {"params": params, "score": score, "fold_scores": scores}
            for params, score, scores in self.trials
            if not math.isnan(score)
        ]
        names = "scoring", "best_params", "best_score", "untried", "n_folds_skipped"
        return {name: getattr(self, name) for name in names} | {"trials": trials}

    def __blocks__(self) -> list[Block]:
        names = list(dict.fromkeys(name for trial in self.trials for name in trial.params))
        titles, rows = [*names, title_of(self.scoring), "Standard deviation"], []
        for params, score, fold_scores in self.trials:
            values = [repr(params[name]) if name in params else "" for name in names]
            figures = f"{score:.4f}", f"{np.std(fold_scores):.4f}"
            rows.append([*values, *(("no terms", "") if math.isnan(score) else figures)])
        folds = counted(len(self.trials[0].fold_scores), "fold")
        notes = []
        if self.untried or self.n_folds_skipped:
            left = counted(len(self.untried), "trial"), counted(self.n_folds_skipped, "fold")
            notes.append(f"The time budget left out {left[0]} and {left[1]}.")
        heading = f"{counted(len(self.trials), 'trial')} on {folds}, best first"
        return [Heading(heading), Table(titles, rows, len(names)), *map(Hint, notes)]

    def __repr__(self) -> str:
        return f"Tuning(best_params={self.best_params!r}, {self.scoring}={self.best_score:.4f})"


def tune(
    texts: TextsLike,
    labels: LabelsLike,
    grid: Params | Sequence[Params] | LearnerLike | None = None,
    model: LearnerLike | None = None,
    cv: CV = 5,
    *,
    scoring: Scoring | None = None,
    time_budget: float | None = None,
    groups: LabelsLike | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Tuning:
    """Cross-validate each combination of parameters, and fit the best on all the texts.

    The best mean over the folds wins, and of equal trials the earliest.

    Parameters
    ----------
    texts : iterable of str, or a data frame
        The texts, as for `TextClassifier.fit`.
    labels : array-like
        The label of each text, a list of labels for each, or a matrix of 0 and 1.
    grid : dict of lists, or a list of such dicts, optional
        The values to try. Names are those of `set_params`, such as "learner__C",
        "vectorizer__min_df" or "learner". A "learner__" name changes that one parameter of the
        default learner, and the rest still adapt to the labels. The default grid is the learner's
        main parameter (`C`, `alpha`, `n_neighbors` and so on), starting from the model's own
        value, with and without word pairs unless the model has a vectorizer of yours.
    model : TextClassifier or learner, optional
        The model to tune, which is not changed. The default is `TextClassifier()`. It may also
        come first, as in scikit-learn.
    cv : int, splitter or iterable of (train, test), default=5
        A number of stratified, shuffled folds; a scikit-learn splitter; or pairs of training and
        test rows. Unless you give the folds yourself, copies and near copies share a fold.
    scoring : str, optional
        "accuracy"; "micro_" or "macro_" followed by "precision", "recall" or "f1"; or
        "break_even". The default is accuracy, or for multi-label data break-even, which needs no
        thresholds. Use "macro_f1" if rare classes matter.
    time_budget : float, optional
        The seconds allowed, the final fit included. One trial on one fold and the final fit
        always run, and no fit is cut short, so a very small budget is overrun.
    groups : array-like, optional
        A value for each text, such as its author or thread. Texts with the same one share a fold.
    random_state : int or None, default=0
        The seed of the folds.
    n_jobs : int, optional
        The most threads to use. The default is one for each CPU.
    progress : bool, default=False
        Whether to show a progress bar, in a terminal or a notebook.

    Returns
    -------
    Tuning
        The fitted `model`, its `best_params`, and every trial.

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> texts = [f"{word} {n}" for n in range(10) for word in ("refund", "parcel")]
    >>> labels = ["billing", "shipping"] * 10
    >>> tuned = ftc.tune(texts, labels, {"learner__C": [1, 10]})
    >>> tuned
    Tuning(best_params={'learner__C': 1}, accuracy=1.0000)
    >>> tuned.model.classify("a refund").label
    'billing'
    """
    started = monotonic()
    if hasattr(texts, "get_params"):
        (texts, labels, model), grid = model_first_or_last(texts, labels, grid), model
    elif hasattr(grid, "get_params"):
        grid, model = model, cast(LearnerLike, grid)
    check_choice("scoring", scoring, (None, *SCORINGS))
    if time_budget is not None:
        check_positive("time_budget", time_budget)
    model = as_classifier(model)
    params = [{}] if grid is None else combinations(cast("Params | Sequence[Params]", grid))
    with threads.thread_limit(n_jobs), threads.thread_limit(model.n_jobs):
        first = trainer_for(with_params(model, params[0]))
        splits = Splits(texts, labels, first, cv, groups, random_state)
        if grid is None:
            params = combinations(default_grid(model, splits.targets))
        candidates = [with_params(model, one) for one in params]
        trainers = list(map(trainer_for, candidates))
        scoring = _checked_scoring(scoring, splits, any("thresholds" in one for one in params))
        search = _Search(splits, trainers, scoring, started + (time_budget or math.inf))
        with counting("Tuning", len(params) * len(splits.folds) + 1, progress) as count:
            scores = search.run(count)
            means = {i: float(np.mean(own)) for i, own in scores.items()}
            ranking = sorted(means, key=lambda i: -np.nan_to_num(means[i], nan=-1).round(12))
            best = splits.refitted(candidates[ranking[0]], trainers[ranking[0]])
    trials = [Trial(params[i], means[i], scores[i]) for i in ranking]
    untried = [one for i, one in enumerate(params) if i not in scores]
    return Tuning(best, trials, scoring, untried, len(splits.folds) - len(trials[0].fold_scores))


def _checked_scoring(scoring: Scoring | None, splits: Splits, tunes_thresholds: bool) -> Scoring:
    """Multi-label thresholds are fitted afterwards, so the default measure needs none."""
    can_rank = len(splits.targets) * splits.targets.n_outputs <= MAX_KEPT_SCORES
    if scoring == "break_even" and not can_rank:
        raise InputError("There are too many texts and labels for break_even. Use micro_f1.")
    if scoring is None and splits.targets.multilabel:
        return "break_even" if can_rank and not tunes_thresholds else "micro_f1"
    return scoring or "accuracy"


class _Search:
    """Runs every candidate on one fold before any on the next, so it can stop at any time."""

    def __init__(
        self, splits: Splits, trainers: list[Trainer], scoring: str, deadline: float
    ) -> None:
        self.splits, self.trainers, self.scoring = splits, trainers, scoring
        self.learners = [trainer.learner.suited_to(splits.targets) for trainer in trainers]
        self.needs_rule = splits.targets.multilabel and scoring != "break_even"
        self.deadline, self.longest_features, self.longest_fit = deadline, 0.0, 0.0
        self.scores: dict[tuple[int, int], float] = {}

    def run(self, count: Callable[[int], None]) -> dict[int, list[float]]:
        """Each candidate that there was time for, with its scores on the folds that all share."""
        features = [plain_params(trainer.vectorizer) for trainer in self.trainers]
        families = _grouped(list(range(len(features))), lambda i, j: features[i] == features[j])
        folds = range(len(self.splits.folds))
        tasks = [(fold, family) for fold in folds for family in families]
        threads.run(partial(self._run_family, count), tasks)
        tried = [i for i in range(len(self.trainers)) if (i, 0) in self.scores]
        shared = [fold for fold in folds if all((i, fold) in self.scores for i in tried)]
        return {i: [self.scores[i, fold] for fold in shared] for i in tried}

    def _run_family(self, count: Callable[[int], None], task: tuple[int, list[int]]) -> None:
        """The candidates with equal features, on one fold. The very first runs in any case."""
        number, family = task
        fold, is_first = self.splits.folds[number], (number, family[0]) == (0, 0)
        if not is_first and not self._has_time(self.longest_features + self.longest_fit):
            return
        try:
            for members, answers in self._answers(fold, family):
                for member, answered in zip(members, answers, strict=True):
                    self.scores[member, number] = answered.measure(self.scoring)
                count(len(members))
                if not self._has_time(self.longest_fit):
                    return
        except NoTermsError:
            self.scores.update({(member, number): math.nan for member in family})
            count(len(family))

    def _answers(self, fold: Fold, family: list[int]) -> Iterator[tuple[list[int], list[Answered]]]:
        started, first, targets = monotonic(), self.trainers[family[0]], self.splits.targets
        fit = FoldFit(first, self.splits.corpus(first), targets, fold)
        n_terms = fit.training_set.vectorizer.n_terms_
        self.longest_features = max(self.longest_features, monotonic() - started)
        for members in self._fits(family, n_terms):
            started = monotonic()
            if len(members) > 1:
                learners = [self.learners[member] for member in members]
                batches = fit.scores(*cost_lanes.joint_problem(learners, fit.train_targets))
                tables = np.hsplit(np.concatenate([batch[1] for batch in batches]), len(members))
                answers = [
                    Answered.of_scores(fit, self.trainers[member], fold.test, scores)
                    for member, scores in zip(members, tables, strict=True)
                ]
            else:
                answers = [Answered.of_fold(fit, self.needs_rule, self.trainers[members[0]])]
            self.longest_fit = max(self.longest_fit, monotonic() - started)
            yield members, answers

    def _fits(self, family: list[int], n_terms: int) -> Iterator[list[int]]:
        """The family in the sets that one fit serves."""
        size = cost_lanes.costs_per_fit(n_terms, self.splits.targets.n_outputs)
        if self.needs_rule or any(self.trainers[member].costs for member in family):
            size = 1  # a rule needs fits of its own
        for path in _grouped(
            family, lambda i, j: cost_lanes.differ_in_cost_alone(self.learners[i], self.learners[j])
        ):
            yield from (path[start : start + size] for start in range(0, len(path), size))

    def _has_time(self, needed: float) -> bool:
        is_multilabel = self.splits.targets.multilabel and not self.needs_rule
        n_fits = _FITS_IN_A_MULTILABEL_REFIT if is_multilabel else _FITS_IN_A_REFIT
        refit = n_fits * (self.longest_features + self.longest_fit)
        return monotonic() + needed + refit < self.deadline


def _grouped(items: list[int], belong_together: Callable[[int, int], bool]) -> list[list[int]]:
    groups: list[list[int]] = []
    for item in items:
        home = next((group for group in groups if belong_together(group[0], item)), None)
        if home is None:
            groups.append([item])
        else:
            home.append(item)
    return groups
