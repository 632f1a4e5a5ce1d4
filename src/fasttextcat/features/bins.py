"""Where to cut a column of numbers, so that the labels differ between the bins."""

import math

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Doubles

_MOST_CUTS = 15
_MOST_ROWS = 50_000
_LEAST_ROWS = 3  # in a bin
_SHUFFLES = 3


def learn_cuts(values: Doubles, codes: Codes) -> Doubles:
    """Rising cuts; a value above one is in the next bin. A code under 0 is no label.

    Each is the cut that tells the most about the labels, for as long as that is more than a cut
    of shuffled labels tells. Where there is none, they are the quartiles.
    """
    rng, rows = np.random.default_rng(0), np.flatnonzero(np.isfinite(values))
    rows = rng.permutation(rows)[:_MOST_ROWS]
    rows = rows[np.argsort(values[rows], kind="stable")]
    values, codes = values[rows], codes[rows]
    cuts: list[float] = []
    runs = [np.flatnonzero(codes >= 0)]
    while runs and len(cuts) < _MOST_CUTS:
        run = runs.pop(0)
        places = np.flatnonzero(np.diff(values[run])) + 1
        places = places[(places >= _LEAST_ROWS) & (places <= len(run) - _LEAST_ROWS)]
        if not len(places):
            continue
        gains = _gains(codes[run], places)
        chance = [_gains(rng.permutation(codes[run]), places) for _ in range(_SHUFFLES)]
        # With many classes even a useless cut gains, and more in the middle than near an end.
        usual = np.mean(chance, axis=0)
        best = (gains - usual).argmax()
        if gains[best] - usual[best] > 4 + 2.5 * np.max(chance - usual):
            low, high = np.split(run, [places[best]])
            cuts.append(_roundest(values[low[-1]], values[high[0]]))
            runs += [low, high]
    return np.unique(cuts or _quartiles(values))


def _gains(codes: Codes, places: Array) -> Doubles:
    """The log-likelihood that the labels gain from a cut before each of these places."""
    before, after = _log_likelihoods(codes), _log_likelihoods(codes[::-1])[::-1]
    return before[places - 1] + after[places] - before[-1]


def _log_likelihoods(codes: Codes) -> Doubles:
    """Of the first label, the first two and so on, each by their own shares."""
    order, counts = np.argsort(codes, kind="stable"), np.arange(len(codes) + 1)
    earlier = np.empty(len(codes), np.intp)  # the rows of the same class before each
    earlier[order] = counts[:-1] - np.searchsorted(codes[order], codes[order])
    n_log_n = counts * np.log(np.maximum(counts, 1))
    return np.diff(n_log_n)[earlier].cumsum() - n_log_n[1:]


def _quartiles(values: Doubles) -> list[float]:
    steps = np.flatnonzero(np.diff(values))
    nearest = np.searchsorted(steps, len(values) * np.array([0.25, 0.5, 0.75]) - 1)
    places = steps[nearest.clip(max=len(steps) - 1)] if len(steps) else steps
    return [_roundest(values[place], values[place + 1]) for place in places]


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is at least `low`, and under `high`."""
    first = -math.ceil(math.log10(max(abs(low), abs(high)))) - 1
    for digits in range(first, first + 18):
        if low <= (middle := round(float(low / 2 + high / 2), digits)) < high:
            return middle + 0.0
    return float(low)
