"""Labels that are probably wrong, found by models that have not seen them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple, overload

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Floats, Label, Labels
from fasttextcat._base.display import Heading, Table, as_html
from fasttextcat._base.estimator import Params
from fasttextcat._base.inputs import (
    LabelsLike,
    LearnerLike,
    TextsLike,
)
from fasttextcat._data.labels import UNLABELLED
from fasttextcat._data.targets import Targets
from fasttextcat.classifier import as_classifier, trainer_for
from fasttextcat.features.copies import conflicting_copies
from fasttextcat.learners.svm import LinearSVM
from fasttextcat.model_selection.splitting import CV, Splits, model_first_or_last
from fasttextcat.pipeline.trainer import FoldFit

_COST = 0.5  # below the default, so that wrong labels mislead the model less
if TYPE_CHECKING:
    import pandas as pd

_SUSPECTS_SHOWN = 20
_SUSPECTS_PER_BATCH = 1024


class Suspect(NamedTuple):
    """One text's label, and how doubtful it is.

    Attributes
    ----------
    row : int
        The text's position.
    label : label or list of labels
        As it was given.
    suggested : label or list of labels
        The likeliest other label. For multi-label data, the list with one label added or removed.
    score : float
        Higher is more doubtful. Above 0, the model prefers the suggestion.
    """

    row: int
    label: Labels  # as given; for multi-label data, a list
    suggested: Labels  # the likeliest other label; for multi-label data, the list with one change
    score: float  # higher is more doubtful; above 0, the model prefers the suggestion


class Conflict(NamedTuple):
    """Texts with the same tokens, but not the same label.

    Attributes
    ----------
    rows : list of int
        The texts' positions.
    labels : list
        The label of each.
    """

    rows: list[int]
    labels: list[Labels]


@dataclass(frozen=True, eq=False, repr=False)
class Suspects(Sequence[Suspect]):
    """A `Suspect` for every text that could be held out, the most doubtful first.

    Many disputed labels are the model's own errors, so read from the top and stop when the labels
    look right.

    Attributes
    ----------
    rows : ndarray of int
        The texts' positions, in that order.
    scores : ndarray of float
        The score of each of `rows`.
    conflicts : list of Conflict
        Each set of texts with the same tokens but different labels.
    unchecked : list of int
        Labelled rows that could not be held out, such as a class's only example, which is often a
        typing error.
    """

    rows: Array
    scores: Floats
    conflicts: list[Conflict]
    unchecked: list[int]  # labelled rows that were never held out, such as a class's only one
    _labels: list[Labels]  # of all rows
    _contradicting: Array  # for each of `rows`, the class that most contradicts its label

    def __setstate__(self, state: Params) -> None:
        if old := state.pop("_targets", None):  # release 0.1.0 kept codes
            targets = Targets(old.classes, old.groups, old.weights, old.label_sets)
            state["_labels"] = targets.labels()
            state["_contradicting"] = old.classes[state.pop("_rivals")]
        vars(self).update(state)

    @property
    def n_disputed(self) -> int:
        """The texts for which the model prefers the suggestion to the label."""
        return int(np.count_nonzero(self.scores > 0))

    def to_frame(self) -> pd.DataFrame:
        """Return the texts as a table, most doubtful first. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            The columns are `row`, `label`, `suggested` and `score`.
        """
        import pandas as pd

        return pd.DataFrame(list(self), columns=Suspect._fields)

    def _repr_html_(self) -> str:
        rows = [[*map(str, one[:3]), f"{one.score:.2f}"] for one in self[:_SUSPECTS_SHOWN]]
        heading = Heading(f"Labels that the model disputes: {self.n_disputed:,} of {len(self):,}")
        return as_html([heading, Table(["Row", "Label", "Suggested", "Score"], rows, 3)])

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, rank: int) -> Suspect: ...
    @overload
    def __getitem__(self, rank: slice) -> list[Suspect]: ...
    def __getitem__(self, rank: int | slice) -> Suspect | list[Suspect]:
        return self._at(rank) if isinstance(rank, slice) else self._at([rank])[0]

    def __iter__(self) -> Iterator[Suspect]:
        for start in range(0, len(self), _SUSPECTS_PER_BATCH):
            yield from self[start : start + _SUSPECTS_PER_BATCH]

    def _at(self, ranks: slice | list[int]) -> list[Suspect]:
        rows = self.rows[ranks]
        labels = list(map(self._labels.__getitem__, rows.tolist()))
        suggested = self._contradicting[ranks].tolist()
        if labels and isinstance(labels[0], list):
            suggested = list(map(_toggled, labels, suggested))
        return list(map(Suspect, rows.tolist(), labels, suggested, self.scores[ranks].tolist()))

    def __repr__(self) -> str:
        return f"Suspects(n_disputed={self.n_disputed}, n_conflicts={len(self.conflicts)})"


def suspect_labels(
    texts: TextsLike,
    labels: LabelsLike,
    model: LearnerLike | None = None,
    cv: CV = 5,
    *,
    groups: LabelsLike | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Suspects:
    """Rank the labels by how strongly held-out scores contradict them.

    Each text is scored by a model that has seen neither it nor its copies.

    Parameters
    ----------
    texts : iterable of str, or a table
        In any form that `TextClassifier.fit` takes.
    labels : array-like
        A label, or a list of labels, for each text.
    model : TextClassifier or learner, optional
        By default, a linear SVM with `C=0.5` and balanced classes.
    cv : int, splitter or iterable, default=5
        The number of folds, a scikit-learn splitter, or pairs of training and test rows.
    groups : array-like, optional
        Rows of one group are held out together.
    random_state : int or None, default=0
        Seeds the folds.
    n_jobs : int, optional
        The most threads to use. By default, every CPU.

    Returns
    -------
    Suspects
    """
    texts, labels, model = model_first_or_last(texts, labels, model)
    model = as_classifier(LinearSVM(_COST, class_weight="balanced") if model is None else model)
    with threads.thread_limit(n_jobs), threads.thread_limit(model.n_jobs):
        splits = Splits(
            texts,
            labels,
            trainer := trainer_for(model),
            cv,
            groups,
            random_state,
            keeps_classes=True,
        )
        targets, has_margins = splits.targets, trainer.learner.traits.has_margins

        def judge(fit: FoldFit) -> list[tuple[Array, Array, Floats]]:
            return [
                (rows, *_contradictions(scores, targets.take(rows), has_margins))
                for rows, scores, _ in fit.scores()
            ]

        parts = chain.from_iterable(splits.out_of_fold(trainer, judge))
    rows, others, leads = map(np.concatenate, zip(*parts, strict=True))
    order = np.lexsort((rows, -leads))
    order = order[np.sort(np.unique(rows[order], return_index=True)[1])]  # splits may overlap
    is_unchecked = targets.codes != UNLABELLED
    is_unchecked[rows] = False
    unchecked = np.flatnonzero(is_unchecked).tolist()
    labelled = targets.labels()
    conflicts = [
        Conflict(copies.tolist(), [labelled[row] for row in copies])
        for copies in conflicting_copies(splits.corpus(trainer), targets)
    ]
    contradicting = targets.classes[others[order]]
    return Suspects(rows[order], leads[order], conflicts, unchecked, labelled, contradicting)


def _contradictions(scores: Floats, targets: Targets, has_margins: bool) -> tuple[Array, Floats]:
    """For each row, the class that most contradicts its labels, and by how much."""
    rows = np.arange(len(scores))
    if targets.multilabel or targets.n_outputs == 1:
        against = -scores * targets.signs(slice(0, targets.n_outputs))
        worst = against.argmax(axis=1)
        return worst if targets.multilabel else 1 - targets.codes, against[rows, worst]
    own = scores[rows, targets.codes]
    leads = scores - own[:, None]
    leads[rows, targets.codes] = -np.inf
    suspicions = leads.max(axis=1)
    if has_margins:  # a text between two classes is hard; one that its own rejects is mislabelled
        suspicions += 2 * np.maximum(1 - own, 0) * (suspicions > 0)
    return leads.argmax(axis=1), suspicions


def _toggled(labels: list[Labels], label: Label) -> list[Labels]:
    return [other for other in labels if other != label] if label in labels else [*labels, label]
