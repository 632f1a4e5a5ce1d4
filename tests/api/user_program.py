"""A user's program, for the type checkers. They must refuse just the lines that say so."""

from pathlib import Path
from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import fasttextcat as ftc
from fasttextcat.io import clean_labels, open_writer


def train(path: Path) -> ftc.TextClassifier:
    corpus = ftc.read(path, encoding="utf-8", on_error="mark", keep=["text"])
    assert_type(corpus, ftc.Corpus)
    features = ftc.Vectorizer(ngram_range=(1, 2), tf="binary", stop_words="english")
    model = ftc.TextClassifier(ftc.LinearSVM(loss="hinge", class_weight="balanced"), features)
    return model.fit(corpus.texts, corpus.labels)


def answer(path: Path, texts: list[str]) -> list[str]:
    model = ftc.load(path)
    print(model.predict(texts).tolist(), model.predict_proba(texts).max(axis=1))
    print(model.explain(texts[0]).terms[0].term)
    answers = model.classify_many(texts, min_probability=0.5)
    return [answer.label for answer in answers if answer.reason != "unsure"]


def other_inputs(texts: list[str], labels: list[str]) -> None:
    model = ftc.TextClassifier(ftc.ECOC(ftc.MultinomialNB(), decoding=ftc.LinearSVM()))
    model.fit(np.array(texts), np.array(labels), np.ones(len(texts)))
    model.fit([{"body": text, "amount": len(text)} for text in texts], labels)
    model.fit({"subject": texts, "body": texts}, labels).classify({"subject": "", "body": "late"})
    model.fit((text.split() for text in texts), [len(label) for label in labels])
    for own in ftc.TextClassifier().fit(texts, [[label] for label in labels]).predict(texts):
        print(", ".join(own))


def results(model: ftc.TextClassifier, texts: list[str], labels: list[str]) -> None:
    assert_type(model.classify("late"), ftc.Prediction)
    assert_type(model.threshold_for_precision(0.5), float)
    assert_type(ftc.evaluate(model, texts, labels), ftc.Report)
    assert_type(ftc.metrics.f_score(labels, model.predict(texts)), float)
    assert_type(ftc.metrics.recall(labels, labels, average=None), NDArray[np.float64])
    assert_type(ftc.agreement(labels, labels), ftc.Agreement)
    assert_type(ftc.suspect_labels(texts, labels, ftc.Rocchio(), cv=2)[0], ftc.Suspect)
    distances, positions = ftc.KNN().fit(np.eye(2), ["a", "b"]).kneighbors([[1.0, 0.0]])
    print(distances.shape, positions.shape)


def files(model: ftc.TextClassifier, path: Path) -> None:
    with open_writer("labels.out", ["label"], format="csv") as writer:
        for batch in ftc.read_batches(path, batch_bytes=1000):
            writer.write({}, {"label": clean_labels(batch.labels, model.classes_).labels})
    try:
        summary = ftc.predict_files(model, path, "scored/", text="text", keep_all=True)
    except ftc.DamagedShardsError as error:
        summary = error.summary
    assert_type(summary, ftc.JobSummary)


def mistakes(model: ftc.TextClassifier, path: Path) -> None:
    ftc.Vectorizer(tf="logarithm")  # refused
    ftc.LinearSVM(class_weight="balance")  # refused
    ftc.ECOC(ftc.LinearSVM(), code="hadamard")  # refused
    ftc.TextClassifier("svm")  # refused
    ftc.read(path, on_error="skip")  # refused
    ftc.read(path, delimiter=";")  # refused
    ftc.predict_files(model, path, format="xml")  # refused
    ftc.load(path).predict(42)  # refused
    model.fit([b"bytes"], 3)  # refused


def main(path: Path) -> list[str]:
    model, corpus = train(path), ftc.read(path)
    model.save("model.ftc")
    other_inputs(list(corpus.texts), corpus.labels)
    results(model, list(corpus.texts), corpus.labels)
    files(model, path)
    return answer(Path("model.ftc"), ["My parcel is late"])
