"""The unfitted parts of a text classifier, and the fits that are made from them."""

from dataclasses import dataclass, replace
from typing import Any

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Floats
from fasttextcat._base.estimator import clone, twin_of
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import collect
from fasttextcat._data.targets import Targets
from fasttextcat.decisions.held_out import HeldOut, held_out_scores
from fasttextcat.decisions.multi_label import MultiLabel
from fasttextcat.decisions.rule import DecisionRule
from fasttextcat.decisions.single_label import SingleLabel
from fasttextcat.decisions.thresholds import PER_LABEL
from fasttextcat.errors import InputError, NoTermsError
from fasttextcat.features.corpus import Corpus
from fasttextcat.features.fields import FieldVectorizer, common_params
from fasttextcat.features.keywords import KeywordVectorizer
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.learners.adapters.scikit_learn import as_learner
from fasttextcat.learners.base.incremental import IncrementalMixin
from fasttextcat.learners.base.learner import Learner
from fasttextcat.learners.base.traits import coming_from
from fasttextcat.learners.svm import LinearSVM
from fasttextcat.multiclass.hierarchy import Hierarchy
from fasttextcat.pipeline.compaction import fold_subwords, quantise
from fasttextcat.pipeline.defaults import DefaultSVM, adapted

_CALIBRATION_ROWS = 1000
_CALIBRATION_TOL = 0.1  # a rough SVM's scores calibrate as well, in half the epochs
_THRESHOLD_ROWS = 3000
_TOKENS_FOR_EXTRA_FITS = 250_000  # past this, calibration makes one fit, whatever rows it gives


def suited_vectorizer(learner: Learner) -> Vectorizer:
    features = learner._suited_features()
    if isinstance(features, dict):
        return Vectorizer(**features)
    if features == "counts":
        return Vectorizer(tf="raw", term_weight=None, norm=None)
    return Vectorizer() if features == "tfidf" else Vectorizer.recommended()


def meeting_demands(vectorizer: Vectorizer, learner: Learner) -> Vectorizer:
    demands = learner._demands()
    if demands.keywords:
        return KeywordVectorizer(demands.keywords, **common_params(vectorizer))
    if demands.fields:
        return FieldVectorizer(demands.fields, **common_params(vectorizer))
    return vectorizer


