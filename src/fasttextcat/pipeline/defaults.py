"""The parts that a text classifier gets where the user chooses none."""

import math
from dataclasses import replace

import numpy as np

from fasttextcat._base.arrays import Doubles
from fasttextcat._base.estimator import Params, clone
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.targets import Targets
from fasttextcat.features.base import BaseVectorizer
from fasttextcat.features.fields import FieldVectorizer, common_params
from fasttextcat.features.keywords import KeywordVectorizer
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.learners.base.learner import Learner
from fasttextcat.learners.base.linear import IterativeLinearLearner
from fasttextcat.learners.base.traits import FitContext, Traits
from fasttextcat.learners.svm import LinearSVM

# Exact training costs tokens times classes. Up to these, near rows alone would not halve that.
_MAX_EXACT_CLASSES, _ALWAYS_EXACT_CLASSES, _MAX_EXACT_WORK = 950, 128, 400_000_000
_MANY_CLASSES = 16
_LONG = 64  # tokens a text; each halving below takes a quarter off the power of the class weights
_EVEN = 0.98
_BY_THE_LABELS = {"C": None, "tol": None, "negatives": None, "class_weight": "auto"}


class DefaultSVM(IterativeLinearLearner, stored_as="DefaultSVM"):
    """A LinearSVM that suits `C`, `tol`, `negatives` and `class_weight` to the data, unless set.

    It is what a parameter such as `learner__loss` changes in a TextClassifier without a learner.
    """

    def __init__(self, **params: object) -> None:
        vars(self).update(self.default_params())
        self.set_params(**params)

    @classmethod
    def default_params(cls) -> Params:  # type: ignore[override]
        return LinearSVM.default_params() | _BY_THE_LABELS

    @property
    def traits(self) -> Traits:
        return replace(self.suited_to(None).traits, quantised=True, ignores_weight_scale=True)

    def check_params(self) -> None:
        self.suited_to(None).check_params()

    def suited_to(self, targets: Targets | None) -> LinearSVM:
        suited: Params = {"C": 2.0, "class_weight": "auto"}
        if targets is not None and targets.multilabel:
            # Many labels are used loosely; thresholds make up for the caution.
            suited |= {"C": min(max(200 / targets.n_classes, 0.25), 1.0), "tol": 0.01}
        elif targets is not None and targets.texts is not None:
            suited |= _suited_to_skew(targets.class_shares(), np.median(targets.texts.lengths))
        if targets is not None:
            suited["negatives"] = "all" if _is_exact_affordable(targets) else "nearest"
        params = self.get_params().items()
        given = {
            name: x for name, x in params if name not in _BY_THE_LABELS or x != _BY_THE_LABELS[name]
        }
        return LinearSVM(**suited | given)

    def learn(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        fitted = self.suited_to(targets).trained(rows, targets, context)
        self.weights_, self.n_iter_ = fitted.weights_, fitted.n_iter_


def _is_exact_affordable(targets: Targets) -> bool:
    n_tokens = 0 if targets.texts is None else int(targets.texts.lengths.sum())
    most = max(_MAX_EXACT_WORK // max(n_tokens, 1), _ALWAYS_EXACT_CLASSES)
    return targets.n_outputs <= min(most, _MAX_EXACT_CLASSES)


def _suited_to_skew(shares: Doubles, length: float) -> Params:
    """Short texts in many uneven classes get less weight for the rare ones, and a lower C.

    A long text of a rare class has words enough to learn it from. Weighting up a short one lets its
    few words, common ones too, claim every text that has them, and many such classes claim a lot.
    """
    shares = shares[shares > 0]
    if len(shares) < _MANY_CLASSES or length >= _LONG:
        return {}
    evenness = np.exp(-shares @ np.log(shares)) / len(shares)  # 1 for classes of one size
    if evenness > _EVEN:
        return {}
    balance = 1 - math.ceil(min(math.log2(_LONG / max(length, 1)), 4)) / 4
    return {"C": 1.0 if balance else 0.5, "class_weight": balance}


def suited_vectorizer(learner: Learner) -> Vectorizer:
    return Vectorizer().set_params(**learner.traits.features)


def vectorizer_for(learner: Learner, chosen: Vectorizer | None) -> BaseVectorizer:
    """An unfitted vectorizer that the learner can use, with the user's parameters if any."""
    vectorizer, traits = suited_vectorizer(learner) if chosen is None else chosen, learner.traits
    if traits.keywords:
        return KeywordVectorizer(traits.keywords, **common_params(vectorizer))
    if traits.fields:
        return FieldVectorizer(traits.fields, **common_params(vectorizer))
    return clone(vectorizer)
