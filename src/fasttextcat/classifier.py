"""TextClassifier: a vectorizer, a learner and a decision rule in one object."""

from typing import Self

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Floats, Label, Labels, SampleWeight
from fasttextcat._base.estimator import Tags, clone, refitting
from fasttextcat._base.parameters import check_choice, check_number, seed_of
from fasttextcat._core.scoring.one_text import OneText
from fasttextcat._data.outputs import as_decisions
from fasttextcat._data.targets import Targets
from fasttextcat._data.texts import TextInput, one_text
from fasttextcat._storage.state import State, StateDict
from fasttextcat.decisions import answers
from fasttextcat.decisions.answers import Prediction
from fasttextcat.decisions.explanation import Explanation, explain
from fasttextcat.decisions.rule import CalibratedRule
from fasttextcat.decisions.single_label import SingleLabel
from fasttextcat.decisions.thresholds import check_thresholds
from fasttextcat.errors import InputError
from fasttextcat.features.base import BaseVectorizer
from fasttextcat.features.corpus import TrainingTexts
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.learners.adapters.scikit_learn import AnyLearner, as_learner
from fasttextcat.learners.base.classifier import Classifier
from fasttextcat.learners.base.incremental import IncrementalMixin, batch_targets
from fasttextcat.learners.base.learner import Learner
from fasttextcat.pipeline.defaults import DefaultSVM, suited_vectorizer, vectorizer_for
from fasttextcat.pipeline.fitted import FittedPipeline
from fasttextcat.pipeline.model import TextModel
from fasttextcat.pipeline.trainer import Parts, Trainer


