"""Error-correcting output codes."""

import numpy as np
import pytest
from sklearn.multiclass import OutputCodeClassifier
from sklearn.svm import LinearSVC

import fasttextcat as ftc
from harness.cache import cached
from harness.data import on, scaled
from harness.jobs import Job, Quality, accuracy, fitting, predicting

N_BITS = 63


def ours():
    return ftc.ECOC(ftc.LinearSVM(), n_bits=N_BITS, n_jobs=1)


def theirs(data):
    code_size = (N_BITS + 0.5) / len(set(data.y))  # it rounds the length down
    return OutputCodeClassifier(LinearSVC(), code_size=code_size, random_state=0)


@on("zipf_long", "20newsgroups", "clinc150")
def test_ecoc_fit(row, corpus):
    data = corpus.vectors()
    row = row(f"ECOC.fit, {N_BITS} bits", data, accuracy(data.y_test))
    row.time(fitting(ours(), data))
    row.peer("OutputCodeClassifier", lambda: fitting(theirs(data), data.as_doubles()), target=20)


@on("zipf_long", "20newsgroups", "clinc150")
def test_ecoc_predict(row, corpus):
    def output_codes():
        fitted = cached(f"{data.key}-output-codes", lambda: theirs(data).fit(data.X, data.y))
        return predicting(fitted, data.as_doubles())

    data = corpus.vectors()
    row = row(f"ECOC.predict, {N_BITS} bits", data, accuracy(data.y_test))
    row.time(predicting(ours().fit(data.X, data.y), data))
    row.peer("OutputCodeClassifier", output_codes, target=10)


@pytest.mark.parametrize("n_bits", [63, 255])
def test_hamming_decoding(row, n_bits, pytestconfig):
    """Both sides get packed bits: codewords with a fifth of their bits flipped."""
    from fasttextcat._core.search import hamming

    def faiss_search():
        import faiss

        index = faiss.IndexBinaryFlat(n_bits + 1)
        index.add(np.packbits(codes, axis=1))
        packed = np.packbits(bits, axis=1)
        return Job(lambda: index.search(packed, 1), lambda found: found[1][:, 0])

    rng = np.random.default_rng(0)
    n_queries = scaled(100_000, pytestconfig.option.scale)
    codes = rng.random((1000, n_bits)) < 0.5
    bits = codes[rng.integers(1000, size=n_queries)] ^ (rng.random((n_queries, n_bits)) < 0.2)
    book, queries, answers = hamming.Book(codes), hamming.pack(bits), np.empty(n_queries, np.int32)

    distance = Quality("mean distance", lambda found: (codes[found] != bits).sum(axis=1).mean())
    row = row(f"Hamming decoding, {n_bits} bits", f"1,000 codes, {n_queries:,} queries", distance)
    row.time(Job(lambda: book.nearest(queries, None, answers), lambda _: answers))
    row.peer("faiss", faiss_search, target=2)
