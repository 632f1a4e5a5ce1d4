"""A model's answers on texts that it has not seen, fold by fold."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Doubles, Floats, Json, Labels
from fasttextcat._base.parameters import check_choice
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import stack
from fasttextcat._data.outputs import as_decisions, best_or_positive
from fasttextcat._data.targets import Targets
from fasttextcat._data.texts import TextInput, stack_texts
from fasttextcat.classifier import as_classifier, trainer_for
from fasttextcat.decisions.boundary import cross_moved
from fasttextcat.decisions.rule import DecisionRule
from fasttextcat.evaluation.ranking import Ranking
from fasttextcat.evaluation.report import Report
from fasttextcat.evaluation.sample import Sample
from fasttextcat.learners.adapters.scikit_learn import AnyLearner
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
    def of_scores(fit: FoldFit, trainer: Trainer, rows: Array, scores: Floats) -> "Answered":
        """Without a rule. Each half of the rows moves the boundary for the other, as one would."""
        targets = fit.targets
        if trainer.may_move_boundary and not targets.multilabel and fit.priors:
            scores = cross_moved(scores, targets.take(rows), fit.priors)
        chosen = best_or_positive(scores, targets.multilabel)
        return Answered(targets, rows, chosen, scores if _keeps_scores(targets) else None)

    @staticmethod
    def of_rule(targets: Targets, rows: Array, scores: Floats, rule: DecisionRule) -> "Answered":
        if not _keeps_scores(targets):
            return Answered(targets, rows, rule.chosen(scores))
        kept = rule.margins(scores), rule.probabilities(scores)
        return Answered(targets, rows, rule.chosen(scores), *kept)

    @staticmethod
    def of_fold(fit: FoldFit, with_rule: bool, trainer: Trainer | None = None) -> "Answered":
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
    def joined(parts: list["Answered"]) -> "Answered":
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
    """A report on the held-out answers of all folds together, with each fold's own figures."""

    fold_scores: dict[str, list[float]]

    @classmethod
    def of_folds(cls, parts: list[Answered], trainer: Trainer) -> Self:
        whole = Answered.joined(parts)
        outcomes, targets = whole.outcomes(), whole.targets
        sample = Sample(whole.truth(), whole.rows, int(np.count_nonzero(targets.codes < 0)))
        report = cls.of_outcomes(
            *(sample, outcomes, whole.ranking(outcomes)),
            *(targets.multilabel, targets.n_classes, trainer.learner.traits.separator),
        )
        counts = [part.outcomes().counts for part in parts]
        report.fold_scores = {
            name: [float(measure(one)) for one in counts] for name, measure in MEASURES.items()
        }
        return report

    def to_dict(self) -> Json:
        return super().to_dict() | {"fold_scores": self.fold_scores}


def cross_validate(
    texts: TextInput,
    labels: Labels,
    model: AnyLearner = None,
    cv: CV = 5,
    *,
    groups: Labels = None,
    calibrate: bool = False,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> CrossValidation:
    """Measures a `TextClassifier` or a learner on each fold in turn, after fitting on the others.

    `cv` is a number of folds, a scikit-learn splitter, or pairs of training and test rows. Copies,
    near copies and rows with the same value in `groups` share a fold.
    `calibrate` adds the figures on probabilities.
    """
    texts, labels, model = model_first_or_last(texts, labels, model)
    check_choice("calibrate", calibrate, (True, False))
    model = as_classifier(model)
    with threads.thread_limit(n_jobs), threads.thread_limit(model.n_jobs):
        splits = Splits(texts, labels, trainer := trainer_for(model), cv, groups, random_state)
        report = cross_validated(splits, trainer, calibrate)
        report.quote(stack_texts([splits.texts]))
        return report


def cross_validated(splits: Splits, trainer: Trainer, calibrate: bool = False) -> CrossValidation:
    answer = partial(Answered.of_fold, with_rule=calibrate or splits.targets.multilabel)
    return CrossValidation.of_folds(splits.out_of_fold(trainer, answer), trainer)
