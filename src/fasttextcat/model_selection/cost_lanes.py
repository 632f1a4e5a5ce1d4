"""Several values of C as one fit, in the solver's lanes that the classes leave empty."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fasttextcat._base.estimator import clone, plain_params
from fasttextcat._data.matrices import true_cells
from fasttextcat._data.targets import Targets
from fasttextcat.learners.base.learner import Learner
from fasttextcat.learners.solvers.lanes import output_costs
from fasttextcat.learners.stores.weights import LANES

_MAX_OUTPUTS = 32  # with more, few lanes are empty
_MAX_WEIGHTS = 1 << 26


def differ_in_cost_alone(first: Learner, second: Learner) -> bool:
    """Whether the two are one-vs-rest problems that one fit can solve together."""
    is_alike = first.traits.solves_costs_together and type(first) is type(second)
    return is_alike and plain_params(first) | {"C": 0} == plain_params(second) | {"C": 0}


def costs_per_fit(n_terms: int, n_outputs: int) -> int:
    """So many values of C fill whole blocks of lanes."""
    n_costs = LANES // math.gcd(n_outputs, LANES)
    fits = n_outputs < _MAX_OUTPUTS and n_terms * n_outputs * n_costs <= _MAX_WEIGHTS
    return n_costs if fits else 1


def joint_problem(learners: Sequence[Learner], targets: Targets) -> tuple[Learner, Targets]:
    """One fit whose outputs are those of the learners, which differ in C alone, side by side."""
    params = [learner.get_params() for learner in learners]
    factors = output_costs(targets, params[0]["class_weight"])
    codes = np.arange(targets.n_codes, dtype=np.int32)
    positives = replace(targets, codes=codes).signs(slice(None)) > 0  # [code, output]
    repeated = targets.recoded(true_cells(np.tile(positives, len(learners))))
    costs = np.hstack([np.float32(one["C"]) * factors for one in params])
    return clone(learners[0], C=1.0, class_weight=None), replace(repeated, output_costs=costs)
