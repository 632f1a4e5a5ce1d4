"""Splits of the training rows, for scores on rows that a model has not seen."""

from typing import NamedTuple

import numpy as np

from fasttextcat._base.arrays import Array, Codes
from fasttextcat._data.labels import UNLABELLED
from fasttextcat._data.targets import Targets

NEVER_HELD_OUT = -1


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


def assign_folds(targets: Targets, n_folds: int, seed: int) -> Codes:
    """Each row's fold, with every class spread evenly.

    Unlabelled rows are never held out, nor is a class's only example, so each training part has
    every class. Multi-label rows are spread by their rarest label, and all can be held out.
    """
    strata = _rarest_labels(targets) if targets.multilabel else targets.codes
    held_out = (targets.codes != UNLABELLED) & (targets.sample_weight > 0)
    if not targets.multilabel:
        held_out &= np.bincount(strata[held_out], minlength=targets.n_classes)[strata] > 1
    order = np.random.default_rng(seed).permutation(np.flatnonzero(held_out))
    order = order[np.argsort(strata[order], kind="stable")]
    folds = np.full(len(targets), NEVER_HELD_OUT, np.int32)
    folds[order] = np.arange(len(order)) % n_folds
    return folds


def _rarest_labels(targets: Targets) -> Codes:
    members = targets.membership()
    rarity = np.argsort(np.argsort(targets.class_totals(), kind="stable")).astype(np.int32)
    rarest = np.full(len(targets), targets.n_classes, np.int32)
    np.minimum.at(rarest, members.row_numbers(), rarity[members.indices])
    return rarest
