"""The graph that joins each text to those nearest to it in meaning."""

import numpy as np
from threadpoolctl import threadpool_limits

from fasttextcat._base import threads
from fasttextcat._base.arrays import Codes, Floats
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import as_rows
from fasttextcat._data.outputs import top_scores

_NEIGHBOURS = 15
_MAX_SEARCHED = 25_000  # a larger pool is dealt into parts, so that the time stays linear
_QUERIES_AT_ONCE = 256


def neighbour_graph(vectors: Floats) -> Rows:
    """[text, text]: the share that each neighbour has in a text's mean. Vectors have length 1."""
    from scipy import sparse

    n_texts = len(vectors)
    n_parts = -(-n_texts // _MAX_SEARCHED)
    k = min(_NEIGHBOURS, n_texts // n_parts)
    nearest: Codes = np.empty((n_texts, k), np.int32)
    cosines = np.empty((n_texts, k), np.float32)
    parts = [np.ascontiguousarray(vectors[part::n_parts]) for part in range(n_parts)]

    def search(task: tuple[int, int]) -> None:
        part, start = task
        scores = parts[part][start : start + _QUERIES_AT_ONCE] @ parts[part].T
        own = start + np.arange(len(scores))
        scores[own - start, own] = -1
        found, cosines[own * n_parts + part] = top_scores(scores, k)
        nearest[own * n_parts + part] = found * n_parts + part

    tasks = [(i, at) for i in range(n_parts) for at in range(0, len(parts[i]), _QUERIES_AT_ONCE)]
    with threadpool_limits(1, "blas"):  # whose sums depend on its threads
        threads.run(search, tasks)
    strengths = np.square(np.maximum(cosines, 0)).ravel()
    links = sparse.csr_array(
        (strengths, nearest.ravel(), np.arange(n_texts + 1) * k), (n_texts,) * 2
    )
    links = links + links.T
    return as_rows(sparse.diags_array(1 / np.maximum(links.sum(axis=1), 1e-9)) @ links)
