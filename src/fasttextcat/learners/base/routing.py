"""scikit-learn's metadata routing, by which its meta-estimators pass on `sample_weight`."""

import copy
import inspect
from typing import TYPE_CHECKING, Self

from fasttextcat._storage.estimator import StoredEstimator
from fasttextcat._storage.state import StateDict
from fasttextcat.errors import InputError

if TYPE_CHECKING:
    from sklearn.utils.metadata_routing import MetadataRequest

_METADATA = {
    "fit": ("sample_weight", "groups"),
    "partial_fit": ("classes", "sample_weight"),
    "score": ("sample_weight",),
}


class RoutingMixin(StoredEstimator):
    """The methods are for scikit-learn's users alone, so they may import it."""

    _metadata_request: "MetadataRequest"  # under this name, its `clone` keeps the requests

    def get_metadata_routing(self) -> "MetadataRequest":
        """Tell scikit-learn which further arguments its meta-estimators should pass on.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRequest
        """
        from sklearn.utils.metadata_routing import MetadataRequest

        if hasattr(self, "_metadata_request"):
            return copy.deepcopy(self._metadata_request)
        # Groups are mostly meant for a splitter, so they need not be asked for or declined.
        requests = MetadataRequest(owner=type(self).__name__)
        for method in _METADATA:
            for name in self._metadata_of(method):
                getattr(requests, method).add_request(
                    param=name, alias=False if name == "groups" else None
                )
        return requests

    def set_fit_request(self, **aliases: bool | str | None) -> Self:
        """Ask scikit-learn's meta-estimators to pass `sample_weight` or `groups` to `fit`.

        Parameters
        ----------
        **aliases : bool, str or None
            For each such argument: True to receive it, False not to, None to make passing it an
            error, or the name under which the meta-estimator is given it.

        Returns
        -------
        Self
            This estimator.
        """
        return self._request("fit", aliases)

    def set_partial_fit_request(self, **aliases: bool | str | None) -> Self:
        """Ask scikit-learn to pass `classes` or `sample_weight` to `partial_fit`.

        Parameters
        ----------
        **aliases : bool, str or None
            For each such argument: True to receive it, False not to, None to make passing it an
            error, or the name under which the meta-estimator is given it.

        Returns
        -------
        Self
            This estimator.
        """
        return self._request("partial_fit", aliases)

    def set_score_request(self, **aliases: bool | str | None) -> Self:
        """Ask scikit-learn's meta-estimators to pass `sample_weight` to `score`.

        Parameters
        ----------
        **aliases : bool, str or None
            For each such argument: True to receive it, False not to, None to make passing it an
            error, or the name under which the meta-estimator is given it.

        Returns
        -------
        Self
            This estimator.
        """
        return self._request("score", aliases)

    def _metadata_of(self, method: str) -> list[str]:
        taken = inspect.signature(getattr(self, method)).parameters if hasattr(self, method) else ()
        return [name for name in _METADATA[method] if name in taken]

    def _request(self, method: str, aliases: dict[str, bool | str | None]) -> Self:
        requests = self.get_metadata_routing()
        for name, alias in aliases.items():
            if name not in (names := self._metadata_of(method)):
                raise InputError(f"{method} takes {' and '.join(names)}, not {name}.")
            getattr(requests, method).add_request(param=name, alias=alias)
        self._metadata_request = requests
        return self

    def __getstate__(self) -> StateDict:
        """A parallel search pickles its estimator, which must keep the requests."""
        return super().__getstate__() | {"requests": vars(self).get("_metadata_request")}

    def __setstate__(self, state: StateDict) -> None:
        super().__setstate__(state)
        if state["requests"] is not None:
            self._metadata_request = state["requests"]
