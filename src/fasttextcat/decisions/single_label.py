"""The decision among exclusive classes."""

import numpy as np

from fasttextcat._base.arrays import Codes, Doubles, Floats
from fasttextcat._storage.state import State, StateDict
from fasttextcat.decisions.calibration import Calibration
from fasttextcat.decisions.held_out import HeldOut
from fasttextcat.decisions.rule import CalibratedRule

_MAX_RECORD = 10_000


class SingleLabel(CalibratedRule, stored_as="SingleLabel"):
    """The class with the best score wins. Calibration only says how sure that is."""

    multilabel = False

    def __init__(self, held_out: HeldOut) -> None:
        self.calibration = Calibration.fit(held_out)
        step = len(held_out.scores) // _MAX_RECORD + 1
        best, probabilities = self.top(held_out.scores[::step], 1)
        self.confidences = probabilities[:, 0]
        self.right = best[:, 0] == held_out.targets.codes[::step]

    def suits(self, n_classes: int, multilabel: bool) -> bool:
        return not multilabel

    def probabilities(self, scores: Floats) -> Doubles:
        return self.calibration.probabilities(scores)

    def top(self, scores: Floats, k: int) -> tuple[Codes, Doubles]:
        return self.calibration.top(scores, k)

    def stored_state(self) -> StateDict:
        return {
            "calibration": self.calibration,
            "confidences": self.confidences,
            "right": self.right,
        }

    def restore_state(self, state: State) -> None:
        self.calibration = state.get("calibration", Calibration)
        self.confidences = state.array("confidences", np.float64, None)
        self.right = state.array("right", bool, len(self.confidences))
