"""One class against the rest for thousands of classes, each trained only on the rows near it.

Nearly every row lies far on the negative side of nearly every class, and leaves its weights as they
are. So each row names the few classes that their centroids score highest, and a block of classes
trains on its own rows and those that named it. That model names more, and the blocks train again.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Codes, Doubles, Floats
from fasttextcat._core.search import shortlists
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import stack
from fasttextcat._data.targets import Targets
from fasttextcat.learners.solvers.lanes import Solved, Trained, blocks_of
from fasttextcat.learners.stores.weights import LANES, SparseWeights, zero_table

# Takes rows, their order and squared norms, costs [row, output], zeroed [term, lane] weights to
# fill, the block's outputs, and a tolerance.
PartSolver = Callable[[Rows, Codes, Doubles, Floats, Floats, slice, float], Solved]

NEGATIVES = ("auto", "all", "nearest")

_MAX_EXACT_OUTPUTS = 950
_CENTROID_TERMS = 32
_RANDOM_NEGATIVES = 32  # rows that stand for all that are far from a block
_MAX_DROPPED_EFFECT = 0.03  # of a weight on a score, whose margin is 1
# For each round: the wrong classes that a row names, the tolerance, and a factor on the pruning.
_ROUNDS = ((1, 0.5, 1.5), (4, 0.1, 1.0))


def mines_negatives(negatives: str, n_outputs: int) -> bool:
    """It goes by the outputs alone, so that a fold's model is of the same kind as the final one."""
    return n_outputs > {"auto": _MAX_EXACT_OUTPUTS, "all": np.inf, "nearest": 1}[negatives]


def train_on_hard_negatives(
    rows: Rows, targets: Targets, C: float, factors: Doubles, solve: PartSolver, has_bias: bool
) -> Trained:
    """The weights of all outputs, from rows in random order. `factors` weigh the positives."""
    members, blocks = targets.membership(), blocks_of(targets.n_outputs)
    examples, row_costs = csr.transpose(members), (C * targets.sample_weight).astype(np.float32)
    norms = csr.row_sums(rows, squared=True)
    document_frequencies = np.bincount(rows.indices, minlength=rows.n_terms).clip(1)
    usual = np.sqrt(csr.column_sums(rows.with_data(np.square(rows.data))) / document_frequencies)
    sizes = np.c_[usual, csr.column_sums(rows) / len(rows) * has_bias].astype(np.float32)
    # The more terms a row has, the less each can add, and the more that small weights sum to.
    least_effect = min(_MAX_DROPPED_EFFECT, len(rows) / max(len(rows.indices), 1))
    spare: list[Codes] = []

    def train(near: Rows, tol: float, least: float, block: slice) -> tuple[Rows, Solved]:
        try:
            numbers = spare.pop()
        except IndexError:
            numbers = np.zeros(rows.n_terms, np.int32)
        index = block.start // LANES
        picked = near.indices[near.indptr[index] : near.indptr[index + 1]]
        part, terms = shortlists.compact(rows, picked, numbers)
        spare.append(numbers)
        costs = np.repeat(-row_costs[picked, None], block.stop - block.start, axis=1)
        own = examples.slice(block.start, block.stop)
        lanes = own.row_numbers()
        costs[np.searchsorted(picked, own.indices), lanes] *= -factors[block][lanes]
        table, order = zero_table(part.n_terms, LANES), np.arange(len(picked), dtype=np.int32)
        solved = solve(part, order, norms[picked], costs, table, block, tol)
        return shortlists.prune(table, terms, sizes, least, solved.bias), solved

    weights = _centroids(rows, targets, document_frequencies)
    random_negatives = np.arange(len(blocks) * _RANDOM_NEGATIVES)
    row_numbers: list[Array] = [members.row_numbers(), random_negatives % len(rows)]
    block_numbers: list[Array] = [members.indices // LANES, random_negatives // _RANDOM_NEGATIVES]
    outcomes: list[Solved] = []
    for n_hard, tol, pruning in _ROUNDS:
        k = min(n_hard + round(len(members.indices) / len(rows)), targets.n_outputs)
        row_numbers.append(np.arange(len(rows)).repeat(k))
        block_numbers.append(weights.top(rows, k)[0].ravel() // LANES)
        near = _grouped(block_numbers, row_numbers, len(blocks), len(rows))
        trained = threads.run(partial(train, near, tol, pruning * least_effect), blocks)
        bias = np.concatenate([solved.bias for _, solved in trained])
        weights = SparseWeights(csr.transpose(stack([columns for columns, _ in trained])), bias)
        outcomes += [solved for _, solved in trained]
    return Trained.of(weights, outcomes)


def _centroids(rows: Rows, targets: Targets, document_frequencies: Array) -> SparseWeights:
    """For each class, a unit vector on the terms that are most its own."""
    sums = targets.class_sums(rows)
    rarity = np.log((len(rows) + 1) / document_frequencies).astype(np.float32)
    telling = sums.with_data(sums.data * rarity[sums.indices])
    best = shortlists.largest_values(telling, _CENTROID_TERMS)
    lengths = np.sqrt(csr.row_sums(best, squared=True)).clip(1e-30)
    unit = best.with_data(best.data / lengths[best.row_numbers()])
    return SparseWeights(csr.transpose(unit), np.zeros(targets.n_outputs))


def _grouped(blocks: list[Array], rows: list[Array], n_blocks: int, n_rows: int) -> Rows:
    """[block, row] from pairs of their numbers, which may repeat."""
    pairs = np.sort(np.concatenate(blocks, dtype=np.int64) * n_rows + np.concatenate(rows))
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    starts = np.searchsorted(pairs, np.arange(n_blocks + 1) * n_rows).astype(np.int64)
    return Rows(starts, (pairs % n_rows).astype(np.int32), np.ones(len(pairs), np.float32), n_rows)
