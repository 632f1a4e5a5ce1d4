"""The learners that compare whole documents: kNN, Rocchio and the kernel SVM."""

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVC

import fasttextcat as ftc
from harness.cache import path_of
from harness.children import memory, needs_linux
from harness.data import big, on
from harness.jobs import Job, Quality, accuracy, fitting_and_predicting
from peers.linear import SparseCentroids

K = 30


def searching(index, batches):
    """Its answer is the cosine of each query to each of its neighbours."""
    return Job(
        lambda: [index.kneighbors(batch)[0] for batch in batches],
        lambda distances: 1 - np.vstack(distances),
        n_calls=len(batches),
    )


def sparse_dot_topn(documents, batches):
    from sparse_dot_topn import sp_matmul_topn

    postings = documents.T.tocsr()
    return Job(
        lambda: [sp_matmul_topn(batch, postings, top_n=K, sort=True) for batch in batches],
        lambda products: np.concatenate([product.data for product in products]),
        n_calls=len(batches),
    )


def time_search(row, work, data, batches, target):
    n_found = K * sum(batch.shape[0] for batch in batches)
    row = row(work, data, Quality("mean cosine", lambda found: found.sum() / n_found, style=".5f"))
    theirs = NearestNeighbors(n_neighbors=K, metric="cosine", algorithm="brute")
    index = ftc.KNN(n_neighbors=K, n_jobs=1).fit(data.X, data.y)
    index.kneighbors(data.X_test[:1])  # the index is built at its first use
    row.time(searching(index, batches))
    row.peer("scikit-learn", lambda: searching(theirs.fit(data.X), batches), target)
    row.peer("sparse_dot_topn", lambda: sparse_dot_topn(data.X, batches), target)


@on("zipf_10k", "zipf_100k", big("zipf_million"), "20newsgroups", "imdb", "reuters_c50")
def test_knn_documents(row, corpus):
    data = corpus.vectors()
    queries = data.X_test[:2000]
    time_search(row, f"{K} nearest, {queries.shape[0]:,} queries", data, [queries], target=6)


@on("zipf_line_20", "clinc150")
def test_knn_lines(row, corpus):
    data = corpus.vectors()
    queries = data.X_test[:2000]
    time_search(row, f"{K} nearest, {queries.shape[0]:,} queries", data, [queries], target=None)


@on("zipf_10k", "20newsgroups")
def test_knn_one_query(row, corpus):
    data = corpus.vectors()
    time_search(row, f"{K} nearest, one query", data, list(data.X_test[:20]), target=None)


@needs_linux
@on("zipf_10k")
@pytest.mark.parametrize("share", [0.1, 1])
def test_knn_memory(row, corpus, share):
    """Ten times the queries should cost little more than their answers."""
    data = corpus.vectors()
    n_queries = int(share * len(data.y))
    setup = (
        "import fasttextcat as ftc; X, y, *_ = unpickle(sys.argv[1]); "
        f"knn = ftc.KNN({K}, n_jobs=1).fit(X, y); knn.kneighbors(X[:1]); queries = X[:{n_queries}]"
    )
    path = path_of(f"{data.key}.pickle")
    row = row(f"kNN memory, {n_queries:,} queries", data)
    row.measure(lambda: memory(setup, "knn.kneighbors(queries)", path).rise, "B")


@on("zipf_long", "20newsgroups")
def test_rocchio(row, corpus):
    data = corpus.vectors()
    row = row("Rocchio fit, predict", data, accuracy(data.y_test))
    row.time(fitting_and_predicting(ftc.Rocchio(n_jobs=1), data))
    row.peer("SciPy", lambda: fitting_and_predicting(SparseCentroids(), data), target=2)


@on("zipf_binary", "zipf_long", "imdb", "20newsgroups")
def test_kernel_svm(row, corpus):
    data = corpus.sample(3000, 1000).vectors()
    settings = {"C": 10.0, "kernel": "rbf", "gamma": 1.0, "tol": 1e-3, "cache_size": 500}
    row = row(f"KernelSVM fit, predict, {len(set(data.y))} classes", data, accuracy(data.y_test))
    row.time(fitting_and_predicting(ftc.KernelSVM(**settings, n_jobs=1), data))
    row.peer("SVC", lambda: fitting_and_predicting(SVC(**settings), data.as_doubles()), target=15)
