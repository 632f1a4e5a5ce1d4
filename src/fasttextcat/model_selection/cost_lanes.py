"""Several values of C as one fit, in the solver's lanes that the classes leave empty."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fasttextcat._base.arrays import Floats
from fasttextcat._base.estimator import clone
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.targets import Targets
from fasttextcat.learners.base.learner import Learner
from fasttextcat.learners.logistic import LogisticRegression
from fasttextcat.learners.solvers.lanes import signed_costs
from fasttextcat.learners.stores.weights import LANES
from fasttextcat.learners.svm import LinearSVM

_MAX_OUTPUTS = 32  # with more, few lanes are empty
_MAX_WEIGHTS = 1 << 26


@dataclass(frozen=True, kw_only=True)
class _RepeatedTargets(Targets):
    """Every output once for each C, which its signs carry."""

    weighed_signs: Floats  # [row, original output], with the class weights applied
    costs: Floats

    @property
    def n_outputs(self) -> int:
        return len(self.costs) * self.weighed_signs.shape[1]

    def signs(self, outputs: slice) -> Floats:
        steps, wanted = np.divmod(np.arange(self.n_outputs)[outputs], self.weighed_signs.shape[1])
        return self.weighed_signs.take(wanted, axis=1) * self.costs[steps]


def differ_in_cost_alone(first: Learner, second: Learner) -> bool:
    """Whether the two are one-against-the-rest problems that one fit can solve together."""
    is_apart = (type(first) is LinearSVM and "nearest" not in first.get_params().values()) or (
        type(first) is LogisticRegression and (first.multi_class, first.penalty) == ("ovr", "l2")
    )
    return (
        is_apart
        and type(first) is type(second)
        and first.get_params() | {"C": 0} == second.get_params() | {"C": 0}
    )


def costs_per_fit(n_terms: int, n_outputs: int) -> int:
    """So many values of C fill whole blocks of lanes."""
    n_costs = LANES // math.gcd(n_outputs, LANES)
    fits = n_outputs < _MAX_OUTPUTS and n_terms * n_outputs * n_costs <= _MAX_WEIGHTS
    return n_costs if fits else 1


def scores_by_cost(
    learners: Sequence[Any], rows: Rows, targets: Targets, tested: Rows
) -> list[Floats]:
    """What each of the learners, which differ in C alone, would score after its own fit."""
    first, costs = learners[0], np.array([learner.C for learner in learners], np.float32)
    signs = signed_costs(targets, 1.0, first.class_weight)(slice(0, targets.n_outputs))
    fields = targets.classes, targets.codes, targets.sample_weight, targets.label_sets
    repeated = _RepeatedTargets(*fields, weighed_signs=signs, costs=costs)
    joint = clone(first, C=1.0, class_weight=None)._trained(rows, repeated)
    return np.hsplit(joint._scores(tested), len(learners))