class TextClassifier(TextModel, Classifier, stored_as="TextClassifier"):
    """Learns categories from labelled texts, and assigns them with calibrated probabilities.

    With no parameters it is a linear SVM on `Vectorizer.recommended()`. A learner given without a
    vectorizer gets the features that suit it. Lists of labels make it multi-label,
    and `thresholds` is then "auto", "rcut", "pcut", "scut" or the probability that a label needs.
    """

    vectorizer_: BaseVectorizer
    learner_: Learner
    rule_: CalibratedRule

    def __init__(
        self,
        learner: AnyLearner = None,
        vectorizer: Vectorizer | None = None,
        *,
        min_probability: float = 0.0,
        thresholds: str | float = "auto",
        quantise: bool | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.learner = learner
        self.vectorizer = vectorizer
        self.min_probability = min_probability
        self.thresholds = thresholds
        self.quantise = quantise
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, texts: TextInput, labels: Labels, sample_weight: SampleWeight = None) -> Self:
        """Learns from texts, each with a label or a list of labels. An iterator is streamed."""
        trainer = trainer_for(self)
        with threads.thread_limit(self.n_jobs):
            corpus = trainer.vectorizer.tokenize(texts)
        fit_tokenized(self, trainer, corpus, trainer.targets(labels, len(corpus), sample_weight))
        return self

    def partial_fit(
        self,
        texts: TextInput,
        labels: Labels,
        classes: Labels = None,
        sample_weight: SampleWeight = None,
    ) -> Self:
        """Learns from one more batch, with any new words and classes. Calibration stays."""
        trainer = trainer_for(self)
        if not isinstance(learner := trainer.learner.suited_to(None), IncrementalMixin):
            raise InputError(
                f"{type(learner).__name__} cannot learn in batches. For partial_fit use "
                "TextClassifier(learner=...) with naive Bayes, Rocchio, KNN or Perceptron."
            )
        with threads.thread_limit(self.n_jobs):
            corpus = (self.vectorizer_ if self.is_fitted else trainer.vectorizer).tokenize(texts)
        targets = batch_targets(labels, len(corpus), classes, sample_weight)
        if not self.is_fitted:
            fit_tokenized(self, trainer, corpus, targets)
            return self
        if self.thresholds != self._fit_thresholds:
            raise InputError("partial_fit keeps the thresholds of the first batch. Call fit.")
        with refitting(self, keep_fit=True) as twin:
            parts = Parts(self.vectorizer_, self.learner_, self.rule_)
            twin._take(trainer.fit_more(parts, corpus, targets), self.answers_as_matrix_)
        return self

    def decision_function(self, texts: TextInput) -> Floats:
        """Scores with columns as in `classes_`; for two classes, the score of the second."""
        self.require_fitted()
        with threads.thread_limit(self.n_jobs):
            margins = np.concatenate(self.pipeline_.each_batch(texts, self.rule_.margins))
        return as_decisions(margins, len(self.classes_))

    def explain(self, text: TextInput, label: Label | None = None) -> Explanation:
        """Each term's part in the text's score for a label: by default, the likeliest."""
        self.require_fitted()
        with threads.thread_limit(self.n_jobs):
            return explain(self.vectorizer_, self.learner_, self.rule_, one_text(text), label)

    def threshold_for_precision(
        self, precision: float, texts: TextInput = None, labels: Labels = None
    ) -> float:
        """The lowest `min_probability` at which this share of the answers given is right.

        It is measured on the held-out training rows, or on labelled texts if you give some.
        """
        self.require_fitted()
        check_number("precision", precision, 0, 1)
        record = self.rule_.confidences, self.rule_.right
        if texts is not None:
            record = answers.record_of(list(self.classify_many(texts, 0.0)), labels)
        return answers.threshold_for_precision(*record, precision)

    def _take(self, parts: Parts, answers_as_matrix: bool) -> None:
        self.vectorizer_, self.learner_, self.rule_ = vectorizer, learner, rule = parts
        self.classes_, self.multilabel_ = learner.classes_, learner.multilabel_
        self.answers_as_matrix_, self._fit_thresholds = answers_as_matrix, self.thresholds
        self.pipeline_, self.one_text_ = FittedPipeline(*parts), None
        weights, probe = learner.linear_weights(), vectorizer.rows([])
        if weights is None or learner.linear_input(probe) is not probe:
            return
        if (kernels := vectorizer.fuse(weights.interleaved)) and isinstance(rule, SingleLabel):
            abstentions = [Prediction(None, None, reason) for reason in answers.REASONS]
            self.one_text_ = OneText(
                *kernels,
                weights.scorer,
                rule.calibration.softmax,
                self.classes_.tolist(),
                abstentions,
                Prediction,
            )

    def part_named(self, name: str) -> object:
        """A nested parameter on a part that was left out changes the default part."""
        if name == "learner" and self.learner is None:
            self.learner = DefaultSVM()
        if name == "vectorizer" and self.vectorizer is None:
            self.vectorizer = suited_vectorizer(_learner_of(self))
        return super().part_named(name)

    def check_params(self) -> None:
        check_number("min_probability", self.min_probability, 0, 1)
        check_thresholds(self.thresholds)
        check_choice("quantise", self.quantise, (None, True, False))
        if not isinstance(self.vectorizer, Vectorizer | None):
            raise InputError(f"vectorizer must be a fasttextcat Vectorizer: {self.vectorizer!r}.")

    def fitted_state(self) -> StateDict:
        parts: StateDict = {
            "vectorizer": self.vectorizer_,
            "learner": self.learner_,
            "rule": self.rule_,
        }
        return parts | {"answers_as_matrix": self.answers_as_matrix_}

    def restore_fitted(self, state: State) -> None:
        vectorizer, learner = state.get("vectorizer", BaseVectorizer), state.get("learner", Learner)
        rule = state.get("rule", CalibratedRule)
        state.require(vectorizer.is_fitted and learner.is_fitted, "a part is not fitted")
        state.require(vectorizer.n_terms_ == learner.n_features_in_, "the parts do not match")
        state.require(
            rule.suits(len(learner.classes_), learner.multilabel_),
            "the decision rule does not match the classes",
        )
        self._take(Parts(vectorizer, learner, rule), state.get("answers_as_matrix", bool))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _learner_of(model: TextClassifier) -> Learner:
    learner = DefaultSVM() if model.learner is None else as_learner(model.learner)
    learner.check_params()
    return learner


def trainer_for(model: TextClassifier) -> Trainer:
    """The model's checked parts, with what the user left out filled in."""
    model.check_params()
    learner = _learner_of(model)
    (vectorizer := vectorizer_for(learner, model.vectorizer)).check_params()
    quantises = learner.traits.quantised if model.quantise is None else model.quantise
    return Trainer(vectorizer, learner, quantises, model.thresholds, seed_of(model.random_state))


def fit_tokenized(
    model: TextClassifier, trainer: Trainer, corpus: TrainingTexts, targets: Targets
) -> TextClassifier:
    """Fits the model, wholly or not at all, on texts that its trainer has already tokenized."""
    with refitting(model) as twin:
        twin._take(trainer.fit(corpus, targets), targets.came_as_matrix)
    return model


def as_classifier(model: object) -> TextClassifier:
    """An unfitted text classifier, from one, from a bare learner, or from None for the default."""
    return clone(model if isinstance(model, TextClassifier) else TextClassifier(model))
