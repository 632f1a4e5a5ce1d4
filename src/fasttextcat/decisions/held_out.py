"""Scores of training rows from models that have not seen them."""

from dataclasses import dataclass, replace

import numpy as np

from fasttextcat._base.arrays import Array, Bytes, Doubles, Floats, Mask
from fasttextcat._data.folds import Fold, assign_folds, first_rows, split_into_folds
from fasttextcat._data.targets import Targets

_MAX_SCORES = 1 << 24
_SHORT = 0.05  # texts shorter than all but this share of the training texts are calibrated apart
_ROWS_A_SIZE = 500
_ENOUGH_WITHOUT_A_LARGE_GROUP = 20  # rows


@dataclass(frozen=True)
class HeldOut:
    scores: Floats  # [row, output]
    targets: Targets
    evidence: Bytes
    is_taught: Mask  # whether the model that scored the row had an example of its class
    is_cut: Mask  # whether this is only the start of the row's text

    def __len__(self) -> int:
        return len(self.scores)

    def take(self, rows: Array) -> "HeldOut":
        facts = self.evidence[rows], self.is_taught[rows], self.is_cut[rows]
        return HeldOut(self.scores[rows], self.targets.take(rows), *facts)

    def sample(self, n_rows: int) -> "HeldOut":
        if len(self) <= n_rows:
            return self
        return self.take(np.sort(np.random.default_rng(0).permutation(len(self))[:n_rows]))

    def weights(self) -> Doubles:
        """The rows' weights, scaled to sum to the number of equal rows that would say as much."""
        weights = self.targets.sample_weight
        scaled: Doubles = weights * (effective_size(weights) / weights.sum())
        return scaled


def effective_size(weights: Doubles) -> float:
    """Kish's effective sample size."""
    shares = weights / weights.sum()
    return float(1 / (shares @ shares))


def once_each(targets: Targets) -> Targets:
    """Copies say no more than one text, so only the first has weight. Each class keeps its own."""
    if targets.texts is None:
        return targets
    rows = np.flatnonzero((targets.sample_weight > 0) & (targets.codes >= 0))
    codes, weights = targets.codes[rows], targets.sample_weight[rows]
    firsts = first_rows(targets.texts.copies[rows].astype(np.int64) * targets.n_codes + codes)
    kept = weights * (firsts == np.arange(len(rows)))
    counted = np.zeros(len(targets))
    counted[rows] = kept * np.bincount(codes, weights)[codes] / np.bincount(codes, kept)[codes]
    return replace(targets, sample_weight=counted)


def calibration_folds(
    targets: Targets, counts: Mask, n_wanted: int, max_fits: int, seed: int, least_folds: int = 3
) -> list[Fold]:
    """The first folds that give a score to about `n_wanted` of the rows that count.

    With few rows, sampling noise outweighs what larger training parts would gain, so thirds do.
    Rare labels need the larger parts.
    """
    is_small = np.count_nonzero(counts) < n_wanted
    n_folds = least_folds if is_small and not targets.multilabel else 5
    most_rows, n_scored = max(_MAX_SCORES // targets.n_outputs, 1000), 0
    every = split_into_folds(assign_folds(targets, n_folds, seed))
    folds: list[Fold] = []
    # A model that lacks a very large group says little about one that has it.
    for train, test in sorted(every, key=lambda fold: len(fold.test) > len(fold.train)):
        if n_scored >= min(n_wanted, most_rows) or len(folds) == max_fits:
            break
        if len(test) > 2 * len(train) and n_scored >= _ENOUGH_WITHOUT_A_LARGE_GROUP:
            break
        if len(test := test[counts[test]]) > most_rows - n_scored:
            test = np.random.default_rng(seed).permutation(test)[: most_rows - n_scored]
        if len(test):
            folds.append(Fold(train, test))
            n_scored += len(test)
    return folds


def least_usual_size(sizes: Array) -> int:
    """The size of evidence from which on one calibration serves."""
    return int(np.sort(sizes)[int(_SHORT * len(sizes))]) if len(sizes) else 0


def short_starts(lengths: Array, rows: Array, n_folds: int) -> tuple[Array, Array]:
    """Some of these rows again, and lengths to cut them to: of each size that training lacks."""
    sizes = np.arange(1, least_usual_size(lengths).bit_length())
    rng = np.random.default_rng(0)
    some = rng.permutation(rows)[: _ROWS_A_SIZE // n_folds]
    shortest = np.repeat(1 << (sizes - 1), len(some))
    return np.tile(some, len(sizes)), rng.integers(shortest, 2 * shortest)
