"""Turns users' matrices into the checked rows that kernels trust."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Doubles, Floats, Mask, Matrix, SampleWeight
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat.errors import InputError

Result = TypeVar("Result")

MAX_SIDE = 2**31 - 2**24
MAX_VALUE = 1e15  # squares and their sums must stay within float32


def as_rows(X: Matrix) -> Rows:
    """X as rows, on its own memory where that is already in the kernels' form."""
    if isinstance(X, Rows):
        return X
    if _is_sparse_frame(X):
        X = X.sparse.to_coo()
    scipy_sparse = sys.modules.get("scipy.sparse")
    if scipy_sparse is None or not scipy_sparse.issparse(X):
        return _dense_rows(X)
    _check_shape(X.shape)
    if X.format == "csc":
        return csr.transpose(checked_rows(X.indptr, X.indices, X.data, X.shape[::-1]))
    if X.format != "csr":
        X = _checked_csr(X)
    return checked_rows(X.indptr, X.indices, X.data, X.shape)


def _is_sparse_frame(X: Matrix) -> bool:
    """Whether it is a pandas frame such as `set_output` gives, which may be too wide to fill in."""
    is_frame = hasattr(X, "columns") and hasattr(X, "sparse")
    return is_frame and all(kind.fill_value == 0 for kind in X.dtypes)


def checked_rows(indptr: Array, indices: Array, values: Array, shape: tuple[int, int]) -> Rows:
    """Rows from CSR arrays of unknown quality."""
    n_rows, n_terms = shape
    _check_shape(shape)
    if indptr.dtype.kind not in "iu" or indices.dtype.kind not in "iu":
        raise InputError("The matrix's indices are not integers.")
    indptr = np.ascontiguousarray(indptr, np.int64)
    if (
        indptr.shape != (n_rows + 1,)
        or indptr[0] != 0
        or (indptr[1:] < indptr[:-1]).any()
        or not indices.ndim == values.ndim == 1
        or indptr[-1] > min(len(indices), len(values))
    ):
        raise InputError("The matrix's indptr decreases, or does not match its number of values.")
    size = indptr[-1]
    indices = np.ascontiguousarray(
        indices[:size], np.int32 if indices.dtype == np.int32 else np.int64
    )
    in_range, rising = csr.scan_terms(indptr, indices, n_terms)
    if not in_range:
        index = indices.min() if indices.min() < 0 else indices.max()
        raise InputError(f"The matrix has the index {index}, outside 0 to {n_terms - 1}.")
    rows = Rows(indptr, indices.astype(np.int32, copy=False), _floats(values[:size]), n_terms)
    if rising:
        return rows
    parts = threads.split(n_rows, 8 * rows.work)
    return stack(threads.run(lambda p: csr.canonical(rows.slice(p.start, p.stop)), parts))


