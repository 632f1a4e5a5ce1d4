"""A model's figures on labelled texts, and the ways to show them."""

import os
from typing import TYPE_CHECKING, Self

from numpy.typing import ArrayLike

from fasttextcat._base.arrays import Array, Labels
from fasttextcat.evaluation.figures import ClassFigures, Confusion, Figures, Mistake
from fasttextcat.evaluation.ranking import Ranking
from fasttextcat.evaluation.sample import Sample, Unlabelled
from fasttextcat.metrics.label_matrix import check_lengths, label_matrix, shared_classes
from fasttextcat.metrics.outcomes import Outcomes
from fasttextcat.metrics.ranks import as_scores

if TYPE_CHECKING:
    from rich.console import RenderableType

__all__ = ["ClassFigures", "Confusion", "Mistake", "Report"]


class Report(Figures):
    """What `evaluate` returns. A figure that needs scores or probabilities is None without them."""

    @classmethod
    def from_predictions(
        cls,
        labels: Labels,
        predictions: Labels,
        scores: ArrayLike | None = None,
        *,
        probabilities: ArrayLike | None = None,
        classes: Labels = None,
        unlabelled: Unlabelled = "auto",
        separator: str | None = None,
    ) -> Self:
        """A report without a model. The other arguments are as in `evaluate`.

        `classes` names the columns of `scores` and `probabilities`; by default they are the sorted
        labels. Texts are ranked by the scores, or else by the probabilities.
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
        return cls.of_outcomes(sample, outcomes, ranking, answers.multilabel, n_classes, separator)

    @classmethod
    def of_outcomes(
        cls,
        sample: Sample,
        outcomes: Outcomes,
        ranking: Ranking | None,
        multilabel: bool,
        n_known: int,
        separator: str | None,
    ) -> Self:
        unseen = outcomes.classes[n_known:][outcomes.counts.true[n_known:] > 0].tolist()
        by_path = None if separator is None else outcomes.with_ancestors(separator).counts
        path_f1 = None if by_path is None else float(by_path.f_score("micro"))
        multilabel = multilabel or sample.truth.multilabel
        return cls(sample, outcomes, ranking, multilabel, unseen, path_f1)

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
