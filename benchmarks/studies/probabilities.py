"""Whether probabilities, thresholds and estimates hold on new texts, beside their targets.

python benchmarks/studies/probabilities.py CORPORA [copies] [thresholds] [costs] [tails]
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from ecoc import print_header, print_row

import fasttextcat as ftc

RANDOM_SPLITS = ["rt_polarity", "sms_spam", "spamassassin", "webkb", "onet_tasks"]
SIGNATURE = "Kind regards, the service desk. Sent from my phone"
COPIES: dict[str, Callable[[str, int], str]] = {
    "exact": lambda text, row: text,
    "prefix": lambda text, row: f"RE: {text}",
    "reference": lambda text, row: f"{text} ref {100_000 + 7 * row}",
    "signature": lambda text, row: f"{text}\n{SIGNATURE}",
}
# The corpus, the power by which class sizes fall, and the number of words that each text keeps.
TAILS = [
    ("clinc150", 0.5, None),
    ("clinc150", 0.9, None),
    ("clinc150", 0.9, 3),
    ("trec", 0.9, None),
    ("onet_tasks", 0.5, None),
    ("onet_tasks", 0.5, 3),
    ("ohsumed_single", 1.2, None),
    ("20newsgroups", 1.2, None),
    ("reuters_c50", 0.8, None),
    ("thucnews_titles", 1.5, None),
]


class Part(NamedTuple):
    texts: np.ndarray
    labels: np.ndarray

    def take(self, rows: np.ndarray) -> "Part":
        return Part(self.texts[rows], self.labels[rows])


def parts_of(folder: Path) -> list[Part]:
    found = (ftc.read(folder / f"{part}.jsonl.gz") for part in ("train", "test"))
    return [Part(np.array(list(x.texts), object), np.array(x.labels, object)) for x in found]


def answers(model: ftc.TextClassifier, test: Part) -> tuple[np.ndarray, np.ndarray]:
    """Each answer's probability, and whether it is right."""
    labels, probabilities = model.top_k(test.texts, 1)
    return probabilities[:, 0], labels[:, 0] == test.labels


def print_copies(corpora: Path) -> None:
    print_header(
        "Corpus",
        "Copies",
        "Test accuracy",
        "Mean probability, less accuracy (target: within 0.04)",
        "`cross_validate`, less accuracy (at most 0.03)",
        "Precision at the 95% threshold (at least 0.94)",
    )
    for name in RANDOM_SPLITS:
        train, test = parts_of(corpora / name)
        for kind, copy in COPIES.items():
            texts = [*train.texts, *(copy(text, row) for row, text in enumerate(train.texts))]
            model = ftc.TextClassifier().fit(texts, labels := [*train.labels] * 2)
            (sure, right), precision = answers(model, test), "No threshold is given"
            with suppress(ftc.InputError):
                precision = f"{right[sure >= model.threshold_for_precision(0.95)].mean():.3f}"
            estimates = sure.mean(), ftc.cross_validate(texts, labels).accuracy
            gaps = (f"{estimate - right.mean():+.3f}" for estimate in estimates)
            print_row(name, kind, f"{right.mean():.3f}", *gaps, precision)


def print_thresholds(corpora: Path) -> None:
    """A threshold is chosen on 1,000 test texts, and tried on the others."""
    print_header(
        "Corpus",
        "Precision",
        "Draws of 100 that hold (target: 85)",
        "Texts answered, as a share of the best threshold's (80%)",
    )
    for name, precision in [*product(RANDOM_SPLITS[:4], [0.95]), ("rt_polarity", 0.9)]:
        train, test = parts_of(corpora / name)
        model = ftc.TextClassifier().fit(*train)
        sure, right = answers(model, test)
        best = np.mean(sure >= model.threshold_for_precision(precision, *test, confidence=None))
        n_held, shares = 0, []
        for seed in range(100):
            rows, others = np.split(np.random.default_rng(seed).permutation(len(sure)), [1000])
            kept = np.zeros(len(others), bool)
            with suppress(ftc.InputError):
                kept = sure[others] >= model.threshold_for_precision(precision, *test.take(rows))
            n_held += right[others][kept].sum() >= precision * kept.sum()
            shares.append(kept.mean() / best)
        print_row(name, f"{precision:.2f}", n_held, f"{np.mean(shares):.0%}")


def print_costs(corpora: Path) -> None:
    """One class is thinned to 1% of the training texts, and weighted to 1% of the test texts."""
    print_header("Corpus", "Rare class", "Cost of 1,000 texts", "With `costs`", "Saved (30%)")
    for name, rare in ("sms_spam", "spam"), ("spamassassin", "spam"), ("webkb", "faculty"):
        (train, test), totals = parts_of(corpora / name), []
        is_rare = train.labels == rare
        train = train.take(~is_rare | (is_rare.cumsum() <= (~is_rare).sum() // 99))
        is_rare = test.labels == rare
        for costs in None, {True: 20}:
            model = ftc.TextClassifier(costs=costs).fit(train.texts, train.labels == rare)
            flagged = model.predict(test.texts)
            totals.append(200 * (~flagged[is_rare]).mean() + 990 * flagged[~is_rare].mean())
        print_row(name, rare, *(f"{x:.1f}" for x in totals), f"{1 - totals[1] / totals[0]:.0%}")


def long_tailed(
    train: Part, test: Part, power: float, n_words: int | None
) -> tuple[Part, Part, np.ndarray]:
    """Training texts whose class sizes fall by a power, and test weights that fall alike."""
    rng, weights = np.random.default_rng(0), np.zeros(len(test.labels))
    names = rng.permutation(np.unique(train.labels))
    members = [rng.permutation(np.flatnonzero(train.labels == name)) for name in names]
    members.sort(key=len, reverse=True)
    kept = [rows[: max(int(len(members[0]) / n**power), 1)] for n, rows in enumerate(members, 1)]
    for rows in kept:
        same = test.labels == train.labels[rows[0]]
        weights[same] = len(rows) / max(same.sum(), 1)
    train, test = (
        Part(np.array([" ".join(x.split()[:n_words]) for x in part.texts], object), part.labels)
        for part in (train.take(rng.permutation(np.concatenate(kept))), test)
    )
    return train, test, weights


def rivals() -> Iterator[ftc.TextClassifier]:
    for C, class_weight in product([0.25, 0.5, 1, 2], [None, "balanced"]):
        yield ftc.TextClassifier(ftc.LinearSVM(C=C, class_weight=class_weight))


def print_tails(corpora: Path) -> None:
    print_header("Corpus", "Power", "Words", "Default", "Best of 8", "Difference (target: -0.5)")
    for name, power, n_words in TAILS:
        train, test, weights = long_tailed(*parts_of(corpora / name), power, n_words)
        ours, *others = (
            100 * np.average(model.fit(*train).predict(test.texts) == test.labels, weights=weights)
            for model in (ftc.TextClassifier(), *rivals())
        )
        figures = f"{ours:.2f}", f"{max(others):.2f}", f"{ours - max(others):+.2f}"
        print_row(name, f"{power:g}", n_words or "All", *figures)


if __name__ == "__main__":
    studies = {
        "copies": print_copies,
        "thresholds": print_thresholds,
        "costs": print_costs,
        "tails": print_tails,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("studies", nargs="*", default=list(studies))
    arguments = parser.parse_args()
    for study in arguments.studies:
        studies[study](arguments.corpora)
