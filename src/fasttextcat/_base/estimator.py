"""scikit-learn's estimator protocol, without importing scikit-learn."""

import copy
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Self

from fasttextcat._base import model_file
from fasttextcat._base.state import State, Stored
from fasttextcat._base.threads import thread_limit
from fasttextcat.errors import InputError, NotFittedError, as_sklearn


class Estimator(Stored):
    """Settings are `__init__`'s arguments, stored as given and checked by `fit` and by `load`."""

    n_jobs: int | None = None
    _fitted = False

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = {name: getattr(self, name) for name in self._defaults()}
        if deep:
            for name, part in list(params.items()):
                if _is_estimator(part):
                    params |= {f"{name}__{key}": value for key, value in part.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        names = list(self._defaults())
        for key in sorted(params, key=lambda key: "__" in key):
            name, _, inner = key.partition("__")
            if name not in names:
                raise InputError(f"{type(self).__name__} has no setting {name!r}; it has {names}.")
            if inner:
                self._part(name).set_params(**{inner: params[key]})
            else:
                setattr(self, name, params[key])
        return self

    def save(self, path: model_file.Path) -> None:
        """Writes the fitted model to one file, which `fasttextcat.load` reads."""
        self._require_fitted()
        model_file.write(self, path)

    def __repr__(self) -> str:
        defaults = self._defaults()
        shown = {name: repr(value) for name, value in self.get_params(deep=False).items()}
        changed = [
            f"{name}={text if len(text) <= 200 else text[:200] + '...'}"
            for name, text in shown.items()
            if text != repr(defaults[name])
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    @classmethod
    @cache
    def _defaults(cls) -> dict[str, Any]:
        return {name: p.default for name, p in inspect.signature(cls).parameters.items()}

    def _check_settings(self) -> None:
        """Raises InputError for a setting that cannot be used."""

    def _fitted_state(self) -> dict[str, Any]:
        raise NotImplementedError

    def _restore_fitted(self, state: State) -> None:
        raise NotImplementedError

    def _part(self, name: str) -> Any:
        """The estimator that a nested setting such as `learner__C` changes."""
        if not _is_estimator(part := getattr(self, name)):
            raise InputError(f"{name} is {part!r}, which has no settings of its own.")
        return part

    def _require_fitted(self) -> None:
        if not self._fitted:
            raise as_sklearn(NotFittedError)(f"This {type(self).__name__} is not fitted. Call fit.")

    def _twin(self, keep: bool = True) -> Self:
        """Another object with the very same settings and, if kept, the very same fit."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self) if keep else self.get_params(deep=False))
        return twin

    @contextmanager
    def _refitting(self, keep: bool = False) -> Iterator[Self]:
        """A twin to fit, blank or with the present fit. Only a finished twin replaces this fit."""
        self._check_settings()
        twin = self._twin(keep)
        with thread_limit(self.n_jobs):
            yield twin
        twin._fitted = True
        # scikit-learn's meta-estimators keep attributes of their own here.
        foreign = {name: value for name, value in vars(self).items() if not name.endswith("_")}
        self.__dict__ = foreign | vars(twin)

    def _state(self) -> dict[str, Any]:
        """An estimator that was fitted before it became a setting leaves that fit behind."""
        settings = {
            name: clone(value) if isinstance(value, Estimator) else value
            for name, value in self.get_params(deep=False).items()
            if name != "n_jobs"
        }
        return {"settings": settings, "fit": self._fitted_state() if self._fitted else None}

    def _restore(self, state: State) -> None:
        type(self).__init__(self, **state.get("settings", dict))
        if state.has("fit"):
            self._check_settings()
            self._restore_fitted(State(state.get("fit", dict)))
            self._fitted = True

    def __getstate__(self) -> dict[str, Any]:
        return self._state() | {"settings": self.get_params(deep=False)}


def clone(estimator: Any, **changes: Any) -> Any:
    """An unfitted estimator with copies of the same settings, and these changes."""
    params = {
        name: clone(value) if _is_estimator(value) else copy.copy(value)
        for name, value in estimator.get_params(deep=False).items()
    }
    return type(estimator)(**params).set_params(**changes)


def _is_estimator(value: object) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)
