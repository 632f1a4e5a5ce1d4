"""Learning curves of chosen and random labels, as means over five seeds.

    python benchmarks/studies/active_learning.py CORPORA [NAME...] [--plots FOLDER]

CORPORA holds NAME/train.jsonl.gz and NAME/test.jsonl.gz. The tables are printed as Markdown.
"""

import argparse
from collections import Counter
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import fasttextcat as ftc

SEEDS = range(5)
CHOSEN_AND_RANDOM = {"margin": {}, "random": {"strategy": "random"}}


class Study(NamedTuple):
    sizes: list[int]
    batch: int
    ways: dict[str, dict[str, Any]]  # settings of ActiveLearner


STUDIES = {
    "reuters21578": Study([56, 106, 206, 406], 10, CHOSEN_AND_RANDOM),
    "20newsgroups": Study([500, 1000, 2000, 3000], 250, CHOSEN_AND_RANDOM),
    "clinc150": Study([500, 1000, 2000, 3000], 250, CHOSEN_AND_RANDOM),
    # Large enough for a round to score only a part of it.
    "imdb": Study([206, 506, 1006], 20, CHOSEN_AND_RANDOM | {"exhaustive": {"exhaustive": True}}),
}


def tasks(name: str, train: Any, test: Any) -> list[tuple[Any, Any]]:
    """Pairs of training and test labels: for Reuters, one for each topic ranked 3 to 10."""
    if name != "reuters21578":
        return [(np.array(train.labels), np.array(test.labels))]
    topics = Counter(topic for labels in train.labels for topic in labels).most_common(10)[2:]
    return [
        tuple(np.array([topic in labels for labels in part.labels]) for part in (train, test))
        for topic, _ in topics
    ]


def quality(model: Any, texts: Any, truth: Any) -> float:
    """F1 of a topic, or else accuracy."""
    answers = model.predict(texts)
    if truth.dtype == bool:
        return 2 * np.sum(answers & truth) / (answers.sum() + truth.sum())
    return np.mean(answers == truth)


def curve(study: Study, active: Any, seed: int, labels: Any, texts: Any, truth: Any) -> list[Any]:
    """The quality on the test texts, and the stability, at each size."""
    active.forget(list(active.labels))
    is_random = active.strategy == "random"
    if labels.dtype == bool:
        rng = np.random.default_rng(seed)
        for side in labels, ~labels:
            rows = rng.choice(np.flatnonzero(side), 3, replace=False)
            active.teach(rows, labels[rows])
    points = []
    for size in study.sizes:
        while (n_missing := size - len(active.labels)) > 0:
            rows = active.query(n_missing if is_random else min(study.batch, n_missing))
            active.teach(rows, labels[rows])
        points.append(
            (
                quality(active.model, texts, truth),
                np.nan if is_random else active.stability or np.nan,
            )
        )
    return points


def run(name: str, folder: Path, plots: Path | None) -> None:
    study = STUDIES[name]
    train, test = (ftc.read(folder / name / f"{part}.jsonl.gz") for part in ("train", "test"))
    curves: dict[str, list[Any]] = {way: [] for way in study.ways}
    plain = ftc.TextClassifier(ftc.LinearSVM(), ftc.Vectorizer(), n_jobs=1)
    models = {"default model": ftc.TextClassifier(n_jobs=1), "plain SVM": plain}
    with_all: dict[str, list[float]] = {title: [] for title in models}
    problems = tasks(name, train, test)
    pool, new = train.texts, test.texts
    for labels, truth in problems:
        for title, model in models.items():
            with_all[title].append(quality(model.fit(train.texts, labels), test.texts, truth))
    for (way, settings), seed in product(study.ways.items(), SEEDS):
        active = ftc.ActiveLearner(pool, random_state=seed, n_jobs=1, **settings)
        curves[way] += [curve(study, active, seed, given, new, truth) for given, truth in problems]
    means = {way: np.mean(found, axis=0)[:, 0] for way, found in curves.items()}
    rows = means | {"stability of margin": np.mean(curves["margin"], axis=0)[:, 1]}
    print(f"\n| {name}: labels | {' | '.join(f'{size:,}' for size in study.sizes)} |")
    print("| --- " * (1 + len(study.sizes)) + "|")
    for title, values in rows.items():
        print(f"| {title} | {' | '.join(f'{value:.3f}' for value in values)} |".replace("nan", ""))
    ceilings = {f"{title}, all {len(train):,}": np.mean(v) for title, v in with_all.items()}
    print("", *(f"{title}: {value:.3f}" for title, value in ceilings.items()), sep="\n")
    if means["margin"].max() >= means["random"][-1]:
        needed = np.interp(means["random"][-1], np.maximum.accumulate(means["margin"]), study.sizes)
        about = "About" if needed > study.sizes[0] else "At most"
        print(f"{about} {needed:,.0f} chosen labels do as well as {study.sizes[-1]:,} random ones.")
    if plots is not None:
        plot(plots / f"active-{name}.png", name, study.sizes, means, ceilings)


def plot(path: Path, name: str, sizes: list[int], means: dict, ceilings: dict) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.6, 3.2), layout="constrained")
    axes = figure.subplots()
    for way, values in means.items():
        axes.plot(sizes, values, marker=".", label=way)
    for (title, value), style in zip(ceilings.items(), ("--", ":"), strict=True):
        axes.axhline(value, color="grey", linestyle=style, linewidth=1, label=title)
    axes.set(title=name, xlabel="Labels", ylabel="F1" if name == "reuters21578" else "Accuracy")
    axes.legend(fontsize="small", frameon=False)
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=80)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("names", nargs="*", default=list(STUDIES))
    parser.add_argument("--plots", type=Path)
    arguments = parser.parse_args()
    for name in arguments.names:
        run(name, arguments.corpora, arguments.plots)
