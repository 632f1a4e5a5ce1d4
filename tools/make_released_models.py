"""Saves a tiny model of every kind with its answers, for later releases to be tested against.

    python tools/make_released_models.py

It writes tests/released/VERSION/. Once that version is out, its files must never change.
"""

import json
import os
import pickle
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, closing
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import fasttextcat as ftc
from fasttextcat.features.selection import METHODS
from fasttextcat.labeling.journal import Journal

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))
LEARNERS = import_module("every_learner").LEARNERS
samples = import_module("released_samples")
TEXTS, LABELS, LABEL_SETS = samples.TEXTS, samples.LABELS, samples.LABEL_SETS

SVM = ftc.LinearSVM()
MORE_LEARNERS = [
    *(ftc.ECOC(SVM, 7, decoding=decoding) for decoding in ("weighted", "learned", SVM)),
    ftc.ECOC(ftc.ECOC(SVM, 1), 3, "random"),  # a copy of the inner learner for each bit
    ftc.KernelSVM(kernel="poly"),
    ftc.KNN(3, weights="distance", metric="euclidean"),
    ftc.LinearSVM(negatives="nearest"),
    ftc.MarkovChain(2, "characters"),
]
VECTORIZER_OPTIONS: list[dict[str, Any]] = [
    {"ngram_range": (1, 3), "ngram_weight": 0.5, "ngram_min_df": 2},
    {"tf": "raw", "term_weight": None, "norm": None},
    {"tf": "binary", "norm": "l1", "min_df": 2, "max_df": 0.3},
    *({"term_weight": weight} for weight in ("entropy", "nb", "redundancy")),
    *({"tokens": rules} for rules in ("punctuation", "sklearn", "characters")),
    {"select": METHODS[1], "max_features": 6},
    {"stop_words": ["the", "rain"]},
    {"stemmer": "english"},
    {"stemmer": {"goals": "goal"}},
    {"subwords": (3, 4)},
    {"strip_html": True},
]


def on_texts(learner: Any = None, labels: Any = LABELS, **settings: Any) -> ftc.TextClassifier:
    return ftc.TextClassifier(learner, **settings).fit(TEXTS, labels)


def models() -> Iterator[tuple[str, Any]]:
    """Each kind's name and a fitted model. The name's first word says what input it takes."""
    words = ftc.Vectorizer()
    yield "texts-default", on_texts()
    yield "texts-default-changed", ftc.TextClassifier().set_params(learner__C=1).fit(TEXTS, LABELS)
    for number, learner in enumerate([*LEARNERS, *MORE_LEARNERS]):
        if isinstance(learner, ftc.MLP):
            learner = ftc.MLP((4, 3) if learner.get_params() != ftc.MLP().get_params() else (4,))
        yield f"texts-{type(learner).__name__}-{number}", on_texts(learner)
    for number, options in enumerate(VECTORIZER_OPTIONS):
        vectorizer = ftc.Vectorizer(**options)
        yield f"texts-{next(iter(options))}-{number}", on_texts(SVM, vectorizer=vectorizer)
    for thresholds in "auto", "rcut", "pcut", "scut", 0.4:
        model = on_texts(SVM, LABEL_SETS, vectorizer=words, thresholds=thresholds)
        yield f"texts-thresholds-{thresholds}", model
    yield "texts-multi-label", on_texts(ftc.MultinomialNB(), LABEL_SETS)
    yield "texts-multi-label-trees", on_texts(ftc.DecisionTree(), LABEL_SETS)
    yield "texts-booleans", on_texts(SVM, [x == LABELS[0] for x in LABELS], vectorizer=words)
    yield "texts-abstaining", on_texts(SVM, vectorizer=words, min_probability=0.7)
    yield "texts-costs", on_texts(costs={"sky": 5}, min_probability={"code": 0.9})
    yield "texts-distilled", ftc.distill(TEXTS, LABELS[:15] + [None] * 15, teacher=samples.rows)
    yield "table-values", ftc.TextClassifier().fit(samples.table(TEXTS), LABELS)
    yield "texts-rules", ftc.Rules({"sport": ["goal", "late match"], "sky": {"rain": 2}}).fit()
    with patch("fasttextcat.pipeline.compaction._MIN_QUANTISED_BYTES", 0):
        yield "texts-quantised", on_texts(SVM, vectorizer=words, quantise=True)
    with patch.multiple(
        "fasttextcat.learners.stores.weights", _MAX_DENSE_OUTPUTS=0, _MAX_DENSE_WEIGHTS=0
    ):
        yield "texts-sparse", on_texts(SVM, vectorizer=words, quantise=False)
        yield "texts-sparse-quantised", on_texts(SVM, vectorizer=words, quantise=True)
        yield "texts-sparse-folded", on_texts()
    yield "texts-vectorizer", ftc.Vectorizer(ngram_range=(1, 2)).fit(TEXTS)
    yield "fields-joined", ftc.TextClassifier(SVM, words).fit(samples.fields(TEXTS), LABELS)
    yield (
        "fields-views",
        ftc.TextClassifier(ftc.CoEM(views=("subject", "body"))).fit(samples.fields(TEXTS), LABELS),
    )
    yield "rows-LinearSVM", ftc.LinearSVM().fit(samples.rows(TEXTS), list(map(len, LABELS)))


