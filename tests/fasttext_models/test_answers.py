"""The answers are those of fastText itself."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from fasttext_files import write_model
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import texts_and_labels, word

import fasttextcat as ftc

fasttext = pytest.importorskip("fasttext")

SHARED = Path(__file__).parents[3] / "shared"
SCRIPTS = ["naïve", "ÿ", "ΟΔΟΣ", "привет", "हिन्दी", "火箭", "한글", "🚀", "a𝔘é好"]
SCRIPTS += ["x" * 70, "é" * 150]
ODD = ["</s>", "</s>x", "<", ">", "<>", "__label__", "__label__ba", "__label__class_1", "__label"]
SPACES = [" ", "  ", "\t", "\n", "\r\n", "\v", "\f", "\0", "\xa0", "\x85", "\u2003", "\x1c", ""]
TOKENS = st.one_of(
    st.integers(0, 400).map(word), st.sampled_from(SCRIPTS + ODD), st.text(max_size=9)
)
TEXTS = st.lists(st.tuples(TOKENS, st.sampled_from(SPACES)).map("".join), max_size=25).map("".join)

SUBWORDS, PAIRS = {"minn": 2, "maxn": 4, "bucket": 997}, {"wordNgrams": 3, "bucket": 1024}
KINDS = {  # the classes, and the arguments of training and of quantising
    "words": (5, {}, None),
    "subwords": (5, SUBWORDS, None),
    "single characters and n-grams": (11, PAIRS | {"minn": 1, "maxn": 6, "dim": 21}, None),
    "two classes": (2, PAIRS, None),
    "folded": (3, SUBWORDS | PAIRS | {"dim": 40}, None),
    "quantised": (5, SUBWORDS | {"dim": 11}, {}),
    "pruned": (5, SUBWORDS | PAIRS, {"cutoff": 500, "qnorm": True, "dsub": 4}),
    "quantised outputs": (260, PAIRS, {"qout": True, "qnorm": True}),
}


def their_probabilities(oracle, texts, classes):
    codes = {f"__label__{name}": code for code, name in enumerate(classes)}
    table = np.zeros((len(texts), len(classes)))
    for row, text in zip(table, texts, strict=True):
        for probability, label in oracle.f.predict(text.replace("\n", " ") + "\n", -1, 0, "strict"):
            row[codes[label]] = probability
    return table


def assert_same(model, oracle, texts):
    ours, theirs = model.predict_proba(texts), their_probabilities(oracle, texts, model.classes_)
    has_rows = theirs.any(axis=1)  # without a single row, fastText gives no answer
    differs = (np.abs(ours - theirs) > 1e-4) & has_rows[:, None]
    if oracle.f.getArgs().loss.name in ("ova", "ns"):  # rounding may cross a step of the table
        assert differs.sum() <= 1 + differs.size // 5000
        assert np.abs(ours - theirs)[differs].max(initial=0) < 1 / 128 + 1e-4
    else:
        assert not differs.any()
    labels, best = model.top_k(texts, 1)
    codes = np.searchsorted(model.classes_, labels[:, 0])
    assert (theirs.max(axis=1) - theirs[np.arange(len(texts)), codes] < 2e-5)[~differs.any(1)].all()
    assert codes.tolist() == ours.argmax(axis=1).tolist()
    assert best[:, 0].tolist() == ours.max(axis=1).tolist()
    answers = list(model.classify_many(texts))
    assert answers == list(map(model.classify, texts))
    assert all(
        answer.label in (label, None)
        for answer, label in zip(answers, model.predict(texts), strict=True)
    )


@pytest.mark.parametrize("loss", ["softmax", "hs", "ova", "ns"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_trained_model_of_every_kind(tmp_path, loss, kind):
    n_classes, training, quantising = KINDS[kind]
    texts, labels = texts_and_labels(n_rows=600, n_classes=n_classes, length=12)
    lines = (
        f"__label__{label.replace(' ', '_')} {text} {SCRIPTS[row % 9]}\n"
        for row, (text, label) in enumerate(zip(texts, labels, strict=True))
    )
    (tmp_path / "train.txt").write_text("".join(lines), "utf-8")
    # With fewer than ten threads, fastText leaves some of its matrix uninitialised.
    arguments = {"dim": 10, "epoch": 15, "lr": 0.7, "thread": 12, "verbose": 0} | training
    oracle = fasttext.train_supervised(str(tmp_path / "train.txt"), loss=loss, **arguments)
    if quantising is not None:
        oracle.quantize(**quantising)
    oracle.save_model(str(tmp_path / "model"))
    model = ftc.load(tmp_path / "model")
    assert model.classes_.tolist() == sorted({label.replace(" ", "_") for label in labels})
    assert ftc.describe(model).n_texts == 600
    assert_same(model, oracle, [*texts[:100], *SCRIPTS, *ODD, "", " ".join(texts[:200])])

    @settings(max_examples=15, deadline=None, derandomize=True, database=None)
    @given(st.lists(TEXTS, min_size=1, max_size=8))
    def agrees(texts):
        assert_same(model, oracle, texts)

    agrees()


@pytest.mark.parametrize("loss", ["softmax", "hs", "ova"])
@pytest.mark.parametrize(
    "shape",
    [
        *({"dim": dim} for dim in (1, 7, 8, 33, 300)),
        *({"n_labels": n, "dim": dim} for n in (1, 2, 17, 33) for dim in (3, 140)),
        {"n_labels": 3000, "scale": 0.1},  # every branch of a tree stays likely
        {"bucket": 1},
        {"n_kept": 0},
        {"n_kept": 3000, "bucket": 10_000, "dim": 2},
        {"minn": 0, "maxn": 1},
        {"minn": 4, "maxn": 2},
        {"minn": 1, "maxn": 64, "word_ngrams": 64},
        {"version": 11},
        {"words": [b"ba", b"\xff", b"\xffabc", b"caf\xe9", b"__label__word"], "maxn": 0},
    ],
    ids=str,
)
def test_unusual_shapes(tmp_path, loss, shape):
    path = write_model(tmp_path / "model", loss=loss, **shape)
    texts, _ = texts_and_labels(n_rows=37, n_terms=40, length=8)
    texts += [*SCRIPTS, *ODD, "ba __label__word", "da </s> fa", " ".join(texts * 3)]
    assert_same(ftc.load(path), fasttext.load_model(str(path)), texts)


@pytest.mark.skipif(not (SHARED / "files/lid.176.ftz").exists(), reason="needs lid.176.ftz")
def test_the_published_language_model():
    path = SHARED / "files/lid.176.ftz"
    with gzip.open(SHARED / "corpora/sib200_languages/test.jsonl.gz") as lines:
        texts = [json.loads(line)["text"] for line in lines][::10]
    model = ftc.load(path)
    assert model.classify("Wo ist der Bahnhof?").label == "de"
    assert_same(model, fasttext.load_model(str(path)), texts)
