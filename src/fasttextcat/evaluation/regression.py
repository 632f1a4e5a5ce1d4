"""Whether a new model is worse than an old one, in a class or as a whole.

A loss counts if chance cannot explain it and it is large enough to matter: on many test texts, any
two fits differ by more than chance. The whole and the classes each get half of a 5% risk of
calling one of two equally good models worse.
"""

from typing import NamedTuple

import numpy as np

from fasttextcat._base.arrays import Array, Doubles, Label, Matrix
from fasttextcat.metrics.outcomes import Outcomes
from fasttextcat.metrics.resampling import PairedTest

RISK = 0.05
_LOSS, _MORE_ERRORS = 0.01, 0.05  # of the main measure, and of its distance from 1; either matters
_CLASS_LOSS = 0.05  # of F1
_FOUND_TO_MISS = 3  # texts; rarer classes come and go with the sample of training texts


class ClassChange(NamedTuple):
    """One class under an old model and a new one.

    Attributes
    ----------
    label : str, int, float or bool
        The class.
    old_f1, new_f1 : float
        Its F1 under each model.
    support : int
        The number of texts that truly have this label.
    p_value : float
        The chance that an equally good model would miss so many more of the class's texts, or
        give its label to so many more wrong ones. It is for this class alone.
    is_dropped : bool
        Whether the old model found some of its texts, and the new one lacks the class.
    is_worse : bool
        Whether its F1 fell by more than 0.05, with a `p_value` that is still small when the number
        of classes is allowed for; or it is dropped, and the old model found three texts or more.
    """

    label: Label
    old_f1: float
    new_f1: float
    support: int
    p_value: float
    is_dropped: bool
    is_worse: bool


def is_real_loss(test: PairedTest) -> bool:
    """For a two-sided test of the new model against the old."""
    least = min(_LOSS, _MORE_ERRORS * (1 - test.second))
    return test.p_value < RISK and -test.difference > least


def class_changes(new: Outcomes, old: Outcomes, unknown_to_new: list[Label]) -> list[ClassChange]:
    """Every class that is true or predicted somewhere, the worse ones and larger losses first."""
    from scipy.special import bdtr

    old = old.over(new.classes)
    new = new.over(old.classes)
    lost, found = _only_in_each(old.hits, new.hits)
    added, removed = _only_in_each(new.predicted - new.hits, old.predicted - old.hits)
    # Two sign tests for each class, on the texts where the models differ about it.
    better, n_differing = np.array([found, removed]), np.array([lost + found, added + removed])
    p_values = np.minimum(1, 2 * bdtr(better, n_differing, 0.5).min(axis=0))
    is_clear = p_values <= _corrected_level(2 * 0.5 ** n_differing.max(axis=0), RISK / 2)

    old_f1, new_f1, unknown = old.counts.f_score(None), new.counts.f_score(None), {*unknown_to_new}
    is_dropped = (old.counts.hits > 0) & np.array(
        [x in unknown for x in new.classes.tolist()], bool
    )
    is_worse = is_clear & (old_f1 - new_f1 > _CLASS_LOSS)
    is_worse |= is_dropped & (old.counts.hits >= _FOUND_TO_MISS)
    order = np.lexsort((-new.counts.true, new_f1 - old_f1, ~is_worse))
    order = order[(new.counts.true + new.counts.predicted + old.counts.predicted)[order] > 0]
    columns = new.classes, old_f1, new_f1, new.counts.true, p_values, is_dropped, is_worse
    return list(map(ClassChange, *(column[order].tolist() for column in columns)))


def _only_in_each(first: Matrix, second: Matrix) -> tuple[Array, Array]:
    """For each class, the number of texts that only the first marks, and only the second."""
    shared = first.multiply(second).sum(axis=0)
    return first.sum(axis=0) - shared, second.sum(axis=0) - shared


def _corrected_level(least_possible: Doubles, risk: float) -> float:
    """Bonferroni's level, over only the tests with enough texts to reach it (Tarone, 1990)."""
    levels = risk / np.arange(1, len(least_possible) + 2)
    next_least = np.r_[np.sort(least_possible)[1:], np.inf, np.inf][: len(levels)]
    return float(levels[(next_least > levels).argmax()])
