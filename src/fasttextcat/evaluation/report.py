"""A model's figures on labelled texts, and the ways to show them."""

from __future__ import annotations

import datetime
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, Self, TypeVar

from numpy.typing import ArrayLike

from fasttextcat._base.arrays import Array
from fasttextcat._base.display import Block, as_html
from fasttextcat._base.inputs import (
    LabelsLike,
)
from fasttextcat._base.parameters import check_choice
from fasttextcat.errors import InputError
from fasttextcat.evaluation.automation import Automation
from fasttextcat.evaluation.change import ModelChange, change_between
from fasttextcat.evaluation.coverage import ClassCoverage
from fasttextcat.evaluation.figures import Figures, quote
from fasttextcat.evaluation.ranking import Ranking
from fasttextcat.evaluation.records import ClassFigures, Confusion, Mistake
from fasttextcat.evaluation.rendering import sections
from fasttextcat.evaluation.rendering.shown import Shown
from fasttextcat.evaluation.sample import Sample, Unlabelled, checked_ids
from fasttextcat.metrics.label_matrix import check_lengths, label_matrix, shared_classes
from fasttextcat.metrics.outcomes import Measure, Outcomes
from fasttextcat.metrics.ranks import as_scores

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import RenderableType

__all__ = ["ClassFigures", "Confusion", "Mistake", "Report"]

_CLASSES_PRINTED = 50

AnyReport = TypeVar("AnyReport", bound="Report")


