"""A code designed for the data, by choosing columns on held-out scores."""

import numpy as np

from fasttextcat._base.arrays import Array, Floats, Mask
from fasttextcat._data.matrices import full_rows
from fasttextcat._data.outputs import log_softmax
from fasttextcat._data.targets import Targets
from fasttextcat.learners.stores.weights import DenseWeights
from fasttextcat.multiclass import codes
from fasttextcat.multiclass.assignment import class_centres
from fasttextcat.multiclass.decoders import unit_scores
from fasttextcat.multiclass.held_out import HeldOutAnswers

_CANDIDATES_PER_BIT = 3
_MAX_SCORES = 1 << 20  # held-out rows times classes that judge the candidates
_STEPS = (0.05, 0.1, 0.2, 0.4)  # the weights that are tried for a column's vote


def search_book(
    folds: HeldOutAnswers, n_bits: int, bit_cost: float, rng: np.random.Generator
) -> Mask:
    """The code of at most `n_bits` with the least held-out error + bit_cost * length.

    Columns are added one at a time, each the candidate that lowers the log loss most.
    """
    plain = codes.make_book("bch", folds.targets.n_classes, n_bits, rng)
    pool = np.hstack([plain, _natural_splits(folds, (_CANDIDATES_PER_BIT - 1) * n_bits, rng)])
    pool = pool[:, codes.useful_columns(pool)]
    judges = rng.permutation(len(folds.answered))[: max(_MAX_SCORES // len(pool), 200)]
    bits = unit_scores(folds.bit_scores(pool)[judges])
    order, errors = _choose_columns(pool, bits, folds.answered.take(judges), plain.shape[1])
    if np.isinf(errors[-1]):  # too few bits for these columns to tell all the classes apart
        return plain
    return pool[:, order[: 1 + np.argmin(errors + bit_cost * np.arange(len(order)))]]


def _natural_splits(folds: HeldOutAnswers, count: int, rng: np.random.Generator) -> Mask:
    """Halves that keep like classes together: random hyperplanes through the classes' centres."""
    centres = class_centres(folds.rows, folds.targets)[0].to_scipy()
    mixes = rng.standard_normal((count, centres.shape[0])).astype(np.float32)
    mixes -= mixes.mean(axis=1, keepdims=True)
    projections = np.array([centres @ (centres.T @ mix) for mix in mixes]).T
    return projections > np.median(projections, axis=0)


def _choose_columns(
    pool: Mask, bits: Floats, truth: Targets, n_bits: int
) -> tuple[list[int], Array]:
    """Columns in the order of their use, and the error of loss decoding after each.

    The error is infinite while two classes share a codeword. The last columns part such classes.
    """
    signs, shares = (
        codes.signs_of(pool).astype(np.float32),
        truth.sample_weight / truth.sample_weight.sum(),
    )
    own_signs = signs[truth.codes]
    expectations = DenseWeights(signs, np.zeros(pool.shape[1]))
    # What a column does to the odds of the classes on its other side from the true one.
    factors = np.exp(-2 * np.array(_STEPS, np.float32)[:, None, None] * own_signs * bits)
    stepped, plain = (np.zeros((len(bits), len(pool)), np.float32) for _ in range(2))
    order: list[int] = []
    errors = np.full(n_bits, np.inf)
    prefixes = np.zeros(len(pool), np.int64)  # equal for classes whose codewords are, so far
    for length in range(n_bits):
        expected_signs = expectations.scores(full_rows(np.exp(log_softmax(stepped))))
        across = ((1 - own_signs * expected_signs) / 2).clip(0, 1 - 1e-6)
        losses = np.einsum("i,sij->sj", shares, np.log1p(across * (factors - 1)))
        losses[:, order] = np.inf
        n_pairs = int(_pairs(np.bincount(prefixes)).sum())
        if n_bits - length <= n_pairs.bit_length():  # a column parts about half of the pairs
            left = _pairs_left(prefixes, pool)
            losses[:, left > max(left.min(), n_pairs // 2)] = np.inf
        step, column = divmod(int(losses.argmin()), pool.shape[1])
        votes = np.outer(bits[:, column], signs[:, column])
        stepped += _STEPS[step] * votes
        plain += votes
        order.append(column)
        prefixes = np.unique(2 * prefixes + pool[:, column], return_inverse=True)[1]
        if prefixes.max() == len(pool) - 1:
            errors[length] = shares[plain.argmax(axis=1) != truth.codes].sum()
    return order, errors


def _pairs_left(prefixes: Array, pool: Mask) -> Array:
    """For each column, the pairs of classes that would still share a codeword."""
    return np.array([_pairs(np.bincount(2 * prefixes + column)).sum() for column in pool.T])


def _pairs(sizes: Array) -> Array:
    return sizes * (sizes - 1) // 2
