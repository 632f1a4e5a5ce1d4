"""What the learners of counts share."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from fasttextcat._base.arrays import Floats, Matrix
from fasttextcat.learners.base.learner import LogOddsMixin

if TYPE_CHECKING:
    from sklearn.utils import Tags


class CountingMixin(LogOddsMixin):
    """Takes no negative values, and scores by log-probabilities up to a constant a row."""

    _takes_negative_values = False

    @property
    def decision_function(self) -> Callable[[Matrix], Floats]:
        """It exists once fitted, or scikit-learn's checks would give it negative counts."""
        self.require_fitted()

        def decision_function(X: Matrix) -> Floats:  # scikit-learn reads this name
            return self._decision_function(X)

        return decision_function

    def _decision_function(self, X: Matrix) -> Floats:
        return super().decision_function(X)

    def __sklearn_tags__(self) -> "Tags":
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on its checks' dense blobs, as for its own
        return tags
