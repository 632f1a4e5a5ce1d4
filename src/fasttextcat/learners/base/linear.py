"""The base of the learners that end as linear weights."""

from collections.abc import Callable

from fasttextcat._base.arrays import Codes, Floats
from fasttextcat._core.sparse.rows import RowSource
from fasttextcat._storage.state import State, StateDict
from fasttextcat.learners.base.learner import Learner
from fasttextcat.learners.stores.weights import LinearWeights


class LinearLearner(Learner):
    """A learner that scores by `weights_`, which its `_fit` sets."""

    weights_: LinearWeights

    @property
    def coef_(self) -> Floats:
        """[class, term], or one row for two classes; dense and read-only, whatever the store."""
        self.require_fitted()
        view = self.weights_.dense().T
        view.flags.writeable = False
        return view

    @property
    def intercept_(self) -> Floats:
        self.require_fitted()
        return self.weights_.bias

    def _scores(self, source: RowSource) -> Floats:
        return self.weights_.scores(self._linear_input(source))

    def _best(self, source: RowSource) -> Codes:
        return self.weights_.best(self._linear_input(source))

    def _top(
        self, source: RowSource, k: int, scale_shift: Floats | None = None
    ) -> tuple[Codes, Floats]:
        return self.weights_.top(self._linear_input(source), k, scale_shift)

    def _linear_weights(self) -> LinearWeights:
        return self.weights_


class TrainedLinearLearner(LinearLearner):
    """A linear learner whose weights are all that it keeps, so they can be folded or quantised."""

    def _rewrite_weights(self, rewrite: Callable[[LinearWeights], LinearWeights]) -> bool:
        self.weights_ = rewrite(self.weights_)
        return True

    def fitted_state(self) -> StateDict:
        return super().fitted_state() | {"weights": self.weights_}

    def restore_fitted(self, state: State) -> None:
        super().restore_fitted(state)
        self.weights_ = weights = state.get("weights", LinearWeights)
        fits = (weights.n_terms, weights.n_outputs) == (self.n_features_in_, self.n_outputs_)
        state.require(fits, "the weights do not fit the terms and classes")
