"""The one way from labelled texts to fitted parts, on all of them or out of fold."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Floats, Labels, SampleWeight
from fasttextcat._base.estimator import plain_params, twin_of
from fasttextcat._data.folds import Fold
from fasttextcat._data.matrices import collect
from fasttextcat._data.targets import Targets, as_targets
from fasttextcat.decisions.held_out import HeldOut, calibration_folds
from fasttextcat.decisions.multi_label import MultiLabel
from fasttextcat.decisions.rule import CalibratedRule
from fasttextcat.decisions.single_label import SingleLabel
from fasttextcat.decisions.thresholds import PER_LABEL
from fasttextcat.errors import InputError, NoTermsError
from fasttextcat.features.base import BaseVectorizer
from fasttextcat.features.corpus import AnyTokenized, TrainingTexts
from fasttextcat.learners.base.incremental import IncrementalMixin
from fasttextcat.learners.base.learner import Learner
from fasttextcat.learners.base.traits import FitContext
from fasttextcat.pipeline.backend import Backend, LocalBackend, TrainingSet, nonzero_weight_rows
from fasttextcat.pipeline.compaction import fold_subwords, quantise

Result = TypeVar("Result")

_CALIBRATION_ROWS = 1000
_THRESHOLD_ROWS = 3000
_TOKENS_FOR_EXTRA_FITS = 250_000  # past this, calibration makes one fit, whatever rows it gives


class Parts(NamedTuple):
    """What a fit makes, and a text classifier stores."""

    vectorizer: BaseVectorizer
    learner: Learner
    rule: CalibratedRule


@dataclass(frozen=True)
class Trainer:
    """Unfitted parts, made once for a fit or a search, and the fits that are made from them."""

    vectorizer: BaseVectorizer
    learner: Learner
    quantises: bool
    thresholds: str | float
    seed: int
    backend: Backend[Any] = field(default_factory=LocalBackend)

    def targets(self, labels: Labels, n_texts: int, sample_weight: SampleWeight = None) -> Targets:
        """The labels, checked against what the learner takes."""
        traits = self.learner.traits
        return as_targets(
            labels,
            n_texts,
            sample_weight,
            allow_unlabelled=traits.unlabelled,
            more_classes=traits.classes,
        )

    def fit(self, corpus: TrainingTexts, targets: Targets) -> Parts:
        """Fits the rule to held-out scores, and then the vectorizer and the learner to all rows."""
        rule = self.fit_rule(corpus, targets)
        vectorizer, train = self.backend.vectorize(self.vectorizer, corpus, targets)
        learner = train(self.learner.suited_to(targets), targets)
        del train  # and with it the rows
        vectorizer.fold_subwords(partial(fold_subwords, learner))
        if self.quantises:
            learner.rewrite_weights(quantise)
        return Parts(vectorizer, learner, rule)

    def out_of_fold(
        self,
        corpus: TrainingTexts,
        targets: Targets,
        folds: list[Fold],
        use: Callable[["FoldFit"], Result],
    ) -> list[Result]:
        """`use` on the fit of each fold."""
        return self.backend.map(lambda fold: use(FoldFit(self, corpus, targets, fold)), folds)

    def fit_rule(self, corpus: TrainingTexts, targets: Targets) -> CalibratedRule:
        """Calibration, and for lists of labels their thresholds."""
        max_fits = 1 + _TOKENS_FOR_EXTRA_FITS // max(corpus.n_tokens, 1)
        if targets.multilabel:
            # A threshold for each label on its own needs every example of a rare one.
            n_wanted = len(targets) if self.thresholds in PER_LABEL else _THRESHOLD_ROWS
            n_fits = 5 if self.thresholds in PER_LABEL else max_fits + 2
            held_out = self._held_out(corpus, targets, n_wanted, n_fits)
            return MultiLabel(held_out, targets, self.thresholds, self.learner.traits.separator)
        if self.thresholds != "auto":
            raise InputError(
                f"thresholds={self.thresholds!r} is for lists of labels, and these texts have one "
                "label each. To abstain when unsure, use min_probability."
            )
        return SingleLabel(self._held_out(corpus, targets, _CALIBRATION_ROWS, max_fits))

    def fit_more(self, parts: Parts, corpus: AnyTokenized, targets: Targets) -> Parts:
        """Parts that have learned from one more batch. The given ones stay as they are."""
        learner = twin_of(parts.learner)
        is_alike = type(learner) is type(self.learner)
        if not is_alike or plain_params(parts.vectorizer) != plain_params(self.vectorizer):
            raise InputError(
                "The vectorizer or the kind of learner has changed since the first batch, and "
                "partial_fit cannot change what is learned. Change it back, or call fit."
            )
        assert isinstance(learner, IncrementalMixin)
        learner.set_params(**self.learner.get_params(deep=False))
        with threads.thread_limit(self.vectorizer.n_jobs):
            vectorizer = parts.vectorizer.grown(nonzero_weight_rows(corpus, targets)[0])
            rows = collect(vectorizer.corpus_rows(corpus))
        learner.learn_more(rows, targets, FitContext(vectorizer, targets))
        rule = parts.rule.for_classes(parts.learner.classes_, learner.classes_)
        return Parts(vectorizer, learner, rule)

    def _held_out(
        self, corpus: TrainingTexts, targets: Targets, n_wanted: int, max_fits: int
    ) -> HeldOut:
        def score(fit: FoldFit) -> list[tuple[Array, Floats]]:
            with suppress(NoTermsError):
                if fit.train_targets.sample_weight[fit.train_targets.codes >= 0].any():
                    return list(fit.scores())
            return []

        rough = replace(self, learner=self.learner.suited_to(targets).rough())
        folds = calibration_folds(targets, n_wanted, max_fits, self.seed)
        none = np.empty(0, np.intp), np.empty((0, targets.n_outputs), np.float32)
        batches = chain([none], *rough.out_of_fold(corpus, targets, folds, score))
        rows, scores = map(np.concatenate, zip(*batches, strict=True))
        return HeldOut(scores, targets.take(rows))


@dataclass(frozen=True)
class FoldFit:
    """Everything that learns, the vocabulary included, fitted on one fold's training rows alone."""

    trainer: Trainer
    corpus: TrainingTexts
    targets: Targets
    fold: Fold

    @cached_property
    def train_targets(self) -> Targets:
        return self.targets.take(self.fold.train)

    @cached_property
    def training_set(self) -> TrainingSet:
        corpus, trainer = self.corpus.take(self.fold.train), self.trainer
        return trainer.backend.vectorize(trainer.vectorizer, corpus, self.train_targets)

    def rule(self, trainer: Trainer | None = None) -> CalibratedRule:
        """The rule of this trainer, or of another, from folds inside the training rows."""
        corpus = self.corpus.take(self.fold.train)
        return (trainer or self.trainer).fit_rule(corpus, self.train_targets)

    def scores(
        self, learner: Learner | None = None, targets: Targets | None = None
    ) -> Iterator[tuple[Array, Floats]]:
        """Batches of test rows with their scores: by default, from the trainer's own learner."""
        vectorizer, train = self.training_set
        targets = self.train_targets if targets is None else targets
        learner = train((learner or self.trainer.learner).suited_to(targets), targets)
        test, start = self.fold.test, 0
        for scores in self.trainer.backend.scores(vectorizer, learner, self.corpus, test):
            yield test[start : (start := start + len(scores))], scores
