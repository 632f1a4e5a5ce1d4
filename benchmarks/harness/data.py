"""The corpora and matrices that rows run on."""

import gzip
import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from harness import zipf
from harness.cache import cached
from harness.zipf import Recipe

WIDE = 500_000
FEWEST_TEXTS = 300

RECIPES = {
    "zipf_long": Recipe(11_000, 7_500, length=280, n_classes=20),
    "zipf_binary": Recipe(25_000, 5_000, length=230, n_classes=2, topical=0.04),
    "zipf_64": Recipe(20_000, 5_000, length=150, n_classes=64, topical=0.1),
    "zipf_line": Recipe(15_000, 50_000, length=10, n_classes=150, topical=0.45),
    "zipf_line_20": Recipe(100_000, 50_000, length=10, n_classes=20, topical=0.35),
    "zipf_cyrillic": Recipe(5_000, 500, length=200, n_classes=10, script="cyrillic"),
    "zipf_devanagari": Recipe(5_000, 500, length=200, n_classes=10, script="devanagari"),
    "zipf_han": Recipe(5_000, 500, length=200, n_classes=10, script="han"),
    "zipf_pool_2": Recipe(100_000, 2_000, length=60, n_classes=2, topical=0.15),
    "zipf_pool_20": Recipe(100_000, 2_000, length=60, n_classes=20, topical=0.15),
    "zipf_tags": Recipe(5_000, 3_000, length=100, n_classes=90, topical=0.2, multilabel=True),
    "zipf_1000": Recipe(20_000, 5_000, length=40, n_classes=1_000, topical=0.4, multilabel=True),
    "zipf_10000": Recipe(100_000, 10_000, length=40, n_classes=10**4, topical=0.4, multilabel=True),
    "zipf_wide": Recipe(11_000, 7_500, length=500, n_classes=20, topical=0.04, tail=1.1),
    "zipf_wide_binary": Recipe(25_000, 5_000, length=400, n_classes=2, topical=0.03, tail=1.1),
    "zipf_10k": Recipe(10_000, 2_000, length=200, n_classes=20),
    "zipf_100k": Recipe(100_000, 500, length=200, n_classes=20),
    "zipf_million": Recipe(1_000_000, 200, length=200, n_classes=20),
}
# These skip the spelling, and become matrices of WIDE columns directly.
_ONLY_VECTORS = {"zipf_wide", "zipf_wide_binary", "zipf_10k", "zipf_100k", "zipf_million"}


def on(*names: Any) -> Any:
    """Runs a row on each named corpus: a recipe above, or a folder under --corpora; /N samples."""
    return pytest.mark.parametrize("corpus", names, indirect=True)


def big(*values: Any) -> Any:
    return pytest.param(*values, marks=pytest.mark.big)


@dataclass(frozen=True)
class Vectors:
    """Float32 CSR matrices, with classes as numbers (multi-label: as lists of numbers)."""

    name: str
    key: str
    X: sparse.csr_matrix
    y: Any
    X_test: sparse.csr_matrix
    y_test: Any

    def __str__(self) -> str:
        return f"{self.name} {self.X.shape[0]:,}x{self.X.shape[1]:,}"

    def as_doubles(self) -> "Vectors":
        return replace(self, X=self.X.astype(np.float64), X_test=self.X_test.astype(np.float64))


