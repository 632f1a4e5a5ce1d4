"""Walks over grown trees: pruning, smoothing and prediction.

Nodes are in preorder. A leaf's term is -1; any other node sends a row to `high` if the row's value
exceeds the threshold, and otherwise to the next node.
"""

from libc.stdint cimport int32_t, uint8_t

from ..runtime.interrupts cimport spend
from ..sparse.rows cimport RowReader, RowSource
from ..runtime.types cimport Row

import numpy as np

cdef double WORTHWHILE = 0.1  # the errors that a split must save, as in C4.5


def prune(int32_t[::1] terms, const int32_t[::1] high, double[::1] errors):
    """Makes a leaf of each node whose `errors` its subtree does not beat. Gives the nodes left."""
    cdef Py_ssize_t node, n_nodes = len(terms)
    cdef uint8_t[::1] kept = np.zeros(n_nodes, np.uint8)
    for node in range(n_nodes - 1, -1, -1):
        if terms[node] >= 0:
            if errors[node] <= errors[node + 1] + errors[high[node]] + WORTHWHILE:
                terms[node] = -1
            else:
                errors[node] = errors[node + 1] + errors[high[node]]
    kept[0] = True
    for node in range(n_nodes):
        if kept[node] and terms[node] >= 0:
            kept[node + 1] = kept[high[node]] = True
    return np.asarray(kept).view(bool)


def smooth(const int32_t[::1] terms, const int32_t[::1] high, float[:, ::1] table, float strength):
    """Turns the leaves' class weights into each node's class shares, and gives its weight.

    A node counts its parent's shares as `strength` more rows; the root does so with even shares.
    """
    cdef Py_ssize_t node, j, n_nodes = table.shape[0], n_classes = table.shape[1]
    cdef int32_t[::1] parents = np.zeros(n_nodes, np.int32)
    cdef float[::1] weights = np.zeros(n_nodes, np.float32)
    cdef float prior
    with nogil:
        for node in range(n_nodes - 1, -1, -1):
            if terms[node] >= 0:
                parents[node + 1] = parents[high[node]] = <int32_t>node
                for j in range(n_classes):
                    table[node, j] = table[node + 1, j] + table[high[node], j]
            for j in range(n_classes):
                weights[node] += table[node, j]
        for node in range(n_nodes):
            for j in range(n_classes):
                prior = table[parents[node], j] if node else <float>1 / n_classes
                table[node, j] = max(
                    (table[node, j] + strength * prior) / (weights[node] + strength), <float>1e-12
                )
    return np.asarray(weights)


def find_leaves(
    RowSource source, const int32_t[::1] roots, const int32_t[::1] terms,
    const float[::1] thresholds, const int32_t[::1] high, Py_ssize_t n_tested,
):
    """[row, tree]: the leaf that each row reaches. No node tests a term of `n_tested` or more."""
    cdef int32_t[:, ::1] leaves = np.empty((source.n_rows, len(roots)), np.int32)
    cdef float[::1] values = np.zeros(n_tested + 1, np.float32)
    cdef RowReader reader = source.open()
    cdef Py_ssize_t index, i, node, n_steps, budget = 0
    cdef Row row
    with nogil:
        for index in range(source.n_rows):
            reader.read(index, &row)
            for i in range(row.size):
                values[min(<Py_ssize_t>row.terms[i], n_tested)] += row.values[i]
            n_steps = 0
            for i in range(roots.shape[0]):
                node = roots[i]
                while terms[node] >= 0:
                    node = high[node] if values[terms[node]] > thresholds[node] else node + 1
                    n_steps += 1
                leaves[index, i] = <int32_t>node
            for i in range(row.size):
                values[min(<Py_ssize_t>row.terms[i], n_tested)] = 0
            spend(&budget, 20 * row.size + 3 * (n_steps + roots.shape[0]))
    reader.close()
    return np.asarray(leaves)
