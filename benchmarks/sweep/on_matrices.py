"""The learners and measures, which take matrices and labels."""

from functools import partial

import numpy as np
from sklearn import metrics, naive_bayes
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.multiclass import OutputCodeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import fasttextcat as ftc
from harness.cache import cached
from harness.jobs import Job, fitting, fitting_and_predicting
from harness.objectives import TOLERANCE, weights_of
from peers.linear import SparseCentroids, liblinear, pecos_svm
from sweep.inputs import Feature


def both(job, ours, theirs, on="vectors"):
    def jobs(inputs):
        data = getattr(inputs, on)
        return job(ours, data), job(theirs, data.as_doubles())

    return jobs


def scoring(method):
    def job(learner, data):
        return Job(partial(getattr(learner.fit(data.X, data.y), method), data.X_test))

    return job


def svm_fit(inputs):
    data = inputs.vectors
    return fitting(ftc.LinearSVM(), data), liblinear(data, "-s 1"), pecos_svm(data)


def logistic_fit(inputs):
    ours = ftc.LogisticRegression(C=10.0, multi_class="ovr")
    theirs = (liblinear(inputs.vectors, f"-s {solver}", C=10) for solver in (0, 7))
    return fitting(ours, inputs.vectors), *theirs


def lasso_fit(inputs):
    """Both sides go to within 0.1% of the optimum, where LIBLINEAR's default may stop short."""

    def objective(coef, bias):
        signs = np.where(data.y[:, None] == np.unique(data.y)[-len(bias) :], 1, -1)
        losses = np.logaddexp(0, -signs * (data.X @ coef.T + bias))
        return np.abs(coef).sum() + np.abs(bias).sum() + 10 * losses.sum(dtype=np.float64)

    def loosest():
        best = objective(*weights_of(lasso(tol=1e-6).fit(data.X, data.y)))
        for tolerance in 0.01, 0.003, 0.001, 0.0003:
            job = liblinear(data, f"-s 6 -e {tolerance}", C=10)
            if objective(*job.answer(job.run())) <= best * (1 + TOLERANCE):
                break
        return tolerance

    data, lasso = inputs.vectors, partial(ftc.LogisticRegression, 10.0, penalty="l1")
    tolerance = cached(f"{data.key}-lasso-tolerance", loosest)
    return fitting(lasso(tol=TOLERANCE), data), liblinear(data, f"-s 6 -e {tolerance}", C=10)


def bayes(name):
    ours, theirs = getattr(ftc, name)(), getattr(naive_bayes, name)()
    return both(fitting_and_predicting, ours, theirs, on="counts")


def ecoc(inputs):
    data, n_classes = inputs.vectors, len(set(inputs.labels))
    ours = ftc.ECOC(ftc.LinearSVM()).fit(data.X[:0:-1], data.y[:0:-1])
    theirs = OutputCodeClassifier(
        LinearSVC(), code_size=(ours.code_book_.shape[1] + 0.5) / n_classes
    )
    return fitting_and_predicting(ours, data), fitting_and_predicting(theirs, data.as_doubles())


def hierarchy(inputs):
    """The peers have no hierarchy, so they solve the flat problem."""
    data, paths = inputs.vectors, [f"{label % 5}/{label}" for label in inputs.labels]
    ours = Job(lambda: ftc.Hierarchy(ftc.LinearSVM()).fit(data.X, paths))
    return ours, liblinear(data, "-s 1"), pecos_svm(data)


def measure(ours, theirs):
    def jobs(inputs):
        truth = np.array([f"class {label}" for label in inputs.labels])
        guess = np.where(np.arange(len(truth)) % 4, truth, truth[::-1])
        return Job(partial(ours, truth, guess)), Job(partial(theirs, truth, guess))

    return jobs


# A peer that is only timed at scoring need not have converged.
FEATURES: dict[str, Feature] = {
    "LinearSVM, fit": svm_fit,
    "LinearSVM, predict": both(scoring("predict"), ftc.LinearSVM(), LinearSVC(max_iter=1)),
    "LogisticRegression, fit": logistic_fit,
    "LogisticRegression L1, fit": lasso_fit,
    "LogisticRegression multinomial, fit": both(
        fitting, ftc.LogisticRegression(10.0, multi_class="multinomial"), LogisticRegression(C=10)
    ),
    "LogisticRegression, predict_proba": both(
        scoring("predict_proba"), ftc.LogisticRegression(), LogisticRegression(max_iter=0)
    ),
    **{f"{name}NB": bayes(f"{name}NB") for name in ("Multinomial", "Bernoulli", "Complement")},
    "Perceptron, fit": both(fitting, ftc.Perceptron(), Perceptron()),
    "Rocchio": both(fitting_and_predicting, ftc.Rocchio(), SparseCentroids()),
    "KNN": both(fitting_and_predicting, ftc.KNN(15), KNeighborsClassifier(15, metric="cosine")),
    "KernelSVM": both(fitting_and_predicting, ftc.KernelSVM(), SVC(C=10, cache_size=500)),
    "MLP": both(fitting_and_predicting, ftc.MLP(), MLPClassifier((64,), max_iter=10)),
    "DecisionTree": both(
        fitting_and_predicting, ftc.DecisionTree(), DecisionTreeClassifier(criterion="entropy")
    ),
    "ECOC": ecoc,
    "Hierarchy, fit": hierarchy,
    "f_score": measure(ftc.metrics.f_score, partial(metrics.f1_score, average="macro")),
    "confusion_matrix": measure(ftc.metrics.confusion_matrix, metrics.confusion_matrix),
    "agreement": measure(ftc.agreement, metrics.cohen_kappa_score),
}
