"""A model's figures on labelled texts."""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fasttextcat._base.arrays import Array, Doubles, Json, Label, Mask, Matrix
from fasttextcat._base.estimator import Params
from fasttextcat._data.texts import TextInput
from fasttextcat.decisions.explanation import Explanation
from fasttextcat.errors import InputError
from fasttextcat.evaluation.automation import PRECISIONS, Automation, RankedAnswers
from fasttextcat.evaluation.coverage import Coverage
from fasttextcat.evaluation.ranking import CUTS, Ranking
from fasttextcat.evaluation.records import (
    Baseline,
    ClassFigures,
    ClassIntervals,
    Confusion,
    Mistake,
)
from fasttextcat.evaluation.sample import Sample
from fasttextcat.metrics.label_matrix import row_numbers
from fasttextcat.metrics.outcomes import MEASURES, ConfusionMatrix, Measure, Outcomes, ratio
from fasttextcat.metrics.resampling import Interval, PairedTest, intervals_of, paired_test_of
from fasttextcat.metrics.scores import Reliability

N_MISTAKES = 30


def share_interval(parts: Array, wholes: Array) -> Doubles:
    """[share, low or high]: the exact 95% intervals of Clopper and Pearson."""
    from scipy.special import betaincinv

    low = np.where(parts > 0, betaincinv(np.maximum(parts, 1e-9), wholes - parts + 1, 0.025), 0)
    high = np.where(
        parts < wholes, betaincinv(parts + 1, np.maximum(wholes - parts, 1e-9), 0.975), 1
    )
    return np.c_[low, high]


