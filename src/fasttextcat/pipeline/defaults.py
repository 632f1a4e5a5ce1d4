"""The parts that a text classifier gets where the user chooses none."""

from dataclasses import replace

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

_MAX_EXACT_CLASSES = 2000  # the default puts accuracy first for longer than a bare LinearSVM
_BY_THE_LABELS = {"C": None, "tol": None, "negatives": None}


class DefaultSVM(IterativeLinearLearner, stored_as="DefaultSVM"):
    """Makes a LinearSVM that suits `C`, `tol` and `negatives` to the labels, where they are None.

    It is what a parameter such as `learner__loss` changes in a TextClassifier without a learner.
    """

    def __init__(self, **params: object) -> None:
        vars(self).update(self.default_params())
        self.set_params(**params)

    @classmethod
    def default_params(cls) -> Params:  # type: ignore[override]
        return LinearSVM.default_params() | _BY_THE_LABELS | {"class_weight": "auto"}

    @property
    def traits(self) -> Traits:
        return replace(self.suited_to(None).traits, quantised=True)

    def check_params(self) -> None:
        self.suited_to(None).check_params()

    def suited_to(self, targets: Targets | None) -> LinearSVM:
        suited: Params = {"C": 2.0}
        if targets is not None and targets.multilabel:
            # Many labels are used loosely; thresholds make up for the caution.
            suited = {"C": min(max(200 / targets.n_classes, 0.25), 1.0), "tol": 0.01}
        if targets is not None and targets.n_outputs <= _MAX_EXACT_CLASSES:
            suited["negatives"] = "all"
        params = self.get_params().items()
        given = {name: x for name, x in params if x is not None or name not in _BY_THE_LABELS}
        return LinearSVM(**suited | given)

    def learn(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        fitted = self.suited_to(targets).trained(rows, targets, context)
        self.weights_, self.n_iter_ = fitted.weights_, fitted.n_iter_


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
