"""Grows a decision tree by information gain (Quinlan, 1993), on sparse columns.

The matrix is sorted once, by term and then by value. A node owns a run of those entries, and a
split divides the run in order, so nothing is sorted again and zeros are never visited.

Nodes are numbered in preorder: a node's low branch is the next node, and `high` names the other.
"""

cimport cython
from libc.math cimport log
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy, memset

from ..runtime.buffers cimport Buffer, room
from ..runtime.interrupts cimport spend
from ..runtime.types cimport offset_t, term_t

import numpy as np

cdef double NO_GAIN = 1e-7  # nats times rows; less is rounding


cdef struct Entry:
    term_t term
    float value
    int32_t row


cdef struct Example:
    double weight
    int32_t label
    bint goes_high


cdef struct Task:
    offset_t start, stop  # entries
    Py_ssize_t first, last  # rows
    Py_ssize_t parent  # the node whose high branch this is, or -1


cdef struct Split:
    double merit
    offset_t start, stop  # the term's entries
    float threshold


cdef struct Node:
    int32_t term  # -1 in a leaf
    int32_t high
    float threshold
    double weight
    double errors  # the weight outside the heaviest class


cdef struct Tally:
    # One class in the node being split, and in the rows moved to the far side of a threshold.
    double total
    double moved
    double disorder  # xlogx(moved) + xlogx(total - moved)
    double unmoved_disorder


ENTRY = np.dtype([("term", "i4"), ("value", "f4"), ("row", "i4")])
NODE = np.dtype(
    [("term", "i4"), ("high", "i4"), ("threshold", "f4"), ("weight", "f8"), ("errors", "f8")],
    align=True,
)


@cython.final
cdef class Grower:
    cdef Entry* entries
    cdef Entry* spare
    cdef Example* examples
    cdef Tally* tallies
    cdef int32_t* rows
    cdef const double* xlogx_table
    cdef Py_ssize_t n_classes, n_rows, budget
    cdef double weight, weight_disorder, min_leaf

    cdef inline double xlogx(self, double x) noexcept nogil:
        if self.xlogx_table != NULL:
            return self.xlogx_table[<Py_ssize_t>x]
        return x * log(x) if x > 0 else 0

    cdef double count(self, const Task* task) noexcept nogil:
        """Tallies the node's classes, and gives the weight of the heaviest."""
        cdef Py_ssize_t i
        cdef double heaviest = 0
        cdef Tally* tally
        memset(self.tallies, 0, self.n_classes * sizeof(Tally))
        for i in range(task.first, task.last):
            self.tallies[self.examples[self.rows[i]].label].total += (
                self.examples[self.rows[i]].weight
            )
        self.weight, self.n_rows = 0, task.last - task.first
        for i in range(self.n_classes):
            tally = &self.tallies[i]
            tally.disorder = tally.unmoved_disorder = self.xlogx(tally.total)
            self.weight += tally.total
            heaviest = max(heaviest, tally.total)
        self.weight_disorder = self.xlogx(self.weight)
        return heaviest

    cdef inline void scan(
        self, const Entry* outermost, Py_ssize_t size, Py_ssize_t inward, Split* best
    ) noexcept nogil:
        """Tries each threshold among a term's values of one sign, from the outermost towards 0.

        As in C4.5, a threshold between two values pays for being one choice among many.
        """
        cdef double moved = 0, purity = 0, disorder, merit = -1, inner_merit = -1
        cdef Py_ssize_t i, n_cuts = 0, inner_cut = 0
        cdef const Entry* entry = outermost
        cdef const Example* example
        cdef Tally* tally
        for i in range(size):
            example = &self.examples[entry.row]
            tally = &self.tallies[example.label]
            moved += example.weight
            tally.moved += example.weight
            disorder = self.xlogx(tally.moved) + self.xlogx(tally.total - tally.moved)
            purity += disorder - tally.disorder
            tally.disorder = disorder
            merit = purity + self.weight_disorder - self.xlogx(moved)
            merit -= self.xlogx(self.weight - moved)
            if moved < self.min_leaf or self.weight - moved < self.min_leaf:
                merit = -1
            if i + 1 < size and entry[inward].value != entry.value:
                n_cuts += 1
                if merit > inner_merit:
                    inner_merit, inner_cut = merit, i
            entry += inward
        if size > self.n_classes:
            for i in range(self.n_classes):
                self.tallies[i].moved = 0
                self.tallies[i].disorder = self.tallies[i].unmoved_disorder
        else:
            for i in range(size):
                tally = &self.tallies[self.examples[outermost[i * inward].row].label]
                tally.moved, tally.disorder = 0, tally.unmoved_disorder
        if merit > NO_GAIN and merit > best.merit and size < self.n_rows:
            best.merit = merit
            best.threshold = 0 if inward < 0 else between((entry - 1).value, 0)
        if inner_merit > NO_GAIN and inner_merit > best.merit:
            inner_merit -= log(1 + n_cuts)
            if inner_merit > best.merit:
                entry = outermost + inner_cut * inward - (inward < 0)
                best.merit, best.threshold = inner_merit, between(entry.value, entry[1].value)

    cdef int best_split(self, const Task* task, Split* best) except -1 nogil:
        cdef offset_t start = task.start, stop, first_positive
        cdef double earlier
        best.merit, best.start, best.stop = -1e30, 0, 0
        while start < task.stop:
            stop = first_positive = start
            while stop < task.stop and self.entries[stop].term == self.entries[start].term:
                stop += 1
            while first_positive < stop and self.entries[first_positive].value < 0:
                first_positive += 1
            earlier = best.merit
            if first_positive < stop:
                self.scan(self.entries + stop - 1, stop - first_positive, -1, best)
            if start < first_positive:
                self.scan(self.entries + start, first_positive - start, 1, best)
            if best.merit > earlier:
                best.start, best.stop = start, stop
            spend(&self.budget, 10 * (stop - start))
            start = stop
        return 0

    cdef void divide(self, Task* task, Split* split, Task* low, Task* high) noexcept nogil:
        cdef offset_t i, n_low = task.start, n_high = 0
        cdef Py_ssize_t middle = task.first
        cdef bint goes_high
        cdef Entry entry
        for i in range(task.first, task.last):
            self.examples[self.rows[i]].goes_high = split.threshold < 0
        for i in range(split.start, split.stop):
            self.examples[self.entries[i].row].goes_high = self.entries[i].value > split.threshold
        for i in range(task.first, task.last):
            if not self.examples[self.rows[i]].goes_high:
                self.rows[middle], self.rows[i] = self.rows[i], self.rows[middle]
                middle += 1
        for i in range(task.start, task.stop):
            entry = self.entries[i]
            goes_high = self.examples[entry.row].goes_high
            self.entries[n_low] = self.spare[n_high] = entry
            n_low += 1 - goes_high
            n_high += goes_high
        memcpy(self.entries + n_low, self.spare, n_high * sizeof(Entry))
        low[0] = Task(task.start, n_low, task.first, middle, -1)
        high[0] = Task(n_low, task.stop, middle, task.last, -1)


