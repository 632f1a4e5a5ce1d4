"""What output codes do for accuracy, by code, length, assignment, decoder and training size.

    python benchmarks/studies/ecoc.py CORPORA [--seconds]

CORPORA holds NAME/train.jsonl.gz and NAME/test.jsonl.gz. The tables are printed as Markdown.
"""

import argparse
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn import naive_bayes, svm
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.multiclass import OutputCodeClassifier

import fasttextcat as ftc
from fasttextcat.learners.stores.weights import SparseWeights

CORPORA = ["20newsgroups", "clinc150", "onet_tasks"]

Params = dict[str, Any] | None  # ECOC's, or None for the learner alone
TOGETHER = {"assignment": "distribution"}
PARAMS: dict[str, Params] = {
    "alone": None,
    "default: BCH, 63 bits, Hamming": {},
    "code: random": {"code": "random"},
    "code: one-vs-rest": {"code": "one-vs-rest"},
    "code: search": {"code": "search"},
    **{f"length: {n_bits}": {"n_bits": n_bits} for n_bits in (15, 31, 127, 255)},
    "assignment: confusion, together": {"assignment": "confusion"},
    "assignment: confusion, apart": {"assignment": "confusion", "similar": "apart"},
    "assignment: distribution, together": TOGETHER,
    "assignment: distribution, apart": TOGETHER | {"similar": "apart"},
    **{f"decoding: {name}": {"decoding": name} for name in ("weighted", "loss", "learned")},
}
# The best 63-bit setting is the one of these that does best on a quarter of the training rows.
CANDIDATES: dict[str, Params] = {
    "distribution, loss": TOGETHER | {"decoding": "loss"},
    "distribution, learned": TOGETHER | {"decoding": "learned"},
    "search, loss": {"code": "search", "decoding": "loss"},
    "search, learned": {"code": "search", "decoding": "learned"},
}
TRAINING_SHARES = (0.1, 0.3)


class CountingSVM(ftc.LinearSVM):
    n_problems = 0

    def learn(self, rows: Any, targets: Any, context: Any) -> None:
        CountingSVM.n_problems += targets.n_outputs
        super().learn(rows, targets, context)


class Split(NamedTuple):
    X: Any
    y: Any
    new_X: Any
    new_y: Any

    def first(self, share: float) -> "Split":
        """The same test rows, and a share of the shuffled training rows."""
        end = int(share * len(self.y))
        return self._replace(X=self.X[:end], y=self.y[:end])

    def validation(self) -> "Split":
        end = 3 * len(self.y) // 4
        return Split(self.X[:end], self.y[:end], self.X[end:], self.y[end:])


class Contender(NamedTuple):
    learner: Any
    peer: Any
    split: Split


class Result(NamedTuple):
    model: Any
    accuracy: float
    seconds: str


def contenders(folder: Path) -> dict[str, Contender]:
    """Both libraries get the same matrices: word counts for naive Bayes, log tf-idf for the SVM."""
    train, test = (ftc.read(folder / f"{part}.jsonl.gz") for part in ("train", "test"))
    order = np.random.default_rng(0).permutation(len(train.labels))
    words, weighting = CountVectorizer(), TfidfTransformer(sublinear_tf=True)
    X, new_X = words.fit_transform(train.texts)[order], words.transform(test.texts)
    counts = Split(X, np.array(train.labels)[order], new_X, np.array(test.labels))
    weighted = counts._replace(X=weighting.fit_transform(X), new_X=weighting.transform(new_X))
    return {
        f"NB {alpha}": Contender(
            ftc.MultinomialNB(alpha, n_jobs=1), naive_bayes.MultinomialNB(alpha=alpha), counts
        )
        for alpha in (1, 0.1)
    } | {"SVM": Contender(CountingSVM(n_jobs=1), svm.LinearSVC(random_state=0), weighted)}


def coded(learner: Any, settings: Params) -> Any:
    return learner if settings is None else ftc.ECOC(learner, n_jobs=1, **settings)


def measure(model: Any, split: Split) -> Result:
    start = time.perf_counter()
    model.fit(split.X, split.y)
    fitted = time.perf_counter()
    answers = model.predict(split.new_X)
    seconds = f"{fitted - start:.2f} + {time.perf_counter() - fitted:.3f}"
    return Result(model, 100 * float(np.mean(answers == split.new_y)), seconds)


def stored_weights(model: Any) -> int:
    weights = getattr(model, "learners_", [model])[0].weights_
    is_sparse = isinstance(weights, SparseWeights)
    return len(weights.table.data) if is_sparse else weights.n_terms * weights.n_outputs


def print_row(*cells: Any) -> None:
    shown = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(shown), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def print_settings(field: dict[str, Contender], timed: bool) -> None:
    timings = [f"{name}: fit + predict, s" for name in field if timed]
    print_header("Setting", *field, "Bits", "Distance", "Binary problems", "Weights", *timings)
    for name, settings in PARAMS.items():
        CountingSVM.n_problems = 0
        results = [measure(coded(one.learner, settings), one.split) for one in field.values()]
        model = results[-1].model
        print_row(
            name,
            *(result.accuracy for result in results),
            *(getattr(model, fact, "") for fact in ("n_bits_", "min_distance_")),
            f"{CountingSVM.n_problems:,}",
            f"{stored_weights(model) / 1e6:.2f} M",
            *(result.seconds for result in results if timed),
        )


def print_training_sizes(field: dict[str, Contender]) -> None:
    print_header(
        "Training rows", *(f"{name} {how}" for name in field for how in ("alone", "coded"))
    )
    for share in (*TRAINING_SHARES, 1):
        accuracies = [
            measure(coded(one.learner, settings), one.split.first(share)).accuracy
            for one in field.values()
            for settings in (None, CANDIDATES["distribution, loss"])
        ]
        print_row(f"{share:.0%}", *accuracies)


def print_best(field: dict[str, Contender], timed: bool) -> None:
    timings = ["Ours: fit + predict, s", "Theirs"] * timed
    print_header("Learner", "Best setting", "Bits", "Ours", "OutputCodeClassifier", *timings)
    for name, (learner, peer, split) in field.items():
        trials = {
            key: measure(coded(learner, settings), split.validation()).accuracy
            for key, settings in CANDIDATES.items()
        }
        best = max(trials, key=trials.__getitem__)
        code_size = 63.5 / len(set(split.y))  # it rounds the length down
        ours = measure(coded(learner, CANDIDATES[best]), split)
        theirs = measure(OutputCodeClassifier(peer, code_size=code_size, random_state=0), split)
        seconds = [ours.seconds, theirs.seconds] * timed
        print_row(name, best, ours.model.n_bits_, ours.accuracy, theirs.accuracy, *seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--seconds", action="store_true", help="also print times, on one thread")
    parser.add_argument("--only", choices=CORPORA, help="one corpus")
    options = parser.parse_args()
    for name in [options.only] if options.only else CORPORA:
        field = contenders(options.corpora / name)
        print(f"\n### {name}")
        print_settings(field, options.seconds)
        print_training_sizes(field)
        print_best(field, options.seconds)


if __name__ == "__main__":
    main()
