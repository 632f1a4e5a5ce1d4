"""A neural network with ReLU hidden layers, on sparse rows."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Codes, Doubles, Floats
from fasttextcat._base.parameters import check_choice, check_integer, check_number, seed_of
from fasttextcat._core.solvers import mlp
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.folds import assign_folds
from fasttextcat._data.matrices import rows_from_lists
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import InputError
from fasttextcat.learners.base.learner import Grid, ProbabilityMixin, Rewrite, Workload
from fasttextcat.learners.base.traits import FitContext, Traits
from fasttextcat.learners.solvers.distinct import distinct_examples
from fasttextcat.learners.stores.weights import LANES, DenseWeights, LinearWeights, zero_table

_MIN_HELD_OUT = 30  # fewer rows say too little about when to stop
_UNITS_PER_BATCH = 1 << 18  # hidden outputs that stay in the cache between layers
_MAX_START_BIAS = 0.3


class MLP(ProbabilityMixin, stored_as="MLP"):
    """A neural network of ReLU layers that minimises the log loss, with dropout.

    Parameters
    ----------
    hidden_layer_sizes : sequence of int, or int, default=(64,)
        The units in each hidden layer.
    learning_rate_init : float, default=0.4
        AdaGrad's rate. The input is scaled to a typical length of 1, so it suits counts too.
    dropout : float, default=0.1
        The share of hidden units left out of each step.
    max_iter : int, default=50
        The most epochs.
    early_stopping : bool, default=True
        Whether to choose the number of epochs on held-out rows, and then train again on all rows.
        If the first epoch is the best, a quarter of the rate is tried too. With fewer than 30 rows
        to hold out, it trains for `max_iter` epochs.
    validation_fraction : float, default=0.1
        The share held out, rounded to one part in a whole number.
    n_iter_no_change : int, default=2
        Stop after this many epochs in which the held-out loss has not fallen by `tol`.
    tol : float, default=0.02
        The share by which the held-out loss must fall.
    random_state : int or None, default=0
        Seeds the starting weights and the order of the rows.
    n_jobs : int, optional
        The most threads for prediction. By default, every CPU. Training uses one.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of scores.
    multilabel_ : bool
        Whether it learned from lists of labels.
    n_features_in_ : int
        The number of columns that it learned from.
    loss_curve_ : list of float
        The training loss of each epoch.
    """

    traits = Traits(multilabel=True)

    layers_: list[LinearWeights]
    loss_curve_: list[float]

    short_names = ("mlp",)

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] | int = (64,),
        *,
        learning_rate_init: float = 0.4,
        dropout: float = 0.1,
        max_iter: int = 50,
        early_stopping: bool = True,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 2,
        tol: float = 0.02,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.learning_rate_init = learning_rate_init
        self.dropout = dropout
        self.max_iter = max_iter
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def coefs_(self) -> list[Floats]:
        """Each layer's weights, of shape (n_inputs, n_units)."""
        self.require_fitted()
        return [layer.dense() for layer in self.layers_]

    @property
    def intercepts_(self) -> list[Floats]:
        """Each layer's biases."""
        self.require_fitted()
        return [layer.bias for layer in self.layers_]

    @property
    def n_iter_(self) -> int:
        """The number of epochs in the final training."""
        self.require_fitted()
        return len(self.loss_curve_)

    def _hidden_sizes(self) -> list[int]:
        given = self.hidden_layer_sizes
        sizes = list(given) if isinstance(given, Iterable) else [given]
        if not sizes:
            raise InputError("hidden_layer_sizes is empty. For no layer, use LogisticRegression.")
        for size in sizes:
            check_integer("each of hidden_layer_sizes", size, 1, 65_536)
        return [int(size) for size in sizes]

    def check_params(self) -> None:
        self._hidden_sizes()
        check_number("learning_rate_init", self.learning_rate_init, 1e-9, 100)
        check_number("dropout", self.dropout, 0, 0.95)
        check_integer("max_iter", self.max_iter, 1, 10**9)
        check_choice("early_stopping", self.early_stopping, (True, False))
        check_number("validation_fraction", self.validation_fraction, 0.001, 0.5)
        check_integer("n_iter_no_change", self.n_iter_no_change, 1)
        check_number("tol", self.tol, 0, 1)

    def learn(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        order, targets = distinct_examples(rows, targets)
        seed, sizes = seed_of(self.random_state), [*self._hidden_sizes(), targets.n_outputs]
        typical_length = csr.row_sums(rows, squared=True)[order].mean() ** 0.5
        scale = 1 / max(typical_length, 1e-6) if typical_length else 1.0
        softmax = targets.n_outputs > 1 and not targets.multilabel
        labels = targets
        if targets.n_outputs < targets.n_classes:
            labels = targets.recoded(rows_from_lists([[], [0]], 1))
        positives = labels.membership()
        importance = (targets.sample_weight / targets.sample_weight[order].mean()).astype(
            np.float32
        )
        shares = labels.take(order).class_totals() / targets.sample_weight[order].sum()
        shares = shares.clip(0.01 / len(order), 1 - 0.01 / len(order))
        prior = np.log(shares * len(shares) if softmax else shares / (1 - shares))
        tables = [zero_table(n + 1, m + -m % LANES) for n, m in pairwise([rows.n_terms, *sizes])]
        # Between hidden layers all inputs push a unit the same way, and full steps would kill it.
        paces = 1, *(0.2 / n_inputs**0.5 for n_inputs in sizes[:-2]), 1

        def start(rate: float) -> mlp.Trainer:
            _initialise(tables, sizes, prior, seed)
            return mlp.Trainer(
                *(rows, positives, importance, tables, sizes),
                softmax=softmax,
                scale=scale,
                rates=[rate * pace for pace in paces],
                dropout=self.dropout,
                seed=seed,
            )

        rate, n_epochs = self.learning_rate_init, self.max_iter
        if self.early_stopping:
            n_folds = round(1 / self.validation_fraction)
            held_out = assign_folds(targets.take(order), n_folds, seed, keeps_classes=True) == 0
            if held_out.sum() >= _MIN_HELD_OUT:
                rate, n_epochs = self._schedule(start, order[~held_out], order[held_out])
        trainer = start(rate)
        self.loss_curve_ = [trainer.run(order, True) for _ in range(n_epochs)]
        tables[0][:-1] *= np.float32(scale)
        self.layers_ = [
            DenseWeights(table[:-1, :size], table[-1, :size])
            for table, size in zip(tables, sizes, strict=True)
        ]

    def tuning_grid(self) -> Grid:
        return {"dropout": [self.dropout, 0.1, 0.3, 0.5]}

    def workload(self, n_tokens: int, targets: Targets) -> Workload:
        cause = f"it makes many passes over {n_tokens:,} tokens and {targets.n_classes:,} classes"
        return Workload((n_tokens + len(targets) * targets.n_outputs) / 2e7, cause)

    def _schedule(
        self, start: Callable[[float], mlp.Trainer], training: Codes, held_out: Codes
    ) -> tuple[float, int]:
        """The rate and the epochs. A fit that peaks in its first epoch is also tried slower."""
        rate = self.learning_rate_init
        n_epochs, loss = self._peak(start(rate), training, held_out)
        if n_epochs == 1:
            n_slow_epochs, slow_loss = self._peak(start(rate / 4), training, held_out)
            if slow_loss < loss:
                return rate / 4, n_slow_epochs
        return rate, n_epochs

    def _peak(self, trainer: mlp.Trainer, training: Codes, held_out: Codes) -> tuple[int, float]:
        best_epoch, best_loss = 1, np.inf
        for epoch in range(1, self.max_iter + 1):
            trainer.run(training, True)
            if (loss := trainer.run(held_out, False)) < (1 - self.tol) * best_loss:
                best_epoch, best_loss = epoch, loss
            elif epoch - best_epoch >= self.n_iter_no_change:
                break
        return best_epoch, best_loss

    def score_rows(self, source: RowSource) -> Floats:
        scores = np.empty((source.n_rows, self.n_outputs_), np.float32)
        widest = max(layer.n_outputs for layer in self.layers_)
        size = max(1, _UNITS_PER_BATCH // widest)

        def score(part: slice) -> None:
            for start in range(part.start, part.stop, size):
                stop = min(start + size, part.stop)
                scores[start:stop] = self._outputs(source.slice(start, stop))[-1]

        threads.run(score, threads.split(source.n_rows, source.work * (1 + widest // 32)))
        return scores

    def _outputs(self, source: RowSource) -> list[Floats]:
        """Each layer's outputs, before the ReLU."""
        outputs = [self.layers_[0].scores(source)]
        for layer in self.layers_[1:]:
            outputs.append(layer.scores(mlp.rectified(outputs[-1])))
        return outputs

    def contributions(self, row: Rows, output: int) -> tuple[Codes, Doubles, float]:
        """The score as bias + sum(contributions): linear, given the units that fire on this row."""
        hidden = self._outputs(row)[:-1]
        slopes, bias = np.eye(1, self.n_outputs_, output)[0], 0.0
        for layer, below in zip(self.layers_[:0:-1], hidden[::-1], strict=True):
            bias += layer.bias @ slopes
            slopes = (layer.dense() @ slopes) * (below[0] > 0)
        first = self.layers_[0]
        contributions = row.data * (first.dense(row.indices) @ slopes)
        return row.indices, contributions, float(bias + first.bias @ slopes)

    def rewrite_weights(self, rewrite: Rewrite) -> bool:
        self.layers_ = [rewrite(self.layers_[0]), *self.layers_[1:]]
        return True

    def fitted_state(self) -> StateDict:
        curve = np.array(self.loss_curve_)
        return super().fitted_state() | {"layers": self.layers_, "loss_curve": curve}

    def restore_fitted(self, state: State) -> None:
        super().restore_fitted(state)
        self.layers_ = layers = state.items("layers", LinearWeights)
        given = [self.n_features_in_, *(layer.n_outputs for layer in layers)]
        taken = [*(layer.n_terms for layer in layers), self.n_outputs_]
        state.require(layers and given == taken, "the layers do not fit each other")
        self.loss_curve_ = state.array("loss_curve", np.float64, None).tolist()


def _initialise(tables: list[Floats], sizes: list[int], prior: Array, seed: int) -> None:
    """Words start at zero, so a rare one adds no noise. The layers above break the symmetry."""
    rng = np.random.default_rng(seed)
    for depth, (table, size) in enumerate(zip(tables, sizes, strict=True)):
        table[...] = 0
        if depth:
            reach = (6 / (len(table) - 1)) ** 0.5
            table[:-1, :size] = rng.uniform(-reach, reach, (len(table) - 1, size))
        table[-1, :size] = (
            rng.uniform(0, _MAX_START_BIAS, size) if depth < len(tables) - 1 else prior
        )
