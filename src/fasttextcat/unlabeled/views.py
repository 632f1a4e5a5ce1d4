"""The base of the learners that see each row in two ways."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fasttextcat._base.arrays import Array
from fasttextcat._base.estimator import Params
from fasttextcat._base.parameters import seed_of
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._storage.state import State
from fasttextcat.errors import InputError
from fasttextcat.learners.base.traits import FitContext, Traits
from fasttextcat.unlabeled.base import SemiSupervised
from fasttextcat.unlabeled.beliefs import View

Columns = slice | Collection[int] | Array  # an array may be a mask
Views = str | Sequence[str] | Sequence[Columns] | None


class TwoViews(SemiSupervised):
    """`views` is two field names, two sets of columns, or None for a random split of the terms."""

    views: Any  # `Views`, once `check_params` has passed
    random_state: int | None
    _keeps_shares = True

    @property
    def traits(self) -> Traits:
        is_named = self.views is not None and isinstance(self._pair()[0], str)
        return replace(super().traits, fields=tuple(self._pair()) if is_named else ())

    def _split(self, rows: Rows, context: FitContext) -> list[View]:
        return [View(rows, columns) for columns in self._columns(rows.n_terms, context)]

    def _columns(self, n_terms: int, context: FitContext) -> list[Array]:
        if self.views is None:
            order = np.random.default_rng(seed_of(self.random_state)).permutation(n_terms)
            return [np.sort(order[::2]), np.sort(order[1::2])]
        if not self.traits.fields:
            return [_checked_columns(view, n_terms) for view in self.views]
        if context.vectorizer is None:
            raise InputError(
                f"views={self.views!r} names fields, which a matrix does not have. Use "
                "TextClassifier(learner=...) on a dict of columns, or give column numbers."
            )
        return [np.array(context.vectorizer.field_columns[name]) for name in self.traits.fields]

    def _pair(self) -> Any:
        """Names may come as "text,links", as on the command line."""
        is_listing = isinstance(self.views, str)
        return [name.strip() for name in self.views.split(",")] if is_listing else self.views

    def check_params(self) -> None:
        super().check_params()
        if self.views is None:
            return
        views = self._pair()
        is_pair = isinstance(views, tuple | list) and len(views) == 2
        names = [view for view in views if isinstance(view, str)] if is_pair else []
        if not is_pair or (names and len(set(names)) != 2):
            raise InputError(
                "views must be two different field names, two sets of columns, or None for a "
                f"random split, not {self.views!r:.200}."
            )

    def stored_params(self) -> Params:
        params = super().stored_params()
        if isinstance(self.views, tuple | list):
            params["views"] = type(self.views)(map(_storable, self.views))
        return params

    def restore_state(self, state: State) -> None:
        super().restore_state(state)
        if isinstance(self.views, tuple | list):
            views = (slice(*v["slice"]) if isinstance(v, dict) else v for v in self.views)
            self.views = type(self.views)(views)


def _storable(view: object) -> object:
    """A model file holds no slice, range or set."""
    if isinstance(view, slice):
        return {"slice": [view.start, view.stop, view.step]}
    return np.array(sorted(view)) if isinstance(view, range | set | frozenset) else view


def _checked_columns(view: Columns, n_terms: int) -> Array:
    chosen = list(view) if isinstance(view, set | frozenset) else view
    try:
        columns = np.unique(np.arange(n_terms)[chosen if type(chosen) is slice else np.r_[chosen]])
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(
            f"The view {view!r:.100} is not a slice, a mask or a list of the {n_terms:,} columns."
        ) from error
    if not len(columns):
        raise InputError(f"The view {view!r:.100} holds none of the {n_terms:,} columns.")
    return columns
