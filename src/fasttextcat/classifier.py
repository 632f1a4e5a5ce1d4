"""TextClassifier: a vectorizer, a learner and a decision rule in one object."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Doubles, Floats, Labels, SampleWeight
from fasttextcat._base.estimator import refitting
from fasttextcat._base.parameters import check_choice, check_integer, check_number, seed_of
from fasttextcat._core.scoring.one_text import OneText
from fasttextcat._core.sparse.rows import RowSource
from fasttextcat._data.matrices import collect, stack
from fasttextcat._data.targets import Targets, as_targets
from fasttextcat._data.texts import TextInput, one_text, text_batches
from fasttextcat._storage.state import State, StateDict
from fasttextcat.decisions import answers
from fasttextcat.decisions.answers import Answers, Prediction
from fasttextcat.decisions.explanation import Explanation, explain
from fasttextcat.decisions.multi_label import MultiLabel
from fasttextcat.decisions.rule import DecisionRule
from fasttextcat.decisions.single_label import SingleLabel
from fasttextcat.decisions.thresholds import check_thresholds
from fasttextcat.errors import InputError
from fasttextcat.features.corpus import Corpus
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.learners.base.classifier import Classifier
from fasttextcat.learners.base.incremental import batch_targets
from fasttextcat.learners.base.learner import Learner
from fasttextcat.multiclass.hierarchy import Hierarchy
from fasttextcat.pipeline.defaults import DefaultSVM
from fasttextcat.pipeline.trainer import Plan, learn_more, suited_vectorizer

if TYPE_CHECKING:
    from sklearn.utils import Tags


Result = TypeVar("Result")

_TEXTS_PER_BATCH = 2048  # of classify_many


class TextClassifier(Classifier, stored_as="TextClassifier"):
    """Learns categories from labelled texts, and assigns them with calibrated probabilities.

    With no parameters it is a linear SVM on `Vectorizer.recommended()`. A learner given without a
    vectorizer gets the features that suit it. Lists of labels make it multi-label,
    and `thresholds` is then "auto", "rcut", "pcut", "scut" or the probability that a label needs.
    """

    vectorizer_: Vectorizer
    learner_: Learner
    rule_: DecisionRule

    _one_text: "OneText[Prediction] | None" = None

    def __init__(
        self,
        learner: Any = None,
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
        with refitting(self) as twin:
            corpus = self._encode(texts)
            twin._fit_corpus(corpus, self._targets(labels, len(corpus), sample_weight))
        return self

    def partial_fit(
        self,
        texts: TextInput,
        labels: Labels,
        classes: Labels = None,
        sample_weight: SampleWeight = None,
    ) -> Self:
        """Learns from one more batch, with any new words and classes. Calibration stays."""
        with refitting(self, keep_fit=self.is_fitted) as twin:
            self._plan().require_incremental()
            corpus = self.vectorizer_._encode_more(texts) if self.is_fitted else self._encode(texts)
            targets = batch_targets(labels, len(corpus), classes, sample_weight)
            if self.is_fitted:
                vectorizer, learner = learn_more(self.vectorizer_, self.learner_, corpus, targets)
                rule = self.rule_.for_classes(self.classes_, learner.classes_)
                twin._assemble(vectorizer, learner, rule)
            else:
                twin._fit_corpus(corpus, targets)
        return self

    def predict(self, texts: TextInput) -> Any:
        """An array with each text's label, or for multi-label data a list of lists."""
        with threads.thread_limit(self.n_jobs):
            source = self._source(texts)
            if self.multilabel_:
                return self._label_sets(stack(self._decide(source, self.rule_.chosen)))
            return self.classes_[self.learner_._best(source)]

    def decision_function(self, texts: TextInput) -> Floats:
        """Scores with columns as in `classes_`; for two classes, the score of the second."""
        with threads.thread_limit(self.n_jobs):
            source = self._source(texts)
            return self._public_scores(np.concatenate(self._decide(source, self.rule_.margins)))

    def predict_proba(self, texts: TextInput) -> Doubles:
        """Calibrated probabilities, with columns as in `classes_`."""
        with threads.thread_limit(self.n_jobs):
            source = self._source(texts)
            return np.concatenate(self._decide(source, self.rule_.probabilities))

    def top_k(self, texts: TextInput, k: int = 5) -> tuple[Array, Doubles]:
        """Labels and probabilities [text, rank], best first, for at most k classes."""
        codes, probabilities = self._top(texts, k)
        return self.classes_[codes], probabilities

    def classify(self, text: Any, min_probability: float | None = None) -> Prediction:
        """One text's label and probability, or no label and the reason."""
        if min_probability is None:
            min_probability = self.min_probability
        if type(text) is str and self._one_text is not None and len(text) < 100_000:
            prediction = self._one_text.classify(text)
            if not min_probability:
                return prediction
            check_number("min_probability", min_probability, 0, 1)
            if prediction.reason or prediction.probability >= min_probability:
                return prediction
        prediction = next(self.classify_many(one_text(text), min_probability))
        is_list = isinstance(text, list | tuple)  # of tokens, or by mistake of whole texts
        if is_list and prediction.probability is None and any(" " in token for token in text):
            raise InputError("classify takes one text. For several, use classify_many or predict.")
        return prediction

    def classify_many(
        self, texts: TextInput, min_probability: float | None = None
    ) -> Iterator[Prediction]:
        """`classify` for each text of any iterable, in batches and in constant memory."""
        self.require_fitted()
        batches = text_batches(texts, _TEXTS_PER_BATCH, self.vectorizer_.fields_)
        parts = (part for batch in batches for part in self._answers(batch, min_probability))
        return (prediction for part in parts for prediction in part.predictions())

    def explain(self, text: Any, label: Any = None) -> Explanation:
        """Each term's part in the text's score for a label: by default, the likeliest."""
        self.require_fitted()
        prepared = self.vectorizer_._prepare(one_text(text))
        with threads.thread_limit(self.n_jobs):
            row = collect(self.vectorizer_._source(prepared), sort=False)
            scores = self.learner_._scores(row)
            code = self.rule_.top(scores, 1)[0].item() if label is None else self._code_of(label)
            margin = self.rule_.margins(scores)[0, min(code, self.n_outputs_ - 1)].item()
            row = collect(self.vectorizer_._source(prepared))
            return explain(self.vectorizer_.map_, self.learner_, prepared, row, code, margin)

    def threshold_for_precision(
        self, precision: float, texts: TextInput = None, labels: Labels = None
    ) -> float:
        """The lowest `min_probability` at which this share of the answers given is right.

        It is measured on the held-out training rows, or on labelled texts if you give some.
        """
        self.require_fitted()
        check_number("precision", precision, 0, 1)
        if texts is None:
            return answers.threshold_for_precision(*self.rule_.record(), precision)
        record = answers.record_of(list(self.classify_many(texts, 0.0)), labels)
        return answers.threshold_for_precision(*record, precision)

    def _plan(self) -> Plan:
        return Plan.of(self.learner, self.vectorizer, self.quantise, self.thresholds)

    def _encode(self, texts: TextInput | Corpus) -> Corpus:
        """The texts, tokenized once for any number of fits with the same kind of tokens."""
        return self._plan().vectorizer._encode(texts)

    def _targets(self, labels: Labels, n_texts: int, sample_weight: SampleWeight = None) -> Targets:
        learner = self._plan().learner
        return as_targets(
            labels,
            n_texts,
            sample_weight,
            allow_unlabelled=learner._takes_unlabelled,
            more_classes=learner._demands().classes,
        )

    def _fit_corpus(self, corpus: Corpus, targets: Targets) -> None:
        """Fits this very object."""
        plan = self._plan()
        rule = plan.fit_rule(corpus, targets, seed_of(self.random_state))
        self._assemble(*plan.fit_compact(corpus, targets), rule)
        self.answers_as_matrix_ = targets.came_as_matrix

    def _assemble(self, vectorizer: Vectorizer, learner: Learner, rule: DecisionRule) -> None:
        self.vectorizer_, self.learner_, self.rule_ = vectorizer, learner, rule
        self.classes_, self.multilabel_ = learner.classes_, learner.multilabel_
        self._one_text = None
        features, weights = vectorizer.map_, learner._linear_weights()
        probe = vectorizer._source(vectorizer._prepare([]))
        is_direct = features.reads_texts_directly and learner._linear_input(probe) is probe
        if weights is None or not is_direct:
            return
        features = vectorizer.map_ = features.with_weights(weights.interleaved(features.weights))
        if isinstance(rule, SingleLabel):
            self._one_text = OneText(
                features.lexicon(),
                features.weigher,
                weights.scorer,
                rule.calibration.softmax,
                self.classes_.tolist(),
                [Prediction(None, None, reason) for reason in answers.REASONS],
                Prediction,
            )

    def _source(self, texts: TextInput | Corpus) -> RowSource:
        self.require_fitted()
        is_encoded = isinstance(texts, Corpus)
        return self.vectorizer_._source(texts if is_encoded else self.vectorizer_._prepare(texts))

    def _decide(self, source: RowSource, decide: Callable[[Floats], Result]) -> list[Result]:
        return self._each_run(source, lambda scores, _: decide(scores))

    def _each_run(self, source: RowSource, use: Callable[[Floats, slice], Result]) -> list[Result]:
        """`use` on the scores of each run of rows, so that few scores are held at a time."""
        if not len(source):
            return [use(np.empty((0, self.n_outputs_), np.float32), slice(0))]
        size = self.learner_._rows_per_batch
        parts = threads.split(len(source), source.work * (1 + self.n_outputs_ // 32))
        runs = [
            slice(i, min(i + size, p.stop)) for p in parts for i in range(p.start, p.stop, size)
        ]

        def score(run: slice) -> Result:
            part = source.slice(run.start, run.stop) if len(runs) > 1 else source
            return use(self.learner_._scores(part), run)

        return threads.run(score, runs)

    def _top(self, texts: TextInput, k: int) -> tuple[Array, Doubles]:
        check_integer("k", k, 1)
        with threads.thread_limit(self.n_jobs):
            source, k = self._source(texts), min(k, len(self.classes_))
            if isinstance(self.rule_, MultiLabel) and self.rule_.tree is None and len(source):
                return self.rule_.top_from(self.learner_, source, k)
            parts = self._decide(source, lambda scores: self.rule_.top(scores, k))
        codes, probabilities = map(np.concatenate, zip(*parts, strict=True))
        return codes, probabilities

    def _answers(self, texts: TextInput, min_probability: float | None = None) -> list[Answers]:
        """The answers to the texts, in order, for one run of them after another."""
        least = self.min_probability if min_probability is None else min_probability
        check_number("min_probability", least, 0, 1)

        def answer(scores: Floats, run: slice) -> Answers:
            found = self.rule_.answers(scores, self.classes_, evidence[run], least)
            if least and isinstance(self.learner_, Hierarchy) and not self.multilabel_:
                parents = self.learner_.confident_nodes(self.rule_.probabilities(scores), least)
                return answers.with_labels(found, *parents)
            return found

        with threads.thread_limit(self.n_jobs):
            prepared = self.vectorizer_._prepare(texts)
            evidence = np.zeros(len(prepared), np.uint8)
            return self._each_run(self.vectorizer_._source(prepared, evidence), answer)

    def _code_of(self, label: Any) -> int:
        classes = self.classes_.tolist()
        if label not in classes:
            raise InputError(f"{label!r} is not one of the model's classes: {classes!r:.300}")
        return int(classes.index(label))

    def part_named(self, name: str) -> Any:
        """A nested parameter on a part that was left out changes the default part."""
        if name == "learner" and self.learner is None:
            self.learner = DefaultSVM()
        if name == "vectorizer" and self.vectorizer is None:
            self.vectorizer = suited_vectorizer(self._plan().learner)
        return super().part_named(name)

    def check_params(self) -> None:
        check_number("min_probability", self.min_probability, 0, 1)
        check_thresholds(self.thresholds)
        check_choice("quantise", self.quantise, (None, True, False))
        if not isinstance(self.vectorizer, Vectorizer | None):
            raise InputError(f"vectorizer must be a fasttextcat Vectorizer: {self.vectorizer!r}.")

    def fitted_state(self) -> StateDict:
        parts = {"vectorizer": self.vectorizer_, "learner": self.learner_, "rule": self.rule_}
        return parts | {"answers_as_matrix": self.answers_as_matrix_}

    def restore_fitted(self, state: State) -> None:
        vectorizer, learner = state.get("vectorizer", Vectorizer), state.get("learner", Learner)
        rule = state.get("rule", DecisionRule)
        state.require(vectorizer.is_fitted and learner.is_fitted, "a part is not fitted")
        state.require(vectorizer.map_.n_terms == learner.n_features_in_, "the parts do not match")
        state.require(
            rule.suits(len(learner.classes_), learner.multilabel_),
            "the decision rule does not match the classes",
        )
        self.answers_as_matrix_ = state.get("answers_as_matrix", bool)
        self._assemble(vectorizer, learner, rule)

    def __sklearn_tags__(self) -> "Tags":
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