def pickled_only() -> Iterator[tuple[str, Any]]:
    """The models that a model file cannot hold."""
    yield "texts-pipeline", make_pipeline(ftc.Vectorizer(), ftc.LinearSVM()).fit(TEXTS, LABELS)
    yield "texts-scikit-learn", on_texts(LinearSVC(random_state=0))
    yield "texts-scikit-learn-multi-label", on_texts(MultinomialNB(), LABEL_SETS)
    yield "texts-scikit-learn-ECOC", on_texts(ftc.ECOC(MultinomialNB(), 5))


def results(folder: Path) -> Iterator[tuple[str, Any]]:
    """What the other public calls return."""
    model = on_texts(SVM, vectorizer=ftc.Vectorizer())
    shifted = LABELS[:20] + LABELS[21:] + LABELS[:1]
    yield "prediction", model.classify(TEXTS[0])
    yield "explanation", on_texts(ftc.KNN(3)).explain(TEXTS[0])
    yield "description", ftc.describe(model, 2)
    yield "report", ftc.evaluate(model, TEXTS, shifted)
    yield "cross-validation", ftc.cross_validate(TEXTS, shifted, model, 2, calibrate=True)
    yield "tuning", ftc.tune(TEXTS, LABELS, {"learner__C": [1, 2]}, model, 2)
    yield "comparison", ftc.compare(TEXTS, shifted, [ftc.KNN(), ftc.Rocchio()], 2)
    yield "suspects", ftc.suspect_labels(TEXTS + TEXTS[:1], shifted + LABELS[1:2], cv=2)
    yield "suspects-multi-label", ftc.suspect_labels(TEXTS, LABEL_SETS, cv=2)
    yield "agreement", ftc.agreement(LABELS, shifted)
    yield "corpus", ftc.read(folder / "labels.csv")
    yield (
        "change",
        ftc.evaluate(on_texts(), TEXTS, shifted).against(ftc.evaluate(model, TEXTS, shifted)),
    )
    active = ftc.ActiveLearner(TEXTS)
    active.teach(range(10), LABELS[:10])
    yield "active-learner", active
    with chdir(folder):
        yield "summary", ftc.predict_files(model, "labels.csv", os.devnull, score="sky")
    yield "unfitted", ftc.TextClassifier(ftc.ECOC(SVM)).set_params(vectorizer__min_df=2)


def write_pickles(folder: Path, named: Iterable[tuple[str, Any]], read: Callable[..., Any]) -> None:
    """Each object's pickle, and in answers.json what `read` makes of it."""
    folder.mkdir()
    answers = {}
    for name, item in named:
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(item))
        answers[name] = read(name, item)
    (folder / "answers.json").write_text(json.dumps(answers) + "\n")


def write_labelling_files(folder: Path) -> None:
    for name, labels in samples.LABELLING_FILES.items():
        with closing(Journal(str(folder / name))) as journal:
            for number, (text, label) in enumerate(zip(samples.LABELLED, labels, strict=True)):
                journal.add(number + 1, text, label)


def main() -> None:
    folder = ROOT / "tests" / "released" / ftc.__version__
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    lines = []
    for name, model in models():
        model.save(folder / f"{name}.ftc")
        lines.append(json.dumps({"name": name, **samples.answers(name, model)}) + "\n")
    (folder / "answers.jsonl").write_text("".join(lines))
    write_labelling_files(folder)
    write_pickles(folder / "pickled-models", [*models(), *pickled_only()], samples.answers)
    write_pickles(folder / "pickled-results", results(folder), lambda _, x: samples.contents(x))


if __name__ == "__main__":
    main()
