"""Columns of users' labels as sparse matrices over one list of classes."""

from dataclasses import dataclass, replace

import numpy as np

from fasttextcat._base.arrays import Array, Label, Labels, Mask, Matrix
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.label_layouts import label_names
from fasttextcat._data.labels import (
    UNLABELLED,
    ancestors,
    as_column,
    as_label_column,
    check_separator,
    class_array,
    encode_labels,
    holds_label_sets,
    label_set_rows,
)
from fasttextcat._data.matrices import as_rows, keep_values
from fasttextcat.errors import InputError


@dataclass(frozen=True)
class LabelMatrix:
    """Each text's labels: none, one or several."""

    classes: Array
    marks: Matrix  # CSR [text, class] of ones
    missing: Mask  # the texts whose label is None, as opposed to an empty list
    multilabel: bool

    def __len__(self) -> int:
        return len(self.missing)

    def take(self, rows: Array) -> "LabelMatrix":
        return replace(self, marks=self.marks[rows], missing=self.missing[rows])

    def with_ancestors(self, separator: str) -> "LabelMatrix":
        """The labels in which each `a/b/c` brings `a/b` and `a` with it."""
        check_separator(separator)
        paths = [[*ancestors(label, separator), label] for label in self.classes.tolist()]
        nodes = label_matrix(paths)
        reached = self.marks @ nodes.marks
        marks = ones_at(reached.indptr, reached.indices, len(nodes.classes))
        return replace(self, classes=nodes.classes, marks=marks)

    def over(self, classes: Array) -> "LabelMatrix":
        """The same labels, with `classes` as the first columns and any others after them."""
        ours, theirs = self.classes.tolist(), classes.tolist()
        if ours == theirs and list(map(type, ours)) == list(map(type, theirs)):
            return replace(self, classes=class_array(theirs))
        column_of = {_key(label): column for column, label in enumerate(theirs)}
        if len(column_of) < len(theirs):
            raise InputError("The classes hold a label twice. Give each class once.")
        unknown = [label for label in ours if _key(label) not in column_of]
        _refuse_other_types(unknown, theirs, len(ours))
        column_of |= {_key(label): len(theirs) + i for i, label in enumerate(unknown)}
        columns = np.array([column_of[_key(label)] for label in ours], np.int32)
        marks = ones_at(self.marks.indptr, columns[self.marks.indices], len(column_of))
        return replace(self, classes=class_array(theirs + unknown), marks=marks)


def as_classes(classes: Labels) -> Array:
    """A list of classes in the order given."""
    distinct, codes = encode_labels(as_column(classes))
    if (codes == UNLABELLED).any():
        raise InputError("The classes hold a missing value (None or NaN). Remove it.")
    return distinct[codes]


def label_matrix(labels: Labels, classes: Labels = None) -> LabelMatrix:
    """From labels, lists of labels or a matrix of 0 and 1. `classes` become the first columns."""
    if labels is None:
        raise InputError("The labels are None. Give one label, or one list of labels, per text.")
    order = None if classes is None else as_classes(classes)
    column = labels if hasattr(labels, "tocsr") else as_label_column(labels)
    if getattr(column, "ndim", 1) == 2:
        return _from_indicators(column, order, label_names(labels))
    if holds_label_sets(column):
        distinct, rows, missing = label_set_rows(column)
        found = LabelMatrix(
            distinct, ones_at(rows.indptr, rows.indices, len(distinct)), missing, True
        )
    else:
        distinct, codes = encode_labels(column)
        missing = codes == UNLABELLED
        starts = np.arange(len(codes) + 1, dtype=np.int32)
        if missing.any():
            starts, codes = np.r_[0, np.cumsum(~missing)], codes[~missing]
        found = LabelMatrix(distinct, ones_at(starts, codes, len(distinct)), missing, False)
    return found if order is None else found.over(order)


def shared_classes(y_true: Labels, y_pred: Labels, classes: Labels) -> Labels:
    """The given classes, or else a frame's names, which hold for a bare matrix beside it."""
    return (label_names(y_true) or label_names(y_pred)) if classes is None else classes


