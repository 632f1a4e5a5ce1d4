"""What every model of texts offers its users, and the pipeline inside any model."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import chain
from types import MappingProxyType
from typing import Any, Protocol

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Doubles, MinProbability
from fasttextcat._base.estimator import Estimator
from fasttextcat._base.inputs import PredictedLabels, TextLike, TextsLike
from fasttextcat._base.keywords import takes_x_and_y
from fasttextcat._data.labels import as_label_sets
from fasttextcat._data.texts import TextInput, one_text, text_batches
from fasttextcat.decisions.answers import Prediction
from fasttextcat.decisions.rule import UncalibratedRule
from fasttextcat.errors import InputError
from fasttextcat.learners.base.learner import Learner
from fasttextcat.pipeline.fitted import FittedPipeline, MatrixFeatures

_TEXTS_PER_BATCH = 2048  # of classify_many
_LONGEST_AT_ONCE = 100_000  # characters; a longer text would hold the GIL for too long


class OneTextKernel(Protocol):
    """All of `classify` in one call, but for the test against `min_probability`."""

    def classify(self, text: str) -> Prediction: ...


class TextModel(Estimator):
    """The calls that answer texts. A subclass sets `pipeline_` when it is fitted or loaded."""

    pipeline_: FittedPipeline
    min_probability: MinProbability = 0.0

    answers_as_matrix_ = False
    reading_: Mapping[str, Any] = MappingProxyType({})  # how a command read the training data
    one_text_: OneTextKernel | None = None

    @takes_x_and_y
    def predict(self, texts: TextsLike) -> PredictedLabels:
        """Return each text's label. Unlike `classify`, it always answers.

        Parameters
        ----------
        texts : iterable of str, or a table
            A list or column of texts, or a table with the columns that the model learned from.

        Returns
        -------
        ndarray of shape (n_texts,), or list of lists
            The labels, in their own type. A multi-label model gives a list for each text, or a
            matrix of 0 and 1 if it learned from one.

        Examples
        --------
        >>> import fasttextcat as ftc
        >>> texts = ["refund my card", "wrong invoice", "parcel is late", "lost parcel"]
        >>> labels = ["billing", "billing", "shipping", "shipping"]
        >>> model = ftc.TextClassifier().fit(texts, labels)
        >>> model.predict(["where is my parcel", "refund the invoice"]).tolist()
        ['shipping', 'billing']
        """
        self.require_fitted()
        pipeline, kernel = self.pipeline_, self.one_text_
        text = texts[0] if kernel is not None and type(texts) is list and len(texts) == 1 else None
        if kernel is not None and type(text) is str and len(text) < _LONGEST_AT_ONCE:
            label, _, reason = kernel.classify(text)
            if reason is None:
                return np.array([label], pipeline.classes.dtype)
        with threads.thread_limit(self.n_jobs):
            if not pipeline.multilabel:
                return pipeline.classes[pipeline.codes(texts)]
            return as_label_sets(pipeline.classes, pipeline.chosen(texts), self.answers_as_matrix_)

    @takes_x_and_y
    def predict_proba(self, texts: TextsLike) -> Doubles:
        """Return each text's probability for each class.

        Parameters
        ----------
        texts : iterable of str, or a table
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_texts, n_classes)
            Columns are as in `classes_`. With lists of labels, a row need not sum to 1.

        Examples
        --------
        >>> import fasttextcat as ftc
        >>> texts = ["refund my card", "wrong invoice", "parcel is late", "lost parcel"]
        >>> labels = ["billing", "billing", "shipping", "shipping"]
        >>> model = ftc.TextClassifier().fit(texts, labels)
        >>> probabilities = model.predict_proba(["lost parcel", "wrong invoice"])
        >>> model.classes_[probabilities.argmax(axis=1)].tolist()
        ['shipping', 'billing']
        """
        self.require_fitted()
        with threads.thread_limit(self.n_jobs):
            return self.pipeline_.probabilities(texts)

    def top_k(self, texts: TextsLike, k: int = 5) -> tuple[Array, Doubles]:
        """Return the k most probable labels of each text.

        Parameters
        ----------
        texts : iterable of str, or a table
            As for `predict`.
        k : int, default=5
            Capped at the number of classes.

        Returns
        -------
        labels : ndarray of shape (n_texts, k)
            Most probable first.
        probabilities : ndarray of shape (n_texts, k)

        Examples
        --------
        >>> import fasttextcat as ftc
        >>> texts = ["refund my card", "wrong invoice", "parcel is late", "lost parcel"]
        >>> labels = ["billing", "billing", "shipping", "shipping"]
        >>> model = ftc.TextClassifier().fit(texts, labels)
        >>> best, probabilities = model.top_k(["lost parcel"], k=2)
        >>> best.tolist()
        [['shipping', 'billing']]
        """
        self.require_fitted()
        with threads.thread_limit(self.n_jobs):
            codes, probabilities = self.pipeline_.top(texts, k)
        return self.pipeline_.classes[codes], probabilities

    def classify(self, text: TextLike, min_probability: MinProbability | None = None) -> Prediction:
        """Return one text's label and probability, or the reason for giving no label.

        Parameters
        ----------
        text : str, list of tokens, or record
        min_probability : float or dict, optional
            The probability that an answer needs: one number, or a dict with one for each class that
            needs any. By default, the model's own.

        Returns
        -------
        Prediction

        Examples
        --------
        >>> import fasttextcat as ftc
        >>> texts = ["refund my card", "wrong invoice", "parcel is late", "lost parcel"]
        >>> labels = ["billing", "billing", "shipping", "shipping"]
        >>> model = ftc.TextClassifier().fit(texts, labels)
        >>> model.classify("where is my parcel").label
        'shipping'
        >>> model.classify("qzx vvk")
        Prediction(label=None, probability=None, reason='nothing known')
        """
        if min_probability is None:
            min_probability = self.min_probability
        if type(text) is str and self.one_text_ is not None and len(text) < _LONGEST_AT_ONCE:
            prediction = self.one_text_.classify(text)
            if not min_probability:
                return prediction
            if self.pipeline_.is_sure(prediction, min_probability):
                return prediction
        prediction = next(self.classify_many(one_text(text), min_probability))
        tokens = text if isinstance(text, list | tuple) else ()  # or by mistake whole texts
        if prediction.probability is None and any(" " in str(token) for token in tokens):
            raise InputError("classify takes one text. For several, use classify_many or predict.")
        return prediction

    def classify_many(
        self, texts: TextsLike, min_probability: MinProbability | None = None
    ) -> Iterator[Prediction]:
        """Classify each text of any iterable, in batches and in constant memory.

        Parameters
        ----------
        texts : iterable of str, or a table
            As for `predict`.
        min_probability : float or dict, optional
            The probability that an answer needs: one number, or a dict with one for each class that
            needs any. By default, the model's own.

        Returns
        -------
        iterator of Prediction
            What `classify` gives for each text, in order.

        Examples
        --------
        >>> import fasttextcat as ftc
        >>> texts = ["refund my card", "wrong invoice", "parcel is late", "lost parcel"]
        >>> labels = ["billing", "billing", "shipping", "shipping"]
        >>> model = ftc.TextClassifier().fit(texts, labels)
        >>> for label, probability, reason in model.classify_many(["lost parcel", ""]):
        ...     print(label, reason)
        shipping None
        None empty
        """
        self.require_fitted()
        pipeline = self.pipeline_
        least = self.min_probability if min_probability is None else min_probability

        def answer(batch: TextInput) -> Iterator[Prediction]:
            with threads.thread_limit(self.n_jobs):
                return pipeline.answers(batch, least).predictions()

        batches = text_batches(texts, _TEXTS_PER_BATCH, pipeline.features.fields_)
        return chain.from_iterable(map(answer, batches))


Model = TextModel | Learner


def pipeline_of(model: Model) -> FittedPipeline:
    """The pipeline of a fitted model of texts, or one around a bare learner."""
    model.require_fitted()
    if isinstance(model, TextModel):
        return model.pipeline_
    rule = UncalibratedRule(model, hasattr(model, "predict_proba"))
    return FittedPipeline(MatrixFeatures(model), model, rule)


def min_probability_of(model: Model) -> MinProbability:
    return model.min_probability if isinstance(model, TextModel) else 0.0
