"""Where a label's level turns from no to yes, learned on held-out texts (Yang, 2001)."""

import numpy as np

from fasttextcat._base.arrays import Array, Doubles, Floats, Mask
from fasttextcat._base.parameters import check_choice, check_number
from fasttextcat._data.outputs import top_scores
from fasttextcat.errors import InputError

PER_LABEL = ("scut", "pcut")

_PRIOR_LABELS = 20  # true labels' worth of belief that a half is the right probability
_RARE = 30  # texts
_RAREST_SHARE = 0.3  # of the common threshold
_TRUST = 5  # held-out examples at which a label's own threshold counts as much as the shared one
_HOPELESS_F1 = 0.1
_MAX_RANK = 50


def check_thresholds(thresholds: object) -> None:
    if isinstance(thresholds, str):
        check_choice("thresholds", thresholds, ("auto", "rcut", *PER_LABEL))
        return
    check_number("thresholds", thresholds, 0, 1)
    if thresholds in (0, 1):
        raise InputError(f"thresholds must lie between 0 and 1, not at {thresholds!r}.")


def probability_thresholds(
    probabilities: Doubles, truths: Mask, weights: Doubles, counts: Doubles
) -> Doubles:
    """For each label, the probability from which it is worth giving.

    F1 is highest where the threshold is half of that F1 (Lipton et al., 2014). Rare labels reach a
    lower F1 than the others, so their thresholds are lower.
    """
    order = np.argsort(-probabilities, kind="stable")
    hits, n_true = np.cumsum((weights * truths)[order]), float(weights @ truths)
    f1 = _f1(hits, np.cumsum(weights[order]), n_true).max(initial=0)
    common = (n_true * f1 + _PRIOR_LABELS) / (n_true + _PRIOR_LABELS) / 2
    rare = min(_RARE, counts.mean() / 4) + 1e-9
    return np.asarray(common * (counts + _RAREST_SHARE * rare) / (counts + rare))


def label_thresholds(method: str, levels: Floats, truths: Mask, shared: Doubles) -> Doubles:
    """SCut or PCut for each column, drawn to the `shared` threshold where examples are few."""
    thresholds = shared.copy()
    for label in np.flatnonzero(truths.any(axis=0)):
        column = levels[:, label].copy()
        rising, true = np.sort(column), np.sort(column[truths[:, label]])
        last = _best_level(rising, true) if method == "scut" else rising[-len(true)]
        if last is not None:
            own = _threshold_below(rising, last)
            thresholds[label] += (own - shared[label]) * len(true) / (len(true) + _TRUST)
    return thresholds


def best_rank(levels: Floats, truths: Mask) -> int:
    """RCut: the number of labels for every text that gives the best micro F1."""
    top = top_scores(levels, _MAX_RANK)[0]
    hits = np.take_along_axis(truths, top, axis=1).sum(axis=0).cumsum()
    return 1 + int(_f1(hits, len(levels) * np.arange(1, len(hits) + 1), truths.sum()).argmax())


def _best_level(rising: Floats, true: Floats) -> float | None:
    """The lowest level to accept for the highest F1; None if even that is poor. Both are sorted."""
    falling = true[::-1]
    hits, n_given = (len(own) - np.searchsorted(own, falling) for own in (true, rising))
    f1 = _f1(hits, n_given, len(true))
    return float(falling[f1.argmax()]) if f1.max() >= _HOPELESS_F1 else None


def _threshold_below(rising: Floats, last: float) -> float:
    """Halfway from the last accepted level to the next lower one."""
    n_lower = np.searchsorted(rising, np.float32(last))
    return (float(last) + float(rising[n_lower - 1])) / 2 if n_lower else float(last) - 1e-3


def _f1(hits: Array, n_given: Array, n_true: float) -> Array:
    return 2 * hits / np.maximum(n_given + n_true, 1e-30)
