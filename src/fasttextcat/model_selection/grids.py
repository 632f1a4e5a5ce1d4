"""The parameters that tuning tries, and the models that they make."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

from fasttextcat._base.estimator import Params, clone
from fasttextcat._data.targets import Targets
from fasttextcat.classifier import TextClassifier, trainer_for
from fasttextcat.errors import InputError
from fasttextcat.learners.base.learner import Grid


def default_grid(model: TextClassifier, targets: Targets) -> Grid:
    """The learner's main parameter, with and without word pairs. The model as it is comes first."""
    trainer = trainer_for(model)
    grid: Grid = {}
    if model.vectorizer is None and not trainer.learner.traits.fixed_features:
        own = tuple(trainer.vectorizer.get_params()["ngram_range"])
        grid["vectorizer__ngram_range"] = [own, (1, 1), (1, 2)]
    learner = trainer.learner.suited_to(targets)
    grid |= {f"learner__{name}": values for name, values in learner.tuning_grid().items()}
    return {name: list(dict.fromkeys(values)) for name, values in grid.items()}


def combinations(grid: Params | Sequence[Params]) -> list[Params]:
    """Every combination of a dict of lists, or of each such dict in a list."""
    grids = list(grid) if isinstance(grid, Sequence) else [grid]
    if not grids or not all(isinstance(one, Mapping) for one in grids):
        raise InputError(f"grid must be a dict such as {{'learner__C': [1, 10]}}, not {grid!r}.")
    return [
        dict(zip(one, values, strict=True))
        for one in grids
        for values in product(*(_values(name, listed) for name, listed in one.items()))
    ]


def with_params(model: TextClassifier, params: Params) -> TextClassifier:
    """A copy of the model. Neither it nor an estimator in the grid is changed."""
    nested = {name: value for name, value in params.items() if "__" in name}
    whole = {name: value for name, value in params.items() if name not in nested}
    for name in whole.keys() - model.get_params(deep=False).keys():
        trainer = trainer_for(model)
        for part in "learner", "vectorizer":
            if name in getattr(trainer, part).get_params():
                raise InputError(f"{name} is a parameter of the {part}. Call it {part}__{name}.")
    return clone(clone(model, **whole), **nested)


def _values(name: object, listed: Any) -> list[object]:
    is_list = isinstance(listed, Iterable) and not isinstance(listed, str | Mapping)
    values = list(listed.tolist() if hasattr(listed, "tolist") else listed) if is_list else []
    if not values or not isinstance(name, str):
        raise InputError(f"grid[{name!r}] must be a list of values to try, not {listed!r}.")
    return values
