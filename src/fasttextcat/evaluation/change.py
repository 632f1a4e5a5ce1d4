"""A new model beside an old one, on the same texts."""

import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fasttextcat._base.arrays import Json
from fasttextcat._base.display import Block, Heading, Hint, Table, counted
from fasttextcat._data.labels import class_array
from fasttextcat.evaluation.figures import Figures
from fasttextcat.evaluation.regression import RISK, ClassChange, class_changes, is_real_loss
from fasttextcat.evaluation.rendering import wording
from fasttextcat.evaluation.rendering.shown import Shown
from fasttextcat.metrics.outcomes import Measure
from fasttextcat.metrics.resampling import PairedTest

if TYPE_CHECKING:
    import pandas as pd

_CLASSES_SHOWN = 10
_MOST_CLASSES_SHOWN = 50


@dataclass(frozen=True, repr=False)
class ModelChange(Shown):
    """How a new model differs from an old one on the same texts, as `Report.against` returns it.

    Attributes
    ----------
    new, old : Report
        The two models' reports.
    test : PairedTest
        The paired test of the main measure. Its `first` is the new model's value, and its
        `difference` is negative for a loss.
    per_class : list of ClassChange
        Every class: those that are worse first, and then by their loss of F1.
    worse_classes : list of ClassChange
        The classes whose loss counts as a regression.
    is_worse : bool
        Whether the new model is a regression, as a whole or in any class.
    verdict : str
        That finding and its reason, in words.
    """

    new: Figures
    old: Figures
    test: PairedTest
    per_class: list[ClassChange]

    @property
    def worse_classes(self) -> list[ClassChange]:
        """The classes whose loss counts as a regression."""
        return [one for one in self.per_class if one.is_worse]

    @property
    def is_worse(self) -> bool:
        """Whether the new model is a regression, as a whole or in any class."""
        return is_real_loss(self.test) or bool(self.worse_classes)

    @property
    def verdict(self) -> str:
        """Whether the new model is worse, and why, in words."""
        places = ["overall"] * is_real_loss(self.test)
        if worse := self.worse_classes:
            names = wording.some_of([one.label for one in worse])
            places.append(f"in {counted(len(worse), 'class')}: {names}")
        if places:
            return f"The new model is worse {', and '.join(places)}.".replace(", ....", ", ...")
        if self.test.p_value >= RISK:
            return "No regression found: chance could explain any overall difference."
        if self.test.difference > 0:
            return "No regression found: the new model is better overall."
        return "No regression found: the overall loss is real, but too small to count."

    def to_dict(self) -> Json:
        """Return the findings as plain values, for `json.dumps`.

        Returns
        -------
        dict
            `is_worse`, `verdict`, the `measure` with its `old` and `new` values, their
            `difference` and `p_value`, the labels of the `worse_classes`, and `per_class`.
        """
        measure, new, old, difference, p_value = self.test
        return {
            "is_worse": self.is_worse,
            "verdict": self.verdict,
            "measure": measure,
            "old": old,
            "new": new,
            "difference": difference,
            "p_value": p_value,
            "worse_classes": [one.label for one in self.worse_classes],
            "per_class": [one._asdict() for one in self.per_class],
        }

    def to_frame(self) -> "pd.DataFrame":
        """Return `per_class` as a table. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each class, with the attributes of `ClassChange` as its columns.
        """
        import pandas as pd

        return pd.DataFrame(self.per_class, columns=ClassChange._fields)

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Write the new model's page, as `Report.save_html` does, with this comparison on top.

        Parameters
        ----------
        path : str or path-like
            The file to write.
        """
        from fasttextcat.evaluation.rendering.page import save_page

        save_page(self.new, path, self.__blocks__(), self.is_worse)

    def __blocks__(self) -> list[Block]:
        measure, new, old, difference, p_value = self.test
        blocks: list[Block] = [Heading(self.verdict)]
        if self.old.model_name:
            blocks.append(f"Old model: {self.old.model_name}")
        blocks.append(
            f"{wording.title_of(measure)} went from {old:.4f} to {new:.4f} ({difference:+.4f}) on "
            f"{counted(self.new.n_texts, 'text')}. The paired test's p-value is {p_value:.2g}."
        )
        for name, report in ("old model", self.old), ("new model", self.new):
            blocks += filter(None, [wording.coverage_summary(report, name)])
        fallen = [one for one in self.per_class if one.new_f1 < one.old_f1]
        shown = fallen[: min(max(_CLASSES_SHOWN, len(self.worse_classes)), _MOST_CLASSES_SHOWN)]
        if not shown:
            return [*blocks, "No class lost any F1."]
        titles = ["Class", "Clearly worse", "Old F1", "New F1", "Change", "Texts", "p-value"]
        hint = (
            f"F1 fell in {len(fallen):,} of {counted(len(self.per_class), 'class')}. A class is "
            "clearly worse if it fell by over 0.05, and chance does not explain the fall."
        )
        return [*blocks, Table(titles, list(map(_cells, shown)), 2), Hint(hint)]

    def __repr__(self) -> str:
        measure, new, old, _, p_value = self.test
        figures = f"{measure}: {old:.4f} -> {new:.4f}, p_value={p_value:.2g}"
        return f"ModelChange(is_worse={self.is_worse}, {figures})"


def change_between(new: Figures, old: Figures, measure: Measure | None) -> ModelChange:
    alike = _spelled_as(old, new)
    test = new.paired_test(alike, measure)
    return ModelChange(
        new, old, test, class_changes(new.outcomes, alike.outcomes, new.unseen_labels)
    )


def _spelled_as(old: Figures, new: Figures) -> Figures:
    """The old figures, in which a class such as "Billing" or "7" is the new "billing" or 7."""
    from fasttextcat.io import clean_labels

    own, known = old.outcomes.classes.tolist(), new.outcomes.classes.tolist()
    classes = clean_labels(own, known, label_case="merge")[0]
    if None in classes or len(set(classes)) < len(classes):
        return old
    outcomes = replace(old.outcomes, classes=class_array(classes))
    return replace(old, outcomes=outcomes)


def _cells(one: ClassChange) -> list[str]:
    finding = ("yes" if one.is_worse else "no") + " (not in the new model)" * one.is_dropped
    figures = f"{one.old_f1:.3f}", f"{one.new_f1:.3f}", f"{one.new_f1 - one.old_f1:+.3f}"
    return [str(one.label), finding, *figures, f"{one.support:,}", f"{one.p_value:.2g}"]
