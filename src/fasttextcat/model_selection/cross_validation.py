"""A model's answers on texts that it has not seen, fold by fold."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Doubles, Floats, Json
from fasttextcat._base.display import counted
from fasttextcat._base.inputs import (
    LabelsLike,
    LearnerLike,
    TextsLike,
)
from fasttextcat._base.parameters import check_choice
from fasttextcat._base.progress import counting
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import stack
from fasttextcat._data.outputs import as_decisions, best_or_positive
from fasttextcat._data.targets import Targets
from fasttextcat._data.texts import stack_texts
from fasttextcat.classifier import as_classifier, trainer_for
from fasttextcat.decisions.boundary import cross_moved
from fasttextcat.decisions.rule import DecisionRule
from fasttextcat.evaluation.figures import quote
from fasttextcat.evaluation.ranking import Ranking
from fasttextcat.evaluation.report import Report, report_of
from fasttextcat.evaluation.sample import Sample, checked_ids
from fasttextcat.metrics.label_matrix import LabelMatrix, label_rows, ones_at
from fasttextcat.metrics.outcomes import MEASURES, Outcomes
from fasttextcat.metrics.ranks import as_scores
from fasttextcat.model_selection.splitting import CV, Splits, model_first_or_last
from fasttextcat.pipeline.trainer import FoldFit, Trainer

SCORINGS = (*MEASURES, "break_even")
MAX_KEPT_SCORES = 1 << 28


@dataclass(frozen=True)
class Answered:
    """The answers to some held-out texts. Scores are left out if there are too many."""

    targets: Targets  # of all rows
    rows: Array
    chosen: Rows
    scores: Floats | None = None
    probabilities: Doubles | None = None

    @staticmethod
    def of_scores(fit: FoldFit, trainer: Trainer, rows: Array, scores: Floats) -> Answered:
        """Without a rule. Each half of the rows moves the boundary for the other, as one would."""
        targets = fit.targets
        if trainer.may_move_boundary and not targets.multilabel and fit.priors:
            scores = cross_moved(scores, targets.take(rows), fit.priors)
        chosen = best_or_positive(scores, targets.multilabel)
        return Answered(targets, rows, chosen, scores if _keeps_scores(targets) else None)

    @staticmethod
    def of_rule(targets: Targets, rows: Array, scores: Floats, rule: DecisionRule) -> Answered:
        if not _keeps_scores(targets):
            return Answered(targets, rows, rule.chosen(scores))
        kept = rule.margins(scores), rule.probabilities(scores)
        return Answered(targets, rows, rule.chosen(scores), *kept)

    @staticmethod
    def of_fold(fit: FoldFit, with_rule: bool, trainer: Trainer | None = None) -> Answered:
        """By the fold's own trainer, or by another that has the same vectorizer."""
        trainer = trainer or fit.trainer
        rule = fit.rule(trainer) if with_rule or trainer.costs else None
        return Answered.joined(
            [
                Answered.of_scores(fit, trainer, rows, scores)
                if rule is None
                else Answered.of_rule(fit.targets, rows, scores, rule.knowing(evidence))
                for rows, scores, evidence in fit.scores(trainer.learner)
            ]
        )

    @staticmethod
    def joined(parts: list[Answered]) -> Answered:
        def join(arrays: list[Array | None]) -> Array | None:
            return None if arrays[0] is None else np.concatenate(arrays)  # type: ignore[arg-type]

        return Answered(
            parts[0].targets,
            np.concatenate([part.rows for part in parts]),
            stack([part.chosen for part in parts]),
            join([part.scores for part in parts]),
            join([part.probabilities for part in parts]),
        )

    def truth(self) -> LabelMatrix:
        targets = self.targets.take(self.rows)
        return label_rows(targets.classes, targets.membership(), targets.multilabel)

    def outcomes(self) -> Outcomes:
        marks = ones_at(self.chosen.indptr, self.chosen.indices, self.chosen.n_terms)
        return Outcomes(self.targets.classes, self.truth().marks, marks)

    def ranking(self, outcomes: Outcomes) -> Ranking | None:
        if (scores := self.scores) is None:
            return None

        def scoring(part: slice) -> tuple[Array, Array | None]:
            if self.probabilities is not None:
                return self.probabilities[part], self.probabilities[part]
            return as_scores(as_decisions(scores[part], self.chosen.n_terms)), None

        return Ranking.of(outcomes, scoring)

    def measure(self, scoring: str) -> float:
        outcomes = self.outcomes()
        if scoring in MEASURES:
            return float(MEASURES[scoring](outcomes.counts))
        ranking = self.ranking(outcomes)
        return np.nan if ranking is None else ranking.by_class.break_even()


def _keeps_scores(targets: Targets) -> bool:
    return len(targets) * targets.n_outputs <= MAX_KEPT_SCORES


