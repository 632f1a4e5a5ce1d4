"""Trains one-against-the-rest problems in blocks of eight lanes, a block to a task."""

from collections.abc import Callable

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

# Takes the block's outputs and zeroed [term, lane] weights to fill; gives the biases.
BlockSolver = Callable[[slice, Floats], Floats]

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


def train_blocks(n_terms: int, n_outputs: int, solve: BlockSolver) -> LinearWeights:
    """The weights of all outputs. With very many, each block is pruned as it ends."""
    if trainer := threads.block_trainer.get():
        return trainer(n_terms, n_outputs, solve)
    if n_outputs == 1:
        lone = zero_table(n_terms, 1)
        return DenseWeights(lone, solve(slice(0, 1), lone))
    table = zero_table(n_terms, n_outputs) if fits_dense(n_terms, n_outputs) else None
    bias = np.empty(n_outputs, np.float32)
    spare: list[Floats] = []

    def train(block: slice) -> Rows | None:
        try:
            weights = spare.pop()
        except IndexError:
            weights = zero_table(n_terms, LANES)
        bias[block] = solve(block, weights)
        columns = None
        if table is None:
            columns = tables.drain_pruned(weights, block.stop - block.start, PRUNE_BELOW)
        else:
            tables.drain_into(weights, table[:, block])
        spare.append(weights)
        return columns

    parts = [part for part in threads.run(train, blocks_of(n_outputs)) if part is not None]
    if table is None:
        return SparseWeights(csr.transpose(stack(parts)), bias)
    return DenseWeights(table, bias)


def signed_costs(
    targets: Targets, C: float, class_weight: ClassWeight
) -> Callable[[slice], Floats]:
    """For a block of outputs, [row, output]: the row's cost, negated for a negative example.

    As in LIBLINEAR, a class's weight applies in its own problem, where its rows are the positives.
    """
    factors = targets.class_factors(class_weight).astype(np.float32)
    row_costs = (C * targets.sample_weight).astype(np.float32)[:, None]

    def costs(outputs: slice) -> Floats:
        signs = targets.signs(outputs)
        if class_weight is not None:
            negative, positive = (
                factors if targets.n_outputs < len(factors) else (1, factors[outputs])
            )
            signs *= np.where(signs > 0, positive, negative)
        signs *= row_costs
        return signs

    return costs