def label_rows(classes: Array, rows: Rows, multilabel: bool) -> LabelMatrix:
    """From each text's class codes."""
    marks = ones_at(rows.indptr, rows.indices, len(classes))
    return LabelMatrix(classes, marks, np.zeros(len(rows), bool), multilabel)


def true_labels(labels: Labels, classes: Labels = None) -> LabelMatrix:
    """As `label_matrix`, for labels that must all be there."""
    truth = label_matrix(labels, classes)
    if len(truth) == 0:
        raise InputError("There are no labels, so there is nothing to measure.")
    if len(missing := np.flatnonzero(truth.missing)):
        raise InputError(
            f"{len(missing):,} true label(s) are missing (None or NaN), the first in row "
            f"{missing[0]}. Drop those rows, or use Report.from_predictions(unlabelled=...)."
        )
    return truth


def check_lengths(n_labels: int, n_others: int, others: str) -> None:
    if n_labels != n_others:
        raise InputError(
            f"There are {n_labels:,} labels but {n_others:,} {others}. Give one label, or one "
            "list of labels, for each."
        )


def ones_at(starts: Array, columns: Array, n_columns: int) -> Matrix:
    """A CSR matrix of ones. A column that a row lists twice counts once."""
    from scipy.sparse import csr_array

    ones = np.ones(len(columns), np.int64)
    marks = csr_array((ones, columns, starts), (len(starts) - 1, n_columns))
    if not marks.has_canonical_format:
        marks = marks.copy()
        marks.sum_duplicates()
        marks.data[:] = 1
    return marks


def row_numbers(marks: Matrix) -> Array:
    """The row of each stored value."""
    return np.repeat(np.arange(marks.shape[0]), np.diff(marks.indptr))


def _from_indicators(
    indicators: Matrix, classes: Array | None, names: list[str] | None = None
) -> LabelMatrix:
    """Named columns are matched by name, unless the classes are mere positions."""
    if names and (classes is None or classes.tolist() != list(range(len(classes)))):
        found = _from_indicators(indicators, class_array(names))
        if classes is not None and (absent := set(classes.tolist()) - set(names)):
            raise InputError(
                f"The labels have no column {min(absent, key=str)!r}. Their columns are "
                f"{names!r:.200}; give one of 0 and 1 for each class."
            )
        return found if classes is None else found.over(classes)
    rows = as_rows(indicators)
    classes = np.arange(rows.n_terms) if classes is None else classes
    if rows.n_terms != len(classes) or not np.isin(rows.data, (0, 1)).all():
        raise InputError(
            f"A matrix of labels must hold 0 and 1, in one column for each of the "
            f"{len(classes):,} classes. This one has {rows.n_terms:,} columns."
        )
    ones = keep_values(rows, rows.data != 0)
    marks = ones_at(ones.indptr, ones.indices, rows.n_terms)
    return LabelMatrix(classes, marks, np.zeros(rows.n_rows, bool), multilabel=True)


def _key(label: Label) -> tuple[bool, Label]:
    return isinstance(label, bool), label  # True equals 1, but is another class


def _kind(label: Label) -> str:
    return "string" if isinstance(label, str) else "bool" if isinstance(label, bool) else "number"


def _meaning(label: Label) -> Label:
    """One value for 7, 7.0, "7" and "007", and another for True, "true" and 1."""
    if not isinstance(label, str):
        return label
    try:
        return float(label)
    except ValueError:
        return {"true": 1, "false": 0}.get(label.lower(), label)


def _refuse_other_types(unknown: list[Label], classes: list[Label], n_labels: int) -> None:
    kinds = set(map(_kind, classes))
    suspects = [label for label in unknown if _kind(label) not in kinds]
    twins = {_meaning(label): label for label in classes} if suspects else {}
    for label in suspects:
        if (twin := twins.get(_meaning(label))) is not None:
            raise InputError(
                f"The label {label!r} is a {_kind(label)} but the class {twin!r} is a "
                f"{_kind(twin)}, so they would never match. Convert the labels to one type."
            )
    if classes and 0 < len(suspects) == n_labels:
        raise InputError(
            f"Every label, such as {suspects[0]!r}, is of another type than the classes, such as "
            f"{classes[0]!r}. Give the labels as they were in training."
        )
