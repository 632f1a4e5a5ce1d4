"""The one way from labelled texts to fitted parts, on all of them or out of fold."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Bytes, Floats, Label, Labels, SampleWeight
from fasttextcat._base.estimator import plain_params, twin_of
from fasttextcat._data.folds import Fold, are_templates, can_hold_out
from fasttextcat._data.matrices import collect
from fasttextcat._data.targets import Targets, as_targets
from fasttextcat.decisions.answers import class_costs
from fasttextcat.decisions.boundary import Priors
from fasttextcat.decisions.held_out import HeldOut, calibration_folds, once_each, short_starts
from fasttextcat.decisions.multi_label import MultiLabel
from fasttextcat.decisions.rule import CalibratedRule
from fasttextcat.decisions.single_label import SingleLabel
from fasttextcat.decisions.thresholds import PER_LABEL
from fasttextcat.errors import InputError, NoTermsError
from fasttextcat.features.base import BaseVectorizer
from fasttextcat.features.copies import text_facts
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
# Tokens, times the pairs of blocks of outputs. Past this, two fits at once take too much memory.
_MAX_SIDE_BY_SIDE = 30_000_000

_NO_PRIORS = {"class_weight": ["None", "'auto'"], "class_prior": ["None"], "fit_prior": ["True"]}


class Parts(NamedTuple):
    """What a fit makes, and a text classifier stores."""

    vectorizer: BaseVectorizer
    learner: Learner
    rule: CalibratedRule


@dataclass(frozen=True)
class Trainer:
    """Unfitted parts, made once for a fit or a search, and the fits that are made from them.

    `guess` takes the positions and targets of a fit's training rows, and fills in missing labels.
    Only the vectorizer and the learner see its guesses.
    """

    vectorizer: BaseVectorizer
    learner: Learner
    quantises: bool
    thresholds: str | float
    costs: Mapping[Label, float] | None
    seed: int
    moves_boundary: bool = True
    least_folds: int = 3
    backend: Backend[Any] = field(default_factory=LocalBackend)
    guess: Callable[[Array, Targets], Targets] | None = None

    def targets(
        self,
        labels: Labels,
        corpus: TrainingTexts,
        sample_weight: SampleWeight = None,
        groups: Labels = None,
        allow_unlabelled: bool = False,
    ) -> Targets:
        """The labels, checked against what the learner takes, with the facts of their texts."""
        traits = self.learner.traits
        targets = as_targets(
            labels,
            len(corpus),
            sample_weight,
            allow_unlabelled=allow_unlabelled or traits.unlabelled,
            more_classes=traits.classes,
        )
        if traits.ignores_weight_scale and sample_weight is not None:
            weights = targets.sample_weight
            targets = replace(targets, sample_weight=weights / weights[weights > 0].mean())
        return self.with_facts(targets, corpus, groups)

    def with_facts(self, targets: Targets, corpus: TrainingTexts, groups: Labels = None) -> Targets:
        facts = text_facts(corpus, partial(self.backend.on_parts, corpus), targets.codes, groups)
        targets, rows = replace(targets, texts=facts), np.arange(len(targets), dtype=np.int32)
        if groups is None and are_templates(targets):
            return replace(
                targets, texts=facts._replace(copies=rows, groups=rows), are_templates=True
            )
        if groups is not None and not can_hold_out(targets):
            raise InputError(
                "No rows can be held out, since no two groups have examples of the same class. "
                "Give smaller groups, or none."
            )
        return targets

    def fit(
        self, corpus: TrainingTexts, targets: Targets, rule: CalibratedRule | None = None
    ) -> Parts:
        """Fits the vectorizer and the learner to all rows, beside the rule if that is not given."""
        if rule or corpus.n_tokens * (1 + targets.n_outputs // 16) > _MAX_SIDE_BY_SIDE:
            rule = rule or self.fit_rule(corpus, targets)
            return Parts(*self._fit_to_all(corpus, targets), rule)
        fits: list[Callable[[TrainingTexts, Targets], Any]] = [self.fit_rule, self._fit_to_all]
        fitted_rule, (vectorizer, learner) = self.backend.map(
            lambda fit: fit(corpus, targets), fits
        )
        return Parts(vectorizer, learner, fitted_rule)

    def _fit_to_all(
        self, corpus: TrainingTexts, targets: Targets
    ) -> tuple[BaseVectorizer, Learner]:
        learner = self.learner.suited_to(targets)
        targets = self.guess(np.arange(len(targets)), targets) if self.guess else targets
        vectorizer, train = self.backend.vectorize(self.vectorizer, corpus, targets)
        learner = train(learner, targets)
        del train  # and with it the rows
        vectorizer.fold_subwords(partial(fold_subwords, learner, self.quantises))
        if self.quantises:
            learner.rewrite_weights(quantise)
        return vectorizer, learner

    def out_of_fold(
        self,
        corpus: TrainingTexts,
        targets: Targets,
        folds: list[Fold],
        use: Callable[[FoldFit], Result],
    ) -> list[Result]:
        """`use` on the fit of each fold."""
        return self.backend.map(lambda fold: use(FoldFit(self, corpus, targets, fold)), folds)

    def fit_rule(self, corpus: TrainingTexts, targets: Targets) -> CalibratedRule:
        """Calibration, and for lists of labels their thresholds."""
        n_tokens = corpus.sizes[targets.codes >= 0].sum() if self.guess else corpus.n_tokens
        max_fits = 1 + _TOKENS_FOR_EXTRA_FITS // max(int(n_tokens), 1)
        traits, costs = self.learner.traits, class_costs(self.costs, targets.classes)
        # Keywords say what a text without any is, whatever the labels do.
        uses_shares = not traits.keywords
        if targets.multilabel:
            # A threshold for each label on its own needs every example of a rare one.
            n_wanted = len(targets) if self.thresholds in PER_LABEL else _THRESHOLD_ROWS
            n_fits = 5 if self.thresholds in PER_LABEL else max_fits + 2
            held_out = self._held_out(corpus, targets, n_wanted, n_fits)
            return MultiLabel(
                held_out, targets, self.thresholds, traits.separator, uses_shares, costs
            )
        if self.thresholds != "auto":
            raise InputError(
                f"thresholds={self.thresholds!r} is for lists of labels, and these texts have one "
                "label each. To abstain when unsure, use min_probability."
            )
        held_out = self._held_out(corpus, targets, _CALIBRATION_ROWS, max_fits)
        return SingleLabel(
            held_out, targets if uses_shares else None, self.may_move_boundary, costs
        )

    @property
    def may_move_boundary(self) -> bool:
        """Not where the user has placed it, with keywords, class weights or priors."""
        params = self.learner.get_params().items()
        given = [(name.rpartition("__")[2], repr(x)) for name, x in params]
        is_placed = any(name in _NO_PRIORS and x not in _NO_PRIORS[name] for name, x in given)
        return self.moves_boundary and not (is_placed or self.learner.traits.keywords)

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
        rule = parts.rule.after_learning(parts.learner.classes_, learner.classes_, targets)
        return Parts(vectorizer, learner, rule)

    def _held_out(
        self, corpus: TrainingTexts, targets: Targets, n_wanted: int, max_fits: int
    ) -> HeldOut:
        """Each text's copies count once. For single-label data, the starts of some come too."""
        counted = once_each(targets)
        folds = calibration_folds(
            targets, counted.sample_weight > 0, n_wanted, max_fits, self.seed, self.least_folds
        )
        lengths = corpus.sizes

        def score(fit: FoldFit) -> list[tuple[Array, ...]]:
            test, is_taught = fit.fold.test, fit.train_targets.class_totals() > 0
            rows, cuts, taught = test, lengths[test], np.ones(len(test), bool)
            if not targets.multilabel:
                again, shorter = short_starts(lengths, test, len(folds))
                rows, cuts = np.r_[test, again], np.r_[cuts, shorter]
                taught = is_taught[targets.codes[rows]]
            with suppress(NoTermsError):
                if is_taught.any():
                    batches = zip(*fit.scores(rows=rows, lengths=cuts), strict=True)
                    is_cut = np.arange(len(rows)) >= len(test)
                    return [(*map(np.concatenate, batches), taught, is_cut)]
            return []

        rough = replace(self, learner=self.learner.suited_to(targets).rough())
        no_scores, no = np.empty((0, targets.n_outputs), np.float32), np.empty(0, bool)
        none = np.empty(0, np.intp), no_scores, np.empty(0, np.uint8), no, no
        parts = chain([none], *rough.out_of_fold(corpus, targets, folds, score))
        rows, scores, *facts = map(np.concatenate, zip(*parts, strict=True))
        return HeldOut(scores, counted.take(rows), *facts)


