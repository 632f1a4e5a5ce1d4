"""A model's answers on texts that it has not seen, fold by fold."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Doubles, Floats, Labels, Matrix
from fasttextcat._base.parameters import check_choice, seed_of
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.matrices import as_rows, rows_of_ones, stack
from fasttextcat._data.texts import TextInput, as_strings, as_texts
from fasttextcat.classifier import TextClassifier
from fasttextcat.decisions.rule import DecisionRule
from fasttextcat.evaluation.ranking import Ranking
from fasttextcat.evaluation.report import Report
from fasttextcat.evaluation.sample import Sample
from fasttextcat.learners.base.learner import Learner, best_classes
from fasttextcat.metrics.label_matrix import LabelMatrix, ones_at
from fasttextcat.metrics.outcomes import MEASURES, Outcomes
from fasttextcat.metrics.ranks import as_scores
from fasttextcat.model_selection.splitting import Fold, Splits, as_classifier, model_first_or_last

SCORINGS = (*MEASURES, "break_even")
MAX_KEPT_SCORES = 1 << 28


@dataclass(frozen=True)
class Answered:
    """The answers to a fold's held-out texts. Scores are left out if there are too many."""

    fold: Fold
    chosen: Rows
    scores: Floats | None = None
    probabilities: Doubles | None = None

    @staticmethod
    def of_scores(fold: Fold, scores: Floats, rule: DecisionRule | None = None) -> "Answered":
        targets = fold.targets
        if targets.multilabel:
            chosen = as_rows(scores > 0) if rule is None else rule.chosen(scores)
        else:
            chosen = rows_of_ones(
                np.ones(len(scores), int), best_classes(scores), targets.n_classes
            )
        if len(targets) * targets.n_outputs > MAX_KEPT_SCORES:
            return Answered(fold, chosen)
        if rule is None:
            return Answered(fold, chosen, scores)
        return Answered(fold, chosen, rule.margins(scores), rule.probabilities(scores))

    @staticmethod
    def by(
        fold: Fold, learner: Learner, source: RowSource, rule: DecisionRule | None
    ) -> "Answered":
        batches = learner._batches(source)
        return _joined(fold, [Answered.of_scores(fold, learner._scores(b), rule) for b in batches])

    def outcomes(self) -> Outcomes:
        marks: Matrix = ones_at(self.chosen.indptr, self.chosen.indices, self.chosen.n_terms)
        return Outcomes(self.fold.targets.classes, self.fold.truth, marks)

    def ranking(self, outcomes: Outcomes) -> Ranking | None:
        if (scores := self.scores) is None:
            return None
        is_pair = scores.shape[1] < self.chosen.n_terms

        def scoring(part: slice) -> tuple[Array, Array | None]:
            if self.probabilities is not None:
                return self.probabilities[part], self.probabilities[part]
            return as_scores(scores[part, 0] if is_pair else scores[part]), None

        return Ranking.of(outcomes, scoring)

    def measure(self, scoring: str) -> float:
        outcomes = self.outcomes()
        if scoring in MEASURES:
            return float(MEASURES[scoring](outcomes.counts))
        ranking = self.ranking(outcomes)
        return np.nan if ranking is None else ranking.by_class.break_even()


class CrossValidation(Report):
    """A report on the held-out answers of all folds together, with each fold's own figures."""

    fold_scores: dict[str, list[float]]

    @classmethod
    def of_folds(
        cls, parts: list[Answered], model: TextClassifier, texts: TextInput = None
    ) -> "CrossValidation":
        whole = pooled(parts)
        outcomes, rows, targets = whole.outcomes(), whole.fold.tested, whole.fold.targets
        truth = LabelMatrix(
            targets.classes, outcomes.true, np.zeros(len(rows), bool), targets.multilabel
        )
        sample = Sample(truth, rows, int(np.count_nonzero(targets.codes < 0)))
        separator = getattr(model.learner, "separator", None)
        ranking = whole.ranking(outcomes)
        report = cls._of(sample, outcomes, ranking, truth.multilabel, targets.n_classes, separator)
        assert isinstance(report, cls)
        counts = [part.outcomes().counts for part in parts]
        report.fold_scores = {
            name: [float(measure(one)) for one in counts] for name, measure in MEASURES.items()
        }
        if texts is not None and report.mistakes:
            wrong = [mistake.row for mistake in report.mistakes]
            strings = as_strings(as_texts(texts)[np.array(wrong)])
            report._texts = dict(zip(wrong, strings, strict=True))
        return report

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"fold_scores": self.fold_scores}


def cross_validate(
    texts: TextInput,
    labels: Labels,
    model: Any = None,
    cv: Any = 5,
    *,
    groups: Labels = None,
    calibrate: bool = False,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> CrossValidation:
    """Measures a `TextClassifier` or a learner on each fold in turn, after fitting on the others.

    `cv` is a number of folds, a scikit-learn splitter, or pairs of training and test rows. Rows
    with the same value in `groups` share a fold. `calibrate` adds the figures on probabilities.
    """
    texts, labels, model = model_first_or_last(texts, labels, model)
    check_choice("calibrate", calibrate, (True, False))
    model = as_classifier(model)
    with threads.thread_limit(n_jobs), threads.thread_limit(model.n_jobs):
        splits = Splits(texts, labels, model, cv, groups, random_state)
        parts = held_out_answers(splits, model, calibrate or splits.targets.multilabel)
        return CrossValidation.of_folds(parts, model, splits.texts)


def held_out_answers(splits: Splits, model: TextClassifier, with_rule: bool) -> list[Answered]:
    """Everything that learns, the vocabulary included, is fitted on the fold's training rows."""
    plan = model._plan()
    corpus, seed = splits.corpus(plan.vectorizer), seed_of(model.random_state)

    def answer(fold: Fold) -> Answered:
        known = corpus.take(fold.trained)
        rule = plan.fit_rule(known, fold.lessons, seed) if with_rule else None
        vectorizer, learner = plan.fit(known, fold.lessons)
        return Answered.by(fold, learner, vectorizer._source(corpus.take(fold.tested)), rule)

    return threads.run(answer, splits.folds)


def pooled(parts: list[Answered]) -> Answered:
    """The answers of several folds as one."""
    tested = np.concatenate([part.fold.tested for part in parts])
    return _joined(Fold(tested[:0], tested, parts[0].fold.targets), parts)


def _joined(fold: Fold, parts: list[Answered]) -> Answered:
    def join(arrays: list[Any]) -> Any:
        return None if arrays[0] is None else np.concatenate(arrays)

    return Answered(
        fold,
        stack([part.chosen for part in parts]),
        join([part.scores for part in parts]),
        join([part.probabilities for part in parts]),
    )
