"""What the learners of counts share."""

from __future__ import annotations

from collections.abc import Callable

from fasttextcat._base.arrays import Floats
from fasttextcat._base.estimator import Tags
from fasttextcat._base.inputs import MatrixLike
from fasttextcat._data.outputs import as_decisions
from fasttextcat.learners.base.learner import ProbabilityMixin
from fasttextcat.learners.base.traits import COUNTS, Traits


class CountingMixin(ProbabilityMixin):
    """Takes no negative values, and scores by log-probabilities up to a constant a row."""

    @property
    def traits(self) -> Traits:
        return Traits(multilabel=True, negative_values=False, features=COUNTS)

    @property
    def decision_function(self) -> Callable[[MatrixLike], Floats]:
        """A method that scores the rows of a matrix `X`, with columns as in `classes_`.

        Two exclusive classes give one score a row, that of the second. Naive Bayes gives
        log-probabilities, or log-odds for two classes and for lists of labels.
        """
        self.require_fitted()  # or scikit-learn's checks would call it with negative counts

        def decision_function(X: MatrixLike) -> Floats:  # scikit-learn reads this name
            return self.decisions(self.score_matrix(X))

        return decision_function

    def decisions(self, scores: Floats) -> Floats:
        """Return the scores as `decision_function` gives them.

        Parameters
        ----------
        scores : ndarray of shape (n_rows, n_outputs)
            As `score_rows` gives them.

        Returns
        -------
        ndarray of shape (n_rows, n_classes) or (n_rows,)
        """
        return as_decisions(scores, len(self.classes_))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on its checks' dense blobs, as for its own
        return tags