@dataclass(frozen=True)
class Plan:
    vectorizer: Vectorizer
    learner: Learner
    quantises: bool
    thresholds: str | float = "auto"
    adaptable: frozenset[str] = frozenset()  # the learner's parameters that the labels decide

    @staticmethod
    def of(
        learner: Any, vectorizer: Vectorizer | None, quantises: bool | None, thresholds: str | float
    ) -> "Plan":
        """Fills in what the user left out. A learner that the user chose keeps exact weights."""
        chosen = DefaultSVM() if learner is None else as_learner(learner)
        is_default, adaptable = isinstance(chosen, DefaultSVM), frozenset[str]()
        if isinstance(chosen, DefaultSVM):
            chosen, adaptable = chosen._settled()
        chosen.check_params()
        return Plan(
            meeting_demands(vectorizer or suited_vectorizer(chosen), chosen),
            chosen,
            is_default if quantises is None else quantises,
            thresholds,
            adaptable,
        )

    def learner_for(self, targets: Targets) -> Learner:
        return adapted(self.learner, self.adaptable, targets)

    def fit(self, corpus: Corpus, targets: Targets) -> tuple[Vectorizer, Learner]:
        vectorizer, rows = self.fit_features(corpus, targets)
        return vectorizer, self.fit_learner(vectorizer, rows, targets)

    def fit_features(self, corpus: Corpus, targets: Targets) -> tuple[Vectorizer, Rows]:
        """The fitted vectorizer and the corpus's rows, which plans with equal features share."""
        vectorizer: Vectorizer = clone(self.vectorizer)
        with threads.thread_limit(vectorizer.n_jobs):
            if targets.sample_weight.all():
                return vectorizer, collect(vectorizer._learn(corpus, targets))
            vectorizer._learn(*weighty_part(corpus, targets))
            return vectorizer, collect(vectorizer._source(corpus))

    def fit_learner(self, vectorizer: Vectorizer, rows: Rows, targets: Targets) -> Learner:
        with coming_from(vectorizer, targets):
            return self.learner_for(targets)._trained(rows, targets)

    def fit_compact(self, corpus: Corpus, targets: Targets) -> tuple[Vectorizer, Learner]:
        vectorizer, learner = self.fit(corpus, targets)
        fold_subwords(vectorizer, learner)
        if self.quantises:
            learner._rewrite_weights(quantise)
        return vectorizer, learner

    def held_out(
        self, corpus: Corpus, targets: Targets, n_wanted: int, max_fits: int, seed: int
    ) -> HeldOut:
        """Scores of rows that neither the vocabulary, the term weights nor the learner has seen."""
        plan = self
        if isinstance(self.learner, LinearSVM) and self.learner.tol < _CALIBRATION_TOL:
            rough = clone(self.learner, tol=_CALIBRATION_TOL)
            plan = replace(self, learner=rough, adaptable=self.adaptable - {"tol"})

        def score_fold(trained: Array, tested: Array) -> Floats | None:
            part = targets.take(trained)
            if not part.sample_weight[part.codes >= 0].any():
                return None
            try:
                vectorizer, learner = plan.fit(corpus.take(trained), part)
            except NoTermsError:
                return None
            return self._scores(vectorizer, learner, corpus, targets, tested)

        return held_out_scores(targets, score_fold, n_wanted, max_fits, seed)

    def _scores(
        self, vectorizer: Vectorizer, learner: Learner, corpus: Any, targets: Targets, rows: Array
    ) -> Floats:
        """The scores of these rows, in their order."""
        return learner._scores(vectorizer._source(corpus.take(rows)))

    def fit_rule(self, corpus: Corpus, targets: Targets, seed: int) -> DecisionRule:
        max_fits = 1 + _TOKENS_FOR_EXTRA_FITS // max(corpus.n_tokens, 1)
        if targets.multilabel:
            # A cut for each label on its own needs every example of a rare one.
            n_wanted = len(targets) if self.thresholds in PER_LABEL else _THRESHOLD_ROWS
            n_fits = 5 if self.thresholds in PER_LABEL else max_fits + 2
            held_out = self.held_out(corpus, targets, n_wanted, n_fits, seed)
            separator = self.learner.separator if isinstance(self.learner, Hierarchy) else None
            return MultiLabel(held_out, targets, self.thresholds, separator)
        if self.thresholds != "auto":
            raise InputError(
                f"thresholds={self.thresholds!r} is for lists of labels, and these texts have one "
                "label each. To abstain when unsure, use min_probability."
            )
        return SingleLabel(self.held_out(corpus, targets, _CALIBRATION_ROWS, max_fits, seed))

    def require_incremental(self) -> None:
        if not isinstance(self.learner, IncrementalMixin):
            raise InputError(
                f"{type(self.learner).__name__} cannot learn in batches. For partial_fit use "
                "TextClassifier(learner=...) with naive Bayes, Rocchio, KNN or Perceptron."
            )


def weighty_part(corpus: Any, targets: Targets) -> tuple[Any, Targets]:
    """The texts that have weight. The others give the vocabulary no terms and no counts."""
    weighty = targets.sample_weight.nonzero()[0]
    return corpus.take(weighty), targets.take(weighty)


def learn_more(
    vectorizer: Vectorizer, learner: Learner, corpus: Corpus, targets: Targets
) -> tuple[Vectorizer, Learner]:
    """Fitted parts that have learned from one more batch. The given ones stay as they are."""
    assert isinstance(learner, IncrementalMixin)
    vectorizer, learner = twin_of(vectorizer), twin_of(learner)
    with threads.thread_limit(vectorizer.n_jobs):
        vectorizer._learn_more(weighty_part(corpus, targets)[0])
        rows = collect(vectorizer._source(corpus))
    with coming_from(vectorizer, targets):
        learner._learn_more(rows, targets)
    return vectorizer, learner
