"""Multinomial naive Bayes."""

from fasttextcat._base.arrays import Array, Doubles
from fasttextcat._core.sparse.rows import Rows
from fasttextcat.learners.naive_bayes.base import Counts, NaiveBayes


class MultinomialNB(NaiveBayes, stored_as="MultinomialNB"):
    """Each class draws a text's words from its own distribution (McCallum and Nigam, 1998)."""

    short_names = ("nb", "multinomial-nb")

    def word_counts(self) -> tuple[Rows, float, Doubles]:
        """The counts [class, term], their smoothing, and the classes' log priors."""
        return self.sums_, self.alpha_, self.class_log_prior_

    def _weigh(self, own: Counts, whole: Counts) -> Array:
        return self._log_shares(own)
