"""Rocchio's classifier, in the form of Joachims (1997)."""

import numpy as np

from fasttextcat._base.arrays import Doubles, Floats
from fasttextcat._base.parameters import check_number
from fasttextcat._core.sparse import csr
from fasttextcat._data.matrices import as_rows
from fasttextcat.learners.base.class_sums import ClassSumLearner
from fasttextcat.learners.base.learner import Grid, ProbabilityMixin
from fasttextcat.learners.base.traits import TFIDF, Traits
from fasttextcat.learners.stores.weights import LinearWeights, weights_from_columns


class Rocchio(ProbabilityMixin, ClassSumLearner, stored_as="Rocchio"):
    """A class's prototype is `beta` times its mean row less `gamma` times the mean of the rest.

    Negative feedback can cancel a term but not turn it against the class, so prototypes stay
    sparse. They have unit length, so that for a row of unit length each score is a cosine.

    Parameters
    ----------
    beta : float, default=16.0
        The weight of positive feedback.
    gamma : float, optional
        The weight of negative feedback. By default it is `beta / 4`, or `3 * beta` for multi-label
        data. 0 gives plain centroids.
    n_jobs : int, optional
        The most threads to use. By default, every CPU.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of scores.
    multilabel_ : bool
        Whether it learned from lists of labels.
    n_features_in_ : int
        The number of columns that it learned from.
    """

    short_names = ("rocchio",)
    traits = Traits(multilabel=True, features=TFIDF, log_odds_per_score=32.0)

    def __init__(
        self, beta: float = 16.0, gamma: float | None = None, *, n_jobs: int | None = None
    ) -> None:
        self.beta = beta
        self.gamma = gamma
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        check_number("beta", self.beta, 1e-6, 1e6)
        if self.gamma is not None:
            check_number("gamma", self.gamma, 0, 1e6)

    def derive_weights(self) -> LinearWeights:
        sums, sizes = self.class_rows(), self.sizes_[: len(self.classes_)]
        totals, size = self.totals()
        lengths = np.diff(sums.indptr)
        own = sums.data * _reciprocals(sizes).repeat(lengths)
        rest = totals.astype(np.float32)[sums.indices]
        rest -= sums.data
        rest *= _reciprocals(size - sizes).repeat(lengths)
        values = own - np.float32(self._feedback()) * rest
        values *= np.signbit(values) == np.signbit(own)
        norms = np.sqrt(csr.row_sums(sums.with_data(values), squared=True))
        values *= _reciprocals(norms).repeat(lengths)
        bias = np.zeros(len(sizes))
        if self.multilabel_:  # halfway between the mean scores of the label's rows and the others
            bias -= csr.row_sums(sums.with_data(values * (own + rest))) / 2
        bias[sizes == 0] = -1
        prototypes = sums.with_data(values)
        if self.n_outputs_ == len(sizes):
            return weights_from_columns(prototypes, bias)
        difference = csr.multiply(as_rows([[-1, 1]]), prototypes)
        return weights_from_columns(difference, np.diff(bias))

    def tuning_grid(self) -> Grid:
        return {"gamma": [self.gamma, 0.0, 4.0, 16.0]}

    def _feedback(self) -> float:
        """Shared terms cancel between rival classes, but a label has no rival to cancel them."""
        if self.gamma is None:
            return 3.0 if self.multilabel_ else 0.25
        return self.gamma / self.beta


def _reciprocals(values: Doubles) -> Floats:
    return np.divide(1, values, out=np.zeros(len(values)), where=values > 1e-30).astype(np.float32)
