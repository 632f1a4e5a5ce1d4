"""What a learner is asked to learn."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import NamedTuple

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import (
    Array,
    ClassWeight,
    Codes,
    Doubles,
    Floats,
    Label,
    Labels,
    SampleWeight,
)
from fasttextcat._base.parameters import check_number
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.label_layouts import joined_label, label_names
from fasttextcat._data.labels import (
    UNLABELLED,
    as_label_column,
    as_sets,
    class_array,
    encode_label_sets,
    encode_labels,
    holds_label_sets,
    label_lists,
)
from fasttextcat._data.matrices import as_sample_weights, multiply, rows_of_ones
from fasttextcat._data.outputs import count_outputs
from fasttextcat.errors import InputError, LabelWarning

MAX_CLASSES = 1_000_000


class TextFacts(NamedTuple):
    """For each row, what its text says about holding it out."""

    copies: Codes  # one number for a text, its copies and its near copies
    groups: Codes  # one number for rows that share a fold: copies, and the user's groups
    lengths: Array  # in tokens


@dataclass(frozen=True)
class Targets:
    """Each row's classes and weight.

    Rows with the same labels have the same code. With one label a row, it is the class's position.
    With several, `label_sets` lists each code's classes; a codeword is such a list too, so
    whatever is counted per code is counted once. In a subset of rows a class may have no row.
    """

    classes: Array
    codes: Codes  # UNLABELLED for a row without a label
    sample_weight: Doubles
    label_sets: Rows | None = None
    are_codewords: bool = False  # the label sets stand for exclusive classes
    came_as_matrix: bool = False  # of 0 and 1, which is then the form of the answers too
    output_costs: Floats | None = None  # [negative or positive, output]: factors on the loss
    texts: TextFacts | None = None  # None for the rows of a matrix
    are_templates: bool = False  # copies are held out like any rows, so new texts are not measured

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def multilabel(self) -> bool:
        return self.label_sets is not None

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def n_codes(self) -> int:
        return self.n_classes if self.label_sets is None else self.label_sets.n_rows

    @property
    def n_outputs(self) -> int:
        return count_outputs(self.n_classes, self.multilabel)

    def take(self, rows: Array) -> Targets:
        texts = self.texts and TextFacts(*(facts[rows] for facts in self.texts))
        codes, weights = self.codes[rows], self.sample_weight[rows]
        return replace(self, codes=codes, sample_weight=weights, texts=texts)

    def labelled(self) -> Targets:
        return self.take(np.flatnonzero(self.codes != UNLABELLED))

    def recoded(self, label_sets: Rows) -> Targets:
        """Multi-label targets in which each code has the outputs in its row of `label_sets`."""
        outputs, are_codewords = np.arange(label_sets.n_terms), not self.multilabel
        return replace(self, classes=outputs, label_sets=label_sets, are_codewords=are_codewords)

    def labels(self) -> list[Labels]:
        """Each row's label, or list of labels. An unlabelled row has None, or an empty list."""
        if self.multilabel:
            return label_lists(self.classes, self.membership())
        return list(np.array([*self.classes.tolist(), None], object)[self.codes])

    def membership(self) -> Rows:
        """For each row, its classes. An unlabelled row has none."""
        labelled = self.codes != UNLABELLED
        rows = rows_of_ones(labelled, self.codes[labelled], self.n_codes)
        return rows if self.label_sets is None else csr.multiply(rows, self.label_sets)

    @cached_property
    def _codes_of_class(self) -> Rows:
        assert self.label_sets is not None
        return csr.transpose(self.label_sets)

    def signs(self, outputs: slice) -> Floats:
        """[row, output]: 1 where the row is a positive example of the output, else -1."""
        wanted = np.arange(self.n_outputs)[outputs]
        table = np.full((self.n_codes, len(wanted)), -1, np.float32)
        if self.multilabel:
            positives = self._codes_of_class.take(wanted)
            table[positives.indices, positives.row_numbers()] = 1
        else:
            table[wanted + (self.n_outputs == 1), np.arange(len(wanted))] = 1
        return table.take(self.codes, axis=0)

    def code_sums(self, rows: Rows, presence: bool = False) -> Rows:
        """[code, term]: the weighted sum of the code's rows, or of the rows holding the term."""
        by_row = replace(self, classes=np.arange(self.n_codes), label_sets=None).membership()
        weighted = by_row.with_data(self.sample_weight[self.codes != UNLABELLED])
        members = csr.transpose(weighted)
        n_runs = len(threads.split(len(rows), rows.work // 8, 1)) // self.n_codes
        if n_runs < 2 or not (presence and np.isin(members.data, (0, 1)).all()):
            return multiply(members, rows, presence)
        # Counts come out the same in any order, so more threads than codes can share them.
        cuts = np.linspace(members.indptr[:-1], members.indptr[1:], n_runs, False, dtype=np.int64)
        runs = Rows(
            np.r_[cuts.T.ravel(), members.indptr[-1]], members.indices, members.data, len(rows)
        )
        owners = rows_of_ones([n_runs] * self.n_codes, np.arange(len(runs)), len(runs))
        return multiply(owners, multiply(runs, rows, presence))

    def sum_by_class(self, by_code: Rows) -> Rows:
        """[class, term] from [code, term]."""
        return csr.multiply(self._codes_of_class, by_code) if self.multilabel else by_code

    def class_sums(self, rows: Rows, presence: bool = False) -> Rows:
        return self.sum_by_class(self.code_sums(rows, presence))

    def class_totals(self) -> Doubles:
        """The weight of each class's rows."""
        by_code = np.bincount(self.codes + 1, self.sample_weight, self.n_codes + 1)[1:]
        if self.label_sets is None:
            return by_code.astype(np.float64)
        weights = by_code[self.label_sets.row_numbers()]
        return np.bincount(self.label_sets.indices, weights, self.n_classes).astype(np.float64)

    @property
    def labelled_weight(self) -> float:
        return float(self.sample_weight[self.codes != UNLABELLED].sum())

    def class_shares(self) -> Doubles:
        """Each class's share of the labelled rows' weight."""
        return self.class_totals() / (self.labelled_weight or 1)

    def class_factors(self, class_weight: ClassWeight) -> Doubles:
        """The factor on each class's rows that a `class_weight` parameter asks for."""
        if isinstance(class_weight, str) and class_weight == "auto":
            class_weight = None if self.multilabel else "balanced"  # labels have thresholds instead
        if class_weight is None:
            return np.ones(self.n_classes)
        if isinstance(class_weight, str) and class_weight == "balanced":
            totals, everything = self.class_totals(), self.sample_weight.sum()
            even = everything - totals if self.multilabel else everything / np.count_nonzero(totals)
            return np.divide(even, totals, out=np.ones(self.n_classes), where=totals * even > 0)
        if isinstance(class_weight, Real):
            check_number("class_weight", class_weight, 0, 1)
            return self.class_factors("balanced") ** float(class_weight)
        if not isinstance(class_weight, Mapping):
            raise InputError(
                "class_weight must be a dict, 'balanced', 'auto' or a number from 0 to 1: "
                f"{class_weight!r}."
            )
        classes = self.classes.tolist()
        for label, factor in class_weight.items():
            check_number(f"class_weight[{label!r}]", factor)
        if (unknown := class_weight.keys() - classes) and classes - class_weight.keys():
            raise InputError(f"class_weight names {unknown.pop()!r}, which is not a class.")
        return np.array([class_weight.get(label, 1.0) for label in classes], np.float64)


def as_targets(
    y: Labels,
    n_rows: int,
    sample_weight: SampleWeight = None,
    *,
    allow_unlabelled: bool = False,
    min_classes: int = 2,
    more_classes: Sequence[Label] = (),
) -> Targets:
    """Checked targets for `n_rows` rows. Lists of labels or an indicator matrix are multi-label."""
    column = as_label_column(y)
    if len(column) != n_rows:
        raise InputError(
            f"There are {n_rows:,} texts or rows but {len(column):,} labels: inconsistent numbers "
            "of samples. Give one label, or one list of labels, for each."
        )
    if n_rows == 0:
        raise InputError("There are no rows (0 samples) to learn from.")
    label_sets = None
    if holds_label_sets(column):
        classes, codes, label_sets = encode_label_sets(column)
        min_classes = min(min_classes, 1)
        if names := label_names(y):
            classes = class_array(names)
    else:
        classes, codes = encode_labels(column)
        _warn_of_joined(classes)
    if more_classes:
        classes, moved = encode_labels([*classes.tolist(), *more_classes])
        if label_sets is None:
            codes = np.where(codes == UNLABELLED, codes, moved[codes])
        else:
            sizes = np.diff(label_sets.indptr)
            label_sets = as_sets(rows_of_ones(sizes, moved[label_sets.indices], len(classes)))
    if not allow_unlabelled and len(missing := np.flatnonzero(codes == UNLABELLED)):
        raise InputError(
            f"{len(missing):,} label(s) are missing (None or NaN), the first in row {missing[0]}. "
            "Drop those rows, or use a learner for unlabelled texts, such as EM()."
        )
    if len(classes) < min_classes:
        found = f"only one class, {classes.tolist()[0]!r}" if len(classes) else "no class at all"
        raise InputError(f"The labels have {found}. Learning needs examples of at least two.")
    if len(classes) > MAX_CLASSES:
        raise InputError(f"The labels have {len(classes):,} classes; the limit is {MAX_CLASSES:,}.")
    weights, is_matrix = as_sample_weights(sample_weight, n_rows), getattr(column, "ndim", 1) == 2
    return Targets(classes, codes, weights, label_sets, came_as_matrix=is_matrix)


def _warn_of_joined(classes: Array) -> None:
    if classes.dtype.kind in "OU" and (joined := joined_label(classes.tolist())):
        label, separator = joined
        warnings.warn(
            f"The label {label!r:.60} is learned as one class. If it is several labels, give "
            f"a list for each text, as label.split({separator!r}) does.",
            LabelWarning,
            stacklevel=5,
        )
