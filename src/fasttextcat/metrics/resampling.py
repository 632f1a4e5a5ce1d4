"""How far a measure would move on another sample of texts.

Large test sets are dealt at random into `_BLOCKS` blocks, and the blocks are resampled. Blocks are
as independent as texts, so the spread is the same, and a resample need not visit every text.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fasttextcat._base.arrays import Array, Matrix
from fasttextcat._base.inputs import (
    LabelsLike,
)
from fasttextcat._base.parameters import check_choice, check_integer, check_number, seed_of
from fasttextcat.metrics.label_matrix import ones_at
from fasttextcat.metrics.outcomes import MEASURES, Counts, Measure, Outcomes

_BLOCKS = 4096
_JACKKNIFE_PARTS = 512
_CELLS_PER_STEP = 1 << 20


class Interval(NamedTuple):
    """A confidence interval.

    Attributes
    ----------
    low : float
    high : float
    """

    low: float
    high: float


class PairedTest(NamedTuple):
    """Whether two models differ by more than chance.

    Attributes
    ----------
    measure : str
        The measure's name.
    first : float
        Its value for the first model.
    second : float
        Its value for the second.
    difference : float
        `first - second`.
    p_value : float
        The two-sided chance of such a gap between equally good models.
    """

    measure: str
    first: float
    second: float
    difference: float  # first - second
    p_value: float


def bootstrap_interval(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    measure: Measure = "accuracy",
    *,
    confidence: float = 0.95,
    n_resamples: int = 1000,
    random_state: int | None = 0,
) -> Interval:
    """Estimate how far a measure would move on another sample of texts.

    Parameters
    ----------
    y_true : array-like
        Each text's true label or list of labels, or a matrix of 0 and 1.
    y_pred : array-like
        The predictions, in the same form. None stands for no answer.
    measure : str, default="accuracy"
        "accuracy", "micro_precision", "micro_recall", "micro_f1", "macro_precision", "macro_recall"
        or "macro_f1".
    confidence : float, default=0.95
        The chance that the interval holds the true value.
    n_resamples : int, default=1000
        The number of bootstrap samples.
    random_state : int or None, default=0
        Seeds the resamples.

    Returns
    -------
    Interval
    """
    check_choice("measure", measure, MEASURES)
    outcomes = Outcomes.of(y_true, y_pred)
    return intervals_of(outcomes, confidence, n_resamples, random_state)[measure]


def paired_test(
    y_true: LabelsLike,
    first: LabelsLike,
    second: LabelsLike,
    measure: Measure = "accuracy",
    *,
    n_resamples: int = 2000,
    random_state: int | None = 0,
) -> PairedTest:
    """Test whether two models' predictions for the same texts differ by more than chance.

    Accuracy gets McNemar's exact test, and the other measures a randomisation test.

    Parameters
    ----------
    y_true : array-like
        Each text's true label or list of labels, or a matrix of 0 and 1.
    first, second : array-like
        Each model's predictions, in the same form.
    measure : str, default="accuracy"
        "accuracy", "micro_precision", "micro_recall", "micro_f1", "macro_precision", "macro_recall"
        or "macro_f1".
    n_resamples : int, default=2000
        The rounds of the randomisation test.
    random_state : int or None, default=0
        Seeds the resamples.

    Returns
    -------
    PairedTest
    """
    one = Outcomes.of(y_true, first)
    other = Outcomes.of(y_true, second)
    return paired_test_of(one, other, measure, n_resamples, random_state)


def intervals_of(
    outcomes: Outcomes,
    confidence: float = 0.95,
    n_resamples: int = 1000,
    random_state: int | None = 0,
) -> dict[str, Interval]:
    """Percentile intervals for every measure, from the same resamples."""
    check_number("confidence", confidence, 0.5, 0.9999)
    rng = np.random.default_rng(seed_of(random_state))
    blocks = _in_blocks(outcomes.tally(), rng)
    n_blocks = blocks.shape[0]

    def resample(size: int) -> Array:
        drawn = rng.integers(n_blocks, size=(size, n_blocks)) + n_blocks * np.arange(size)[:, None]
        return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape) @ blocks

    samples = _measured(resample(step.stop - step.start) for step in _steps(n_resamples, blocks))
    errors, tail, intervals = _jackknife_errors(blocks, rng), (1 - confidence) / 2, {}
    for name, values in samples.items():
        ends = np.quantile(values, [tail, 1 - tail])
        if name.startswith("macro"):
            # Resamples lose rare classes, which shifts a macro average and understates its spread.
            stretch = max(1, errors[name] / (values.std() + 1e-12))
            ends = MEASURES[name](outcomes.counts) + stretch * (ends - np.median(values))
        intervals[name] = Interval(*np.clip(ends, 0, 1).tolist())
    return intervals


def paired_test_of(
    first: Outcomes, second: Outcomes, measure: str, n_resamples: int, random_state: int | None
) -> PairedTest:
    check_choice("measure", measure, MEASURES)
    one, other = (float(MEASURES[measure](outcomes.counts)) for outcomes in (first, second))
    if measure == "accuracy":
        p_value = _mcnemar(first.right, second.right)
    else:
        second = second.over(first.classes)
        first = first.over(second.classes)
        gaps = _gaps_after_swaps(first, second, measure, n_resamples, seed_of(random_state))
        p_value = (1 + int((gaps >= abs(one - other) - 1e-12).sum())) / (1 + n_resamples)
    return PairedTest(measure, one, other, one - other, p_value)


def _measured(tallies: Iterable[Array]) -> dict[str, Array]:
    """Every measure of every row of totals."""
    steps = [[f(counts) for f in MEASURES.values()] for counts in map(Counts.from_tally, tallies)]
    return dict(zip(MEASURES, np.concatenate(steps, axis=1), strict=True))


def _jackknife_errors(blocks: Matrix, rng: np.random.Generator) -> dict[str, float]:
    """Each measure's standard error, from leaving out one part of the texts at a time."""
    parts, totals = _in_blocks(blocks, rng, _JACKKNIFE_PARTS), blocks.sum(axis=0)
    left = _measured(totals - parts[step].toarray() for step in _steps(parts.shape[0], parts))
    return {name: values.std() * (len(values) - 1) ** 0.5 for name, values in left.items()}


