"""scikit-learn's estimator protocol, without importing scikit-learn."""

import copy
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Protocol, Self, TypeGuard, TypeVar

from fasttextcat._base.tags import Tags as Tags
from fasttextcat._base.tags import as_old_tags, tag_group
from fasttextcat._base.threads import thread_limit
from fasttextcat.errors import InputError, NotFittedError, as_sklearn

Params = dict[str, Any]


class HasParams(Protocol):
    """An estimator of this package, or of any other that follows scikit-learn."""

    def get_params(self, deep: bool = True) -> Params: ...

    def set_params(self, **params: object) -> Self: ...


Kind = TypeVar("Kind", bound=HasParams)
Ours = TypeVar("Ours", bound="Estimator")


class Estimator:
    """Parameters are `__init__`'s arguments, stored as given and checked before each fit."""

    n_jobs: int | None = None
    _is_fitted = False

    def get_params(self, deep: bool = True) -> Params:
        """Return the parameters by name.

        Parameters
        ----------
        deep : bool, default=True
            Whether to add those of the parts, under names such as `learner__C`.

        Returns
        -------
        dict
        """
        params = {name: getattr(self, name) for name in self.default_params()}
        if deep:
            for name, part in list(params.items()):
                if has_params(part):
                    params |= {f"{name}__{key}": value for key, value in part.get_params().items()}
        return params

    def set_params(self, **params: object) -> Self:
        """Change parameters. They are checked at the next fit.

        Parameters
        ----------
        **params : object
            New values, by the names that `get_params` gives.

        Returns
        -------
        Self
            This estimator.
        """
        names = list(self.default_params())
        for key in sorted(params, key=lambda key: "__" in key):
            name, _, inner = key.partition("__")
            if name not in names:
                kind = type(self).__name__
                raise InputError(f"{kind} has no parameter {name!r}; it has {names}.")
            if not inner:
                setattr(self, name, params[key])
            elif has_params(part := self.part_named(name)):
                part.set_params(**{inner: params[key]})
            else:
                raise InputError(f"{name} is {part!r}, which has no parameters of its own.")
        return self

    @classmethod
    @cache
    def default_params(cls) -> Params:
        """Return each parameter's default value.

        Returns
        -------
        dict
        """
        return {name: p.default for name, p in inspect.signature(cls).parameters.items()}

    def check_params(self) -> None:
        """Raises InputError for a parameter that cannot be used."""

    def part_named(self, name: str) -> object:
        """Return the part that a nested parameter such as `learner__C` changes.

        Parameters
        ----------
        name : str
            The parameter that holds the part.

        Returns
        -------
        estimator
        """
        return getattr(self, name)

    @property
    def is_fitted(self) -> bool:
        """Whether a fit has finished."""
        return self._is_fitted

    def require_fitted(self) -> None:
        """Raises NotFittedError unless a fit has finished."""
        if not self._is_fitted:
            raise as_sklearn(NotFittedError)(f"This {type(self).__name__} is not fitted. Call fit.")

    def __repr__(self) -> str:
        defaults = self.default_params()
        shown = {name: repr(value) for name, value in self.get_params(deep=False).items()}
        changed = [
            f"{name}={text if len(text) <= 200 else text[:200] + '...'}"
            for name, text in shown.items()
            if text != repr(defaults[name])
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return self._is_fitted

    def __sklearn_tags__(self) -> Tags:
        inputs, targets = tag_group("InputTags"), tag_group("TargetTags", required=False)
        return tag_group("Tags", estimator_type=None, target_tags=targets, input_tags=inputs)

    def _more_tags(self) -> dict[str, object]:
        return as_old_tags(self.__sklearn_tags__())


def clone(estimator: Kind, **changes: object) -> Kind:
    """An unfitted estimator with copies of the same parameters, and these changes."""
    params = {
        name: clone(value) if has_params(value) else copy.copy(value)
        for name, value in estimator.get_params(deep=False).items()
    }
    return type(estimator)(**params).set_params(**changes)


def twin_of(estimator: Ours, keep_fit: bool = True) -> Ours:
    """Another object with the very same parameters and, if kept, the very same fit."""
    twin = object.__new__(type(estimator))
    vars(twin).update(vars(estimator) if keep_fit else estimator.get_params(deep=False))
    return twin


@contextmanager
def refitting(estimator: Ours, keep_fit: bool = False) -> Iterator[Ours]:
    """A twin to fit. Only a finished twin replaces the estimator's fit, so it is all or nothing."""
    estimator.check_params()
    twin = twin_of(estimator, keep_fit)
    with thread_limit(estimator.n_jobs):
        yield twin
    twin._is_fitted = True
    # scikit-learn's meta-estimators keep attributes of their own here.
    foreign = {name: value for name, value in vars(estimator).items() if not name.endswith("_")}
    estimator.__dict__ = foreign | vars(twin)


def plain_params(estimator: HasParams) -> Params:
    """The parameters that shape a fit, in a form that `==` can compare."""
    return {
        name: type(x) if has_params(x) else x.tolist() if hasattr(x, "tolist") else x
        for name, x in estimator.get_params().items()
        if not name.endswith("n_jobs")
    }


def has_params(value: object) -> TypeGuard[HasParams]:
    return hasattr(value, "get_params") and not isinstance(value, type)