@dataclass(eq=False, repr=False)
class Figures:
    """The figures of a `Report`, which describes them."""

    sample: Sample
    outcomes: Outcomes
    ranking: Ranking | None
    multilabel: bool
    unseen_labels: list[Label]
    hierarchical_f1: float | None
    quoted: dict[int, TextInput] = field(default_factory=dict)  # of the mistakes, by row
    explain: Callable[..., Explanation] | None = None
    coverage: Coverage | None = None
    model_name: str | None = None
    data_name: str | None = None
    date: datetime.date | None = None
    mistake_ids: dict[int, object] | None = None
    unanswerable: Mask | None = None  # the texts that `classify` leaves at any threshold

    def __setstate__(self, state: Params) -> None:
        renamed = {"_texts": "quoted"}  # release 0.1.0 hid these fields behind an underscore
        vars(self).update({renamed.get(key, key.lstrip("_")): x for key, x in state.items()})

    @property
    def accuracy(self) -> float:
        """The share of the texts whose label, or whole set of labels, is right."""
        return self._measured("accuracy")

    @property
    def micro_precision(self) -> float:
        """The share of all predicted labels that are true."""
        return self._measured("micro_precision")

    @property
    def micro_recall(self) -> float:
        """The share of all true labels that were predicted."""
        return self._measured("micro_recall")

    @property
    def micro_f1(self) -> float:
        """The harmonic mean of `micro_precision` and `micro_recall`."""
        return self._measured("micro_f1")

    @property
    def macro_precision(self) -> float:
        """The mean precision of the classes in `per_class`. 0/0 counts as 0."""
        return self._measured("macro_precision")

    @property
    def macro_recall(self) -> float:
        """The mean recall of the classes in `per_class`. 0/0 counts as 0."""
        return self._measured("macro_recall")

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the classes in `per_class`, so rare classes count as much as any."""
        return self._measured("macro_f1")

    @property
    def main_measure(self) -> Measure:
        """The name of the measure that comes first: accuracy, or for multi-label data micro F1."""
        return "micro_f1" if self.multilabel else "accuracy"

    @property
    def n_texts(self) -> int:
        """The number of texts that were measured, without those that were skipped."""
        return len(self.outcomes)

    @property
    def unlabelled(self) -> dict[str, int]:
        """How many texts without a label were counted, and how many skipped."""
        return {"counted": self.sample.n_unlabelled, "skipped": self.sample.n_skipped}

    @property
    def break_even(self) -> float | None:
        """The precision when each class takes as many top-scored texts as it has true ones."""
        return None if self.ranking is None else self.ranking.by_class.break_even()

    @property
    def eleven_point_precision(self) -> float | None:
        """Interpolated precision at recall 0, 0.1, ... 1, averaged over those and the classes."""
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
        """For k of 1, 3 and 5, the share of true labels in their text's top k (top-k accuracy)."""
        hits = {} if self.ranking is None else self.ranking.hits_within
        return {k: found / max(1, self.outcomes.true.nnz) for k, found in hits.items()}

    @property
    def reliability(self) -> Reliability | None:
        """For each tenth of the texts, the top label's probability and how often it is true."""
        return None if self.ranking is None else self.ranking.reliability

    @property
    def calibration_error(self) -> float | None:
        """The mean gap between the top label's probability and how often it is true."""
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
    def class_intervals(self) -> list[ClassIntervals]:
        """95% intervals of each class's precision, recall and F1, in the order of `per_class`."""
        counts = self.outcomes.counts
        shown = counts.true + counts.predicted > 0
        hits, true, predicted = counts.hits[shown], counts.true[shown], counts.predicted[shown]
        overlap = share_interval(hits, true + predicted - hits)  # F1 grows with this share
        ends = (
            share_interval(hits, predicted),
            share_interval(hits, true),
            2 * overlap / (1 + overlap),
        )
        columns = ([Interval(*pair) for pair in column.tolist()] for column in ends)
        return list(map(ClassIntervals, *columns))

    @cached_property
    def baseline(self) -> Baseline:
        """The score of giving every text the commonest test label, or the best set of labels."""
        true = self.outcomes.counts.true
        commonest = np.argsort(-true, kind="stable")[: None if self.multilabel else 1]
        commonest = commonest[true[commonest] > 0]
        hits, sizes = true[commonest].cumsum(), np.arange(1, len(commonest) + 1)
        wholes = (self.n_texts * sizes + true.sum()) / 2 if self.multilabel else self.n_texts
        values = np.r_[0, hits / wholes]
        labels = self.outcomes.classes[commonest[: values.argmax()]].tolist()
        return Baseline(labels, self.main_measure, float(values.max()))

    @cached_property
    def automation(self) -> list[Automation]:
        """What can be automated at precisions from 0.7 to 0.99. Empty without probabilities."""
        answers = ranked_answers(self)
        return [] if answers is None else list(map(answers.at, PRECISIONS))

    @cached_property
    def confusion_matrix(self) -> ConfusionMatrix:
        """The cells of the confusion matrix that are not zero. `to_dense()` gives them all."""
        return self.outcomes.confusions()

    def confusions(self, limit: int | None = None) -> list[Confusion]:
        """Return the pairs of different classes that were confused, the most frequent first.

        With multi-label data, each missed label is paired with each label that the same text
        got wrongly.

        Parameters
        ----------
        limit : int, optional
            The most pairs to return. By default, all.

        Returns
        -------
        list of Confusion
        """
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

        def labels(marks: Matrix, start: int, stop: int) -> list[Label]:
            return outcomes.classes[marks.indices[start:stop]].tolist()

        def mistake(row: int) -> Mistake:
            true, predicted = (labels(m, *m.indptr[row : row + 2]) for m in (outcomes.true, given))
            label = confidence = None
            if (place := surest.get(row)) is not None:
                label = labels(given, place, place + 1)[0]
                confidence = float(certainty[place]) if np.isfinite(certainty[place]) else None
            return Mistake(int(self.sample.rows[row]), true, predicted, label, confidence)

        return [mistake(row) for row in [*surest, *only_missed[: N_MISTAKES - len(surest)]]]

    def paired_test(
        self,
        other: "Figures",
        measure: Measure | None = None,
        *,
        n_resamples: int = 2000,
        random_state: int | None = 0,
    ) -> PairedTest:
        """Test whether this model and another differ on the same texts by more than chance.

        Accuracy gets McNemar's exact test. The other measures get a randomisation test, in which
        the models trade their answers for a random half of the texts. Both are two-sided.

        Parameters
        ----------
        other : Report
            The other model's report on the same texts, in the same order.
        measure : str, optional
            "accuracy", or "micro_" or "macro_" followed by "precision", "recall" or "f1". The
            default is accuracy, or micro F1 for multi-label data.
        n_resamples : int, default=2000
            The rounds of the randomisation test. Its smallest p-value is 1 / (n_resamples + 1).
        random_state : int or None, default=0
            The seed of those rounds.

        Returns
        -------
        PairedTest
            The `measure`, this model's value (`first`), the other's (`second`), their
            `difference` and the `p_value`.
        """
        theirs = other.outcomes.over(self.outcomes.classes)
        ours = self.outcomes.over(theirs.classes)
        same_rows = np.array_equal(self.sample.rows, other.sample.rows)
        if not same_rows or (ours.true != theirs.true).nnz:
            raise InputError(
                "The two reports have different true labels. A paired test needs the same texts, "
                "in the same order and with the same `unlabelled` parameter."
            )
        measure = measure or self.main_measure
        return paired_test_of(self.outcomes, other.outcomes, measure, n_resamples, random_state)

    def to_dict(self) -> Json:
        """Return the figures as plain values, for `json.dumps`.

        Returns
        -------
        dict
            The figures by the names of their attributes, with the 100 most frequent confusions.
            It holds none of the texts.
        """
        ids = self.mistake_ids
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
            "mistakes": [
                one._asdict() | ({"id": ids[one.row]} if ids else {}) for one in self.mistakes
            ],
            "baseline": self.baseline._asdict(),
            "automation": [level._asdict() for level in self.automation],
            "class_intervals": [
                {"label": figures.label} | {name: list(x) for name, x in ends._asdict().items()}
                for figures, ends in zip(self.per_class, self.class_intervals, strict=True)
            ],
        }

    def _measured(self, measure: Measure) -> float:
        return float(MEASURES[measure](self.outcomes.counts))


def ranked_answers(report: Figures) -> RankedAnswers | None:
    """The answers behind `automation` and its plot, or None without probabilities."""
    if report.ranking is None or report.reliability is None:
        return None
    given, certainty = report.outcomes.predicted, report.ranking.certainty
    right, kept = (given + report.outcomes.hits).data == 2, np.isfinite(certainty)
    if report.unanswerable is not None:
        kept &= ~report.unanswerable[row_numbers(given)]
    n_total = given.nnz if report.multilabel else report.n_texts
    return RankedAnswers(certainty[kept], right[kept], n_total)


def quote(report: Figures, texts: TextInput | None, ids: Sequence[object] | None = None) -> None:
    """Keeps the texts and the ids of the mistakes, out of all of them."""
    rows = [mistake.row for mistake in report.mistakes]
    if texts is not None:
        report.quoted = dict(zip(rows, texts[np.array(rows, np.int64)].to_list(), strict=True))
    if ids is not None:
        report.mistake_ids = {row: ids[row] for row in rows}
