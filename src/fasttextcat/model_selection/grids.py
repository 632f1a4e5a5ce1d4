"""The parameters that tuning tries, and the models that they make."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any, NamedTuple

from fasttextcat._base.estimator import Params, clone
from fasttextcat.classifier import TextClassifier
from fasttextcat.errors import InputError

_COST_FACTORS = (1, 0.5, 2, 0.25, 4, 0.125, 0.05, 10)
# For a learner, the first of these parameters that it has.
_USUAL_VALUES: dict[str, tuple[Any, ...]] = {
    "alpha": (1.0, 0.3, 0.1, 0.03, 0.01),
    "n_neighbors": (5, 15, 30, 60),
    "dropout": (0.1, 0.3, 0.5),
    "confidence": (0.05, 0.25, 0.45, None),
    "margin": (0.1, 0.25, 0.5, 1.0),
    "gamma": (0.0, 4.0, 16.0),
    "backoff": (1.0, 3.0, 8.0, 20.0),
}


class _TimesOwn(NamedTuple):
    """A multiple of the learner's own C, which in the default learner depends on the labels."""

    factor: float


def default_grid(model: TextClassifier) -> dict[str, list[Any]]:
    """The learner's main parameter, with and without word pairs. The model as it is comes first."""
    plan, grid = model._plan(), {}
    if model.vectorizer is None and not isinstance(plan.learner._suited_features(), dict):
        own = tuple(plan.vectorizer.ngram_range)
        grid["vectorizer__ngram_range"] = list(dict.fromkeys([own, (1, 1), (1, 2)]))
    present = plan.learner.get_params()
    for wanted in ("C", *_USUAL_VALUES):
        for name, value in present.items():
            if name.rpartition("__")[2] == wanted:
                values = _USUAL_VALUES.get(wanted) or [value * f for f in _COST_FACTORS]
                if name == "C" and name in plan.adaptable:
                    return grid | {"learner__C": list(map(_TimesOwn, _COST_FACTORS))}
                return grid | {f"learner__{name}": list(dict.fromkeys([value, *values]))}
    return grid


def with_own_cost(params: list[Params], learner: Any) -> list[Params]:
    """The parameters with a number for each multiple of this learner's C."""
    return [
        {name: x.factor * learner.C if isinstance(x, _TimesOwn) else x for name, x in one.items()}
        for one in params
    ]


def combinations(grid: Any) -> list[Params]:
    """Every combination of a dict of lists, or of each such dict in a list."""
    grids = list(grid) if isinstance(grid, list | tuple) else [grid]
    if not grids or not all(isinstance(one, Mapping) for one in grids):
        raise InputError(f"grid must be a dict such as {{'learner__C': [1, 10]}}, not {grid!r}.")
    return [
        dict(zip(one, values, strict=True))
        for one in grids
        for values in product(*(_values(name, listed) for name, listed in one.items()))
    ]


def with_params(model: TextClassifier, params: Params) -> TextClassifier:
    """A checked copy of the model. Neither it nor an estimator in the grid is changed."""
    nested = {name: value for name, value in params.items() if "__" in name}
    whole = {name: value for name, value in params.items() if name not in nested}
    for name in whole.keys() - model.get_params(deep=False).keys():
        plan = model._plan()
        for part in "learner", "vectorizer":
            if name in getattr(plan, part).get_params():
                raise InputError(f"{name} is a parameter of the {part}. Call it {part}__{name}.")
    changed: TextClassifier = clone(model, **whole)
    changed = clone(changed, **nested)
    changed.check_params()
    return changed


def _values(name: Any, listed: Any) -> list[Any]:
    is_list = isinstance(listed, Iterable) and not isinstance(listed, str | Mapping)
    values = list(listed.tolist() if hasattr(listed, "tolist") else listed) if is_list else []
    if not values or not isinstance(name, str):
        raise InputError(f"grid[{name!r}] must be a list of values to try, not {listed!r}.")
    return values