@dataclass(frozen=True)
class FoldFit:
    """Everything that learns, the vocabulary included, fitted on one fold's training rows alone."""

    trainer: Trainer
    corpus: TrainingTexts
    targets: Targets
    fold: Fold

    @cached_property
    def train_targets(self) -> Targets:
        targets, guess = self.targets.take(self.fold.train), self.trainer.guess
        return guess(self.fold.train, targets) if guess else targets

    @cached_property
    def priors(self) -> Priors | None:
        return Priors.of(self.train_targets)

    @cached_property
    def training_set(self) -> TrainingSet:
        corpus, trainer = self.corpus.take(self.fold.train), self.trainer
        return trainer.backend.vectorize(trainer.vectorizer, corpus, self.train_targets)

    def rule(self, trainer: Trainer | None = None) -> CalibratedRule:
        """The rule of this trainer, or of another, from folds inside the training rows."""
        corpus = self.corpus.take(self.fold.train)
        return (trainer or self.trainer).fit_rule(corpus, self.train_targets)

    def scores(
        self,
        learner: Learner | None = None,
        targets: Targets | None = None,
        rows: Array | None = None,
        lengths: Array | None = None,
    ) -> Iterator[tuple[Array, Floats, Bytes]]:
        """Batches of rows with their scores and evidence.

        By default the learner is the trainer's own, and the rows are the test rows, whole.
        """
        vectorizer, train = self.training_set
        targets = self.train_targets if targets is None else targets
        learner = train((learner or self.trainer.learner).suited_to(targets), targets)
        rows, start = self.fold.test if rows is None else rows, 0
        lengths = self.corpus.sizes[rows] if lengths is None else lengths
        for scores, evidence in self.trainer.backend.scores(
            vectorizer, learner, self.corpus, rows, lengths
        ):
            yield rows[start : (start := start + len(scores))], scores, evidence
