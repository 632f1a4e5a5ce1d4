"""Estimators that a model file can hold."""

from abc import abstractmethod

from fasttextcat._base.estimator import Estimator, Params, clone, refitting
from fasttextcat._storage import model_file
from fasttextcat._storage.state import State, StateDict, Stored


class StoredEstimator(Estimator, Stored):
    """An estimator whose state is its parameters and, once it is fitted, its `fitted_state`."""

    def save(self, path: model_file.Path) -> None:
        """Write the fitted model to one file, which `fasttextcat.load` reads.

        Parameters
        ----------
        path : str or path
            The file appears whole or not at all.
        """
        self.require_fitted()
        model_file.write(self, path)

    @abstractmethod
    def fitted_state(self) -> StateDict:
        """Return all that a fit has learned, for the model file.

        Returns
        -------
        dict
            Of numbers, strings and arrays, and lists and dicts of these.
        """

    @abstractmethod
    def restore_fitted(self, state: State) -> None:
        """Load and check what `fitted_state` saved. Only subclasses need this.

        Parameters
        ----------
        state : State
            What the file holds, with methods that read and check each value.
        """

    def stored_params(self) -> Params:
        """Return the parameters as a model file holds them.

        Returns
        -------
        dict
            Without `n_jobs`. A part that was fitted before it became a parameter leaves that fit
            behind.
        """
        return {
            name: clone(value) if isinstance(value, Estimator) else value
            for name, value in self.get_params(deep=False).items()
            if name != "n_jobs"
        }

    def stored_state(self) -> StateDict:
        """Return all that a model file holds of the estimator.

        Returns
        -------
        dict
            The parameters, and the fit if there is one.
        """
        if not self.is_fitted:
            return {"settings": self.stored_params(), "fit": None}
        self.check_params()  # loading would refuse one that was changed for the worse since the fit
        return {"settings": self.stored_params(), "fit": self.fitted_state()}

    def restore_state(self, state: State) -> None:
        """Become the estimator that a model file holds.

        Parameters
        ----------
        state : State
            What `stored_state` gave.
        """
        type(self).__init__(self, **state.get("settings", dict))
        if state.has("fit"):
            with refitting(self) as twin:
                twin.restore_fitted(State(state.get("fit", dict)))

    def __getstate__(self) -> StateDict:
        return self.stored_state() | {"settings": self.get_params(deep=False)}
