"""Scores of training rows from models that have not seen them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fasttextcat._base.arrays import Array, Floats
from fasttextcat._data.folds import assign_folds
from fasttextcat._data.targets import Targets

# Fits on the first rows and scores the second; gives None if the first teach nothing.
FoldScorer = Callable[[Array, Array], Floats | None]

_MAX_SCORES = 1 << 24


@dataclass(frozen=True)
class HeldOut:
    scores: Floats  # [row, output]
    targets: Targets


def held_out_scores(
    targets: Targets, score_fold: FoldScorer, n_wanted: int, max_fits: int, seed: int
) -> HeldOut:
    """Holds out one fold of the rows after another, until about `n_wanted` have scores.

    With few rows, sampling noise outweighs what larger training parts would gain, so thirds do.
    Rare labels need the larger parts.
    """
    is_small = np.count_nonzero(targets.codes >= 0) < n_wanted
    n_folds = 3 if is_small and not targets.multilabel else 5
    folds = assign_folds(targets, n_folds, seed)
    most_rows = max(_MAX_SCORES // targets.n_outputs, 1000)
    rows, scores = [np.empty(0, np.intp)], [np.empty((0, targets.n_outputs), np.float32)]
    for fold in range(min(max_fits, n_folds)):
        n_scored = sum(map(len, rows))
        if n_scored >= min(n_wanted, most_rows):
            break
        tested = np.flatnonzero(folds == fold)
        if len(tested) > most_rows - n_scored:
            tested = np.random.default_rng(seed).permutation(tested)[: most_rows - n_scored]
        if len(tested) and (found := score_fold(np.flatnonzero(folds != fold), tested)) is not None:
            rows.append(tested)
            scores.append(found)
    return HeldOut(np.concatenate(scores), targets.take(np.concatenate(rows)))
