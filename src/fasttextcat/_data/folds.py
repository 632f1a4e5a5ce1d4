"""Splits of the training rows, for scores on rows that a model has not seen."""

from typing import NamedTuple

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Mask
from fasttextcat._data.labels import UNLABELLED
from fasttextcat._data.targets import Targets

NEVER_HELD_OUT = -1
_TEMPLATE_REPEATS, _FEW_TEMPLATES = 4, 10


class Fold(NamedTuple):
    """The positions of the rows to train on, and of those to test on."""

    train: Array
    test: Array


def split_into_folds(numbers: Codes) -> list[Fold]:
    """The folds for each row's fold number."""
    return [
        Fold(np.flatnonzero(numbers != fold), np.flatnonzero(numbers == fold))
        for fold in np.unique(numbers[numbers != NEVER_HELD_OUT])
    ]


def assign_folds(targets: Targets, n_folds: int, seed: int, keeps_classes: bool = False) -> Codes:
    """Each row's fold, with every class spread evenly and the rows of a group together.

    Multi-label rows are spread by their rarest label. Unlabelled rows are never held out. With
    `keeps_classes`, nor is a class's only group, so each training part has every class.
    """
    rows = np.flatnonzero((targets.codes != UNLABELLED) & (targets.sample_weight > 0))
    usable, folds = targets.take(rows), np.full(len(targets), NEVER_HELD_OUT, np.int32)
    leaders = np.arange(len(rows)) if usable.texts is None else first_rows(usable.texts.groups)
    sizes = np.bincount(leaders, minlength=len(rows))
    if not targets.multilabel:
        sizes[leaders[_irreplaceable(usable, leaders, keeps_classes)[usable.codes]]] = 0
    strata = _rarest_labels(usable) if targets.multilabel else usable.codes
    order = np.random.default_rng(seed).permutation(np.flatnonzero(sizes))
    order = order[np.lexsort((-sizes[order], strata[order]))]
    by_leader = np.full(len(rows), NEVER_HELD_OUT, np.int32)
    by_leader[order] = np.arange(len(order)) % n_folds
    folds[rows] = by_leader[leaders]
    return folds


def are_templates(targets: Targets) -> bool:
    """Whether the rows are a few texts many times over, and too few to hold any out."""
    if targets.texts is None:
        return False
    n_distinct = np.count_nonzero(np.bincount(targets.texts.copies))
    if len(targets) < _TEMPLATE_REPEATS * n_distinct:
        return False
    return bool(n_distinct < _FEW_TEMPLATES) or not can_hold_out(targets)


def can_hold_out(targets: Targets) -> bool:
    """Whether some rows can be held out, and others be left to learn from."""
    return len(np.unique(assign_folds(targets, 2, 0))) > 1


def _irreplaceable(targets: Targets, leaders: Array, keeps_classes: bool) -> Mask:
    """The classes that all training parts must have whole.

    A class of one example is held out and missed, and so stands for the rare classes among new
    texts. A class that is one text many times over is a template, which will come again.
    """
    is_lone = _count_distinct(targets, leaders) == 1
    sizes = np.bincount(targets.codes, minlength=targets.n_classes)
    if keeps_classes or np.count_nonzero(sizes) - np.count_nonzero(is_lone) < 2:
        return is_lone
    if targets.texts is None or not is_lone.any():
        return np.zeros_like(is_lone)
    copies = first_rows(targets.texts.copies)
    usual = np.median(np.bincount(copies)[np.unique(copies)])
    is_template: Mask = (_count_distinct(targets, copies) == 1) & (sizes > 2 * usual)
    return is_template


def _count_distinct(targets: Targets, numbers: Array) -> Array:
    """For each class, how many of these numbers its rows have, counting no further than 2."""
    some = np.full(targets.n_classes, -1, np.int64)
    some[targets.codes] = numbers
    counts = (some >= 0).astype(np.int64)
    counts[targets.codes[numbers != some[targets.codes]]] = 2
    return counts


def _rarest_labels(targets: Targets) -> Codes:
    members = targets.membership()
    rarity = np.argsort(np.argsort(targets.class_totals(), kind="stable")).astype(np.int32)
    rarest = np.full(len(targets), targets.n_classes, np.int32)
    np.minimum.at(rarest, members.row_numbers(), rarity[members.indices])
    return rarest


def first_rows(values: Array) -> Codes:
    """For each row, the first that has the same value."""
    _, firsts, places = np.unique(values, return_index=True, return_inverse=True)
    return firsts[places].astype(np.int32)
