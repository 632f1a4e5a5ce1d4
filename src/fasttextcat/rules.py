"""Rules: a text classifier made of a user's own keywords."""

from __future__ import annotations

from typing import Self

from fasttextcat._base.arrays import Label, MinProbability, SampleWeight
from fasttextcat._base.estimator import Params
from fasttextcat._base.inputs import LabelsLike, TextsLike
from fasttextcat._base.keywords import takes_x_and_y
from fasttextcat._data.texts import stack_texts
from fasttextcat.classifier import TextClassifier
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.learners.keyword_rules import KeywordRules, Keywords, storable

_FITTED = ("classes_", "multilabel_", "vectorizer_", "learner_", "rule_", "pipeline_")


class Rules(TextClassifier, stored_as="Rules"):
    """Answers with the class whose keywords weigh most in a text. It needs no call to `fit`.

    It is a `TextClassifier`, and also serves wherever a learner does, as in
    `TextClassifier(learner=Rules(...))`.

    Parameters
    ----------
    rules : dict, optional
        For each class, a list of words and phrases, or a dict of them with weights from 0.001 to
        1,000. A phrase has up to 16 tokens. Only whole words match, whatever their case, and each
        keyword counts once in a text.
    default : label
        What `predict` answers where no keyword occurs; `classify` abstains there. By default it is
        the first rule's class, or the commonest label after `fit`. It wins a tie that it is in.
    vectorizer : Vectorizer, optional
        Gives the `tokens`, `stop_words`, `stemmer` and `strip_html` with which texts and keywords
        are read.
    min_probability : float or dict, default=0.0
        As for `TextClassifier`. Until `fit` has seen labels, probabilities only rank the answers.
    n_jobs : int, optional
        The most threads to use. By default, every CPU.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of probabilities.
    multilabel_ : bool
        Whether `fit` was given lists of labels.

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> keywords = {"billing": ["invoice", "credit card"], "delivery": {"parcel": 2, "late": 1}}
    >>> ftc.Rules(keywords, default="other").predict(["My invoice is wrong", "Hello"]).tolist()
    ['billing', 'other']
    """

    costs = None
    quantise = None
    thresholds = "auto"
    random_state = 0

    def __init__(
        self,
        rules: Keywords | None = None,
        default: Label | None = None,
        *,
        vectorizer: Vectorizer | None = None,
        min_probability: MinProbability = 0.0,
        n_jobs: int | None = None,
    ) -> None:
        self.rules = rules
        self.default = default
        self.vectorizer = vectorizer
        self.min_probability = min_probability
        self.n_jobs = n_jobs

    @property
    def learner(self) -> KeywordRules:  # type: ignore[override]
        """The rules as a learner."""
        return KeywordRules(self.rules or {}, self.default)

    def as_learner(self) -> KeywordRules:
        """Return what stands for the rules where a learner is wanted.

        Returns
        -------
        Learner
        """
        return self.learner

    @takes_x_and_y
    def fit(
        self,
        texts: TextsLike | None = None,
        labels: LabelsLike | None = None,
        sample_weight: SampleWeight = None,
        *,
        groups: LabelsLike | None = None,
    ) -> Self:
        """Calibrate the probabilities on labelled texts. The keywords' weights stay as they are.

        Parameters
        ----------
        texts : iterable of str, or a table, optional
        labels : array-like, optional
            Lists of labels make the rules multi-label.
        sample_weight : array-like of float, optional
            A weight for each text.
        groups : array-like, optional
            Rows of one group are held out together.

        Returns
        -------
        Self
            This estimator.
        """
        texts = [""] if texts is None else texts
        if labels is None:
            texts = stacked = stack_texts([texts])
            labels = [None] * len(stacked)
        return super().fit(texts, labels, sample_weight, groups=groups)

    def set_params(self, **params: object) -> Self:
        """Change parameters. New rules take effect at once, since no call to `fit` need follow.

        Parameters
        ----------
        **params : object
            New values, by the names that `get_params` gives.

        Returns
        -------
        Self
            This estimator.
        """
        super().set_params(**params)
        if params.keys() - {"min_probability", "n_jobs"}:
            self.__dict__ = self.get_params(deep=False)
        return self

    def require_fitted(self) -> None:
        if not self.is_fitted:
            self.fit()

    def __getattr__(self, name: str) -> object:
        if name not in _FITTED or self.is_fitted:
            raise AttributeError(f"'Rules' object has no attribute {name!r}")
        return getattr(self.fit(), name)

    def stored_params(self) -> Params:
        return super().stored_params() | {"rules": storable(self.rules)}
