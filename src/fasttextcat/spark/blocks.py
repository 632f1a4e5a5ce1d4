"""Trains a linear SVM with its blocks of classes as Spark tasks."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Floats
from fasttextcat._core.scoring import tables
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.targets import Targets
from fasttextcat.learners.solvers.lanes import PRUNE_BELOW, BlockSolver, train_blocks
from fasttextcat.learners.stores.weights import (
    LANES,
    DenseWeights,
    LinearWeights,
    fits_dense,
    zero_table,
)
from fasttextcat.learners.svm import LinearSVM
from fasttextcat.spark.frames import task_threads
from fasttextcat.spark.spread import broadcast

_TASKS_PER_CORE = 4


class _Share(NamedTuple):
    """What one task has solved."""

    blocks: dict[int, tuple[Rows, Floats]]  # by first output: [output, term] weights, and biases
    learner: LinearSVM  # fitted, but for its weights
    warnings: list[Any]


class _HasBlocks(Exception):
    """Stops a fit on the driver at the point where its work can be shared out."""


def train_svm(context: Any, params: LinearSVM, rows: Rows, targets: Targets) -> LinearSVM:
    """The learner that one machine trains, to the last bit. Every task reads all the rows."""
    if targets.n_outputs <= LANES:
        return params._trained(rows, targets)
    with suppress(_HasBlocks), _blocks_trained_by(_stop):
        return params._trained(rows, targets)  # for a solver that has no independent blocks
    firsts = range(0, targets.n_outputs, LANES)
    n_tasks = min(len(firsts), _TASKS_PER_CORE * context.defaultParallelism)
    with broadcast(context, (params, rows, targets)) as shared:
        tasks = context.parallelize([firsts[i::n_tasks] for i in range(n_tasks)], n_tasks)
        shares = tasks.map(lambda own: _solve_share(own, *shared.value)).collect()
    solved = {first: block for share in shares for first, block in share.blocks.items()}

    def copy_solution(block: slice, weights: Floats) -> Floats:
        columns, bias = solved.pop(block.start)
        weights[columns.indices, columns.row_numbers()] = columns.data
        return bias

    for warning in (warning for share in shares for warning in share.warnings):
        warnings.warn(warning, stacklevel=2)
    learner: LinearSVM = max((share.learner for share in shares), key=lambda one: one.n_iter_)
    learner.weights_ = train_blocks(rows.n_terms, targets.n_outputs, copy_solution)
    learner.n_features_in_ = rows.n_terms
    return learner


def _solve_share(firsts: range, params: LinearSVM, rows: Rows, targets: Targets) -> _Share:
    blocks = {}

    def solve_own(n_terms: int, n_outputs: int, solve: BlockSolver) -> LinearWeights:
        least = 0.0 if fits_dense(n_terms, n_outputs) else PRUNE_BELOW

        def solve_block(first: int) -> None:
            weights, stop = zero_table(n_terms, LANES), min(first + LANES, n_outputs)
            bias = solve(slice(first, stop), weights)
            blocks[first] = tables.drain_pruned(weights, stop - first, least), bias

        threads.run(solve_block, firsts)
        return DenseWeights(zero_table(1, n_outputs), np.zeros(n_outputs))

    with (
        threads.thread_limit(task_threads()),
        _blocks_trained_by(solve_own),
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        learner = params._trained(rows, targets)
    learner.n_features_in_ = 1  # like the blank weights, which are all that need travel
    return _Share(blocks, learner, [warning.message for warning in caught])


def _stop(*_: object) -> LinearWeights:
    raise _HasBlocks


@contextmanager
def _blocks_trained_by(trainer: Callable[..., LinearWeights]) -> Iterator[None]:
    token = threads.block_trainer.set(trainer)
    try:
        yield
    finally:
        threads.block_trainer.reset(token)
