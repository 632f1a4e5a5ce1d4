"""What the learners of counts share."""

from collections.abc import Callable

from fasttextcat._base.arrays import Floats, Matrix
from fasttextcat._base.estimator import Tags
from fasttextcat._data.outputs import as_decisions
from fasttextcat.learners.base.learner import ProbabilityMixin
from fasttextcat.learners.base.traits import COUNTS, Traits


class CountingMixin(ProbabilityMixin):
    """Takes no negative values, and scores by log-probabilities up to a constant a row."""

    @property
    def traits(self) -> Traits:
        return Traits(multilabel=True, negative_values=False, features=COUNTS)

    @property
    def decision_function(self) -> Callable[[Matrix], Floats]:
        """It exists once fitted, or scikit-learn's checks would give it negative counts."""
        self.require_fitted()

        def decision_function(X: Matrix) -> Floats:  # scikit-learn reads this name
            return self.decisions(self.score_matrix(X))

        return decision_function

    def decisions(self, scores: Floats) -> Floats:
        """The scores as `decision_function` gives them."""
        return as_decisions(scores, len(self.classes_))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on its checks' dense blobs, as for its own
        return tags
