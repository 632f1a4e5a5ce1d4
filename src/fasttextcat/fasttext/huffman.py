"""The tree of a hierarchical softmax, which the file gives only by its labels' counts."""

import numpy as np

from fasttextcat._base.arrays import Array, Codes


def huffman_tree(counts: Array, codes: Codes) -> Codes:
    """The left and right child of each node, the root last. ~code stands for a label's leaf.

    `counts` fall. The two lightest of the leaves and nodes join next, and a tie goes to the node.
    """
    leaves = list(zip(counts.tolist(), (~codes).tolist(), strict=True))
    weights: list[int] = []
    children, n_joined = [], 0
    for _ in range(len(leaves) - 1):
        total = 0
        for _ in range(2):
            if leaves and (n_joined == len(weights) or leaves[-1][0] < weights[n_joined]):
                weight, child = leaves.pop()
            else:
                weight, child, n_joined = weights[n_joined], n_joined, n_joined + 1
            total += weight
            children.append(child)
        weights.append(total)
    return np.array(children, np.int32).reshape(-1, 2)
