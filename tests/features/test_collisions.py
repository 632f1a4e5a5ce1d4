"""Words and pairs that are built to share a slot, where a hash is unseeded or sees only a part."""

import itertools
import subprocess
import sys
from pathlib import Path

import pytest

import fasttextcat as ftc

N_WORDS = 400_000  # in one slot, they would take 80,000,000,000 steps
PIECES = [letter * 8 for letter in "abcdefghij"]
FAMILIES = {
    "one start": lambda: (f"aaaa{i:05x}" for i in range(N_WORDS)),
    "one head": lambda: (f"aaaaaaa{i:05x}" for i in range(N_WORDS)),
    "the same ends": lambda: (f"{'a' * 24}{i:05x}{'z' * 24}" for i in range(N_WORDS)),
    "reordered pieces": lambda: itertools.islice(
        map("".join, itertools.permutations(PIECES)), N_WORDS
    ),
}


def fit_on(family):
    words = list(FAMILIES[family]())
    # Words are numbered as they come, so these pairs of numbers all have one sum, or one part.
    mirrored = map(" ".join, zip(words, reversed(words), strict=True))
    texts = [" ".join(words), " ".join(mirrored), " z ".join(words)]
    assert ftc.Vectorizer(ngram_range=(1, 2)).fit_transform(texts).shape[1] > 5 * N_WORDS


@pytest.mark.skipif(sys.platform == "win32", reason="needs a cap on CPU time")
@pytest.mark.parametrize("family", FAMILIES)
def test_fitting_is_not_quadratic(family):
    script = (
        "import resource, runpy; resource.setrlimit(resource.RLIMIT_CPU, (30, 30)); "
        f"runpy.run_path({str(Path(__file__))!r})['fit_on']({family!r})"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
