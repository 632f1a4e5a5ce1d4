"""Multinomial naive Bayes."""

from fasttextcat._base.arrays import Array, Doubles
from fasttextcat._core.sparse.rows import Rows
from fasttextcat.learners.naive_bayes.base import Counts, NaiveBayes


class MultinomialNB(NaiveBayes, stored_as="MultinomialNB"):
    """Each class draws a text's words from its own distribution (McCallum and Nigam, 1998).

    Parameters
    ----------
    alpha : float, default=1.0
        Added to every count. Text usually does better with 0.01 to 0.3.
    fit_prior : bool, default=True
        Whether the classes' priors follow their sizes. Otherwise they are even.
    class_prior : array-like of shape (n_classes,), optional
        Priors of your own, in the order of `classes_`. Not for lists of labels.
    n_jobs : int, optional
        The most threads to use. By default, every CPU.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of scores.
    multilabel_ : bool
        Whether it learned from lists of labels.
    n_features_in_ : int
        The number of columns that it learned from.
    alpha_ : float
        The smoothing that was used.

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> texts = ["refund my card", "wrong invoice", "parcel is late", "lost parcel"]
    >>> labels = ["billing", "billing", "shipping", "shipping"]
    >>> model = ftc.TextClassifier(ftc.MultinomialNB(alpha=0.1)).fit(texts, labels)
    >>> model.predict(["where is my parcel", "refund the invoice"]).tolist()
    ['shipping', 'billing']
    """

    short_names = ("nb", "multinomial-nb")

    def word_counts(self) -> tuple[Rows, float, Doubles]:
        """Return what a `Hierarchy` needs to shrink the classes toward their ancestors.

        Returns
        -------
        counts : Rows
            Each term's count in each class.
        alpha : float
        log_priors : ndarray of shape (n_classes,)
        """
        return self.sums_, self.alpha_, self.class_log_prior_

    def _weigh(self, own: Counts, whole: Counts) -> Array:
        return self._log_shares(own)
