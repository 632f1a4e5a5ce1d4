"""Solves blocks of one-vs-rest problems as Spark tasks."""

import pickle
from typing import TYPE_CHECKING

from fasttextcat._base import threads
from fasttextcat._base.arrays import Floats
from fasttextcat._core.scoring import tables
from fasttextcat._core.sparse.rows import Rows
from fasttextcat.learners.solvers.lanes import (
    PRUNE_BELOW,
    BlockSolver,
    Solved,
    Trained,
    blocks_of,
    train_blocks,
)
from fasttextcat.learners.stores.weights import LANES, fits_dense, zero_table
from fasttextcat.spark.frames import task_threads
from fasttextcat.spark.sharing import broadcast

if TYPE_CHECKING:
    from pyspark import SparkContext

_TASKS_PER_CORE = 4


def train_blocks_on(
    context: "SparkContext", n_terms: int, n_outputs: int, solve: BlockSolver
) -> Trained:
    """The weights that `train_blocks` gives, to the last bit. Every task reads all the rows."""
    from pyspark import cloudpickle

    if len(blocks := blocks_of(n_outputs)) == 1:
        return train_blocks(n_terms, n_outputs, solve)
    least = 0.0 if fits_dense(n_terms, n_outputs) else PRUNE_BELOW

    def solve_share(own: list[slice]) -> list[tuple[int, tuple[Rows, Solved]]]:
        solve_here: BlockSolver = pickle.loads(shared.value)

        def solve_block(block: slice) -> tuple[int, tuple[Rows, Solved]]:
            solved = solve_here(block, weights := zero_table(n_terms, LANES))
            return block.start, (tables.drain_pruned(weights, len(solved.bias), least), solved)

        with threads.thread_limit(task_threads()):
            return threads.run(solve_block, own)

    n_tasks = min(len(blocks), _TASKS_PER_CORE * context.defaultParallelism)
    with broadcast(context, cloudpickle.dumps(solve)) as shared:
        tasks = context.parallelize([blocks[i::n_tasks] for i in range(n_tasks)], n_tasks)
        solutions = dict(tasks.flatMap(solve_share).collect())

    def copy_solution(block: slice, weights: Floats) -> Solved:
        columns, solved = solutions.pop(block.start)
        weights[columns.indices, columns.row_numbers()] = columns.data
        return solved

    return train_blocks(n_terms, n_outputs, copy_solution)
