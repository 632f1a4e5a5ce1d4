"""A decision tree in the manner of C4.5."""

from collections.abc import Sequence

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Codes, Doubles, Floats
from fasttextcat._base.parameters import check_integer, check_number
from fasttextcat._core.scoring import tree_walks
from fasttextcat._core.solvers import tree
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.matrices import keep_values
from fasttextcat._data.outputs import as_class_scores, as_outputs, count_outputs, log_softmax
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import InputError
from fasttextcat.learners.base.learner import Grid, ProbabilityMixin, Workload
from fasttextcat.learners.base.traits import COUNTS, FitContext, Traits
from fasttextcat.learners.solvers.distinct import distinct_examples
from fasttextcat.learners.stores.tree_nodes import LEAF, TreeNodes

_MAX_TABLE = 1 << 22  # the total weight up to which x log x is looked up
_SORTED_AT_ONCE = 1 << 16


class DecisionTree(ProbabilityMixin, stored_as="DecisionTree"):
    """Splits by information gain, then prunes by a pessimistic estimate of the errors.

    Multi-label data gets a tree per label. Scores are the logarithms, or log-odds, of a leaf's
    smoothed class shares.

    Parameters
    ----------
    confidence : float or None, default=0.25
        The confidence of error-based pruning, as in C4.5. A lower one prunes more, and None prunes
        nothing.
    max_depth : int, optional
        The most tests on a path. By default, any number.
    min_samples_leaf : int, default=1
        The least weight of rows in a leaf. 1 allows any.
    smoothing : float, default=1.0
        A node counts its parent's class shares as this many more rows, which ranks pure leaves by
        their size.
    n_jobs : int, optional
        The most threads for the trees of multi-label data and for prediction. By default, every
        CPU.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of scores.
    multilabel_ : bool
        Whether it learned from lists of labels.
    n_features_in_ : int
        The number of columns that it learned from.

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> X, y = [[1, 0]] * 5 + [[0, 1]] * 5, ["grain"] * 5 + ["crude"] * 5
    >>> print(ftc.DecisionTree().fit(X, y).rules(["wheat", "oil"]))
    if 'wheat': 'grain' (92%, n=5)
    otherwise: 'crude' (92%, n=5)
    """

    nodes_: TreeNodes

    short_names = ("tree",)
    traits = Traits(multilabel=True, features=COUNTS)

    def __init__(
        self,
        *,
        confidence: float | None = 0.25,
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        smoothing: float = 1.0,
        n_jobs: int | None = None,
    ) -> None:
        self.confidence = confidence
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.smoothing = smoothing
        self.n_jobs = n_jobs

    def get_n_leaves(self) -> int:
        """Count the leaves.

        Returns
        -------
        int
            For multi-label data, those of all the trees.
        """
        self.require_fitted()
        return int(np.count_nonzero(self.nodes_.terms == LEAF))

    def rules(self, feature_names: Sequence[str] | Array | None = None) -> str:
        """Write the tree as rules. The first rule that a row meets gives its answer.

        Parameters
        ----------
        feature_names : sequence of str, optional
            Each column's name, as from `get_feature_names_out`. By default, `x[0]` and so on.

        Returns
        -------
        str
            A rule a line. A bare term means that the row has it. The brackets hold the answer's
            probability and the training rows in the leaf. Multi-label data has a list of rules for
            each label.
        """
        self.require_fitted()
        if feature_names is not None and len(feature_names) != self.n_features_in_:
            raise InputError(
                f"feature_names has {len(feature_names):,} names, for {self.n_features_in_:,} "
                "features. Give one name for each."
            )

        def condition(term: int, threshold: float) -> str:
            name = f"x[{term}]" if feature_names is None else repr(str(feature_names[term]))
            return name if threshold == 0 else f"{name} > {threshold:.6g}"

        labels, lists = [repr(label) for label in self.classes_.tolist()], []
        for index in range(len(self.nodes_.roots)):
            lines = [f"{labels[index]}:"] if self.multilabel_ else []
            answers, indent = (["no", "yes"], "  ") if self.multilabel_ else (labels, "")
            for tests, leaf in self.nodes_.decision_list(index):
                scores = as_class_scores(self.nodes_.scores[[leaf]], len(answers))
                share = np.exp(log_softmax(scores.astype(np.float64)).max())
                conditions = " and ".join(condition(*test) for test in tests.items())
                lines.append(
                    f"{indent}{f'if {conditions}' if tests else 'otherwise'}: "
                    f"{answers[scores.argmax()]} ({share:.0%}, n={self.nodes_.weights[leaf]:,.0f})"
                )
            lists.append("\n".join(lines))
        return "\n\n".join(lists)

    def check_params(self) -> None:
        if self.confidence is not None:
            check_number("confidence", self.confidence, 1e-9, 0.99)
        if self.max_depth is not None:
            check_integer("max_depth", self.max_depth, 1, 2**31 - 1)
        check_integer("min_samples_leaf", self.min_samples_leaf, 1, 2**31 - 1)
        check_number("smoothing", self.smoothing, 0, 1e6)

    def learn(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        order, targets = distinct_examples(rows, targets)
        targets = targets.take(order)
        # Weights count as rows, so those that were scaled to sum to 1 would prune everything.
        weights = targets.sample_weight / min(targets.sample_weight.mean(), 1)
        entries, table = _sorted_entries(rows.take(order)), None
        if weights.sum() <= _MAX_TABLE and (weights == weights.round()).all():
            counts = np.arange(weights.sum() + 1)
            table = counts * np.log(np.maximum(counts, 1))

        def grow(labels: Codes, n_classes: int) -> TreeNodes:
            nodes, leaves = tree.grow(
                *(entries.view(np.uint8), labels, weights, n_classes, table),
                min_leaf=self.min_samples_leaf if self.min_samples_leaf > 1 else 0,
                max_depth=self.max_depth or len(labels),
            )
            terms, thresholds, high, places = self._pruned(nodes)
            shares = np.zeros((len(terms), n_classes), np.float32)
            np.add.at(shares, (places[leaves], labels), weights.astype(np.float32))
            sizes = tree_walks.smooth(terms, high, shares, max(self.smoothing, 1e-20))
            scores = as_outputs(np.log(shares, out=shares), count_outputs(n_classes, False))
            return TreeNodes(terms, thresholds, high, scores, sizes)

        def grow_for(label: int) -> TreeNodes:
            return grow((targets.signs(slice(label, label + 1))[:, 0] > 0).astype(np.int32), 2)

        if targets.multilabel:
            self.nodes_ = TreeNodes.joined(threads.run(grow_for, range(targets.n_classes)))
        else:
            self.nodes_ = grow(targets.codes, targets.n_classes)

    def tuning_grid(self) -> Grid:
        return {"confidence": [self.confidence, 0.05, 0.25, 0.45, None]}

    def workload(self, n_tokens: int, targets: Targets) -> Workload:
        n_trees = targets.n_outputs if targets.multilabel else 1 + targets.n_outputs / 50
        cause = f"it splits {n_tokens:,} tokens among {targets.n_classes:,} classes"
        return Workload(n_tokens * n_trees / 5e7, cause)

    def _pruned(self, nodes: Array) -> tuple[Codes, Floats, Codes, Codes]:
        """The terms, thresholds and high branches left, and each old node's new place."""
        terms, high = nodes["term"].copy(), nodes["high"].copy()
        kept = np.ones(len(nodes), bool)
        if self.confidence is not None:
            errors = _pessimistic_errors(nodes["weight"], nodes["errors"], self.confidence)
            kept = tree_walks.prune(terms, high, errors)
        places = np.cumsum(kept, dtype=np.int32) - 1
        return terms[kept], nodes["threshold"][kept], places[high[kept]], places

    def score_rows(self, source: RowSource) -> Floats:
        return self.nodes_.scores[self.nodes_.leaves(source)].reshape(len(source), self.n_outputs_)

    def contributions(self, row: Rows, output: int) -> tuple[Codes, Doubles, float]:
        """The root's score, and its changes at each term tested, which the row may lack."""
        index, column = (output, 0) if self.multilabel_ else (0, output)
        path = self.nodes_.path(row, index)
        scores = self.nodes_.scores[path, column].astype(np.float64)
        terms, places = np.unique(self.nodes_.terms[path[:-1]], return_inverse=True)
        changes = np.bincount(places, np.diff(scores), len(terms)).astype(np.float64)
        return terms, changes, float(scores[0])

    def fitted_state(self) -> StateDict:
        return super().fitted_state() | {"nodes": self.nodes_}

    def restore_fitted(self, state: State) -> None:
        super().restore_fitted(state)
        self.nodes_ = nodes = state.get("nodes", TreeNodes)
        shape = (self.n_outputs_, 1) if self.multilabel_ else (1, self.n_outputs_)
        fits = (len(nodes.roots), nodes.scores.shape[1]) == shape
        state.require(fits, "the trees do not fit the classes")
        state.require(nodes.n_tested <= self.n_features_in_, "a node tests an unknown term")


def _sorted_entries(rows: Rows) -> Array:
    """The nonzero values, by term and then by value."""
    columns = csr.transpose(rows if rows.data.all() else keep_values(rows, rows.data != 0))
    entries = np.empty(len(columns.data), tree.ENTRY)
    entries["term"] = columns.row_numbers()
    # Runs of whole columns are sorted one by one, since NumPy's sort does not heed Ctrl-C.
    cuts = columns.indptr[np.searchsorted(columns.indptr, range(0, len(entries), _SORTED_AT_ONCE))]
    for run in map(slice, cuts, [*cuts[1:], len(entries)]):
        bits, part = columns.data[run].view(np.uint32), entries[run]
        rising = bits ^ ((bits >> 31) * np.uint32(0x7FFFFFFF) | np.uint32(0x80000000))
        order = np.argsort(part["term"].astype(np.uint64) << 32 | rising, kind="stable")
        part["value"], part["row"] = columns.data[run][order], columns.indices[run][order]
    return entries


def _pessimistic_errors(weights: Doubles, errors: Doubles, confidence: float) -> Doubles:
    """The errors at the rate under which so few would be seen with probability `confidence`."""
    from scipy.special import betaincinv

    return weights * betaincinv(errors + 1, weights - errors, 1 - confidence)