@dataclass(frozen=True)
class Corpus:
    """Texts in random order, built when first used. `key` names them in the cache."""

    name: str
    key: str
    scale: float
    build: Callable[[], tuple]
    recipe: Recipe | None = None

    @cached_property
    def _parts(self) -> tuple:
        return cached(self.key, self.build)

    texts = property(lambda self: self._parts[0])
    labels = property(lambda self: self._parts[1])
    test_texts = property(lambda self: self._parts[2])
    test_labels = property(lambda self: self._parts[3])

    def __str__(self) -> str:
        return f"{self.name} {len(self.texts):,}+{len(self.test_texts):,}"

    def sample(self, n_train: int, n_test: int) -> "Corpus":
        """Fewer texts, for a slow peer."""
        n_train, n_test = scaled(n_train, self.scale), scaled(n_test, self.scale, fewest=10)

        def build() -> tuple:
            sizes = (n_train, n_train, n_test, n_test)
            return tuple(part[:size] for part, size in zip(self._parts, sizes, strict=True))

        return Corpus(f"{self.name} sample", f"{self.key}-{n_train}-{n_test}", self.scale, build)

    def vectors(
        self, *, wide: bool = False, counts: bool = False, most: int | None = WIDE
    ) -> Vectors:
        """Log tf-idf or counts of words. `wide` adds word pairs, up to `most` features."""

        def count() -> tuple:
            if self.name in _ONLY_VECTORS:
                return _synthetic_parts(self.recipe, as_counts=True)
            options = {"ngram_range": (1, 2), "max_features": most} if wide else {}
            counter = CountVectorizer(dtype=np.float32, **options)
            X = counter.fit_transform(self.texts).sorted_indices()
            return X, self.labels, counter.transform(self.test_texts), self.test_labels

        def weigh() -> tuple:
            X, y, X_test, y_test = cached(f"{stem}-counts", count)
            weights = TfidfTransformer(sublinear_tf=True).fit(X)
            return weights.transform(X), y, weights.transform(X_test), y_test

        stem = self.key + ("-wide" if wide and self.name not in _ONLY_VECTORS else "")
        stem += "" if most == WIDE else f"-{most}"
        key = f"{stem}-counts" if counts else f"{stem}-tfidf"
        return Vectors(self.name, key, *cached(key, count if counts else weigh))


def scaled(size: int, scale: float, fewest: int = FEWEST_TEXTS) -> int:
    return max(round(size * scale), min(size, fewest))


def synthetic(name: str, scale: float) -> Corpus:
    full = RECIPES[name]
    n_train, n_test = scaled(full.n_train, scale), scaled(full.n_test, scale)
    n_classes = min(full.n_classes, n_train // 10)
    return corpus_of(
        name, replace(full, n_train=n_train, n_test=n_test, n_classes=n_classes), scale
    )


def corpus_of(name: str, recipe: Recipe, scale: float = 1.0) -> Corpus:
    version = zlib.crc32(repr(recipe).encode() + Path(zipf.__file__).read_bytes())
    return Corpus(name, f"{name}-{version:x}", scale, lambda: _synthetic_parts(recipe), recipe)


def real(folder: Path, scale: float) -> Corpus:
    files = [folder / "train.jsonl.gz", folder / "test.jsonl.gz"]

    def build() -> tuple:
        numbers: dict[Any, int] = {}

        def number(label: Any) -> Any:
            if isinstance(label, list):
                return sorted(map(number, label))
            return numbers.setdefault(label, len(numbers))

        parts = []
        for path in files:
            with gzip.open(path, "rt", encoding="utf-8") as lines:
                records = [json.loads(line) for line in lines]
            order = np.random.default_rng(0).permutation(len(records))
            records = [records[i] for i in order[: scaled(len(records), scale)]]
            labels = [number(record.get("labels", record.get("label"))) for record in records]
            parts += [[record["text"] for record in records], _as_labels(labels)]
        return tuple(parts)

    version = zlib.crc32(b"".join(path.read_bytes() for path in files))
    return Corpus(folder.name, f"{folder.name}-{version:x}-{scale}", scale, build)


def indicator(label_sets: list[list[int]], n_labels: int) -> sparse.csr_matrix:
    starts = np.cumsum([0, *map(len, label_sets)])
    labels = np.array([label for labels in label_sets for label in labels], np.int32)
    ones = np.ones(len(labels), np.float32)
    return sparse.csr_matrix((ones, labels, starts), (len(label_sets), n_labels))


def _synthetic_parts(recipe: Recipe, as_counts: bool = False) -> tuple:
    parts = []
    for seed, size in enumerate((recipe.n_train, recipe.n_test)):
        documents, labels = [], []
        for batch in zipf.batches(recipe, size, seed):
            labels += batch.labels
            if as_counts:
                documents.append(zipf.as_counts(batch, WIDE))
            else:
                documents += zipf.as_texts(batch, recipe.script)
        parts += [sparse.vstack(documents, "csr") if as_counts else documents, _as_labels(labels)]
    return tuple(parts)


def _as_labels(labels: list) -> Any:
    return labels if isinstance(labels[0], list) else np.array(labels)
