"""Trains one-against-the-rest problems in blocks of eight lanes, a block to a task."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import ClassWeight, Floats
from fasttextcat._core.scoring import tables
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import stack
from fasttextcat._data.targets import Targets
from fasttextcat.learners.stores.weights import (
    LANES,
    DenseWeights,
    LinearWeights,
    SparseWeights,
    fits_dense,
    zero_table,
)


class Solved(NamedTuple):
    """A solver's result for a block, beside the weights that it has filled in."""

    bias: Floats
    n_iter: int
    converged: bool = True


class Trained(NamedTuple):
    weights: LinearWeights
    n_iter: int
    converged: bool

    @staticmethod
    def of(weights: LinearWeights, blocks: Sequence[Solved]) -> "Trained":
        n_iter = max(block.n_iter for block in blocks)
        return Trained(weights, n_iter, all(block.converged for block in blocks))


# Takes the block's outputs, and zeroed [term, lane] weights to fill.
BlockSolver = Callable[[slice, Floats], Solved]
# Takes the numbers of terms and of outputs, as `train_blocks` does.
BlockTrainer = Callable[[int, int, BlockSolver], Trained]

# A sparse store drops the weights below this share of their output's largest.
PRUNE_BELOW = 0.01
_CACHED_TERMS = 100_000


def is_scattered(rows: Rows, n_outputs: int) -> bool:
    """Whether lanes would outgrow the cache with the common terms all over them.

    Alphabetical and hashed columns are so. Numbering them as they are met almost halves the time.
    """
    sample = rows.indices[:: len(rows.indices) // 1000 + 1]
    is_wide = n_outputs > 1 and rows.n_terms > _CACHED_TERMS and len(sample) > 0
    return is_wide and bool(np.median(sample) > rows.n_terms / 8)


def blocks_of(n_outputs: int) -> list[slice]:
    return [slice(i, min(i + LANES, n_outputs)) for i in range(0, n_outputs, LANES)]


def train_blocks(n_terms: int, n_outputs: int, solve: BlockSolver) -> Trained:
    """The weights of all outputs. With very many, each block is pruned as it ends."""
    if n_outputs == 1:
        solved = solve(slice(0, 1), lone := zero_table(n_terms, 1))
        return Trained.of(DenseWeights(lone, solved.bias), [solved])
    table = zero_table(n_terms, n_outputs) if fits_dense(n_terms, n_outputs) else None
    spare: list[Floats] = []

    def train(block: slice) -> tuple[Solved, list[Rows]]:
        try:
            weights = spare.pop()
        except IndexError:
            weights = zero_table(n_terms, LANES)
        solved, columns = solve(block, weights), []
        if table is None:
            columns.append(tables.drain_pruned(weights, block.stop - block.start, PRUNE_BELOW))
        else:
            tables.drain_into(weights, table[:, block])
        spare.append(weights)
        return solved, columns

    blocks, parts = zip(*threads.run(train, blocks_of(n_outputs)), strict=True)
    bias = np.concatenate([block.bias for block in blocks])
    if table is not None:
        return Trained.of(DenseWeights(table, bias), blocks)
    return Trained.of(SparseWeights(csr.transpose(stack([p.pop() for p in parts])), bias), blocks)


def output_costs(targets: Targets, class_weight: ClassWeight) -> Floats:
    """[negative or positive, output]: the factor on an example's loss.

    As in LIBLINEAR, a class's weight applies in its own problem, where its rows are the positives.
    """
    factors = targets.class_factors(class_weight).astype(np.float32)
    is_shared = targets.n_outputs < targets.n_classes
    costs = factors[:, None] if is_shared else np.stack([np.ones_like(factors), factors])
    return costs if targets.output_costs is None else costs * targets.output_costs


def signed_costs(
    targets: Targets, C: float, class_weight: ClassWeight
) -> Callable[[slice], Floats]:
    """For a block of outputs, [row, output]: the row's cost, negated for a negative example."""
    factors = output_costs(targets, class_weight)
    row_costs = (C * targets.sample_weight).astype(np.float32)[:, None]

    def costs(outputs: slice) -> Floats:
        signs = targets.signs(outputs)
        if (factors[:, outputs] != 1).any():
            signs *= np.where(signs > 0, factors[1, outputs], factors[0, outputs])
        signs *= row_costs
        return signs

    return costs
