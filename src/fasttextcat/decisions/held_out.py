"""Scores of training rows from models that have not seen them."""

from dataclasses import dataclass

import numpy as np

from fasttextcat._base.arrays import Floats
from fasttextcat._data.folds import Fold, assign_folds, split_into_folds
from fasttextcat._data.targets import Targets

_MAX_SCORES = 1 << 24


@dataclass(frozen=True)
class HeldOut:
    scores: Floats  # [row, output]
    targets: Targets


def calibration_folds(targets: Targets, n_wanted: int, max_fits: int, seed: int) -> list[Fold]:
    """The first folds that give about `n_wanted` rows a score.

    With few rows, sampling noise outweighs what larger training parts would gain, so thirds do.
    Rare labels need the larger parts.
    """
    is_small = np.count_nonzero(targets.codes >= 0) < n_wanted
    n_folds = 3 if is_small and not targets.multilabel else 5
    most_rows, n_scored, folds = max(_MAX_SCORES // targets.n_outputs, 1000), 0, []
    for train, test in split_into_folds(assign_folds(targets, n_folds, seed))[:max_fits]:
        if n_scored >= min(n_wanted, most_rows):
            break
        if len(test) > most_rows - n_scored:
            test = np.random.default_rng(seed).permutation(test)[: most_rows - n_scored]
        folds.append(Fold(train, test))
        n_scored += len(test)
    return folds