cdef inline float between(float low, float high) noexcept nogil:
    """A threshold that `low` does not exceed and `high` does."""
    cdef float middle = low / 2 + high / 2
    return middle if low <= middle < high else low


def grow(
    const uint8_t[::1] entries, const int32_t[::1] labels, const double[::1] weights,
    Py_ssize_t n_classes, const double[::1] xlogx_table,
    *, double min_leaf, Py_ssize_t max_depth,
):
    """The nodes of a full tree, and each row's leaf.

    `entries` are the bytes of the sorted nonzero ENTRY records. Where all weights are whole,
    `xlogx_table` may give x log x up to their sum.
    """
    cdef Grower grower = Grower()
    cdef Py_ssize_t i, n_rows = len(labels), size = len(entries), n_nodes = 0, n_tasks = 1, depth
    cdef Buffer memory = Buffer(), row_memory = Buffer(), tally_memory = Buffer()
    cdef Buffer node_memory = Buffer(), task_memory = Buffer()
    cdef int32_t[::1] rows = np.arange(n_rows, dtype=np.int32), leaves = np.empty(n_rows, np.int32)
    cdef int32_t[::1] depths = np.zeros(n_rows + 1, np.int32)
    cdef Task* tasks = <Task*>room(task_memory, (n_rows + 1) * sizeof(Task))
    cdef Node* nodes = <Node*>room(node_memory, 2 * n_rows * sizeof(Node))
    cdef Task task
    cdef Split split
    cdef double heaviest
    grower.entries = <Entry*>room(memory, 2 * size + sizeof(Entry))
    grower.spare = grower.entries + size // sizeof(Entry)
    grower.examples = <Example*>room(row_memory, n_rows * sizeof(Example))
    grower.tallies = <Tally*>room(tally_memory, n_classes * sizeof(Tally))
    grower.rows, grower.n_classes, grower.min_leaf = &rows[0], n_classes, min_leaf
    if xlogx_table is not None:
        grower.xlogx_table = &xlogx_table[0]
    with nogil:
        if size:
            memcpy(grower.entries, &entries[0], size)
        for i in range(n_rows):
            grower.examples[i] = Example(weights[i], labels[i], False)
        tasks[0] = Task(0, size // sizeof(Entry), 0, n_rows, -1)
        while n_tasks:
            n_tasks -= 1
            task, depth = tasks[n_tasks], depths[n_tasks]
            if task.parent >= 0:
                nodes[task.parent].high = <int32_t>n_nodes
            heaviest = grower.count(&task)
            nodes[n_nodes] = Node(-1, 0, 0, grower.weight, grower.weight - heaviest)
            split.start = split.stop = 0
            if heaviest < grower.weight and depth < max_depth:
                grower.best_split(&task, &split)
            if split.start < split.stop:
                nodes[n_nodes].term = grower.entries[split.start].term
                nodes[n_nodes].threshold = split.threshold
                grower.divide(&task, &split, &tasks[n_tasks + 1], &tasks[n_tasks])
                tasks[n_tasks].parent = n_nodes
                depths[n_tasks] = depths[n_tasks + 1] = <int32_t>depth + 1
                n_tasks += 2
            else:
                for i in range(task.first, task.last):
                    leaves[rows[i]] = <int32_t>n_nodes
            n_nodes += 1
    return node_memory.into_array(n_nodes, NODE), np.asarray(leaves)
