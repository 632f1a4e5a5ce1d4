"""The base of the learners that need only the sum of each class's rows."""

import numpy as np

from fasttextcat._base.arrays import Codes, Doubles
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import rows_from_lists, stack
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.learners.base.incremental import IncrementalMixin
from fasttextcat.learners.base.linear import LinearLearner
from fasttextcat.learners.stores.weights import DenseWeights, LinearWeights, zero_table


class ClassSumLearner(IncrementalMixin, LinearLearner):
    """Keeps the sums, which add up across batches and machines, and derives its weights.

    Multi-label data has one more row of sums and one more size, for all rows together.
    """

    sums_: Rows  # [class, term]
    sizes_: Doubles  # the weight of each class's rows

    def _derive_weights(self) -> LinearWeights:
        raise NotImplementedError

    def _fit(self, rows: Rows, targets: Targets) -> None:
        self._take_sums(*self._sum(rows, targets))

    def _add(self, rows: Rows, targets: Targets, moved: Codes) -> None:
        sums, sizes = self._sum(rows, targets)
        earlier = np.append(moved, targets.n_classes) if self.multilabel_ else moved
        places = np.concatenate([earlier, np.arange(len(sizes))])
        adding = csr.transpose(rows_from_lists(places[:, None].tolist(), len(sizes)))
        sizes[earlier] += self.sizes_
        self._take_sums(csr.multiply(adding, stack([self.sums_, sums])), sizes)

    def _sum(self, rows: Rows, targets: Targets) -> tuple[Rows, Doubles]:
        by_code = targets.code_sums(rows)
        sums, sizes = targets.sum_by_class(by_code), targets.class_totals()
        if not targets.multilabel:
            return sums, sizes
        every_code = rows_from_lists([range(targets.n_codes)], targets.n_codes)
        everything = csr.multiply(every_code, by_code)
        return stack([sums, everything]), np.append(sizes, targets.sample_weight.sum())

    def _take_sums(self, sums: Rows, sizes: Doubles) -> None:
        self.sums_, self.sizes_ = sums, sizes
        if len(self.classes_) == 1 and not self.multilabel_:  # only after partial_fit
            self.weights_ = DenseWeights(zero_table(self.n_features_in_, 1), np.zeros(1))
        else:
            self.weights_ = self._derive_weights()

    def _class_rows(self) -> Rows:
        return self.sums_.slice(0, len(self.classes_))

    def _totals(self) -> tuple[Doubles, float]:
        """The sum of all rows, and their weight."""
        first = len(self.classes_) if self.multilabel_ else 0
        everything = self.sums_.slice(first, self.sums_.n_rows)
        return csr.column_sums(everything), float(self.sizes_[first:].sum())

    def fitted_state(self) -> StateDict:
        return super().fitted_state() | {"sums": self.sums_, "sizes": self.sizes_}

    def restore_fitted(self, state: State) -> None:
        super().restore_fitted(state)
        n_rows = len(self.classes_) + self.multilabel_
        sums = state.rows("sums", n_rows, self.n_features_in_)
        sizes = state.array("sizes", np.float64, n_rows)
        state.require(sizes.min() >= 0 < sizes.sum(), "a class has a negative size")
        self._take_sums(sums, sizes)
