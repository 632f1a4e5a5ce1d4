"""Merged counts against the counts of the whole. These need no Spark."""

from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fasttextcat.features.analysis import Analyzer
from fasttextcat.features.candidates import Limits, candidate_terms
from fasttextcat.features.corpus import encode
from fasttextcat.features.mergeable import DocumentFrequencies

texts = st.lists(st.lists(st.sampled_from("abcdeé火"), max_size=8).map(" ".join), max_size=14)
ranges = st.tuples(st.integers(1, 4), st.integers(1, 4)).map(lambda pair: tuple(sorted(pair)))
few = st.integers(1, 3)
limits = st.builds(Limits, ranges, few, st.integers(2, 14), few, st.none() | st.integers(1, 20))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(texts, st.lists(st.integers(0, 14), min_size=2, max_size=4), limits)
def test_any_split_gives_the_terms_of_the_whole_in_the_same_columns(texts, cuts, limits):
    parts = [
        DocumentFrequencies.of(encode([texts[start:stop]], Analyzer()), limits.ngram_range[1])
        for start, stop in pairwise([0, *sorted(cuts), 14])
    ]
    merged = DocumentFrequencies.merge(
        [DocumentFrequencies.merge(parts[:2]), DocumentFrequencies.merge(parts[2:])]
    )
    vocabulary, counts = merged.candidates(limits)
    expected, expected_counts = candidate_terms(encode([texts], Analyzer()), limits)
    assert vocabulary.names(" ") == expected.names(" ")
    np.testing.assert_array_equal(counts, expected_counts)
