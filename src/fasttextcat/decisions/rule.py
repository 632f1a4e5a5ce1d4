"""What a classifier asks of the rule that turns its learner's scores into answers."""

import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.arrays import Array, Codes, Doubles, Floats, Mask
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._storage.state import Stored
from fasttextcat.decisions.answers import Answers


class DecisionRule(Stored):
    """Each method takes the scores [text, output] of a batch, and treats each text on its own."""

    def suits(self, n_classes: int, multilabel: bool) -> bool:
        raise NotImplementedError

    def for_classes(self, old: Array, new: Array) -> "DecisionRule":
        """This rule, after more learning has turned the old classes into the new."""
        return self

    def margins(self, scores: Floats) -> Floats:
        """The scores as `decision_function` gives them."""
        return scores

    def probabilities(self, scores: Floats) -> Doubles:
        raise NotImplementedError

    def top(self, scores: Floats, k: int) -> tuple[Codes, Doubles]:
        """The k likeliest classes of each text and their probabilities, best first."""
        raise NotImplementedError

    def chosen(self, scores: Floats) -> Rows:
        """Each text's labels, for multi-label data."""
        raise NotImplementedError

    def answers(
        self, scores: Floats, classes: Array, reasons: NDArray[np.uint8], min_probability: float
    ) -> Answers:
        """`reasons` holds the evidence about each text, and is updated."""
        raise NotImplementedError

    def record(self) -> tuple[Doubles, Mask]:
        """The probabilities of answers on held-out rows, and whether each was right."""
        raise NotImplementedError
