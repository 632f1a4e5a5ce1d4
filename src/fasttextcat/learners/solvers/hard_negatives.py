"""One class against the rest for thousands of classes, each trained only on the rows near it.

Nearly every row lies far on the negative side of nearly every class, and leaves its weights as they
are. So each row names the few classes that their centroids score highest, and a block of classes
trains on its own rows and those that named it. That model names more, and the blocks train again.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Codes, Doubles, Floats
from fasttextcat._core.search import shortlists
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import at_unit_length, squared_norms_of, stack
from fasttextcat._data.targets import Targets
from fasttextcat.learners.solvers.lanes import Solved, Trained, blocks_of
from fasttextcat.learners.stores.weights import LANES, SparseWeights, zero_table

# Takes rows, their order and squared norms, costs [row, output], zeroed [term, lane] weights to
# fill, the block's outputs, and a tolerance.
PartSolver = Callable[[Rows, Codes, Doubles, Floats, Floats, slice, float], Solved]

NEGATIVES = ("auto", "all", "nearest")

_MAX_EXACT_OUTPUTS = 950
_CENTROID_TERMS = 32
# The wrong classes that a row names in the last round, at these numbers of outputs. At the second,
# this takes about half as long as exact training, and from there to the third no longer.
_OUTPUTS, _RIVALS = (220, 950, 2000), (4, 48, 26)
_FIRST_EFFECT = 0.02  # the most that a dropped weight adds to a score, whose margin is 1


class Care(NamedTuple):
    """How near to exact training to come."""

    share_of_rivals: float
    effect: float  # as `_FIRST_EFFECT`, for the last round
    row_effect: float  # the same, for all the terms of a usual row together
    n_far_rows: int  # that stand for all that are far from a block


CAREFUL = Care(1, 0.01, 0.15, 200)
ROUGH = CAREFUL._replace(share_of_rivals=0.25)  # its scores calibrate as well
QUICK = Care(0, 0.03, 1, 32)


def mines_negatives(negatives: str, n_outputs: int) -> bool:
    """It goes by the outputs alone, so that a fold's model is of the same kind as the final one."""
    return n_outputs > {"auto": _MAX_EXACT_OUTPUTS, "all": np.inf, "nearest": 1}[negatives]


def train_on_hard_negatives(
    rows: Rows,
    order: Codes,
    targets: Targets,
    C: float,
    factors: Doubles,
    solve: PartSolver,
    has_bias: bool,
    care: Care,
) -> Trained:
    """The weights of all outputs, from the rows in a random `order`. `factors` weigh positives."""
    class_sums, targets, n_rows = targets.class_sums(rows), targets.take(order), len(order)
    members, blocks = targets.membership(), blocks_of(targets.n_outputs)
    examples, row_costs = csr.transpose(members), (C * targets.sample_weight).astype(np.float32)
    norms = squared_norms_of(rows)[order]
    counts, sums, squares = csr.column_moments(rows, order).T
    document_frequencies = counts.clip(1)
    sizes = np.c_[np.sqrt(squares / document_frequencies), sums / n_rows * has_bias].astype("f4")
    # The more terms a row has, the less each can add, and the more that small weights sum to.
    last_effect = min(care.effect, care.row_effect * n_rows / max(counts.sum(), 1))
    spare: list[tuple[Codes, Floats]] = []

    def train(near: Rows, tol: float, least: float, block: slice) -> tuple[Rows, Solved]:
        try:
            numbers, room = spare.pop()
        except IndexError:
            numbers, room = np.zeros(rows.n_terms, np.int32), zero_table(rows.n_terms, LANES)
        index = block.start // LANES
        picked = near.indices[near.indptr[index] : near.indptr[index + 1]]
        part, terms = shortlists.compact(rows, order[picked], numbers)
        costs = np.repeat(-row_costs[picked, None], block.stop - block.start, axis=1)
        own = examples.slice(block.start, block.stop)
        lanes = own.row_numbers()
        costs[np.searchsorted(picked, own.indices), lanes] *= -factors[block][lanes]
        table, in_turn = room[: part.n_terms], np.arange(len(picked), dtype=np.int32)
        solved = solve(part, in_turn, norms[picked], costs, table, block, tol)
        columns = shortlists.prune(table, terms, sizes, least, solved.bias)
        table[:] = 0
        spare.append((numbers, room))
        return columns, solved

    weights = _centroids(class_sums, np.log((n_rows + 1) / document_frequencies))
    del class_sums
    random_negatives = np.arange(len(blocks) * care.n_far_rows)
    row_numbers: list[Array] = [members.row_numbers(), random_negatives % n_rows]
    block_numbers: list[Array] = [members.indices // LANES, random_negatives // care.n_far_rows]
    outcomes: list[Solved] = []
    n_rivals = int(care.share_of_rivals * np.interp(targets.n_outputs, _OUTPUTS, _RIVALS))
    n_rivals = max(n_rivals, _RIVALS[0])
    for n_hard, tol, least in (1, 0.5, _FIRST_EFFECT), (n_rivals, 0.1, last_effect):
        k = min(n_hard + round(len(members.indices) / n_rows), targets.n_outputs)
        row_numbers.append(np.arange(n_rows).repeat(k))
        block_numbers.append(weights.top(rows, k)[0][order].ravel() // LANES)
        near = _grouped(block_numbers, row_numbers, len(blocks), n_rows)
        trained = threads.run(partial(train, near, tol, least), blocks)
        bias = np.concatenate([solved.bias for _, solved in trained])
        weights = SparseWeights(csr.transpose(stack([columns for columns, _ in trained])), bias)
        outcomes += [solved for _, solved in trained]
    return Trained.of(weights, outcomes)


def _centroids(sums: Rows, rarity: Doubles) -> SparseWeights:
    """For each class, a unit vector on the terms that are most its own."""
    telling = sums.with_data(sums.data * rarity.astype(np.float32)[sums.indices])
    unit = at_unit_length(shortlists.largest_values(telling, _CENTROID_TERMS))
    return SparseWeights(csr.transpose(unit), np.zeros(len(sums)))


def _grouped(blocks: list[Array], rows: list[Array], n_blocks: int, n_rows: int) -> Rows:
    """[block, row] from pairs of their numbers, which may repeat."""
    pairs = np.sort(np.concatenate(blocks, dtype=np.int64) * n_rows + np.concatenate(rows))
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    starts = np.searchsorted(pairs, np.arange(n_blocks + 1) * n_rows).astype(np.int64)
    return Rows(starts, (pairs % n_rows).astype(np.int32), np.ones(len(pairs), np.float32), n_rows)
