"""Estimators that a model file can hold."""

from abc import abstractmethod

from fasttextcat._base.estimator import Estimator, Params, clone, refitting
from fasttextcat._storage import model_file
from fasttextcat._storage.state import State, StateDict, Stored


class StoredEstimator(Estimator, Stored):
    """An estimator whose state is its parameters and, once it is fitted, its `fitted_state`."""

    def save(self, path: model_file.Path) -> None:
        """Writes the fitted model to one file, which `fasttextcat.load` reads."""
        self.require_fitted()
        model_file.write(self, path)

    @abstractmethod
    def fitted_state(self) -> StateDict:
        """All that a fit has learned, as plain values and arrays."""

    @abstractmethod
    def restore_fitted(self, state: State) -> None:
        """Takes up a `fitted_state`, checking all that a kernel would trust."""

    def stored_params(self) -> Params:
        """An estimator that was fitted before it became a parameter leaves that fit behind."""
        return {
            name: clone(value) if isinstance(value, Estimator) else value
            for name, value in self.get_params(deep=False).items()
            if name != "n_jobs"
        }

    def stored_state(self) -> StateDict:
        if not self.is_fitted:
            return {"settings": self.stored_params(), "fit": None}
        self.check_params()  # loading would refuse one that was changed for the worse since the fit
        return {"settings": self.stored_params(), "fit": self.fitted_state()}

    def restore_state(self, state: State) -> None:
        type(self).__init__(self, **state.get("settings", dict))
        if state.has("fit"):
            with refitting(self) as twin:
                twin.restore_fitted(State(state.get("fit", dict)))

    def __getstate__(self) -> StateDict:
        return self.stored_state() | {"settings": self.get_params(deep=False)}
