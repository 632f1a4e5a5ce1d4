"""Chooses the terms that tell most about the classes."""

from collections.abc import Callable

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Doubles
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.targets import Targets
from fasttextcat.features.counting import TermCounts

_CANDIDATES_PER_TERM = 4  # greedy selection chooses among this many times the terms wanted


def select_terms(method: str, counts: TermCounts, targets: Targets | None, n_wanted: int) -> Array:
    """The columns to keep, rising."""
    if method == "sklearn":  # its own sort, which is not stable, so that ties fall as they do there
        return np.sort(np.argsort(-counts.totals())[:n_wanted])
    if method == "frequency":
        scores = counts.totals()
    elif targets is not None and method == "greedy":
        return np.sort(_greedy(counts, targets, n_wanted))
    else:
        assert targets is not None
        scores = _SCORES[method](counts, targets)
    return np.sort(np.argsort(-scores, kind="stable")[:n_wanted])


def chi_squared(counts: TermCounts, targets: Targets) -> Doubles:
    """Of a term's counts in the classes against their shares of the rows, as in scikit-learn."""
    observed, sizes = counts.class_sums(targets), targets.class_totals()
    totals, shares = csr.column_sums(observed), sizes / sizes.sum()
    squares = observed.data.astype(np.float64) ** 2 / shares[observed.row_numbers()].clip(1e-300)
    return np.bincount(observed.indices, squares, observed.n_terms) / totals.clip(1e-300) - totals


def information_in_texts(counts: TermCounts, targets: Targets) -> Doubles:
    """The mutual information between a text's class and whether it holds the term."""
    return _information(counts.class_sums(targets, presence=True), targets.class_totals())


def information_in_occurrences(counts: TermCounts, targets: Targets) -> Doubles:
    """The mutual information between an occurrence's class and whether it is of the term."""
    by_class = counts.class_sums(targets)
    return _information(by_class, csr.row_sums(by_class))


def _information(by_class: Rows, sizes: Doubles) -> Doubles:
    """From the 2 x K tables, visiting only the cells where the term occurs."""
    present, size = by_class.data.astype(np.float64), sizes[by_class.row_numbers()]
    cells = _x_log_x(present) + _x_log_x(size - present) - _x_log_x(size)
    totals, whole = csr.column_sums(by_class), sizes.sum(keepdims=True)
    margins = _x_log_x(totals) + _x_log_x(whole - totals) - _x_log_x(whole)
    return (np.bincount(by_class.indices, cells, by_class.n_terms) - margins) / whole


def _x_log_x(x: Doubles) -> Doubles:
    return x * np.log(np.maximum(x, 1e-300))


def _greedy(counts: TermCounts, targets: Targets, n_wanted: int) -> Array:
    """Forward selection: each step takes the term that best fits what is still unexplained.

    It is a stagewise least-squares fit of the classes to the terms' presence, so a term that only
    repeats an earlier one gains nothing.
    """
    ranking = np.argsort(-information_in_texts(counts, targets), kind="stable")
    candidates = ranking[: _CANDIDATES_PER_TERM * n_wanted + 200]
    rows = np.flatnonzero(targets.codes >= 0)
    X = counts.matrix().take(rows).to_scipy()[:, candidates].astype(bool).astype(np.float64)
    by_term, Y = X.T.tocsr(), targets.take(rows).membership().to_scipy()
    sizes = np.diff(by_term.indptr)
    spreads = np.maximum(sizes * (1 - sizes / len(rows)), 1e-9)
    covariances = (by_term @ Y).toarray() - np.outer(sizes, Y.mean(axis=0))
    is_chosen = np.zeros(len(candidates), bool)
    for _ in range(min(n_wanted, len(candidates))):
        threads.stop_if_cancelled()
        gains = np.einsum("tk,tk->t", covariances, covariances) / spreads
        best = np.argmax(np.where(is_chosen, -1, gains))
        is_chosen[best] = True
        together = np.bincount(X[by_term[best].indices].indices, minlength=len(candidates))
        overlaps = together - sizes * (sizes[best] / len(rows))
        covariances -= np.outer(overlaps, covariances[best] / spreads[best])
    return candidates[is_chosen]


_SCORES: dict[str, Callable[[TermCounts, Targets], Doubles]] = {
    "chi2": chi_squared,
    "mutual_information": information_in_texts,
    "occurrence_information": information_in_occurrences,
}
METHODS = ("frequency", *_SCORES, "greedy")
