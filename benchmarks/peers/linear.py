"""Linear solvers, all on one problem: each class against the rest, C = 1, a bias feature of 1."""

import ctypes

import numpy as np
from sklearn.preprocessing import normalize

from harness.cache import cached
from harness.data import Vectors, indicator
from harness.jobs import Job, Quality
from harness.objectives import TOLERANCE, Weights

_TOLERANCES = (3, 1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0003, 0.0001)


def liblinear(data: Vectors, options: str, C: float = 1) -> Job:
    from liblinear.liblinearutil import parameter, problem, train

    examples = problem(data.y.astype(np.float64), data.X.astype(np.float64), bias=1)
    settings = parameter(f"{options} -c {C} -B 1 -q")

    def weights(model) -> Weights:
        labels = model.get_labels()
        shape = (data.X.shape[1] + 1, 1 if len(labels) == 2 else len(labels))
        columns = np.ctypeslib.as_array(model.w, shape)
        if len(labels) == 2:  # its one column scores its first label
            columns = columns * np.sign(labels[0] - labels[1])
        else:
            columns = columns[:, np.argsort(labels)]
        return columns[:-1].T, columns[-1]

    def run():
        seed(1)  # it shuffles with C's generator, so rounds would otherwise differ
        return train(examples, settings)

    seed = ctypes.CDLL(None).srand
    return Job(run, weights)


def liblinear_at_equal_objective(data: Vectors, solver: int, distance: Quality) -> Job:
    """With the loosest `-e` that comes as near to the optimum as we must."""

    def is_near(tolerance: float) -> bool:
        job = liblinear(data, f"-s {solver} -e {tolerance}")
        return distance.of(job.answer(job.run())) <= TOLERANCE

    key = f"{data.key}-liblinear-{solver}-tolerance"
    tolerance = cached(key, lambda: next(filter(is_near, _TOLERANCES), _TOLERANCES[-1]))
    return liblinear(data, f"-s {solver} -e {tolerance}")


def pecos_svm(data: Vectors) -> Job:
    from pecos.xmc import MLModel, MLProblem

    classes, codes = np.unique(data.y, return_inverse=True)
    examples = MLProblem(data.X, indicator(codes[:, None].tolist(), len(classes)).tocsc())
    settings = MLModel.TrainParams(threshold=0.0, threads=1)  # pruning would move the objective

    def weights(model) -> Weights:
        columns = model.W.toarray()
        return columns[:-1].T, columns[-1]

    return Job(lambda: MLModel.train(examples, train_params=settings), weights)


class SparseCentroids:
    """Rocchio as two products. scikit-learn's NearestCentroid would make the matrix dense."""

    def fit(self, X, y):
        self.classes, codes = np.unique(y, return_inverse=True)
        sums = indicator(codes[:, None].tolist(), len(self.classes)).T.tocsr() @ X
        self.centroids = normalize(sums).T.toarray(order="C")
        return self

    def predict(self, X):
        return self.classes[(X @ self.centroids).argmax(axis=1)]