def collect(source: RowSource, sort: bool = True) -> Rows:
    """The source's rows as a matrix."""
    if isinstance(source, Rows):
        return source
    # Stacking holds a few parts twice, so they are small, but large enough for the system to
    # take back when they are freed.
    parts = threads.split(source.n_rows, source.work, max(4, source.work // 500_000_000))
    return stack(threads.run(lambda p: source.slice(p.start, p.stop).collect(sort), parts))


def stack(parts: list[Rows]) -> Rows:
    """The parts, one below another. It empties the list, to free each part once it is copied."""
    if len(parts) == 1:
        return parts.pop()
    n_terms = max(part.n_terms for part in parts)
    offsets = np.cumsum([0, *(len(part.indices) for part in parts)])
    indptr = np.concatenate([[0], *(p.indptr[1:] + offsets[i] for i, p in enumerate(parts))])
    indices, values = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
    waiting = dict(enumerate(parts))
    parts.clear()

    def copy(run: slice) -> None:
        for index in range(run.start, run.stop):
            part, place = waiting.pop(index), slice(offsets[index], offsets[index + 1])
            indices[place], values[place] = part.indices, part.data

    threads.run(copy, threads.split(len(waiting), len(indices), 1))
    return Rows(indptr, indices, values, n_terms)


def by_rows(kernel: Callable[[Rows], Array], rows: Rows) -> Array:
    """A kernel's value for each row, on as many threads as pay."""
    return np.concatenate(_on_runs(kernel, rows, rows.work))


def squared_norms_of(rows: Rows) -> Doubles:
    return by_rows(lambda part: csr.row_sums(part, squared=True), rows)


def at_unit_length(rows: Rows) -> Rows:
    lengths = np.sqrt(csr.row_sums(rows, squared=True)).clip(1e-30)
    return rows.with_data(rows.data / lengths[rows.row_numbers()])


def multiply(left: Rows, right: Rows, presence: bool = False) -> Rows:
    """`csr.multiply`, with the rows of `left` shared between threads."""
    work = len(left.indices) * right.work // max(len(right), 1) - 4 * right.n_terms
    return stack(_on_runs(lambda part: csr.multiply(part, right, presence), left, 2 * work))


def _on_runs(task: Callable[[Rows], Result], rows: Rows, work: int) -> list[Result]:
    if len(parts := threads.split(len(rows), work, 1)) == 1:
        return [task(rows)]
    return threads.run(task, [rows.slice(part.start, part.stop) for part in parts])


def rows_from_lists(lists: Sequence[Sequence[int]], n_terms: int) -> Rows:
    """Rows of ones at the listed terms, which rise."""
    return rows_of_ones(list(map(len, lists)), list(chain.from_iterable(lists)), n_terms)


def rows_of_ones(sizes: ArrayLike, indices: ArrayLike, n_terms: int) -> Rows:
    """Rows of these sizes, which hold the terms one after another."""
    indptr = np.append(0, np.cumsum(sizes, dtype=np.int64))
    return Rows(indptr, np.array(indices, np.int32), np.ones(indptr[-1], np.float32), n_terms)


def keep_values(rows: Rows, kept: Array) -> Rows:
    """The rows without the stored values where the mask `kept` is false."""
    places = np.flatnonzero(kept)
    indptr = np.searchsorted(places, rows.indptr).astype(np.int64)
    return Rows(indptr, rows.indices[places], rows.data[places], rows.n_terms)


def true_cells(mask: Mask) -> Rows:
    """Rows of ones where a matrix is true."""
    n_rows, width = mask.shape
    cells = np.flatnonzero(mask)
    indptr = np.searchsorted(cells, np.arange(n_rows + 1) * width).astype(np.int64)
    return Rows(indptr, (cells % width).astype(np.int32), np.ones(len(cells), np.float32), width)


def full_rows(values: Array) -> Rows:
    """Dense values for the linear scorer, whose sums do not depend on the batch as BLAS's do."""
    n_rows, width = values.shape
    indptr = np.arange(n_rows + 1, dtype=np.int64) * width
    indices = np.tile(np.arange(width, dtype=np.int32), n_rows)
    return Rows(indptr, indices, np.ascontiguousarray(values, np.float32).ravel(), width)


def as_sample_weights(sample_weight: SampleWeight, n_rows: int) -> Doubles:
    if sample_weight is None:
        return np.ones(n_rows)
    listed = list(sample_weight) if isinstance(sample_weight, Iterator) else sample_weight
    try:
        weights = np.asarray(listed, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight must be one number for each row ({error}).") from error
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight has the shape {weights.shape}, for {n_rows:,} rows.")
    if not ((weights >= 0) & (weights <= MAX_VALUE)).all():
        raise InputError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise InputError("Every sample weight is zero, which leaves nothing to learn from.")
    return weights


def _checked_csr(X: Matrix) -> Matrix:
    """SciPy's conversions trust their indices, so they get a copy that it has checked."""
    try:
        copy = X.copy()
        if copy.format == "bsr":
            copy.check_format()
        return copy.astype(np.result_type(copy.dtype, np.float32)).tocoo().tocsr()
    except ValueError as error:
        raise InputError(f"The matrix is not valid: {error}.") from error


def _dense_rows(X: Matrix) -> Rows:
    dense = np.asarray(X)
    if dense.dtype.kind in "US" or (dense.size and isinstance(dense.flat[0], str)):
        raise InputError(
            "A learner takes a matrix of numbers, and could not convert strings to floats. "
            "For texts, use TextClassifier(learner=...)."
        )
    _check_shape(dense.shape)
    values = _floats(dense.ravel()).reshape(dense.shape)
    indptr = np.concatenate([[0], np.cumsum(np.count_nonzero(values, axis=1))], dtype=np.int64)
    places = np.nonzero(values)
    return Rows(indptr, places[1].astype(np.int32), values[places], dense.shape[1])


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise InputError(
            f"Expected a 2D matrix, but got {len(shape)} dimension(s). "
            "Reshape your data to one row per sample."
        )
    if max(shape) > MAX_SIDE:
        raise InputError(f"A matrix may have {MAX_SIDE:,} rows or columns, not {max(shape):,}.")


def _floats(values: Array) -> Floats:
    if values.dtype.kind == "c":
        raise InputError("Complex data not supported: the matrix must hold real numbers.")
    with np.errstate(over="ignore"):
        floats = np.ascontiguousarray(values, np.float32)
    if not csr.scan_values(floats)[0] <= MAX_VALUE:
        raise InputError(f"The matrix contains NaN, infinity or a value beyond {MAX_VALUE:.0e}.")
    return floats
