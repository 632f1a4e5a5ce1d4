"""The base of the learners that need only the sum of each class's rows."""

from abc import abstractmethod
from typing import Self

import numpy as np

from fasttextcat._base.arrays import Codes, Doubles
from fasttextcat._base.estimator import clone, refitting
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import rows_from_lists, stack
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.learners.base.incremental import IncrementalMixin
from fasttextcat.learners.base.linear import LinearLearner
from fasttextcat.learners.base.traits import BARE_MATRIX, FitContext
from fasttextcat.learners.stores.weights import DenseWeights, LinearWeights, zero_table


class ClassSumLearner(IncrementalMixin, LinearLearner):
    """Keeps the sums, which add up across batches and machines, and derives its weights.

    Multi-label data has one more row of sums and one more size, for all rows together.
    """

    sums_: Rows  # [class, term]
    sizes_: Doubles  # the weight of each class's rows

    @abstractmethod
    def derive_weights(self) -> LinearWeights:
        """Return the weights that follow from `sums_`, `sizes_` and the parameters.

        Returns
        -------
        LinearWeights
        """

    def read_context(self, context: FitContext) -> None:
        """Note what the weights need to know of the columns.

        Parameters
        ----------
        context : FitContext
            Where the rows come from.
        """

    def trained_on_sums(
        self, sums: Rows, targets: Targets, context: FitContext = BARE_MATRIX
    ) -> Self:
        """Fit a copy from sums that were made elsewhere.

        Parameters
        ----------
        sums : Rows
            The `sum_rows` of all the rows that have these targets.
        targets : Targets
            Each row's classes and weight.
        context : FitContext, optional
            Where the rows come from.

        Returns
        -------
        Self
        """
        with refitting(learner := clone(self)) as twin:
            twin.take_shape(sums.n_terms, targets)
            twin.read_context(context)
            twin.take_sums(sums, _sizes(targets))
        return learner

    def learn(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        self.read_context(context)
        self.take_sums(self.sum_rows(rows, targets), _sizes(targets))

    def learn_batch(self, rows: Rows, targets: Targets, moved: Codes, context: FitContext) -> None:
        self.read_context(context)
        sums, sizes = self.sum_rows(rows, targets), _sizes(targets)
        earlier = np.append(moved, targets.n_classes) if self.multilabel_ else moved
        places = np.concatenate([earlier, np.arange(len(sizes))])
        adding = csr.transpose(rows_from_lists(places[:, None].tolist(), len(sizes)))
        sizes[earlier] += self.sizes_
        self.take_sums(csr.multiply(adding, stack([self.sums_, sums])), sizes)

    def sum_rows(self, rows: Rows, targets: Targets) -> Rows:
        """Return these rows' share of `sums_`.

        Parameters
        ----------
        rows : Rows
            A checked CSR matrix.
        targets : Targets
            Each row's classes and weight.

        Returns
        -------
        Rows
        """
        by_code = targets.code_sums(rows)
        sums = targets.sum_by_class(by_code)
        if not targets.multilabel:
            return sums
        every_code = rows_from_lists([range(targets.n_codes)], targets.n_codes)
        everything = csr.multiply(every_code, by_code)
        return stack([sums, everything])

    def take_sums(self, sums: Rows, sizes: Doubles) -> None:
        """Keep these sums and sizes, and derive the weights.

        Parameters
        ----------
        sums : Rows
            The sum of each class's rows.
        sizes : ndarray
            The weight of each class's rows.
        """
        self.sums_, self.sizes_, self._fit_params = sums, sizes, self.stored_params()
        if len(self.classes_) == 1 and not self.multilabel_:  # only after partial_fit
            self.weights_ = DenseWeights(zero_table(self.n_features_in_, 1), np.zeros(1))
        else:
            self.weights_ = self.derive_weights()

    def class_rows(self) -> Rows:
        """Return the sums of the classes alone.

        Returns
        -------
        Rows
        """
        return self.sums_.slice(0, len(self.classes_))

    def totals(self) -> tuple[Doubles, float]:
        """Return the sum of all rows, and their weight.

        Returns
        -------
        (ndarray of shape (n_features,), float)
        """
        first = len(self.classes_) if self.multilabel_ else 0
        everything = self.sums_.slice(first, self.sums_.n_rows)
        return csr.column_sums(everything), float(self.sizes_[first:].sum())

    def fitted_state(self) -> StateDict:
        own = {"sums": self.sums_, "sizes": self.sizes_, "params": self._fit_params}
        return super().fitted_state() | own

    def restore_fitted(self, state: State) -> None:
        super().restore_fitted(state)
        n_rows = len(self.classes_) + self.multilabel_
        sums = state.rows("sums", n_rows, self.n_features_in_)
        sizes = state.array("sizes", np.float64, n_rows)
        state.require(sizes.min() >= 0 < sizes.sum(), "a class has a negative size")
        # Parameters that were changed after the fit must not change the weights at a load.
        present = self.get_params()
        self.set_params(**(state.get("params", dict) if state.has("params") else {})).check_params()
        self.take_sums(sums, sizes)
        self.set_params(**present)


def _sizes(targets: Targets) -> Doubles:
    sizes = targets.class_totals()
    return np.append(sizes, targets.sample_weight.sum()) if targets.multilabel else sizes
