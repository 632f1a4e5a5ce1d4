"""Fails when a kernel has lost speed against a reference that is timed in the same run."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn import linear_model, naive_bayes, neighbors, svm, tree
from sklearn.feature_extraction.text import TfidfVectorizer

import fasttextcat as ftc
from fasttextcat._core.sparse import csr as kernels
from harness.data import synthetic
from harness.jobs import Job, fitting, fitting_and_predicting, on_texts
from harness.models import unigram_svm

RECORD = Path(__file__).with_name("recorded_ratios.json")
LEAST_SHARE = 0.6  # of the recorded ratio; ratios vary between machines, though less than times
BUILD = "avx2" if Path(kernels.__file__).parent.name == "avx2" else "baseline"


def vectorizing(corpus):
    reference = TfidfVectorizer(sublinear_tf=True)
    ours = on_texts(ftc.Vectorizer(n_jobs=1).fit_transform, corpus.texts)
    return ours, Job(lambda: reference.fit_transform(corpus.texts))


def scoring_texts(corpus):
    model = unigram_svm().fit(corpus.texts, corpus.labels)
    reference = TfidfVectorizer(sublinear_tf=True).fit(corpus.texts)
    return on_texts(model.predict, corpus.texts), Job(lambda: reference.transform(corpus.texts))


def scoring_rows(corpus):
    data = corpus.vectors()
    model = ftc.LinearSVM(n_jobs=1).fit(data.X, data.y)
    weights = np.ascontiguousarray(model.coef_.T, np.float32)
    return Job(lambda: model.decision_function(data.X)), Job(lambda: data.X @ weights)


def learners(job, name, reference, **settings):
    def jobs(corpus):
        data = corpus.vectors()
        return job(getattr(ftc, name)(n_jobs=1, **settings), data), job(reference, data)

    return jobs


LINEAR_SVC = svm.LinearSVC(dual=True, tol=0.1, random_state=0)
BOTH = fitting_and_predicting

# Each kernel: its corpus, the share of it to use, and what gives our job and the reference's.
KERNELS = {
    "vectorize_long": ("zipf_long", 0.3, vectorizing),
    "vectorize_lines": ("zipf_line_20", 0.5, vectorizing),
    "vectorize_cyrillic": ("zipf_cyrillic", 0.5, vectorizing),
    "vectorize_han": ("zipf_han", 0.5, vectorizing),
    "score_texts": ("zipf_long", 0.3, scoring_texts),
    "score_rows": ("zipf_long", 1, scoring_rows),
    "svm": ("zipf_long", 0.5, learners(fitting, "LinearSVM", LINEAR_SVC)),
    "svm_binary_wide": ("zipf_wide_binary", 0.5, learners(fitting, "LinearSVM", LINEAR_SVC)),
    "bayes_wide": ("zipf_wide", 0.5, learners(BOTH, "MultinomialNB", naive_bayes.MultinomialNB())),
    "logistic": (
        "zipf_long",
        0.3,
        learners(fitting, "LogisticRegression", linear_model.LogisticRegression()),
    ),
    "perceptron": ("zipf_long", 0.5, learners(fitting, "Perceptron", linear_model.Perceptron())),
    "knn": (
        "zipf_10k",
        0.5,
        learners(BOTH, "KNN", neighbors.KNeighborsClassifier(15, metric="cosine")),
    ),
    "kernel_svm": ("zipf_binary", 0.05, learners(BOTH, "KernelSVM", svm.SVC(C=10.0))),
    "tree": (
        "zipf_long",
        0.1,
        learners(fitting, "DecisionTree", tree.DecisionTreeClassifier(random_state=0)),
    ),
}


@pytest.mark.parametrize("kernel", KERNELS)
def test_throughput(row, kernel, pytestconfig):
    recorded = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    ratios = recorded.setdefault(BUILD, {})
    options = pytestconfig.option
    if options.scale != 1 or options.prepare:
        pytest.fail("The guard takes neither --scale nor --prepare.", pytrace=False)
    if kernel not in ratios and not options.record:
        pytest.fail(f"{kernel} has no ratio for the {BUILD} build; use --record.", pytrace=False)

    name, share, jobs = KERNELS[kernel]
    ours, reference = jobs(synthetic(name, share))
    least = None if options.record else LEAST_SHARE * ratios[kernel]
    row = row(f"{kernel}, {BUILD}", name)
    row.time(ours)
    row.beside("reference", reference, least)

    if options.record:
        ratios[kernel] = round(row.ratio, 2)
        RECORD.write_text(json.dumps(recorded, indent=2, sort_keys=True) + "\n")
    else:
        assert row.ratio >= least, f"{row.ratio:.2f}x, where {ratios[kernel]}x is recorded"