class Report(Figures, Shown):
    """A model's figures on labelled texts, as `evaluate` returns them.

    `print` shows them as tables, and a notebook as HTML, which quotes the texts of ten mistakes.
    A figure that needs scores or probabilities is None without them. Texts and classes are ranked
    by probability where there is one, and otherwise by score. Tied scores share their places, so
    no figure depends on the order of the rows.

    Attributes
    ----------
    accuracy : float
        The share of the texts whose label, or whole set of labels, is right.
    micro_precision, micro_recall, micro_f1 : float
        From the counts of all classes, pooled.
    macro_precision, macro_recall, macro_f1 : float
        The mean over the classes that are true or predicted somewhere. 0/0 counts as 0.
    main_measure : str
        "accuracy", or for multi-label data "micro_f1".
    intervals : dict of str to Interval
        The 95% bootstrap interval of each measure above, by its name.
    baseline : Baseline
        The score of giving every text the same answer.
    automation : list of Automation
        The share of the texts that can be answered at a precision of 0.7, 0.8, 0.9, 0.95 and
        0.99, with the threshold for each. It is empty without probabilities.
    coverage : Coverage or None
        What `classify` answers at a minimum probability, if the model has one or `evaluate` was
        given one. The other figures count every text.
    per_class : list of ClassFigures
        The figures of each class that is true or predicted somewhere.
    class_intervals : list of ClassIntervals
        Their 95% intervals, in the same order.
    confusion_matrix : ConfusionMatrix
        The cells that are not zero. Its `to_dense()` gives the whole matrix.
    mistakes : list of Mistake
        The 30 texts whose wrong label is most probable.
    mistake_ids : dict or None
        Their ids by their `row`, if ids were given.
    precision_at : dict of int to float
        For k of 1, 3 and 5, the mean share of true labels among a text's top k.
    recall_at : dict of int to float
        The share of the true labels that are in their text's top k: top-k accuracy, if each
        text has one label.
    hierarchical_f1 : float or None
        Micro F1 over the labels and their ancestors, if the labels are paths.
    calibration_error : float or None
        The mean gap between the top label's probability and how often it is true, over ten bins
        of equally many texts.
    reliability : Reliability or None
        Those bins.
    break_even : float or None
        The precision, and so the recall, when each class takes as many top-scored texts as it
        has true ones. The classes' hits are pooled.
    eleven_point_precision : float or None
        Each class's interpolated precision at recall 0, 0.1, ... 1, averaged over those levels
        and over the classes with a true text.
    n_texts : int
        The number of texts that were measured.
    multilabel : bool
        Whether a text may have several labels.
    unlabelled : dict of str to int
        How many texts without a label were "counted", and how many "skipped".
    unseen_labels : list
        The true labels that are not among the model's classes. They count as missed.
    model_name, data_name : str or None
        What the report calls the model and the test data. Set them to name your own.
    date : datetime.date or None
        The day of the measurement.
    sample, outcomes, ranking, quoted, explain, unanswerable
        The working data from which the figures are made. Their form may change in any release.

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> report = ftc.Report.from_predictions(["a", "a", "b", "b"], ["a", "b", "b", "b"])
    >>> report.accuracy, report.baseline.value
    (0.75, 0.5)
    >>> report.confusions()
    [Confusion(true='a', predicted='b', n_texts=1)]
    """

    @classmethod
    def from_predictions(
        cls,
        labels: LabelsLike,
        predictions: LabelsLike,
        scores: ArrayLike | None = None,
        *,
        probabilities: ArrayLike | None = None,
        classes: LabelsLike | None = None,
        unlabelled: Unlabelled = "auto",
        separator: str | None = None,
        ids: Iterable[object] | None = None,
    ) -> Self:
        """Make a report from any classifier's output.

        Parameters
        ----------
        labels : array-like
            The true label of each text, a list of labels for each, or a matrix of 0 and 1.
        predictions : array-like
            The answers, in the same form. None is no answer, which costs recall but not precision.
        scores : array-like of shape (n_texts, n_classes), optional
            What texts and classes are ranked by. Two classes need only the second's column.
        probabilities : array-like of shape (n_texts, n_classes), optional
            They add the figures on automation and calibration, and stand in for missing scores.
        classes : array-like, optional
            The class of each of those columns. The default is the sorted labels.
        unlabelled : {"auto", "count", "skip"}, default="auto"
            What to do with texts that have no true label, as in `evaluate`.
        separator : str, optional
            What divides labels that are paths. It adds `hierarchical_f1`.
        ids : iterable, optional
            An id for each text, by which the report names its mistakes.

        Returns
        -------
        Report
        """
        classes = shared_classes(labels, predictions, classes)
        truth, answers = label_matrix(labels, classes), label_matrix(predictions, classes)
        check_lengths(len(truth), len(answers), "predictions")
        sample = Sample.of(truth, unlabelled)
        outcomes = Outcomes.aligned(sample.truth, answers.take(sample.rows))
        n_classes = len(truth.classes if classes is None else classes)

        def checked(values: ArrayLike, are_probabilities: bool) -> Array:
            values = as_scores(values, n_classes, are_probabilities)
            check_lengths(len(truth), len(values), "rows of scores")
            return values[sample.rows] if sample.n_skipped else values

        sure = None if probabilities is None else checked(probabilities, True)
        ranked = sure if scores is None else checked(scores, False)
        ranking = None
        if ranked is not None:
            ranking = Ranking.of(outcomes, lambda p: (ranked[p], None if sure is None else sure[p]))
        multilabel = answers.multilabel
        report = report_of(cls, sample, outcomes, ranking, multilabel, n_classes, separator)
        if ids is not None:
            quote(report, None, checked_ids(ids, len(truth)))
        return report

    def against(self, old: Report, measure: Measure | None = None) -> ModelChange:
        """Compare this model with an older one, and say whether it is a regression.

        It is one if any of these holds:

        - The measure fell by more than chance explains (a paired test's p-value is under 0.05),
          and by enough to matter: over 0.01, or over 5% of the old model's distance from 1.
        - A class's F1 fell by over 0.05, and the new model misses more of its texts, or gives
          its label to more wrong ones, than chance explains, given the number of classes.
        - The new model lacks a class of which the old one found three texts or more.

        The answers compared are those of `predict`, whatever the models' thresholds.

        Parameters
        ----------
        old : Report
            The old model's report on the same texts, in the same order. Neither model should have
            been trained on them. The two may have different classes.
        measure : str, optional
            The overall measure, as in `paired_test`. The default is accuracy, or micro F1 for
            multi-label data.

        Returns
        -------
        ModelChange
            The paired test, each class's change, and `is_worse`.

        Examples
        --------
        >>> import fasttextcat as ftc
        >>> labels = ["billing"] * 20 + ["shipping"] * 20
        >>> old = ftc.Report.from_predictions(labels, labels)
        >>> ftc.Report.from_predictions(labels, ["shipping", *labels[1:]]).against(old).is_worse
        False
        >>> new = ftc.Report.from_predictions(labels, ["shipping"] * 10 + labels[10:])
        >>> new.against(old).verdict
        "The new model is worse overall, and in 2 classes: 'billing', 'shipping'."
        """
        if not isinstance(old, Report):
            raise InputError(
                f"against takes the old model's report, not a {type(old).__name__}. "
                "Make one with evaluate(old_model, texts, labels)."
            )
        return change_between(self, old, measure)

    def to_frame(
        self,
        table: Literal["classes", "automation", "coverage", "confusions", "mistakes"] = "classes",
    ) -> pd.DataFrame:
        """Return one of the report's tables. This needs pandas.

        Parameters
        ----------
        table : {"classes", "automation", "coverage", "confusions", "mistakes"}, default="classes"
            Which one. The classes come worst first, with the ends of their intervals in columns
            such as `f1_low` and `f1_high`. The mistakes have `id` and `text`, if those are known.

        Returns
        -------
        pandas.DataFrame
            Its columns are the attributes of `ClassFigures`, `Automation`, `ClassCoverage`,
            `Confusion` or `Mistake`.
        """
        import pandas as pd

        check_choice(
            "table", table, ("classes", "automation", "coverage", "confusions", "mistakes")
        )
        if table == "automation":
            return pd.DataFrame(self.automation, columns=Automation._fields)
        if table == "coverage":
            rows = self.coverage.per_class if self.coverage else []
            return pd.DataFrame(rows, columns=ClassCoverage._fields)
        if table == "confusions":
            return pd.DataFrame(self.confusions(), columns=Confusion._fields)
        if table == "mistakes":
            wrong = [mistake.row for mistake in self.mistakes]
            known = {"id": self.mistake_ids, "text": self.quoted}
            more = {
                name: [by_row[row] for row in wrong] for name, by_row in known.items() if by_row
            }
            return pd.DataFrame(self.mistakes, columns=Mistake._fields).assign(**more)
        frame = pd.DataFrame(self.per_class, columns=ClassFigures._fields)
        for name in "precision", "recall", "f1":
            ends = [getattr(one, name) for one in self.class_intervals]
            frame[f"{name}_low"], frame[f"{name}_high"] = (
                [x.low for x in ends],
                [x.high for x in ends],
            )
        return frame.iloc[sections.worst_first(self)].reset_index(drop=True)

    def table(self, max_classes: int | None = _CLASSES_PRINTED) -> RenderableType:
        """Return the printed form, for a Rich console.

        Parameters
        ----------
        max_classes : int or None, default=50
            How many of the worst classes to list. None lists them all.

        Returns
        -------
        rich.console.RenderableType
        """
        from fasttextcat.evaluation.rendering.terminal import as_rich

        return as_rich(sections.for_terminal(self, max_classes))

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Write the report as one page with plots, which loads nothing. This needs the plot extra.

        The page quotes up to 1,200 characters from each of the `mistakes`, so share it as you
        would share those texts.

        Parameters
        ----------
        path : str or path-like
            The file to write.
        """
        from fasttextcat.evaluation.rendering.page import save_page

        save_page(self, path)

    def __blocks__(self) -> list[Block]:
        return sections.for_terminal(self, _CLASSES_PRINTED)

    def _repr_html_(self) -> str:
        return as_html(sections.for_notebook(self))

    def __repr__(self) -> str:
        figures = f"accuracy={self.accuracy:.4f}, micro_f1={self.micro_f1:.4f}"
        return f"Report(n_texts={self.n_texts}, {figures}, macro_f1={self.macro_f1:.4f})"


def report_of(
    kind: type[AnyReport],
    sample: Sample,
    outcomes: Outcomes,
    ranking: Ranking | None,
    multilabel: bool,
    n_known: int,
    separator: str | None,
) -> AnyReport:
    unseen = outcomes.classes[n_known:][outcomes.counts.true[n_known:] > 0].tolist()
    by_path = None if separator is None else outcomes.with_ancestors(separator).counts
    path_f1 = None if by_path is None else float(by_path.f_score("micro"))
    multilabel = multilabel or sample.truth.multilabel
    return kind(sample, outcomes, ranking, multilabel, unseen, path_f1, date=datetime.date.today())
