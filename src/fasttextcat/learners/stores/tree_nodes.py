"""The nodes of one or more decision trees, as flat arrays."""

from collections.abc import Iterator

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Codes, Floats
from fasttextcat._core.scoring import tree_walks
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._storage.state import State, StateDict, Stored

LEAF = -1


class TreeNodes(Stored, stored_as="TreeNodes"):
    """Trees one after another, each in preorder.

    A row goes to `high[node]` if its value of `terms[node]` exceeds `thresholds[node]`, and
    otherwise to the next node. `scores` is [node, output]; `weights` is the training weight.
    """

    def __init__(
        self, terms: Codes, thresholds: Floats, high: Codes, scores: Floats, weights: Floats
    ) -> None:
        self.terms, self.thresholds, self.high = terms, thresholds, high
        self.scores, self.weights = scores, weights
        tests = np.flatnonzero(terms != LEAF)
        n_parents = np.bincount(np.r_[tests + 1, high[tests]], minlength=len(terms))
        self.roots = np.flatnonzero(n_parents == 0).astype(np.int32)
        self.n_tested = int(terms.max()) + 1

    @classmethod
    def joined(cls, trees: list["TreeNodes"]) -> "TreeNodes":
        starts = np.cumsum([0, *(len(tree.terms) for tree in trees)], dtype=np.int32)
        return cls(
            np.concatenate([tree.terms for tree in trees]),
            np.concatenate([tree.thresholds for tree in trees]),
            np.concatenate([tree.high + starts[i] for i, tree in enumerate(trees)]),
            np.concatenate([tree.scores for tree in trees]),
            np.concatenate([tree.weights for tree in trees]),
        )

    def leaves(self, source: RowSource) -> Codes:
        """[row, tree]"""
        arrays = self.roots, self.terms, self.thresholds, self.high

        def find(part: slice) -> Codes:
            rows = source.slice(part.start, part.stop)
            return tree_walks.find_leaves(rows, *arrays, self.n_tested)

        work = source.work + 50 * source.n_rows * len(self.roots)
        return np.concatenate(threads.run(find, threads.split(source.n_rows, work)))

    def path(self, row: Rows, tree: int) -> list[int]:
        """The nodes from the tree's root to the row's leaf."""
        leaf, path = self.leaves(row)[0, tree], [int(self.roots[tree])]
        while (node := path[-1]) != leaf:
            path.append(int(self.high[node]) if leaf >= self.high[node] else node + 1)
        return path

    def decision_list(self, tree: int) -> Iterator[tuple[dict[int, float], int]]:
        """Each leaf, after the thresholds by term that a row must exceed to reach it.

        High branches come first, so a row's leaf is the first whose thresholds it exceeds.
        """
        waiting: list[tuple[dict[int, float], int]] = [({}, int(self.roots[tree]))]
        while waiting:
            tests, node = waiting.pop()
            if (term := int(self.terms[node])) == LEAF:
                yield tests, node
            else:
                passed = tests | {term: float(self.thresholds[node])}
                waiting += [(tests, node + 1), (passed, int(self.high[node]))]

    def stored_state(self) -> StateDict:
        return {
            "terms": self.terms,
            "thresholds": self.thresholds,
            "high": self.high,
            "scores": self.scores,
            "weights": self.weights,
        }

    def restore_state(self, state: State) -> None:
        terms = state.indices("terms", 2**31 - 1, None, low=LEAF)
        size, tests = len(terms), np.flatnonzero(terms != LEAF)
        high = state.indices("high", size, size)
        state.require(size and (high[tests] > tests + 1).all(), "a branch leads backwards")
        # In preorder, a high branch starts where the low branch's last leaf closes it.
        open_branches = np.r_[0, np.cumsum(np.where(terms == LEAF, -1, 1))]
        by_level = np.argsort(open_branches, kind="stable")
        next_on_level = np.zeros(size + 1, np.int64)
        next_on_level[by_level[:-1]] = by_level[1:]
        nested = (high == next_on_level[:-1]) & (open_branches[high] == open_branches[:-1])
        state.require(nested[tests].all(), "the nodes are not trees")
        TreeNodes.__init__(
            self,
            terms,
            state.array("thresholds", np.float32, size),
            high,
            state.array("scores", np.float32, size, None),
            state.array("weights", np.float32, size),
        )
