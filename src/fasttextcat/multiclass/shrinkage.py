"""Multinomial naive Bayes with shrinkage toward ancestors, after McCallum et al. (1998).

A node's word distribution is (1 - b) * its own shares + b * its parent's distribution, and EM
chooses each b for the likelihood of rows left out one at a time. The log-ratio of a node to its
parent is log(b) for every word that the node has not seen, so the weights are as sparse as the
counts, and a class's log-likelihood is the sum of the ratios along its path.
"""

from typing import Protocol, runtime_checkable

import numpy as np

from fasttextcat._base.arrays import Array, Doubles
from fasttextcat._base.estimator import refitting
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.targets import Targets
from fasttextcat.errors import InputError
from fasttextcat.learners.base.learner import Rewrite
from fasttextcat.learners.base.linear import TrainedLinearLearner
from fasttextcat.learners.base.traits import FitContext, Traits
from fasttextcat.learners.stores.weights import weights_from_columns
from fasttextcat.multiclass.tree import ABSENT, Tree, rows_of_paths

_EM_STEPS = 12
_PRIOR = 1.0  # words credited to each side, so that no b reaches 0 or 1


@runtime_checkable
class Shrinkable(Protocol):
    """A learner whose classes are distributions of words."""

    def word_counts(self) -> tuple[Rows, float, Doubles]: ...


class PathBayes(TrainedLinearLearner, stored_as="PathBayes"):
    """One output for each node of `shrunk_paths`."""

    traits = Traits(multilabel=True)

    def learn(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        raise InputError("PathBayes is fitted by Hierarchy(MultinomialNB()).")

    def rewrite_weights(self, rewrite: Rewrite) -> bool:
        return False  # as for naive Bayes itself


def shrunk_paths(tree: Tree) -> Array:
    """[class, step]: the nodes from the top down to the class, with ABSENT between.

    A class that is also a parent gets one more node below itself, for its own rows.
    """
    paths = tree.paths[: tree.n_classes]
    mixed = np.flatnonzero(np.isin(np.arange(tree.n_classes), tree.parents))
    if len(mixed) == 0:
        return paths
    own = np.full(tree.n_classes, ABSENT, np.int32)
    own[mixed] = len(tree) + np.arange(len(mixed))
    return np.c_[paths, own]


def fit_shrunk(flat: Shrinkable, tree: Tree, rows: Rows, targets: Targets) -> PathBayes:
    (sums, alpha, log_priors), paths = flat.word_counts(), shrunk_paths(tree)
    n_nodes = int(paths.max()) + 1
    lineages = rows_of_paths(paths, n_nodes)
    counts = _Counts(csr.multiply(csr.transpose(lineages), sums))
    totals = csr.column_sums(sums)
    borrowed = _borrowed_shares(counts, totals, alpha, paths, rows, targets)

    ratios, leaves = np.zeros(len(counts.values)), np.zeros(len(paths), np.int32)
    shares = (totals + alpha)[counts.terms] / (totals + alpha).sum()  # the root's, at first
    parents = np.full(n_nodes, ABSENT)
    for step, nodes in enumerate(paths.T):
        present = nodes != ABSENT
        parents[nodes[present]] = leaves[present] if step else ABSENT
        leaves[present] = nodes[present]
        places = np.flatnonzero(np.isin(counts.nodes, nodes))
        node = counts.nodes[places]
        above = counts.find(parents[node], counts.terms[places]) if step else places
        inherited = borrowed[node] * shares[above]
        own = (1 - borrowed[node]) * counts.values[places] / counts.masses[node].clip(1e-30)
        shares[places], ratios[places] = inherited + own, np.log1p(own / inherited)
    bias = np.zeros(n_nodes)
    bias[leaves] = log_priors

    model = PathBayes()
    with refitting(model) as twin:
        twin.take_shape(rows.n_terms, targets.recoded(lineages))
        columns = counts.table.with_data(ratios)
        twin.weights_ = weights_from_columns(columns, bias, by_output=np.log(borrowed))
    return model


class _Counts:
    """[node, term], with look-up of the pairs that are stored."""

    def __init__(self, table: Rows) -> None:
        self.table, self.masses = table, csr.row_sums(table)
        self.nodes, self.terms, self.values = table.row_numbers(), table.indices, table.data
        self._keys = self._key(self.nodes, self.terms)

    def find(self, nodes: Array, terms: Array) -> Array:
        return np.searchsorted(self._keys, self._key(nodes, terms)).clip(max=len(self._keys) - 1)

    def _key(self, nodes: Array, terms: Array) -> Array:
        return nodes.astype(np.int64) * self.table.n_terms + terms


def _borrowed_shares(
    counts: _Counts, totals: Doubles, alpha: float, paths: Array, rows: Rows, targets: Targets
) -> Doubles:
    """Each node's b, level by level. A row of weight 3 is three rows, of which one is left out."""
    owners = rows.row_numbers()
    used = np.flatnonzero((targets.sample_weight[owners] > 0) & (rows.data > 0))
    owners, terms, values = owners[used], rows.indices[used], rows.data[used]
    left_out = targets.sample_weight.clip(max=1)
    own_count, own_mass = left_out[owners] * values, (left_out * csr.row_sums(rows))[owners]
    occurrences = targets.sample_weight[owners] * values
    smoothing = alpha * len(totals)
    shares = ((totals[terms] - own_count).clip(0) + alpha) / (
        (totals.sum() - own_mass).clip(0) + smoothing
    )
    n_nodes = len(counts.masses)
    borrowed = np.full(n_nodes, 0.5)
    for nodes in paths.T:
        node = nodes[targets.codes[owners]]
        here = np.flatnonzero(node != ABSENT)
        node, inherited, mass = node[here], shares[here], counts.masses[node[here]]
        count = counts.values[counts.find(node, terms[here])]
        # Sums are float32, so what is left of a lone row is zero only to their precision.
        rest = np.where(count - own_count[here] > 1e-6 * count, count - own_count[here], 0)
        own = rest / np.maximum(mass - own_mass[here], rest + 1e-30)
        odds, weights = own / inherited, occurrences[here]
        evidence = np.bincount(node, weights, n_nodes)
        for _ in range(_EM_STEPS):
            share = borrowed[node]
            credit = np.bincount(node, weights * share / (share + (1 - share) * odds), n_nodes)
            borrowed = np.where(evidence > 0, (credit + _PRIOR) / (evidence + 2 * _PRIOR), borrowed)
        shares[here] = borrowed[node] * inherited + (1 - borrowed[node]) * own
    return borrowed.clip(1e-6, 1 - 1e-6)
