"""Active learning and EM, written with scikit-learn."""

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from harness.jobs import Job

BATCH, N_ROUNDS, EM_STEPS = 10, 5, 10


def active_rounds(new_learner, labels, n_known=200):
    """Each timing starts again from the same labels, and gives the mean of N_ROUNDS rounds."""

    def start():
        learner = new_learner()
        learner.teach(np.arange(n_known), labels[:n_known])
        return learner, learner.query(BATCH)

    def rounds(learner, rows):
        for _ in range(N_ROUNDS):
            learner.teach(rows, labels[rows])
            rows = learner.query(BATCH)

    return Job(rounds, arguments=start, n_calls=N_ROUNDS)


class MarginSampling:
    def __init__(self, X):
        self.X, self.rows, self.labels = X, [], []

    def teach(self, rows, labels):
        self.rows.extend(rows)
        self.labels.extend(labels)

    def query(self, n_rows):
        scores = LinearSVC().fit(self.X[self.rows], self.labels).decision_function(self.X)
        if scores.ndim == 2:
            scores = np.diff(np.partition(scores, -2, axis=1)[:, -2:]).ravel()
        margins = np.abs(scores)
        margins[self.rows] = np.inf
        return np.argpartition(margins, n_rows)[:n_rows]


def sklearn_em(texts, labels, is_known):
    """Nigam et al. (2000), with texts scaled to one length. Gives a function from texts to labels.

    A step fits on one row of expected counts per class, far faster than on weighted copies.
    """
    counter = CountVectorizer(stop_words="english", min_df=2)
    counts = counter.fit_transform(texts)
    X = sparse.csr_matrix(normalize(counts, "l1") * counts.sum(axis=1).mean())
    classes = np.unique(labels[is_known])
    given = labels[is_known, None] == classes
    model = MultinomialNB().fit(X[is_known], labels[is_known])
    for _ in range(EM_STEPS):
        shares = model.predict_proba(X)
        shares[is_known] = given
        model = MultinomialNB(class_prior=shares.mean(axis=0)).fit((X.T @ shares).T, classes)
    return lambda texts: model.predict(counter.transform(texts))
