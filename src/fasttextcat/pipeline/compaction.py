"""Makes a fitted model's weights quicker to score and smaller to store."""

import numpy as np

from fasttextcat._core.scoring import tables
from fasttextcat._core.sparse.rows import Rows
from fasttextcat.features.fields import FieldVectorizer
from fasttextcat.features.vectorizer import Vectorizer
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


def fold_subwords(vectorizer: Vectorizer, learner: Learner) -> None:
    """Adds each known word's subwords to its own weights, so that scoring need not expand it.

    Sparse weights are left as they are: folding would fill in the words' rows.
    """
    if isinstance(vectorizer, FieldVectorizer):
        return
    features = vectorizer.map_
    expansions, n_columns = features.vocabulary.expansions, features.vocabulary.n_columns
    if expansions is None or not fits_dense(features.n_terms, len(learner.classes_)):
        return
    pieces = expansions.indices + np.int32(n_columns)
    shares = expansions.data * features.weights[pieces]
    mixtures = Rows(expansions.indptr, pieces, shares, features.n_terms)

    def fold(weights: LinearWeights) -> LinearWeights:
        table = weights.dense()
        tables.add_mixtures(table, mixtures)
        return DenseWeights(table, weights.bias)

    if learner._rewrite_weights(fold):
        vectorizer.map_ = features.with_weights(features.weights, folded=True)


def quantise(weights: LinearWeights) -> LinearWeights:
    if (
        isinstance(weights, DenseWeights)
        and weights.table.nbytes >= _MIN_QUANTISED_BYTES
        and weights.n_outputs >= _MIN_QUANTISED_OUTPUTS
    ):
        return weights.quantised()
    return weights.quantised() if isinstance(weights, SparseWeights) else weights