def _mcnemar(first_right: Array, second_right: Array) -> float:
    from scipy.special import bdtr

    wins, losses = int((first_right > second_right).sum()), int((first_right < second_right).sum())
    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def _gaps_after_swaps(
    first: Outcomes, second: Outcomes, measure: str, n_resamples: int, seed: int
) -> Array:
    """The gaps in the measure when the models trade their answers for a random half of texts."""
    rng = np.random.default_rng(seed)
    one, other = first.tally(), second.tally()
    change = other - one
    blocks = _in_blocks(change[np.diff(change.indptr) > 0], rng)
    one, other, gaps = one.sum(axis=0), other.sum(axis=0), []
    for step in _steps(n_resamples, blocks):
        moved = rng.integers(2, size=(step.stop - step.start, blocks.shape[0])) @ blocks
        a, b = (MEASURES[measure](Counts.from_tally(t)) for t in (one + moved, other - moved))
        gaps.append(np.abs(a - b))
    return np.concatenate(gaps)


def _in_blocks(tally: Matrix, rng: np.random.Generator, n_blocks: int = _BLOCKS) -> Matrix:
    n_texts = tally.shape[0]
    if n_texts <= n_blocks:
        return tally
    starts = np.arange(n_blocks + 1) * n_texts // n_blocks
    return ones_at(starts, rng.permutation(n_texts), n_texts) @ tally


def _steps(n_resamples: int, blocks: Matrix) -> list[slice]:
    """Runs of resamples that take little memory."""
    check_integer("n_resamples", n_resamples, 1)
    size = max(1, _CELLS_PER_STEP // max(blocks.shape))
    return [slice(done, min(done + size, n_resamples)) for done in range(0, n_resamples, size)]
