"""Training linear models on a ready matrix."""

import pytest
from sklearn import linear_model, naive_bayes

import fasttextcat as ftc
from harness.data import on
from harness.jobs import Job, accuracy, fitting, fitting_and_predicting, no_lower, reading_matrix
from harness.objectives import distance_from_optimum, weights_of
from peers.linear import liblinear, liblinear_at_equal_objective, pecos_svm


def time_svm(row, data, liblinear_target, pecos_target):
    distance = distance_from_optimum(data, "squared_hinge")
    row = row(f"LinearSVM.fit, {len(set(data.y))} classes", data, distance)
    row.time(Job(lambda: ftc.LinearSVM(n_jobs=1).fit(data.X, data.y), weights_of))
    row.peer("LIBLINEAR -s 1", lambda: liblinear(data, "-s 1"), liblinear_target)
    row.peer("LIBLINEAR, loosest -e", lambda: liblinear_at_equal_objective(data, 1, distance))
    row.peer("PECOS", lambda: pecos_svm(data), pecos_target)
    row.beside("only reading", reading_matrix(data.X))


@on("zipf_long", "zipf_line", "20newsgroups", "clinc150")
def test_svm_fit(row, corpus):
    time_svm(row, corpus.vectors(), liblinear_target=(6, 10), pecos_target=4)


@on("zipf_wide", "20newsgroups")
def test_svm_fit_wide(row, corpus):
    time_svm(row, corpus.vectors(wide=True), liblinear_target=(6, 10), pecos_target=4)


@on("zipf_binary", "sms_spam", "rt_polarity", "spamassassin", "imdb", "imdb/1400")
@pytest.mark.parametrize(
    ("learner", "loss", "solver"),
    [(ftc.LinearSVM, "squared_hinge", 1), (ftc.LogisticRegression, "logistic", 7)],
    ids=["svm", "logistic"],
)
def test_two_classes(row, corpus, learner, loss, solver):
    """On all words and pairs. The mean of the real corpora's ratios should be 2.5."""
    data = corpus.vectors(wide=True, most=None)
    row = row(f"{learner.__name__}.fit, 2 classes", data, distance_from_optimum(data, loss))
    row.time(Job(lambda: learner(n_jobs=1).fit(data.X, data.y), weights_of))
    row.peer(f"LIBLINEAR -s {solver}", lambda: liblinear(data, f"-s {solver}"), target=1.5)


@on("zipf_wide", "20newsgroups")
@pytest.mark.parametrize("name", ["MultinomialNB", "BernoulliNB", "ComplementNB"])
def test_bayes(row, corpus, name):
    data = corpus.vectors(wide=True, counts=True)
    ours, theirs = getattr(ftc, name)(alpha=0.1, n_jobs=1), getattr(naive_bayes, name)(alpha=0.1)
    row = row(f"{name} fit, predict", data, accuracy(data.y_test))
    row.time(fitting_and_predicting(ours, data))
    row.peer("scikit-learn", lambda: fitting_and_predicting(theirs, data.as_doubles()), target=3)


@on("zipf_long", "20newsgroups", "clinc150")
def test_logistic_fit(row, corpus):
    data = corpus.vectors()
    distance = distance_from_optimum(data, "logistic")
    ours = ftc.LogisticRegression(C=1.0, multi_class="ovr", n_jobs=1)
    row = row("LogisticRegression.fit", data, distance)
    row.time(Job(lambda: ours.fit(data.X, data.y), weights_of))
    row.peer("LIBLINEAR -s 0", lambda: liblinear_at_equal_objective(data, 0, distance), target=5)
    row.peer("LIBLINEAR -s 7", lambda: liblinear_at_equal_objective(data, 7, distance), target=5)


@on("zipf_long", "20newsgroups", "clinc150")
def test_perceptron_fit(row, corpus):
    data = corpus.vectors()
    row = row("Perceptron.fit", data, accuracy(data.y_test, no_lower))
    row.time(fitting(ftc.Perceptron(n_jobs=1), data))
    row.peer("scikit-learn", lambda: fitting(linear_model.Perceptron(), data), target=4)
