"""Makes a fitted model's weights quicker to score and smaller to store."""

from fasttextcat._core.scoring import tables
from fasttextcat._core.sparse.rows import Rows
from fasttextcat.learners.base.learner import Learner
from fasttextcat.learners.stores.weights import (
    DenseWeights,
    LinearWeights,
    SparseWeights,
    fits_dense,
)

# Smaller tables stay in the cache as they are, and with few outputs a scale costs what it saves.
_MIN_QUANTISED_BYTES = 1 << 22
_MIN_QUANTISED_OUTPUTS = 5
_MAX_FILLED_WEIGHTS = 1 << 24  # a larger sparse table is not made dense to fold it
_LEAST_FOLDED_SHARE = 0.04  # of a usual output's largest weight


def fold_subwords(learner: Learner, may_round: bool, mixtures: Rows) -> bool:
    """Adds each known word's subwords to its own weights, so that scoring need not expand it.

    That fills in the words' rows. So sparse weights stay as they are, unless small ones may go.
    """

    def fold(weights: LinearWeights) -> LinearWeights:
        if stays_sparse and isinstance(weights, SparseWeights):
            return weights.with_mixtures(mixtures, _LEAST_FOLDED_SHARE)
        table = weights.dense()
        tables.add_mixtures(table, mixtures)
        return DenseWeights(table, weights.bias)

    fits, own = fits_dense(mixtures.n_terms, len(learner.classes_)), learner.linear_weights()
    stays_sparse = may_round and isinstance(own, SparseWeights) and own.base is None
    stays_sparse &= not fits or mixtures.n_terms * len(learner.classes_) > _MAX_FILLED_WEIGHTS
    return (fits or stays_sparse) and learner.rewrite_weights(fold)


def quantise(weights: LinearWeights) -> LinearWeights:
    if (
        isinstance(weights, DenseWeights)
        and weights.table.nbytes >= _MIN_QUANTISED_BYTES
        and weights.n_outputs >= _MIN_QUANTISED_OUTPUTS
    ):
        return weights.quantised()
    return weights.quantised() if isinstance(weights, SparseWeights) else weights
