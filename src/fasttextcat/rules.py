"""Rules: a text classifier made of a user's own keywords."""

from typing import Self

from fasttextcat._base.arrays import Label, Labels, MinProbability, SampleWeight
from fasttextcat._base.estimator import Params
from fasttextcat._base.keywords import takes_x_and_y
from fasttextcat._data.texts import TextInput, stack_texts
from fasttextcat.classifier import TextClassifier
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.learners.keyword_rules import KeywordRules, Keywords, storable

_FITTED = ("classes_", "multilabel_", "vectorizer_", "learner_", "rule_", "pipeline_")


class Rules(TextClassifier, stored_as="Rules"):
    """Answers with the class whose keywords weigh most in a text. It needs no call to `fit`.

    rules: for each class, a list of words and phrases, or a dict of them with weights.
    default: what `predict` answers where no keyword occurs. `classify` abstains there.

    It also serves wherever a learner does, as in `TextClassifier(learner=Rules(...))`.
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
    def learner(self) -> KeywordRules:
        return KeywordRules(self.rules or {}, self.default)

    def as_learner(self) -> KeywordRules:
        """What stands for the rules where a learner is wanted."""
        return self.learner

    @takes_x_and_y
    def fit(
        self,
        texts: TextInput = None,
        labels: Labels = None,
        sample_weight: SampleWeight = None,
        *,
        groups: Labels = None,
    ) -> Self:
        """Labels calibrate the probabilities, and lists of labels make it multi-label."""
        texts = [""] if texts is None else texts
        if labels is None:
            texts = stack_texts([texts])
            labels = [None] * len(texts)
        return super().fit(texts, labels, sample_weight, groups=groups)

    def set_params(self, **params: object) -> Self:
        """New rules take effect at once, since no call to `fit` need follow."""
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
