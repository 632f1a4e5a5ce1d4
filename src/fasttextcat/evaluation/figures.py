"""A model's figures on labelled texts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fasttextcat._base.arrays import Json, Labels, Matrix
from fasttextcat._base.estimator import Params
from fasttextcat._data.texts import TextInput
from fasttextcat.decisions.explanation import Explanation
from fasttextcat.errors import InputError
from fasttextcat.evaluation.coverage import Coverage
from fasttextcat.evaluation.ranking import CUTS, Ranking
from fasttextcat.evaluation.sample import Sample
from fasttextcat.metrics.label_matrix import row_numbers
from fasttextcat.metrics.outcomes import MEASURES, ConfusionMatrix, Outcomes, ratio
from fasttextcat.metrics.resampling import Interval, PairedTest, intervals_of, paired_test_of
from fasttextcat.metrics.scores import Reliability

N_MISTAKES = 30


class ClassFigures(NamedTuple):
    label: Labels
    precision: float
    recall: float
    f1: float
    support: int  # the texts that truly have this label
    predicted: int
    break_even: float | None
    eleven_point_precision: float | None


class Confusion(NamedTuple):
    true: Labels
    predicted: Labels
    n_texts: int


class Mistake(NamedTuple):
    row: int  # among the texts given
    true: list[Labels]
    predicted: list[Labels]
    wrong: Labels  # the surest of the labels given wrongly; None if labels were only missed
    confidence: float | None  # its probability, or its score where there are no probabilities


def _measure(name: str) -> Any:
    return property(lambda report: float(MEASURES[name](report.outcomes.counts)))


@dataclass(eq=False, repr=False)
class Figures:
    """The figures of a report. One that needs scores or probabilities is None without them."""

    sample: Sample
    outcomes: Outcomes
    ranking: Ranking | None
    multilabel: bool
    unseen_labels: list[Labels]  # true labels that are not among the model's classes
    hierarchical_f1: float | None
    quoted: dict[int, TextInput] = field(default_factory=dict)  # of the mistakes, by row
    explain: Callable[..., Explanation] | None = None
    coverage: Coverage | None = None  # from `evaluate`, if there is a minimum probability

    def __setstate__(self, state: Params) -> None:
        renamed = {"_texts": "quoted"}  # release 0.1.0 hid these fields behind an underscore
        vars(self).update({renamed.get(key, key.lstrip("_")): x for key, x in state.items()})

    accuracy = _measure("accuracy")
    micro_precision = _measure("micro_precision")
    micro_recall = _measure("micro_recall")
    micro_f1 = _measure("micro_f1")
    macro_precision = _measure("macro_precision")
    macro_recall = _measure("macro_recall")
    macro_f1 = _measure("macro_f1")

    @property
    def n_texts(self) -> int:
        """The texts that count."""
        return len(self.outcomes)

    @property
    def unlabelled(self) -> dict[str, int]:
        """How many texts without a label were counted, and how many skipped."""
        return {"counted": self.sample.n_unlabelled, "skipped": self.sample.n_skipped}

    @property
    def break_even(self) -> float | None:
        return None if self.ranking is None else self.ranking.by_class.break_even()

    @property
    def eleven_point_precision(self) -> float | None:
        if self.ranking is None:
            return None
        by_class = self.ranking.by_class
        return float(by_class.mean_over_classes(by_class.interpolated_precision()).mean())

    @property
    def precision_at(self) -> dict[int, float]:
        """For k of 1, 3 and 5, the mean share of true labels among a text's top k."""
        hits = {} if self.ranking is None else self.ranking.hits_within
        return {k: found / (k * self.n_texts) for k, found in hits.items()}

    @property
    def recall_at(self) -> dict[int, float]:
        """The share of all true labels in their text's top k: top-k accuracy, if each has one."""
        hits = {} if self.ranking is None else self.ranking.hits_within
        return {k: found / max(1, self.outcomes.true.nnz) for k, found in hits.items()}

    @property
    def reliability(self) -> Reliability | None:
        return None if self.ranking is None else self.ranking.reliability

    @property
    def calibration_error(self) -> float | None:
        return None if self.reliability is None else self.reliability.error

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        """95% bootstrap intervals of accuracy and of micro and macro precision, recall and F1."""
        return intervals_of(self.outcomes)

    @cached_property
    def per_class(self) -> list[ClassFigures]:
        """The figures of each class that is true or predicted somewhere."""
        counts = self.outcomes.counts
        ranked = np.full((2, len(counts.true)), None)
        if self.ranking is not None:
            by_class, present = self.ranking.by_class, counts.true > 0
            ranked[0, present] = ratio(by_class.break_even_hits(), counts.true)[present]
            ranked[1, present] = by_class.interpolated_precision().mean(axis=1)[present]
        shares = counts.precision(None), counts.recall(None), counts.f_score(None)
        columns = self.outcomes.classes, *shares, counts.true, counts.predicted, *ranked
        shown = counts.true + counts.predicted > 0
        return list(map(ClassFigures, *(column[shown].tolist() for column in columns)))

    @cached_property
    def confusion_matrix(self) -> ConfusionMatrix:
        return self.outcomes.confusions()

    def confusions(self, limit: int | None = None) -> list[Confusion]:
        """The pairs of different classes that were confused, the most frequent first."""
        cells = self.confusion_matrix
        shown = np.flatnonzero(cells.true != cells.predicted)[:limit]
        true, predicted = cells.classes[cells.true[shown]], cells.classes[cells.predicted[shown]]
        return list(map(Confusion, true.tolist(), predicted.tolist(), cells.counts[shown].tolist()))

    @cached_property
    def mistakes(self) -> list[Mistake]:
        """The 30 most confident mistakes. Texts that only miss labels come last."""
        outcomes, given = self.outcomes, self.outcomes.predicted
        certainty = np.full(given.nnz, np.nan) if self.ranking is None else self.ranking.certainty
        wrong = np.flatnonzero((given + outcomes.hits).data == 1)
        wrong = wrong[np.argsort(-certainty[wrong], kind="stable")]
        rows, first = np.unique(row_numbers(given)[wrong], return_index=True)
        surest = {rows[i]: wrong[first[i]] for i in np.argsort(first)[:N_MISTAKES]}
        only_missed = np.setdiff1d(np.flatnonzero(~outcomes.right), rows, assume_unique=True)

        def labels(marks: Matrix, start: int, stop: int) -> list[Labels]:
            return outcomes.classes[marks.indices[start:stop]].tolist()

        def mistake(row: int) -> Mistake:
            true, predicted = (labels(m, *m.indptr[row : row + 2]) for m in (outcomes.true, given))
            label = confidence = None
            if (place := surest.get(row)) is not None:
                label = labels(given, place, place + 1)[0]
                confidence = float(certainty[place]) if np.isfinite(certainty[place]) else None
            return Mistake(int(self.sample.rows[row]), true, predicted, label, confidence)

        return [mistake(row) for row in [*surest, *only_missed[: N_MISTAKES - len(surest)]]]

    def quote(self, texts: TextInput) -> None:
        """Keeps the texts of the mistakes, for the page."""
        rows = [mistake.row for mistake in self.mistakes]
        self.quoted = dict(zip(rows, texts[np.array(rows, np.int64)].to_list(), strict=True))

    def paired_test(
        self,
        other: "Figures",
        measure: str | None = None,
        *,
        n_resamples: int = 2000,
        random_state: int | None = 0,
    ) -> PairedTest:
        """Whether this model and another differ on the same texts by more than chance.

        The default measure is accuracy, or micro F1 for multi-label data.
        """
        theirs = other.outcomes.over(self.outcomes.classes)
        ours = self.outcomes.over(theirs.classes)
        same_rows = np.array_equal(self.sample.rows, other.sample.rows)
        if not same_rows or (ours.true != theirs.true).nnz:
            raise InputError(
                "The two reports have different true labels. A paired test needs the same texts, "
                "in the same order and with the same `unlabelled` parameter."
            )
        measure = measure or ("micro_f1" if self.multilabel else "accuracy")
        return paired_test_of(self.outcomes, other.outcomes, measure, n_resamples, random_state)

    def to_dict(self) -> Json:
        """The figures as plain values for strict JSON, with the 100 most frequent confusions."""
        names = ["n_texts", "multilabel", "unlabelled", *MEASURES, "break_even"]
        names += ["eleven_point_precision", "hierarchical_f1", "calibration_error"]
        return {name: getattr(self, name) for name in names} | {
            "precision_at": {str(k): self.precision_at.get(k) for k in CUTS},
            "recall_at": {str(k): self.recall_at.get(k) for k in CUTS},
            "intervals": {name: list(ends) for name, ends in self.intervals.items()},
            **({"coverage": self.coverage.to_dict()} if self.coverage else {}),
            "unseen_labels": list(self.unseen_labels),
            "per_class": [figures._asdict() for figures in self.per_class],
            "confusions": [confusion._asdict() for confusion in self.confusions(100)],
            "mistakes": [mistake._asdict() for mistake in self.mistakes],
        }
