"""The base of the learners that end as linear weights."""

from fasttextcat._base.arrays import Codes, Floats
from fasttextcat._core.sparse.rows import RowSource
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import warn_unsolved
from fasttextcat.learners.base.learner import Learner, Rewrite
from fasttextcat.learners.solvers.lanes import Trained
from fasttextcat.learners.stores.weights import LinearWeights


class LinearLearner(Learner):
    """A learner that scores by `weights_`, which its `learn` sets."""

    weights_: LinearWeights

    @property
    def coef_(self) -> Floats:
        """The weights, dense and read-only: a row for each class, or one for two classes."""
        self.require_fitted()
        view = self.weights_.dense().T
        view.flags.writeable = False
        return view

    @property
    def intercept_(self) -> Floats:
        """The bias for each row of `coef_`."""
        self.require_fitted()
        return self.weights_.bias

    def score_rows(self, source: RowSource) -> Floats:
        return self.weights_.scores(self.linear_input(source))

    def predict_codes(self, source: RowSource) -> Codes:
        return self.weights_.best(self.linear_input(source))

    def top_outputs(
        self, source: RowSource, k: int, scale_shift: Floats | None = None
    ) -> tuple[Codes, Floats]:
        return self.weights_.top(self.linear_input(source), k, scale_shift)

    def linear_weights(self) -> LinearWeights:
        return self.weights_


class TrainedLinearLearner(LinearLearner):
    """A linear learner whose weights are all that it keeps, so they can be folded or quantised."""

    def rewrite_weights(self, rewrite: Rewrite) -> bool:
        self.weights_ = rewrite(self.weights_)
        return True

    def fitted_state(self) -> StateDict:
        return super().fitted_state() | {"weights": self.weights_}

    def restore_fitted(self, state: State) -> None:
        super().restore_fitted(state)
        self.weights_ = weights = state.get("weights", LinearWeights)
        fits = (weights.n_terms, weights.n_outputs) == (self.n_features_in_, self.n_outputs_)
        state.require(fits, "the weights do not fit the terms and classes")


class IterativeLinearLearner(TrainedLinearLearner):
    """A linear learner that also tells how many passes its solver took."""

    n_iter_: int

    def take_solution(self, solution: Trained) -> None:
        """Keep the solver's result, with a warning if it stopped short.

        Parameters
        ----------
        solution : Trained
            The weights, the number of passes, and whether it converged.
        """
        self.weights_, self.n_iter_, converged = solution
        if not converged:
            warn_unsolved(type(self).__name__)

    def fitted_state(self) -> StateDict:
        return super().fitted_state() | {"n_iter": self.n_iter_}

    def restore_fitted(self, state: State) -> None:
        super().restore_fitted(state)
        self.n_iter_ = state.integer("n_iter")
