"""Labels that are paths in a tree, such as "sport/tennis"."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fasttextcat._base.arrays import Array, Floats
from fasttextcat._base.inputs import LearnerLike, PredictedLabels
from fasttextcat._base.parameters import check_choice, check_number
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.labels import UNLABELLED, check_separator, label_lists
from fasttextcat._data.matrices import true_cells
from fasttextcat._data.outputs import as_outputs
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import InputError
from fasttextcat.learners.adapters.binary_relevance import for_label_sets, require_shape
from fasttextcat.learners.base.learner import Learner, ProbabilityMixin
from fasttextcat.learners.base.traits import FitContext, Traits
from fasttextcat.learners.svm import LinearSVM
from fasttextcat.multiclass.shrinkage import PathBayes, Shrinkable, fit_shrunk, shrunk_paths
from fasttextcat.multiclass.tree import ABSENT, Tree
from fasttextcat.multiclass.wrapper import Wrapper


class Step(NamedTuple):
    """One addend of each class's score: an inner output times a factor."""

    outputs: Array
    factors: Array


class Hierarchy(ProbabilityMixin, Wrapper, stored_as="Hierarchy"):
    """Any learner, for labels that are paths such as "sport/tennis".

    With one label a row, `learner` is fitted once for each level, and a class's score is its own
    plus a share of each ancestor's. With lists of labels, every node is a label of one fit, and
    none scores above its parent.

    Parameters
    ----------
    learner : Learner or scikit-learn classifier
        What learns each level.
    separator : str, default="/"
        What divides the levels of a path. Paths may have any depth up to 64.
    ancestor_weight : float, default=0.25
        The share of each ancestor's score in a class's score. 0 gives the flat learner. It is not
        used with shrinkage, or with lists of labels.
    shrinkage : bool, default=True
        Whether `MultinomialNB`, with one label a text, instead shrinks each class's word
        distribution toward its ancestors'.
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

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> texts = ["serve and volley", "goal and penalty", "shares fell"]
    >>> labels = ["sport/tennis", "sport/football", "business"]
    >>> model = ftc.TextClassifier(ftc.Hierarchy(ftc.LinearSVM())).fit(texts, labels)
    >>> model.learner_.nodes_.tolist()
    ['business', 'sport/football', 'sport/tennis', 'sport']
    """

    short_names = ("hierarchy",)

    _tree: Tree
    _weight: float
    _steps: list[Step]

    def __init__(
        self,
        learner: LearnerLike,
        separator: str = "/",
        *,
        ancestor_weight: float = 0.25,
        shrinkage: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.learner = learner
        self.separator = separator
        self.ancestor_weight = ancestor_weight
        self.shrinkage = shrinkage
        self.n_jobs = n_jobs

    @property
    def nodes_(self) -> Array:
        """`classes_`, and then the ancestors that are not classes."""
        self.require_fitted()
        return self._tree.names[:-1]

    @property
    def traits(self) -> Traits:
        return replace(super().traits, separator=self.separator)

    @classmethod
    def candidate(cls, targets: Targets) -> Learner | None:
        are_paths = 2 * sum("/" in str(label) for label in targets.classes) > targets.n_classes > 2
        return cls(LinearSVM(C=2.0, class_weight="auto")) if are_paths else None

    def node_probabilities(self, probabilities: Array) -> Array:
        """Return the probability of every node of the tree.

        Parameters
        ----------
        probabilities : array of shape (n_texts, n_classes)
            As `predict_proba` gives them. Those of a `TextClassifier` are calibrated.

        Returns
        -------
        ndarray of shape (n_texts, n_nodes)
            Columns are as in `nodes_`. Each is the sum over the node's subtree, or with lists of
            labels the highest there.
        """
        combine = np.maximum if self.multilabel_ else np.add
        return self._tree.gathered(self._class_columns(probabilities), combine).clip(max=1)

    def level_probabilities(self, probabilities: Array) -> tuple[Array, Array]:
        """Return the path from the top down to each text's likeliest class.

        Parameters
        ----------
        probabilities : array of shape (n_texts, n_classes)
            As `predict_proba` gives them. Those of a `TextClassifier` are calibrated.

        Returns
        -------
        nodes : ndarray of shape (n_texts, n_levels)
            None below the end of a path.
        probabilities : ndarray of shape (n_texts, n_levels)
            NaN below the end of a path.
        """
        probabilities = self._class_columns(probabilities)
        best = probabilities.argmax(axis=1)
        if self.multilabel_:  # a parent is as likely as its best child; go on to the child
            highest = probabilities == probabilities.max(axis=1, keepdims=True)
            best = (highest * self._tree.depths[: len(self.classes_)]).argmax(axis=1)
        paths = self._tree.paths[best]
        found = np.take_along_axis(self.node_probabilities(probabilities), paths, axis=1)
        return self._tree.names[paths], np.where(paths == ABSENT, np.nan, found)

    def confident_nodes(
        self, probabilities: Array, min_probability: float
    ) -> tuple[PredictedLabels, Array | Any]:
        """Return the deepest node on each text's best path that is likely enough.

        Parameters
        ----------
        probabilities : array of shape (n_texts, n_classes)
            As `predict_proba` gives them. Those of a `TextClassifier` are calibrated.
        min_probability : float
            The probability that a node needs.

        Returns
        -------
        nodes : ndarray of shape (n_texts,)
            None where no node has enough. With lists of labels, each text gets a list of all the
            nodes that have enough.
        probabilities : ndarray of shape (n_texts,)
            Those nodes' probabilities, or the top level's where there is no node.
        """
        check_number("min_probability", min_probability, 0, 1)
        if self.multilabel_:
            found = self.node_probabilities(probabilities)
            chosen = true_cells(found >= min_probability)
            values = found[chosen.row_numbers(), chosen.indices].tolist()
            spans = map(slice, chosen.indptr, chosen.indptr[1:])
            return label_lists(self.nodes_, chosen), [values[span] for span in spans]
        nodes, found = self.level_probabilities(probabilities)
        depths = np.count_nonzero(found >= min_probability, axis=1)
        deepest = np.arange(len(found)), (depths - 1).clip(0)
        return np.where(depths > 0, nodes[deepest], np.array(None)), found[deepest]

    def _class_columns(self, probabilities: Array) -> Array:
        self.require_fitted()
        table = np.asarray(probabilities)
        if table.shape[1:] != self.classes_.shape or table.dtype.kind != "f":
            raise InputError(
                f"Expected probabilities with a column for each of the {len(self.classes_):,} "
                f"classes, as from predict_proba, not {table.dtype} of shape {table.shape}."
            )
        return table

    def check_params(self) -> None:
        super().check_params()
        check_separator(self.separator)
        check_number("ancestor_weight", self.ancestor_weight, 0, 1000)
        check_choice("shrinkage", self.shrinkage, (True, False))

    def learn(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        self._tree = tree = Tree(targets.classes, self.separator)
        self._weight = float(self.ancestor_weight)
        learner, targets = self._inner_problem(targets)
        if targets.label_sets is not None:
            nodes = csr.multiply(targets.label_sets, tree.lineages())
            node_sets = nodes.with_data(np.ones(len(nodes.data)))
            self.learners_ = [
                for_label_sets(learner).trained(rows, targets.recoded(node_sets), context)
            ]
        elif self.shrinkage and isinstance(learner, Shrinkable) and tree.depth > 1:
            self.learners_ = [
                fit_shrunk(learner.trained(rows, targets, context), tree, rows, targets)
            ]
        else:
            levels = [_regrouped(targets, groups) for groups in self._groupings()]
            self.learners_ = [learner.trained(rows, level, context) for level in levels]
        self._steps = self._plan_steps()[0]

    def _groupings(self) -> list[Array]:
        """Each class's group: first the classes themselves, then the levels that part them."""
        n_classes = len(self.classes_)
        levels = range(self._tree.depth - 1 if self._weight else 0)
        cuts = [np.unique(self._tree.cut(level), return_inverse=True)[1] for level in levels]
        return [np.arange(n_classes), *(cut for cut in cuts if 0 < cut.max() < n_classes - 1)]

    def _plan_steps(self) -> tuple[list[Step], list[int]]:
        """The steps that make class scores, and the number of outputs of each inner learner."""
        tree, weight = self._tree, np.float32(self._weight)
        if self.multilabel_:
            return [Step(np.arange(len(tree)), np.ones(len(tree), np.float32))], [len(tree)]
        if isinstance(self.learners_[0], PathBayes):
            paths = shrunk_paths(tree)
            steps = [Step(nodes.clip(0), (nodes != ABSENT).astype(np.float32)) for nodes in paths.T]
            return steps, [int(paths.max()) + 1]
        steps = []
        widths: list[int] = []
        for groups in self._groupings():
            factors = np.full(len(groups), weight if steps else 1, np.float32)
            if groups.max() == 1:  # two groups share one output
                groups, factors = 0 * groups, factors * (groups - 0.5).astype(np.float32)
            steps.append(Step(sum(widths) + groups, factors))
            widths.append(int(groups.max()) + 1)
        return steps, widths

    def score_rows(self, source: RowSource) -> Floats:
        return np.concatenate([self._batch_scores(batch) for batch in self.batches(source)])

    def _batch_scores(self, source: RowSource) -> Floats:
        outputs = self._outputs(source)
        scores = np.zeros((len(outputs), len(self._steps[0].outputs)), np.float32)
        for step in self._steps:
            addend = outputs.take(step.outputs, axis=1)
            scores += np.multiply(addend, step.factors, out=addend)
        if not self.multilabel_:
            return as_outputs(scores, self.n_outputs_)
        for nodes in map(self._tree.level, range(1, self._tree.depth)):
            scores[:, nodes] = np.minimum(scores[:, nodes], scores[:, self._tree.parents[nodes]])
        return scores[:, : len(self.classes_)]

    def _mixture(self, outputs: Floats, output: int) -> Array:
        if self.multilabel_:  # a label has the lowest score on its path
            path = self._tree.paths[output, : self._tree.depths[output]]
            output = int(path[outputs[0, path].argmin()])
        signed = {0: -1, 1: 1} if self.n_outputs_ < len(self.classes_) else {output: 1}
        factors = np.zeros(outputs.shape[1])
        for step in self._steps:
            for code, sign in signed.items():
                factors[step.outputs[code]] += sign * step.factors[code]
        return factors

    def fitted_state(self) -> StateDict:
        return super().fitted_state() | {"separator": self._tree.separator, "weight": self._weight}

    def restore_fitted(self, state: State) -> None:
        super().restore_fitted(state)
        self._tree = Tree(self.classes_, state.get("separator", str))
        self._weight = state.number("weight", 0, 1000)
        self.learners_ = state.get("learners", list)
        self._steps, widths = self._plan_steps()
        state.require(len(widths) == len(self.learners_), "a level has no learner")
        for learner, width in zip(self.learners_, widths, strict=True):
            require_shape(learner, self.n_features_in_, width)


def _regrouped(targets: Targets, groups: Array) -> Targets:
    if groups.max() + 1 == targets.n_classes:
        return targets
    codes = np.append(groups, UNLABELLED).astype(np.int32)[targets.codes]
    return replace(targets, classes=np.arange(groups.max() + 1), codes=codes)
