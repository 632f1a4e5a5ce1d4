"""The shapes of input, each of which differs from the usual one in one way."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import fasttextcat as ftc
from harness.data import Corpus, corpus_of
from harness.jobs import Job
from harness.models import default_model
from harness.zipf import Recipe

USUAL = Recipe(3_000, 3_000, length=60, n_classes=20, topical=0.2)
SHAPES = {
    "Usual": USUAL,
    "Tiny": replace(USUAL, n_train=200, n_test=200),
    "Tenfold": replace(USUAL, n_train=30_000, n_test=30_000),
    "Short": replace(USUAL, length=10, topical=0.4),
    "Long": replace(USUAL, length=600, topical=0.05),
    "Cyrillic": replace(USUAL, script="cyrillic"),
    "Han": replace(USUAL, script="han"),
    "2 classes": replace(USUAL, n_classes=2),
    "1,000 classes": replace(USUAL, n_classes=1_000, topical=0.4),
}


class Inputs:
    """One shape's data, and the fitted models that several features share."""

    def __init__(self, shape: str, folder: Path) -> None:
        self.corpus, self.folder = corpus_of("sweep", SHAPES[shape]), folder
        self.texts, self.labels = self.corpus.texts, self.corpus.labels
        self.tests, self.test_labels = self.corpus.test_texts, self.corpus.test_labels
        self.few = self.tests[:200]
        # Peers would take a run of ideographs for one word, and so do a fraction of our work.
        self.spaced = _spaced(self.corpus) if SHAPES[shape].script == "han" else self.corpus

    @cached_property
    def model(self) -> Any:
        return default_model().fit(self.texts, self.labels)

    @cached_property
    def saved(self) -> Path:
        self.model.save(self.folder / "model.ftc")
        return self.folder / "model.ftc"

    @cached_property
    def vectors(self) -> Any:
        return self.spaced.vectors()

    @cached_property
    def counts(self) -> Any:
        return self.spaced.vectors(counts=True)


def _spaced(corpus: Corpus) -> Corpus:
    def build() -> tuple:
        train, test = (
            [" ".join(ftc.tokenize(text)) for text in texts]
            for texts in (corpus.texts, corpus.test_texts)
        )
        return train, corpus.labels, test, corpus.test_labels

    return Corpus(corpus.name, f"{corpus.key}-spaced", corpus.scale, build)


# Gives our job, then each peer's.
Feature = Callable[[Inputs], tuple[Job, ...]]
