"""An interpolated n-gram model (Witten and Bell, 1991) as weights on a text's n-gram counts.

P(w | h) = (count(hw) + b(h) P(w | h')) / (count(h.) + b(h)), where h' is h less its first token,
and b(h) is `backoff` times the number of distinct tokens seen after h. So

    log P(w | h) = log P(w | h') + log(b(h) / (count(h.) + b(h))) + gain(hw),

and the gain is 0 for an n-gram that the class has not seen. Summed over a text, each n-gram brings
its gain and, as the context of whatever follows it, the middle term.
"""

from libc.math cimport logf
from libc.stdint cimport int32_t

from ..runtime.interrupts cimport spend
from ..sparse.rows cimport Rows
from ..runtime.types cimport Row, row_at, term_t

import numpy as np


cdef struct Node:
    float probability    # of the n-gram's last token, after its others
    float followed  # count(h.)
    float reserve   # b(h)


def weigh(
    Rows counts, const int32_t[:, ::1] links, float[::1] weights,
    *, int order, float backoff, float smoothing, float uniform,
):
    """A weight for each stored count [class, n-gram]. `links` is [n-gram, (length, h, h'w)].

    A single token's probability is mixed with `uniform`, and its weight is relative to that part.
    """
    cdef float[:, ::1] memory = np.zeros((counts.n_terms, 3), np.float32)
    cdef Node* nodes = <Node*>&memory[0, 0]
    cdef Node* context
    cdef Py_ssize_t index, i, budget = 0
    cdef float count, spared, total, ratio, floor = smoothing * uniform
    cdef double n_tokens
    cdef int length
    cdef term_t term
    cdef Row row
    with nogil:
        for index in range(counts.n_rows):
            row, n_tokens = row_at(&counts.matrix, index), 0
            for i in range(row.size):
                term, count = row.terms[i], row.values[i]
                if links[term, 0] == 1:
                    n_tokens += count
                elif links[term, 0] <= order and count > 0:
                    nodes[links[term, 1]].followed += count
                    nodes[links[term, 1]].reserve += backoff
            for length in range(1, order + 1):
                spend(&budget, 20 * row.size)
                for i in range(row.size):
                    term, count = row.terms[i], row.values[i]
                    if links[term, 0] != length or count <= 0:
                        continue
                    if length == 1:
                        spared = floor
                        count = <float>((1 - smoothing) * count / n_tokens)
                        nodes[term].probability = count + spared
                    else:
                        context = &nodes[links[term, 1]]
                        spared = context.reserve * max(nodes[links[term, 2]].probability, 1e-25)
                        total = context.followed + context.reserve
                        nodes[term].probability = (count + spared) / total
                    ratio = 1 + count / spared
                    if nodes[term].reserve > 0:
                        ratio *= nodes[term].reserve / (nodes[term].followed + nodes[term].reserve)
                    weights[counts.matrix.indptr[index] + i] = logf(min(max(ratio, 1e-30), 1e30))
            for i in range(row.size):
                nodes[row.terms[i]] = nodes[links[row.terms[i], 1]] = Node(0, 0, 0)
