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
_MAX_FILLED_WEIGHTS = 1 << 24
_LEAST_FOLDED = 0.07


def fold_subwords(learner: Learner, may_round: bool, mixtures: Rows) -> bool:
    """Adds each known word's subwords to its own weights, so that scoring need not expand it."""

    def fold(weights: LinearWeights) -> LinearWeights:
        is_large = weights.n_terms * weights.n_outputs > _MAX_FILLED_WEIGHTS
        if isinstance(weights, SparseWeights) and (is_large or not fits):
            return weights.with_mixtures(mixtures, _LEAST_FOLDED)
        table = weights.dense()
        tables.add_mixtures(table, mixtures)
        return DenseWeights(table, weights.bias)

    fits = fits_dense(mixtures.n_terms, len(learner.classes_))
    return (fits or may_round) and learner.rewrite_weights(fold)


def quantise(weights: LinearWeights) -> LinearWeights:
    if (
        isinstance(weights, DenseWeights)
        and weights.table.nbytes >= _MIN_QUANTISED_BYTES
        and weights.n_outputs >= _MIN_QUANTISED_OUTPUTS
    ):
        return weights.quantised()
    return weights.quantised() if isinstance(weights, SparseWeights) else weights
