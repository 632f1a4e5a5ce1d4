"""How far the raters of the same texts agree, beyond chance."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Labels, Matrix
from fasttextcat._base.inputs import LabelsLike
from fasttextcat._base.parameters import check_choice
from fasttextcat._data.labels import (
    UNLABELLED,
    LabelColumn,
    as_label_column,
    holds_label_sets,
    is_missing,
)
from fasttextcat.errors import InputError
from fasttextcat.metrics.label_matrix import label_matrix, row_numbers

Level = Literal["nominal", "ordinal", "interval"]


@dataclass(frozen=True)
class Agreement:
    """How far raters agree, as `agreement` returns it.

    A coefficient is 1 for full agreement, 0 for chance, and NaN if all ratings are the same.

    Attributes
    ----------
    krippendorff_alpha : float
        Agreement beyond chance, for any number of raters, on the texts with two ratings or more.
    fleiss_kappa : float
        The same without alpha's correction for small samples; Scott's pi for two raters. Texts with
        one rating count toward the classes' frequencies only.
    cohen_kappa : float
        Takes chance from each rater's own frequencies. With more than two raters, the mean of
        `pairs`.
    observed : float
        The share of a text's pairs of ratings that agree, averaged over the texts.
    n_texts : int
        The texts with two ratings or more.
    pairs : dict
        Cohen's kappa for each pair of raters, on the texts that both rated. It shows a rater who is
        out of line. Pairs with no text in common are left out.
    per_class : dict
        Alpha of each class against the rest. It shows a class that is ill defined.
    disputed : ndarray of int
        The rows on which raters differ, the least agreed first.
    """

    krippendorff_alpha: float
    fleiss_kappa: float
    cohen_kappa: float  # with more than two raters, the mean over `pairs`
    observed: float  # the share of a text's pairs of ratings that agree, averaged over texts
    n_texts: int  # those with two ratings or more
    pairs: dict[tuple[Hashable, Hashable], float] = field(
        repr=False
    )  # Cohen's kappa on shared texts
    per_class: dict[Labels, float] = field(repr=False)  # alpha of each class against the rest
    disputed: Array = field(repr=False, compare=False)  # rows, the least agreed first


def agreement(*ratings: LabelsLike, level: Level = "nominal") -> Agreement:
    """Measure how far raters agree: Cohen's and Fleiss's kappa, and Krippendorff's alpha.

    Parameters
    ----------
    *ratings : array-like, dict or table
        One column of labels for each rater: as separate arguments, in a dict, or as a data frame
        that holds nothing else. Or a list of rows or a 2-D array, with a row for each text. None,
        NaN and "" are missing ratings.
    level : {"nominal", "ordinal", "interval"}, default="nominal"
        For numeric ratings such as stars, "ordinal" and "interval" make alpha count a near miss as
        a smaller disagreement. The other results stay nominal.

    Returns
    -------
    Agreement

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> found = ftc.agreement(["spam", "ok", "ok", "spam"], ["spam", "ok", "spam", "spam"])
    >>> found.cohen_kappa, found.disputed.tolist()
    (0.5, [2])
    """
    from scipy.sparse import coo_array

    check_choice("level", level, ("nominal", "ordinal", "interval"))
    raters = _columns(ratings)
    classes, codes = _encode(raters, level)
    rated = codes != UNLABELLED
    cells = np.nonzero(rated)[1], codes[rated]
    votes = coo_array((np.ones(len(cells[0])), cells), (codes.shape[1], len(classes))).tocsr()
    sizes = rated.sum(axis=0)
    if not len(rows := np.flatnonzero(sizes >= 2)):
        raise InputError("No text has two ratings, so there is no agreement to measure.")
    shared, n_ratings = votes[rows], sizes[rows]
    agreed = (shared.power(2).sum(axis=1) - n_ratings) / (n_ratings * (n_ratings - 1))
    # Texts with one rating still tell how common a class is (Gwet's form of Fleiss's kappa).
    shares = (1 / np.maximum(sizes, 1)) @ votes / np.count_nonzero(sizes)
    apart, expected = _disagreements_by_class(shared, n_ratings)
    pairs = _cohen_pairs(list(raters), codes, len(classes))
    defined = [kappa for kappa in pairs.values() if not math.isnan(kappa)]
    return Agreement(
        krippendorff_alpha=_beyond_chance(apart.sum(), expected.sum())
        if level == "nominal"
        else _scaled_alpha(shared, n_ratings, classes, level),
        fleiss_kappa=_beyond_chance(1 - agreed.mean(), shares @ (shares.sum() - shares)),
        cohen_kappa=sum(defined) / len(defined) if defined else math.nan,
        observed=float(agreed.mean()),
        n_texts=len(rows),
        pairs=pairs,
        per_class=dict(zip(classes.tolist(), map(_beyond_chance, apart, expected), strict=True)),
        disputed=rows[np.argsort(agreed, kind="stable")[: np.count_nonzero(agreed < 1)]],
    )


def _beyond_chance(disagreement: float, by_chance: float) -> float:
    return float(1 - disagreement / by_chance) if by_chance > 0 else math.nan


def _disagreements_by_class(votes: Matrix, n_ratings: Array) -> tuple[Array, Array]:
    """The coincidences of each class with any other: those found, and those that chance gives."""
    sizes, totals = n_ratings[row_numbers(votes)], votes.sum(axis=0)
    found = np.bincount(votes.indices, votes.data * (sizes - votes.data) / (sizes - 1), len(totals))
    return found, totals * (totals.sum() - totals) / (totals.sum() - 1)


def _scaled_alpha(votes: Matrix, n_ratings: Array, values: Array, level: Level) -> float:
    """Alpha for squared differences, which are sums of squares. Ordinal values are mid-ranks."""
    totals = votes.sum(axis=0)
    if np.count_nonzero(totals) < 2:
        return math.nan
    values = np.cumsum(totals) - totals / 2 if level == "ordinal" else values
    values = values - np.average(values, weights=totals)
    within = (n_ratings * (votes @ values**2) - (votes @ values) ** 2) / (n_ratings - 1)
    return _beyond_chance(within.sum(), totals @ values**2 * totals.sum() / (totals.sum() - 1))


def _cohen_pairs(
    names: list[Hashable], codes: Codes, n_classes: int
) -> dict[tuple[Hashable, Hashable], float]:
    pairs = {}
    for first, name in enumerate(names):
        theirs = codes[first:, codes[first] != UNLABELLED]
        for offset in np.flatnonzero((theirs != UNLABELLED).any(axis=1))[1:].tolist():
            one, other = theirs[[0, offset]][:, theirs[offset] != UNLABELLED]
            alike = np.bincount(one, minlength=n_classes) @ np.bincount(other, minlength=n_classes)
            kappa = _beyond_chance((one != other).mean(), 1 - int(alike) / len(one) ** 2)
            pairs[name, names[first + offset]] = kappa
    return pairs


def _columns(ratings: tuple[Labels, ...]) -> dict[Hashable, LabelColumn]:
    named = _table_columns(ratings[0]) if len(ratings) == 1 else dict(enumerate(ratings))
    if len(named) < 2:
        raise InputError("Agreement needs the labels of two raters or more: agreement(a, b).")
    raters = {}
    for name, given in named.items():
        column = as_label_column(given)
        if holds_label_sets(column):
            raise InputError(
                f"Rater {name!r} has lists of labels. Measure one label at a time, with "
                "[label in labels for labels in column] for each rater."
            )
        raters[name] = column
    if len(sizes := {len(column) for column in raters.values()}) > 1:
        raise InputError(
            f"The raters have from {min(sizes):,} to {max(sizes):,} ratings. Give each one "
            "rating per text, in the same order, with None where there is none."
        )
    return raters


def _without_blanks(ratings: LabelColumn) -> list[Labels]:
    return [None if is_missing(rating) or rating == "" else rating for rating in ratings]


def _table_columns(table: Labels) -> Mapping[Hashable, Labels]:
    if isinstance(table, Mapping):
        return table
    if hasattr(table, "columns"):
        return {name: table[name] for name in getattr(table, "column_names", table.columns)}
    rows = np.array(table, object)
    if rows.ndim != 2:
        raise InputError(
            "Expected one column of labels per rater, as in agreement(a, b), or a table whose "
            "rows are of one length, with None for a missing rating."
        )
    if rows.shape[1] > rows.shape[0]:
        raise InputError(
            f"The table has {rows.shape[0]:,} rows of {rows.shape[1]:,} ratings, so its rows may "
            "be raters or texts. Call agreement(*table) for raters, or agreement(*zip(*table))."
        )
    return dict(enumerate(rows.T))


def _encode(raters: dict[Hashable, LabelColumn], level: Level) -> tuple[Array, Codes]:
    """The classes, and the ratings as codes [rater, text]."""
    codes = np.full((len(raters), len(next(iter(raters.values())))), UNLABELLED, np.int32)
    if level == "nominal":
        classes = np.array([])
        for row, column in zip(codes, raters.values(), strict=True):
            ratings = label_matrix(column)
            if "" in ratings.classes.tolist():
                ratings = label_matrix(_without_blanks(column))
            ratings = ratings.over(classes)
            classes, row[~ratings.missing] = ratings.classes, ratings.marks.indices
        return classes, codes
    try:
        values = np.array(list(map(_without_blanks, raters.values())), np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"With level={level!r} the ratings must be numbers ({error}).") from error
    classes, codes[~np.isnan(values)] = np.unique(values[~np.isnan(values)], return_inverse=True)
    return classes, codes
