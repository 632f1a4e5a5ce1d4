"""The tree that label paths imply."""

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Labels
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.labels import ancestors
from fasttextcat._data.matrices import keep_values

ABSENT = -1


class Tree:
    """Its nodes are the classes, in their order, and then the ancestors that are not classes.

    A node's name is its whole path. A label that is not a string is a node of the top level.
    """

    def __init__(self, classes: Array, separator: str) -> None:
        self.separator = separator
        names: list[Labels] = classes.tolist()
        numbers = {name: node for node, name in enumerate(names) if isinstance(name, str)}
        paths: list[list[int]] = []
        while len(paths) < len(names):
            above = ancestors(names[len(paths)], separator)
            for name in above:
                if numbers.setdefault(name, len(names)) == len(names):
                    names.append(name)
            paths.append([*map(numbers.__getitem__, above), len(paths)])
        self.n_classes, self.depth = len(classes), max(map(len, paths))
        self.names = np.array([*names, None], object)  # so that ABSENT is named None
        self.paths = np.array(  # [node, level]
            [path + [ABSENT] * (self.depth - len(path)) for path in paths], np.int32
        )
        self.parents = np.array([[ABSENT, *path][-2] for path in paths], np.int32)
        self.depths = np.array(list(map(len, paths)))

    def __len__(self) -> int:
        return len(self.paths)

    def level(self, level: int) -> Array:
        """The nodes of a level; 0 is the top."""
        return np.flatnonzero(self.depths == level + 1)

    def cut(self, level: int) -> Codes:
        """For each class, its ancestor at this level, or itself if it lies no deeper."""
        above = self.paths[: self.n_classes, level]
        return np.where(above == ABSENT, np.arange(self.n_classes, dtype=np.int32), above)

    def lineages(self) -> Rows:
        """[class, node]: the class and its ancestors."""
        return rows_of_paths(self.paths[: self.n_classes], len(self))

    def with_ancestors(self, label_sets: Rows) -> Rows:
        """Rows of class codes, with those of their ancestors that are classes too."""
        closed = csr.multiply(label_sets, self.lineages(), True)
        kept = keep_values(closed, closed.indices < self.n_classes)
        return Rows(kept.indptr, kept.indices, np.ones_like(kept.data), self.n_classes)

    def gathered(self, values: Array, combine: np.ufunc) -> Array:
        """[row, node] from [row, class]: the sum or the maximum over each subtree."""
        totals = np.full(
            (len(values), len(self)), 0 if combine is np.add else -np.inf, values.dtype
        )
        totals[:, : self.n_classes] = values
        for level in range(self.depth - 1, 0, -1):
            nodes = self.level(level)
            nodes = nodes[np.argsort(self.parents[nodes], kind="stable")]
            parents, firsts = np.unique(self.parents[nodes], return_index=True)
            below = combine.reduceat(totals.take(nodes, axis=1), firsts, axis=1)
            totals[:, parents] = combine(totals[:, parents], below)
        return totals


def rows_of_paths(paths: Array, n_nodes: int) -> Rows:
    """[path, node]: ones at each path's nodes."""
    nodes = np.sort(paths)
    starts = np.r_[0, np.count_nonzero(nodes != ABSENT, axis=1).cumsum()].astype(np.int64)
    return Rows(starts, nodes[nodes != ABSENT], np.ones(starts[-1], np.float32), n_nodes)
