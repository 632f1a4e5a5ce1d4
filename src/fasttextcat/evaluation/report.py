"""A model's figures on labelled texts."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fasttextcat._base.arrays import Array, Labels, Matrix
from fasttextcat.errors import InputError
from fasttextcat.evaluation.ranking import CUTS, Ranking
from fasttextcat.evaluation.sample import Sample, Unlabelled
from fasttextcat.metrics.label_matrix import check_lengths, label_matrix, row_numbers
from fasttextcat.metrics.outcomes import MEASURES, ConfusionMatrix, Outcomes, ratio
from fasttextcat.metrics.ranks import as_scores
from fasttextcat.metrics.resampling import Interval, PairedTest, intervals_of, paired_test_of
from fasttextcat.metrics.scores import Reliability

if TYPE_CHECKING:
    from rich.console import RenderableType

N_MISTAKES = 30


class ClassFigures(NamedTuple):
    label: Any
    precision: float
    recall: float
    f1: float
    support: int  # the texts that truly have this label
    predicted: int
    break_even: float | None
    eleven_point_precision: float | None


class Confusion(NamedTuple):
    true: Any
    predicted: Any
    n_texts: int


class Mistake(NamedTuple):
    row: int  # among the texts given
    true: list[Any]
    predicted: list[Any]
    wrong: Any  # the surest of the labels given wrongly; None if labels were only missed
    confidence: float | None  # its probability, or its score where there are no probabilities


def _measure(name: str) -> Any:
    return property(lambda report: float(MEASURES[name](report._outcomes.counts)))


@dataclass(eq=False, repr=False)
class Report:
    """What `evaluate` returns. A figure that needs scores or probabilities is None without them."""

    _sample: Sample
    _outcomes: Outcomes
    _ranking: Ranking | None
    multilabel: bool
    unseen_labels: list[Any]  # true labels that are not among the model's classes
    hierarchical_f1: float | None
    _texts: dict[int, str | list[str]] = field(default_factory=dict)  # of the mistakes, by row
    _explain: Callable[..., Any] | None = None

    accuracy = _measure("accuracy")
    micro_precision = _measure("micro_precision")
    micro_recall = _measure("micro_recall")
    micro_f1 = _measure("micro_f1")
    macro_precision = _measure("macro_precision")
    macro_recall = _measure("macro_recall")
    macro_f1 = _measure("macro_f1")

    @classmethod
    def from_predictions(
        cls,
        labels: Labels,
        predictions: Labels,
        scores: Any = None,
        *,
        probabilities: Any = None,
        classes: Labels = None,
        unlabelled: Unlabelled = "auto",
        separator: str | None = None,
    ) -> "Report":
        """A report without a model. The other arguments are as in `evaluate`.

        `classes` names the columns of `scores` and `probabilities`; by default they are the sorted
        labels. Texts are ranked by the scores, or else by the probabilities.
        """
        truth, answers = label_matrix(labels, classes), label_matrix(predictions, classes)
        check_lengths(len(truth), len(answers), "predictions")
        sample = Sample.of(truth, unlabelled)
        outcomes = Outcomes.aligned(sample.truth, answers.take(sample.rows))
        n_classes = len(truth.classes if classes is None else classes)

        def checked(values: Any, are_probabilities: bool) -> Array:
            values = as_scores(values, n_classes, are_probabilities)
            check_lengths(len(truth), len(values), "rows of scores")
            return values[sample.rows] if sample.n_skipped else values

        sure = None if probabilities is None else checked(probabilities, True)
        ranked = sure if scores is None else checked(scores, False)
        ranking = None
        if ranked is not None:
            ranking = Ranking.of(outcomes, lambda p: (ranked[p], None if sure is None else sure[p]))
        return cls._of(sample, outcomes, ranking, answers.multilabel, n_classes, separator)

    @classmethod
    def _of(
        cls,
        sample: Sample,
        outcomes: Outcomes,
        ranking: Ranking | None,
        multilabel: bool,
        n_known: int,
        separator: str | None,
    ) -> "Report":
        unseen = outcomes.classes[n_known:][outcomes.counts.true[n_known:] > 0].tolist()
        by_path = None if separator is None else outcomes.with_ancestors(separator).counts
        path_f1 = None if by_path is None else float(by_path.f_score("micro"))
        multilabel = multilabel or sample.truth.multilabel
        return cls(sample, outcomes, ranking, multilabel, unseen, path_f1)

    @property
    def n_texts(self) -> int:
        """The texts that count."""
        return len(self._outcomes)

    @property
    def unlabelled(self) -> dict[str, int]:
        """How many texts without a label were counted, and how many skipped."""
        return {"counted": self._sample.n_unlabelled, "skipped": self._sample.n_skipped}

    @property
    def break_even(self) -> float | None:
        return None if self._ranking is None else self._ranking.by_class.break_even()

    @property
    def eleven_point_precision(self) -> float | None:
        if self._ranking is None:
            return None
        by_class = self._ranking.by_class
        return float(by_class.mean_over_classes(by_class.interpolated_precision()).mean())

    @property
    def precision_at(self) -> dict[int, float]:
        """For k of 1, 3 and 5, the mean share of true labels among a text's top k."""
        hits = {} if self._ranking is None else self._ranking.hits_within
        return {k: found / (k * self.n_texts) for k, found in hits.items()}

    @property
    def recall_at(self) -> dict[int, float]:
        """The share of all true labels in their text's top k: top-k accuracy, if each has one."""
        hits = {} if self._ranking is None else self._ranking.hits_within
        return {k: found / max(1, self._outcomes.true.nnz) for k, found in hits.items()}

    @property
    def reliability(self) -> Reliability | None:
        return None if self._ranking is None else self._ranking.reliability

    @property
    def calibration_error(self) -> float | None:
        return None if self.reliability is None else self.reliability.error

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        """95% bootstrap intervals of accuracy and of micro and macro precision, recall and F1."""
        return intervals_of(self._outcomes)

    @cached_property
    def per_class(self) -> list[ClassFigures]:
        """The figures of each class that is true or predicted somewhere."""
        counts = self._outcomes.counts
        ranked = np.full((2, len(counts.true)), None)
        if self._ranking is not None:
            by_class, present = self._ranking.by_class, counts.true > 0
            ranked[0, present] = ratio(by_class.break_even_hits(), counts.true)[present]
            ranked[1, present] = by_class.interpolated_precision().mean(axis=1)[present]
        shares = counts.precision(None), counts.recall(None), counts.f_score(None)
        columns = self._outcomes.classes, *shares, counts.true, counts.predicted, *ranked
        shown = counts.true + counts.predicted > 0
        return list(map(ClassFigures, *(column[shown].tolist() for column in columns)))

    @cached_property
    def confusion_matrix(self) -> ConfusionMatrix:
        return self._outcomes.confusions()

    def confusions(self, limit: int | None = None) -> list[Confusion]:
        """The pairs of different classes that were confused, the most frequent first."""
        cells = self.confusion_matrix
        shown = np.flatnonzero(cells.true != cells.predicted)[:limit]
        true, predicted = cells.classes[cells.true[shown]], cells.classes[cells.predicted[shown]]
        return list(map(Confusion, true.tolist(), predicted.tolist(), cells.counts[shown].tolist()))

    @cached_property
    def mistakes(self) -> list[Mistake]:
        """The 30 most confident mistakes. Texts that only miss labels come last."""
        outcomes, given = self._outcomes, self._outcomes.predicted
        certainty = np.full(given.nnz, np.nan) if self._ranking is None else self._ranking.certainty
        wrong = np.flatnonzero((given + outcomes.hits).data == 1)
        wrong = wrong[np.argsort(-certainty[wrong], kind="stable")]
        rows, first = np.unique(row_numbers(given)[wrong], return_index=True)
        surest = {rows[i]: wrong[first[i]] for i in np.argsort(first)[:N_MISTAKES]}
        only_missed = np.setdiff1d(np.flatnonzero(~outcomes.right), rows, assume_unique=True)

        def labels(marks: Matrix, start: int, stop: int) -> list[Any]:
            return outcomes.classes[marks.indices[start:stop]].tolist()

        def mistake(row: int) -> Mistake:
            true, predicted = (labels(m, *m.indptr[row : row + 2]) for m in (outcomes.true, given))
            label = confidence = None
            if (place := surest.get(row)) is not None:
                label = labels(given, place, place + 1)[0]
                confidence = float(certainty[place]) if np.isfinite(certainty[place]) else None
            return Mistake(int(self._sample.rows[row]), true, predicted, label, confidence)

        return [mistake(row) for row in [*surest, *only_missed[: N_MISTAKES - len(surest)]]]

    def paired_test(
        self,
        other: "Report",
        measure: str | None = None,
        *,
        n_resamples: int = 2000,
        random_state: Any = 0,
    ) -> PairedTest:
        """Whether this model and another differ on the same texts by more than chance.

        The default measure is accuracy, or micro F1 for multi-label data.
        """
        theirs = other._outcomes.over(self._outcomes.classes)
        ours = self._outcomes.over(theirs.classes)
        same_rows = np.array_equal(self._sample.rows, other._sample.rows)
        if not same_rows or (ours.true != theirs.true).nnz:
            raise InputError(
                "The two reports have different true labels. A paired test needs the same texts, "
                "in the same order and with the same `unlabelled` parameter."
            )
        measure = measure or ("micro_f1" if self.multilabel else "accuracy")
        return paired_test_of(self._outcomes, other._outcomes, measure, n_resamples, random_state)

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain values for strict JSON, with the 100 most frequent confusions."""
        names = ["n_texts", "multilabel", "unlabelled", *MEASURES, "break_even"]
        names += ["eleven_point_precision", "hierarchical_f1", "calibration_error"]
        return {name: getattr(self, name) for name in names} | {
            "precision_at": {str(k): self.precision_at.get(k) for k in CUTS},
            "recall_at": {str(k): self.recall_at.get(k) for k in CUTS},
            "intervals": {name: list(ends) for name, ends in self.intervals.items()},
            "unseen_labels": list(self.unseen_labels),
            "per_class": [figures._asdict() for figures in self.per_class],
            "confusions": [confusion._asdict() for confusion in self.confusions(100)],
            "mistakes": [mistake._asdict() for mistake in self.mistakes],
        }

    def table(self, max_classes: int | None = 50) -> "RenderableType":
        """The figures for a Rich console, with the `max_classes` largest classes."""
        from fasttextcat.evaluation.rendering.terminal import tables

        return tables(self, max_classes)

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Writes one self-contained page. It quotes the texts of the most confident mistakes."""
        from fasttextcat.evaluation.rendering.page import save_page

        save_page(self, path)

    def __rich__(self) -> "RenderableType":
        return self.table()

    def __str__(self) -> str:
        from fasttextcat.evaluation.rendering.terminal import as_plain_text

        return as_plain_text(self.table())

    def __repr__(self) -> str:
        figures = f"accuracy={self.accuracy:.4f}, micro_f1={self.micro_f1:.4f}"
        return f"Report(n_texts={self.n_texts}, {figures}, macro_f1={self.macro_f1:.4f})"
