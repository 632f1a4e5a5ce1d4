import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fasttextcat._data.outputs import top_scores


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.integers(1, 300), st.integers(1, 20), st.sampled_from([2, 10, 10**6]), st.integers(0, 99))
def test_the_best_scores_come_first_and_ties_go_to_the_earlier(width, k, n_values, seed):
    scores = np.random.default_rng(seed).integers(n_values, size=(5, width)).astype(np.float32)
    scores[0, ::2], scores[1] = -np.inf, np.sort(scores[1])
    columns, best = top_scores(scores, k)
    assert (columns == np.argsort(-scores, kind="stable")[:, :k]).all()
    assert (best == np.take_along_axis(scores, columns, 1)).all()
