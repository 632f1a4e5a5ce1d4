"""TextClassifier: a vectorizer, a learner and a decision rule in one object."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, Self, overload

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Floats, Label, MinProbability, SampleWeight
from fasttextcat._base.estimator import Tags, clone, refitting
from fasttextcat._base.inputs import (
    LabelsLike,
    LearnerLike,
    TextLike,
    TextsLike,
)
from fasttextcat._base.keywords import takes_x_and_y
from fasttextcat._base.parameters import check_choice, check_number, seed_of
from fasttextcat._data.outputs import as_decisions
from fasttextcat._data.tables import check_labels_are_apart
from fasttextcat._data.targets import Targets
from fasttextcat._data.texts import one_text
from fasttextcat._storage.state import State, StateDict
from fasttextcat.decisions.answers import class_costs, least_probabilities
from fasttextcat.decisions.explanation import Explanation, explain
from fasttextcat.decisions.record import Distillation, HeldOutScore
from fasttextcat.decisions.rule import CalibratedRule
from fasttextcat.decisions.thresholds import check_thresholds
from fasttextcat.errors import InputError
from fasttextcat.features.base import BaseVectorizer
from fasttextcat.features.copies import local_near_copies
from fasttextcat.features.corpus import TrainingTexts
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.learners.adapters.scikit_learn import as_learner
from fasttextcat.learners.base.classifier import Classifier
from fasttextcat.learners.base.incremental import IncrementalMixin, batch_targets
from fasttextcat.learners.base.learner import Learner
from fasttextcat.pipeline.defaults import DefaultSVM, suited_vectorizer, vectorizer_for
from fasttextcat.pipeline.fitted import FittedPipeline
from fasttextcat.pipeline.model import TextModel
from fasttextcat.pipeline.one_text import one_text_kernel
from fasttextcat.pipeline.trainer import Parts, Trainer
from fasttextcat.pipeline.truth import record_on


class TextClassifier(TextModel, Classifier, stored_as="TextClassifier"):
    """Learns categories from labelled texts, and assigns them with calibrated probabilities.

    With no parameters it is a linear SVM on `Vectorizer.recommended()`. Try that first. The same
    data and seed give the same model on any number of threads.

    Parameters
    ----------
    learner : Learner or scikit-learn classifier, optional
        What learns the classes from the terms. The default is a linear SVM that suits `C`,
        `class_weight`, `tol` and `negatives` to the data, except for those that you set, as with
        `set_params(learner__C=4)`. A `LinearSVM` that you pass keeps its own parameters. A model
        with a scikit-learn classifier can be pickled, but not saved.
    vectorizer : Vectorizer, optional
        What turns the texts into terms. By default, the features that suit the learner.
    min_probability : float or dict, default=0.0
        The probability that `classify` needs to answer: one number, or a dict with one for each
        class that needs any. It is saved with the model, and can be changed without another fit.
    costs : dict, optional
        What it costs to miss each class that it names; the others cost 1. The answer is then the
        class with the highest product of probability and cost. Probabilities and scores stay as
        they are. It can be changed without another fit.
    thresholds : "auto", "rcut", "scut", "pcut" or float, default="auto"
        For lists of labels, when a label is given to a text:

        - "auto": its probability passes the cut that gives the best F1. Rare labels have lower
          cuts.
        - A number between 0 and 1: its probability is above that.
        - "rcut": it is among the text's best k, for the k with the best micro F1. Labels that tie
          across that rank are left out.
        - "scut": it passes the cut that gave this label its best F1.
        - "pcut": it passes the cut that gave this label to as many held-out texts as truly had it.
    quantise : bool, optional
        Whether to round each weight to a byte, if the weights take over 4 MB. By default, only the
        default learner's are rounded.
    random_state : int or None, default=0
        Chooses the rows that are held out. Each learner has a seed of its own.
    n_jobs : int, optional
        The most threads to use. By default, every CPU that the process may use; -1 is the same, and
        -2 is all but one. It also limits the threads of the vectorizer and the learner, and is not
        saved.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of probabilities.
    multilabel_ : bool
        Whether it learned from lists of labels.
    vectorizer_ : Vectorizer
        The fitted vectorizer.
    learner_ : Learner
        The fitted learner, with the parameters that were used.
    distillation_ : Distillation or None
        How `distill` made it. This is not saved with the model.

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> texts = ["refund my card", "wrong invoice", "parcel is late", "lost parcel"]
    >>> labels = ["billing", "billing", "shipping", "shipping"]
    >>> model = ftc.TextClassifier().fit(texts, labels)
    >>> model.predict(["where is my parcel", "refund the invoice"]).tolist()
    ['shipping', 'billing']
    """

    vectorizer_: BaseVectorizer
    learner_: Learner
    rule_: CalibratedRule
    distillation_: Distillation | None = None
    _fit_thresholds: object

    def __init__(
        self,
        learner: LearnerLike | None = None,
        vectorizer: Vectorizer | None = None,
        *,
        min_probability: MinProbability = 0.0,
        costs: Mapping[Any, float] | None = None,
        thresholds: Literal["auto", "rcut", "scut", "pcut"] | float = "auto",
        quantise: bool | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.learner = learner
        self.vectorizer = vectorizer
        self.min_probability = min_probability
        self.costs = costs
        self.thresholds = thresholds
        self.quantise = quantise
        self.random_state = random_state
        self.n_jobs = n_jobs

    @takes_x_and_y
    def fit(
        self,
        texts: TextsLike,
        labels: LabelsLike,
        sample_weight: SampleWeight = None,
        *,
        groups: LabelsLike | None = None,
    ) -> Self:
        """Learn from labelled texts.

        Some rows are held out for a while, to calibrate the probabilities. A fit that fails or is
        interrupted leaves the earlier one as it was.

        Parameters
        ----------
        texts : iterable of str, or a table
            Any iterable of str; a NumPy, pandas, Polars or Arrow column; or lists of ready-made
            tokens. Or a data frame, a dict of columns or a list of records, which may have several
            texts, categories and numbers. An iterator is streamed. A missing text is an empty text.
        labels : array-like
            A string, whole number or bool for each text. A list of labels for each, or a frame or
            matrix of 0 and 1, makes the model multi-label. None marks an unlabelled text, for
            learners such as `EM`.
        sample_weight : array-like of float, optional
            A weight for each text. A text of weight 0 teaches nothing, and adds no terms to the
            vocabulary. The default model heeds only their ratios.
        groups : array-like, optional
            A thread, author or customer for each text. Rows of one group are held out together, as
            copies and near copies always are. A row whose group is None or blank stands alone.

        Returns
        -------
        Self
            This estimator.

        Examples
        --------
        >>> import fasttextcat as ftc
        >>> texts = ["wheat exports rise", "oil price falls", "wheat and oil", "fine weather"]
        >>> labels = [["grain"], ["crude"], ["crude", "grain"], []]
        >>> model = ftc.TextClassifier().fit(texts, labels)
        >>> model.multilabel_, model.classes_.tolist()
        (True, ['crude', 'grain'])
        """
        trainer = trainer_for(self)
        check_labels_are_apart(texts, labels)
        with threads.thread_limit(self.n_jobs):
            corpus = trainer.vectorizer.tokenize(texts)
            targets = trainer.targets(labels, corpus, sample_weight, groups)
        fit_tokenized(self, trainer, corpus, targets)
        return self

    @takes_x_and_y
    def partial_fit(
        self,
        texts: TextsLike,
        labels: LabelsLike,
        classes: LabelsLike | None = None,
        sample_weight: SampleWeight = None,
    ) -> Self:
        """Learn from one more batch, which may bring new words and new classes.

        The learner must be naive Bayes, `MarkovChain`, `Rocchio`, `KNN` or `Perceptron`. The
        calibration and the thresholds stay those of the first batch.

        Parameters
        ----------
        texts : iterable of str, or a table
            In any form that `fit` takes.
        labels : array-like
            One label for each text in every batch, or a list of labels in every batch.
        classes : array-like, optional
            Classes to name ahead of their first example. It is never required.
        sample_weight : array-like of float, optional
            A weight for each text.

        Returns
        -------
        Self
            This estimator.

        Examples
        --------
        >>> import fasttextcat as ftc
        >>> texts = ["refund my card", "wrong invoice", "parcel is late", "lost parcel"]
        >>> labels = ["billing", "billing", "shipping", "shipping"]
        >>> model = ftc.TextClassifier(ftc.MultinomialNB()).partial_fit(texts, labels)
        >>> model.partial_fit(["reset my password"], ["account"]).classes_.tolist()
        ['account', 'billing', 'shipping']
        """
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
            # Later batches would outdate a boundary that was moved for this one.
            trainer = replace(trainer, moves_boundary=False)
            fit_tokenized(self, trainer, corpus, trainer.with_facts(targets, corpus))
            return self
        if self.thresholds != self._fit_thresholds:
            raise InputError("partial_fit keeps the thresholds of the first batch. Call fit.")
        with refitting(self, keep_fit=True) as twin:
            parts = Parts(self.vectorizer_, self.learner_, self.rule_)
            twin._take(trainer.fit_more(parts, corpus, targets), self.answers_as_matrix_)
        return self

    @takes_x_and_y
    def decision_function(self, texts: TextsLike) -> Floats:
        """Return each text's score for each class. Higher is likelier.

        Parameters
        ----------
        texts : iterable of str, or a table
            In any form that `fit` takes.

        Returns
        -------
        ndarray of shape (n_texts, n_classes) or (n_texts,)
            Columns are as in `classes_`. Two exclusive classes give the score of the second alone.
            With lists of labels, a score is above 0 for the labels that `predict` gives.
        """
        self.require_fitted()
        with threads.thread_limit(self.n_jobs):
            margins = self.pipeline_.each_batch(texts, lambda run: run.rule.margins(run.scores))
        return as_decisions(np.concatenate(margins), len(self.classes_))

    def explain(self, text: TextLike, label: Label | None = None) -> Explanation:
        """Show each term's part in one text's score.

        Parameters
        ----------
        text : str, list of tokens, or record
        label : label, optional
            The class whose score to explain. By default, the model's answer.

        Returns
        -------
        Explanation

        Examples
        --------
        >>> import fasttextcat as ftc
        >>> texts = ["refund my card", "wrong invoice", "parcel is late", "lost parcel"]
        >>> labels = ["billing", "billing", "shipping", "shipping"]
        >>> model = ftc.TextClassifier().fit(texts, labels)
        >>> explanation = model.explain("where is my parcel")
        >>> explanation.label, explanation.terms[0].term
        ('shipping', 'parcel')
        """
        self.require_fitted()
        with threads.thread_limit(self.n_jobs):
            return explain(
                self.vectorizer_, self.learner_, self.pipeline_.rule, one_text(text), label
            )

    @property
    def held_out_score_(self) -> float | None:
        """The accuracy, or for lists of labels the micro F1, on the rows that `fit` held out.

        It is None if there were fewer than 10, or if the costs or the learner have changed since.
        """
        return score.value if (score := self._held_out_score()) else None

    @property
    def held_out_interval_(self) -> tuple[float, float] | None:
        """The 95% interval of `held_out_score_`."""
        return (score.low, score.high) if (score := self._held_out_score()) else None

    def _held_out_score(self) -> HeldOutScore | None:
        self.require_fitted()
        return self.pipeline_.rule.score

    @overload
    def threshold_for_precision(
        self,
        precision: float,
        texts: TextsLike | None = None,
        labels: LabelsLike | None = None,
        *,
        confidence: float | None = 0.9,
        per_class: Literal[False] = False,
        sample_weight: SampleWeight = None,
    ) -> float: ...
    @overload
    def threshold_for_precision(
        self,
        precision: float,
        texts: TextsLike | None = None,
        labels: LabelsLike | None = None,
        *,
        confidence: float | None = 0.9,
        per_class: Literal[True],
        sample_weight: SampleWeight = None,
    ) -> dict[Any, float]: ...
    @overload
    def threshold_for_precision(
        self,
        precision: float,
        texts: TextsLike | None = None,
        labels: LabelsLike | None = None,
        *,
        confidence: float | None = 0.9,
        per_class: bool,
        sample_weight: SampleWeight = None,
    ) -> MinProbability: ...
    def threshold_for_precision(
        self,
        precision: float,
        texts: TextsLike | None = None,
        labels: LabelsLike | None = None,
        *,
        confidence: float | None = 0.9,
        per_class: bool = False,
        sample_weight: SampleWeight = None,
    ) -> MinProbability:
        """Find the lowest `min_probability` at which enough answers to new texts are right.

        It is measured on the rows that `fit` held out, or on labelled texts if you give some. A
        text and its copies count once.

        Parameters
        ----------
        precision : float
            The share of the answers that must be right, from 0 to 1.
        texts : iterable of str, or a table, optional
            Texts that the model was not trained on. Give some when new texts differ from the
            training ones, or when you have many more. They are required if `costs` has changed
            since the fit.
        labels : array-like, optional
            The true labels of `texts`.
        confidence : float or None, default=0.9
            The chance that the precision holds on new texts, at least 0.5. With None, it need only
            hold on the rows that were measured, and then fails about half the time.
        per_class : bool, default=False
            Whether to find a threshold for each class, so that a weak class cannot hide behind
            strong ones.
        sample_weight : array-like of float, optional
            A weight for each of `texts`.

        Returns
        -------
        float or dict
            A value for `min_probability`. With `per_class` it is a dict, in which a class with too
            little evidence has 1.0, and so gets no answers.

        Raises
        ------
        InputError
            If there are too few right answers to show this precision. At the default confidence it
            takes 45 to show 0.95, and 230 to show 0.99.
        """
        self.require_fitted()
        check_number("precision", precision, 0, 1)
        check_choice("per_class", per_class, (True, False))
        if confidence is not None:
            check_number("confidence", confidence, 0.5, 0.999999)
        if texts is not None:
            with threads.thread_limit(self.n_jobs):
                batch = self.vectorizer_.batch(texts)
                copies = local_near_copies(self.vectorizer_.tokenize(batch))
                record = record_on(self.pipeline_, batch, labels, sample_weight, copies)
        elif labels is not None or sample_weight is not None:
            raise InputError("labels or sample_weight came without texts. Pass the texts too.")
        elif self.pipeline_.rule is self.rule_:
            record = self.rule_.record
        else:
            raise InputError(
                "The costs have changed since the fit, and with them the answers. Pass labelled "
                "texts that the model was not trained on, or fit it again."
            )
        if not per_class:
            return record.threshold(precision, confidence)
        found = record.thresholds(precision, confidence, len(self.classes_))
        return dict(zip(self.classes_.tolist(), found, strict=True))

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "costs" and self.is_fitted:
            self._assemble(value)
        super().__setattr__(name, value)

    def _take(self, parts: Parts, answers_as_matrix: bool) -> None:
        self.vectorizer_, self.learner_, self.rule_ = parts
        self.classes_, self.multilabel_ = parts.learner.classes_, parts.learner.multilabel_
        self.answers_as_matrix_, self._fit_thresholds = answers_as_matrix, self.thresholds
        self._assemble(self.costs)

    def _assemble(self, costs: Mapping[Label, float] | None) -> None:
        rule = self.rule_.with_costs(class_costs(costs, self.classes_))
        self.pipeline_ = FittedPipeline(self.vectorizer_, self.learner_, rule)
        self.one_text_ = one_text_kernel(self.vectorizer_, self.learner_, rule)

    def part_named(self, name: str) -> object:
        """For internal use: fills in the default part, so that `learner__C` can change it."""
        if name == "learner" and self.learner is None:
            self.learner = DefaultSVM()
        if name == "vectorizer" and self.vectorizer is None:
            self.vectorizer = suited_vectorizer(_learner_of(self))
        return super().part_named(name)

    def check_params(self) -> None:
        least_probabilities(self.min_probability, _classes_named(self.min_probability))
        class_costs(self.costs, _classes_named(self.costs))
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
        return parts | {
            "answers_as_matrix": self.answers_as_matrix_,
            "thresholds": self._fit_thresholds,
            "reading": dict(self.reading_),
        }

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
        if state.has("thresholds"):
            self._fit_thresholds = state.get("thresholds", object)
        if state.has("reading"):
            self.reading_ = state.get("reading", dict)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _classes_named(values: object) -> Array:
    return np.array(list(values) if isinstance(values, Mapping) else [], object)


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
    return Trainer(
        vectorizer, learner, quantises, model.thresholds, model.costs, seed_of(model.random_state)
    )


def fit_tokenized(
    model: TextClassifier,
    trainer: Trainer,
    corpus: TrainingTexts,
    targets: Targets,
    rule: CalibratedRule | None = None,
) -> TextClassifier:
    """Fits the model, wholly or not at all, on texts that its trainer has already tokenized."""
    least_probabilities(model.min_probability, targets.classes)
    with refitting(model) as twin:
        twin._take(trainer.fit(corpus, targets, rule), targets.came_as_matrix)
    return model


def as_classifier(model: LearnerLike | None) -> TextClassifier:
    """An unfitted text classifier, from one, from a bare learner, or from None for the default."""
    return clone(model if isinstance(model, TextClassifier) else TextClassifier(model))