class CrossValidation(Report):
    """A `Report` on the held-out answers of all folds together, as `cross_validate` returns it.

    Attributes
    ----------
    fold_scores : dict of str to list of float
        Each fold's own accuracy, and micro and macro precision, recall and F1, by the measure's
        name. The other attributes are those of `Report`.
    """

    fold_scores: dict[str, list[float]]

    def to_dict(self) -> Json:
        """Return the figures as plain values, for `json.dumps`.

        Returns
        -------
        dict
            That of `Report.to_dict`, with `fold_scores` as well.
        """
        return super().to_dict() | {"fold_scores": self.fold_scores}


def cross_validate(
    texts: TextsLike,
    labels: LabelsLike,
    model: LearnerLike | None = None,
    cv: CV = 5,
    *,
    groups: LabelsLike | None = None,
    calibrate: bool = False,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    ids: Iterable[object] | None = None,
    progress: bool = False,
) -> CrossValidation:
    """Measure a model on each fold of the texts in turn, after fitting it on the others.

    Everything that learns, the vocabulary included, is fitted on a fold's training texts alone.
    A class's only example is tested and missed, so that the figures count rare classes.

    Parameters
    ----------
    texts : iterable of str, or a data frame
        The texts, as for `TextClassifier.fit`.
    labels : array-like
        The label of each text, a list of labels for each, or a matrix of 0 and 1.
    model : TextClassifier or learner, optional
        The model to measure, which is not changed. The default is `TextClassifier()`. It may also
        come first, as in scikit-learn.
    cv : int, splitter or iterable of (train, test), default=5
        A number of stratified, shuffled folds; a scikit-learn splitter; or pairs of training and
        test rows. Unless you give the folds yourself, copies and near copies share a fold.
    groups : array-like, optional
        A value for each text, such as its author or thread. Texts with the same one share a fold.
    calibrate : bool, default=False
        Whether to calibrate inside each fold. That takes longer, and adds the figures that need
        probabilities, such as `automation`. Multi-label thresholds are always fitted there.
    random_state : int or None, default=0
        The seed of the folds.
    n_jobs : int, optional
        The most threads to use. The default is one for each CPU.
    ids : iterable, optional
        An id for each text, by which the report names its mistakes.
    progress : bool, default=False
        Whether to show a progress bar, in a terminal or a notebook.

    Returns
    -------
    CrossValidation
        A `Report` on the held-out answers of all folds together, with each fold's `fold_scores`.
        Past 2**28 scores (texts times classes), it lacks the figures that need scores.

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> texts = [f"{word} {n}" for n in range(10) for word in ("refund", "parcel")]
    >>> labels = ["billing", "shipping"] * 10
    >>> report = ftc.cross_validate(texts, labels, cv=2)
    >>> report.accuracy, report.fold_scores["macro_f1"]
    (1.0, [1.0, 1.0])
    """
    texts, labels, model = model_first_or_last(texts, labels, model)
    check_choice("calibrate", calibrate, (True, False))
    model = as_classifier(model)
    with threads.thread_limit(n_jobs), threads.thread_limit(model.n_jobs):
        splits = Splits(texts, labels, trainer := trainer_for(model), cv, groups, random_state)
        ids = checked_ids(ids, len(splits.targets))
        with counting("Cross-validating", len(splits.folds), progress) as count:
            report = cross_validated(splits, trainer, count, calibrate)
        quote(report, stack_texts([splits.texts]), ids)
        return report


def cross_validated(
    splits: Splits, trainer: Trainer, count: Callable[[int], None], calibrate: bool = False
) -> CrossValidation:
    """`count` is told of each fold that is done."""

    def answer(fit: FoldFit) -> Answered:
        answered = Answered.of_fold(fit, with_rule=calibrate or splits.targets.multilabel)
        count(1)
        return answered

    return _report_of_folds(splits.out_of_fold(trainer, answer), trainer)


def _report_of_folds(parts: list[Answered], trainer: Trainer) -> CrossValidation:
    whole = Answered.joined(parts)
    outcomes, targets = whole.outcomes(), whole.targets
    sample = Sample(whole.truth(), whole.rows, int(np.count_nonzero(targets.codes < 0)))
    report = report_of(
        CrossValidation,
        *(sample, outcomes, whole.ranking(outcomes)),
        *(targets.multilabel, targets.n_classes, trainer.learner.traits.separator),
    )
    learner = type(trainer.learner.suited_to(targets)).__name__
    report.model_name = f"{learner}, cross-validated in {counted(len(parts), 'fold')}"
    counts = [part.outcomes().counts for part in parts]
    report.fold_scores = {
        name: [float(measure(one)) for one in counts] for name, measure in MEASURES.items()
    }
    return report
