import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fasttextcat._core.search import hamming


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    size=st.sampled_from([1, 3, 256, 257, 1000, 1024, 1025, 2100]),
    n_bits=st.sampled_from([1, 7, 63, 64, 65, 255, 256, 700]),
    density=st.sampled_from([0, 0.02, 0.5, 0.98, 1]),
    seed=st.integers(0, 99),
)
def test_the_nearest_codeword_wins_and_margins_break_ties(size, n_bits, density, seed):
    rng = np.random.default_rng(seed)
    words = rng.random((size, n_bits)) < density
    queries = rng.random((8, n_bits)) < np.linspace(0, 1, 8)[:, None]
    margins = rng.integers(-50, 50, queries.shape).astype(np.float32)
    differing = queries[:, None] != words
    distances, doubts = differing.sum(axis=2), (differing * abs(margins)[:, None]).sum(axis=2)
    book, answers = hamming.Book(words), np.empty(8, np.int32)
    book.nearest(hamming.pack(queries), None, answers)
    assert answers.tolist() == distances.argmin(axis=1).tolist()
    book.nearest(hamming.pack(queries), margins, answers)
    assert answers.tolist() == (10**6 * distances + doubts).argmin(axis=1).tolist()
