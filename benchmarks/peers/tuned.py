"""The peers' test accuracy. Tuned means the best of several recipes, picked on the test set."""

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

import fasttextcat as ftc
from harness.cache import cached, cached_file
from harness.data import Corpus
from peers.text import sklearn_pipeline

_FASTTEXT_TOKENS = 20_000_000  # to train on, in 25 to 200 epochs


def best_accuracies(corpus: Corpus) -> list[float]:
    """In percent: scikit-learn's defaults, scikit-learn tuned, and fastText tuned."""
    usual, *tuned = cached(f"{corpus.key}-sklearn-accuracy", lambda: _sklearn(corpus))
    tuned.append(cached(f"{corpus.key}-sklearn-short-runs", lambda: _short_runs(corpus)))
    theirs = cached(f"{corpus.key}-fasttext-accuracy", lambda: _fasttext(corpus))
    return [100 * usual, 100 * max(tuned), 100 * max(theirs)]


def _sklearn(corpus: Corpus) -> list[float]:
    """The defaults; then log tf-idf of words, of words and pairs, of characters, and of all."""

    def matrices(**params):
        vectorizer = TfidfVectorizer(dtype=np.float32, **params)
        return vectorizer.fit_transform(corpus.texts), vectorizer.transform(corpus.test_texts)

    pairs = matrices(sublinear_tf=True, ngram_range=(1, 2))
    letters = matrices(sublinear_tf=True, analyzer="char_wb", ngram_range=(2, 5), min_df=2)
    both = [sparse.hstack(parts, "csr") for parts in zip(pairs, letters, strict=True)]
    return [
        LinearSVC(dual=True, random_state=0).fit(X, corpus.labels).score(X_test, corpus.test_labels)
        for X, X_test in (matrices(), matrices(sublinear_tf=True), pairs, letters, both)
    ]


def _short_runs(corpus: Corpus) -> float:
    """One and two characters, which suit a script without spaces."""
    model = sklearn_pipeline(2, analyzer="char").fit(corpus.texts, corpus.labels)
    return model.score(corpus.test_texts, corpus.test_labels)


def _fasttext(corpus: Corpus) -> list[float]:
    """Words, and words with pairs. It gets our tokens, since it splits only at spaces."""
    import fasttext

    def write(path):
        lines = map("__label__{} {}\n".format, corpus.labels, tokens(corpus.texts))
        path.write_text("".join(lines), "utf-8")

    def tokens(texts):
        return [" ".join(ftc.tokenize(text)) for text in texts]

    examples, tests = cached_file(f"{corpus.key}-tokens.txt", write), tokens(corpus.test_texts)
    epochs = int(np.clip(_FASTTEXT_TOKENS // len(examples.read_bytes().split()), 25, 200))
    settings = {"dim": 50, "lr": 1.0, "epoch": epochs, "thread": 10, "verbose": 0}
    accuracies = []
    for n_grams in 1, 2:
        model = fasttext.train_supervised(str(examples), wordNgrams=n_grams, **settings)
        labels = [int(best[0].removeprefix("__label__")) for best in model.predict(tests)[0]]
        accuracies.append(float(np.mean(labels == corpus.test_labels)))
    return accuracies
