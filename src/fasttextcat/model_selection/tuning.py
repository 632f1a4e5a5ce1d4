"""The choice of parameters by cross-validation, with the work shared between them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Json, Labels
from fasttextcat._base.estimator import Params, plain_params
from fasttextcat._base.parameters import check_choice, check_positive
from fasttextcat._data.folds import Fold
from fasttextcat._data.texts import TextInput
from fasttextcat._storage import model_file
from fasttextcat.classifier import TextClassifier, as_classifier, trainer_for
from fasttextcat.errors import InputError, NoTermsError
from fasttextcat.evaluation.rendering.wording import counted, title_of
from fasttextcat.learners.adapters.scikit_learn import AnyLearner
from fasttextcat.model_selection import cost_lanes
from fasttextcat.model_selection.cross_validation import MAX_KEPT_SCORES, SCORINGS, Answered
from fasttextcat.model_selection.grids import combinations, default_grid, with_params
from fasttextcat.model_selection.splitting import CV, Splits, model_first_or_last
from fasttextcat.pipeline.trainer import FoldFit, Trainer

if TYPE_CHECKING:
    from rich.console import RenderableType

_FITS_IN_A_REFIT = 2.5  # one on all rows, and one on a fold for calibration
_FITS_IN_A_MULTILABEL_REFIT = 6.5


class Trial(NamedTuple):
    params: Params
    score: float  # the mean of `fold_scores`; NaN if these parameters leave a fold without terms
    fold_scores: list[float]


@dataclass(frozen=True, repr=False)
class Tuning:
    """What `tune` returns. The trials come best first, and all ran on the same folds."""

    model: TextClassifier
    trials: list[Trial]
    scoring: str
    untried: list[Params]  # for want of time
    n_folds_skipped: int  # likewise

    @property
    def best_params(self) -> Params:
        return self.trials[0].params

    @property
    def best_score(self) -> float:
        return self.trials[0].score

    def predict(self, texts: TextInput) -> Labels:
        return self.model.predict(texts)

    def save(self, path: model_file.Path) -> None:
        self.model.save(path)

    def to_dict(self) -> Json:
        trials = [
            {"params": params, "score": score, "fold_scores": scores}
            for params, score, scores in self.trials
            if not math.isnan(score)
        ]
        names = "scoring", "best_params", "best_score", "untried", "n_folds_skipped"
        return {name: getattr(self, name) for name in names} | {"trials": trials}

    def __rich__(self) -> "RenderableType":
        from fasttextcat.evaluation.rendering.terminal import listing

        names = list(dict.fromkeys(name for trial in self.trials for name in trial.params))
        cells = [[*names, title_of(self.scoring), "Spread over folds"]]
        for params, score, fold_scores in self.trials:
            values = [repr(params[name]) if name in params else "" for name in names]
            figures = f"{score:.4f}", f"{np.std(fold_scores):.4f}"
            cells.append([*values, *(("no terms", "") if math.isnan(score) else figures)])
        folds = counted(len(self.trials[0].fold_scores), "fold")
        notes = []
        if self.untried or self.n_folds_skipped:
            left = counted(len(self.untried), "trial"), counted(self.n_folds_skipped, "fold")
            notes.append(f"The time budget left out {left[0]} and {left[1]}.")
        heading = f"{counted(len(self.trials), 'trial')} on {folds}, best first"
        return listing(heading, cells, len(names), notes)

    def __str__(self) -> str:
        from fasttextcat.evaluation.rendering.terminal import as_plain_text

        return as_plain_text(self.__rich__())

    def __repr__(self) -> str:
        return f"Tuning(best_params={self.best_params!r}, {self.scoring}={self.best_score:.4f})"


def tune(
    texts: TextInput,
    labels: Labels,
    grid: Params | Sequence[Params] | AnyLearner = None,
    model: AnyLearner = None,
    cv: CV = 5,
    *,
    scoring: str | None = None,
    time_budget: float | None = None,
    groups: Labels = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Tuning:
    """Cross-validates each combination in the grid, and fits the best on all the texts.

    `grid` maps names such as "learner__C" to lists of values. `time_budget` is in seconds, and
    covers the final fit. Of equal trials the earliest wins. `cv` and `groups` are as in
    `cross_validate`.
    """
    started = monotonic()
    if hasattr(texts, "get_params"):
        (texts, labels, model), grid = model_first_or_last(texts, labels, grid), model
    elif hasattr(grid, "get_params"):
        grid, model = model, grid
    check_choice("scoring", scoring, (None, *SCORINGS))
    if time_budget is not None:
        check_positive("time_budget", time_budget)
    model = as_classifier(model)
    params = [{}] if grid is None else combinations(grid)
    with threads.thread_limit(n_jobs), threads.thread_limit(model.n_jobs):
        first = trainer_for(with_params(model, params[0]))
        splits = Splits(texts, labels, first, cv, groups, random_state)
        if grid is None:
            params = combinations(default_grid(model, splits.targets))
        candidates = [with_params(model, one) for one in params]
        trainers = list(map(trainer_for, candidates))
        scoring = _checked_scoring(scoring, splits, any("thresholds" in one for one in params))
        search = _Search(splits, trainers, scoring, started + (time_budget or math.inf))
        scores = search.run()
        ranking = sorted(scores, key=lambda i: -np.nan_to_num(np.mean(scores[i]), nan=-1).round(12))
        trials = [Trial(params[i], float(np.mean(scores[i])), scores[i]) for i in ranking]
        untried = [one for i, one in enumerate(params) if i not in scores]
        n_skipped = len(splits.folds) - len(trials[0].fold_scores)
        best = splits.refitted(candidates[ranking[0]], trainers[ranking[0]])
        return Tuning(best, trials, scoring, untried, n_skipped)


def _checked_scoring(scoring: str | None, splits: Splits, tunes_thresholds: bool) -> str:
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

    def run(self) -> dict[int, list[float]]:
        """Each candidate that there was time for, with its scores on the folds that all share."""
        features = [plain_params(trainer.vectorizer) for trainer in self.trainers]
        families = _grouped(list(range(len(features))), lambda i, j: features[i] == features[j])
        folds = range(len(self.splits.folds))
        threads.run(self._run_family, [(fold, family) for fold in folds for family in families])
        tried = [i for i in range(len(self.trainers)) if (i, 0) in self.scores]
        shared = [fold for fold in folds if all((i, fold) in self.scores for i in tried)]
        return {i: [self.scores[i, fold] for fold in shared] for i in tried}

    def _run_family(self, task: tuple[int, list[int]]) -> None:
        """The candidates with equal features, on one fold. The very first runs in any case."""
        number, family = task
        fold, is_first = self.splits.folds[number], (number, family[0]) == (0, 0)
        if not is_first and not self._has_time(self.longest_features + self.longest_fit):
            return
        try:
            for members, answers in self._answers(fold, family):
                for member, answered in zip(members, answers, strict=True):
                    self.scores[member, number] = answered.measure(self.scoring)
                if not self._has_time(self.longest_fit):
                    return
        except NoTermsError:
            self.scores.update({(member, number): math.nan for member in family})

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
