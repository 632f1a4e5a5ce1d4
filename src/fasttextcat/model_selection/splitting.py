"""Labelled texts split into folds, and tokenized once for any number of models."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, Protocol, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from fasttextcat._base.arrays import Codes, Labels
from fasttextcat._base.estimator import clone, plain_params
from fasttextcat._base.parameters import check_integer, seed_of
from fasttextcat._data.folds import NEVER_HELD_OUT, Fold, assign_folds, split_into_folds
from fasttextcat._data.labels import UNLABELLED
from fasttextcat._data.tables import check_labels_are_apart
from fasttextcat._data.targets import Targets
from fasttextcat._data.texts import TextInput, as_training_texts
from fasttextcat.classifier import TextClassifier, fit_tokenized
from fasttextcat.errors import InputError
from fasttextcat.features.corpus import AnyTokenized
from fasttextcat.learners.adapters.scikit_learn import AnyLearner
from fasttextcat.pipeline.trainer import FoldFit, Trainer

Result = TypeVar("Result")
Split = tuple[ArrayLike, ArrayLike]  # the training rows and the test rows


class Splitter(Protocol):
    """A cross-validation splitter of scikit-learn, such as `KFold`."""

    def split(self, X: Any, y: Any, groups: Any, /) -> Iterable[Split]: ...


CV = int | Splitter | Iterable[Split]

_TOKEN_PARAMS = ("tokens", "stop_words", "stemmer", "strip_html", "fields")


def model_first_or_last(
    texts: TextInput, labels: Labels, model: AnyLearner
) -> tuple[TextInput, Labels, AnyLearner]:
    """Texts, labels and model, also when they came in scikit-learn's order, the model first."""
    return (labels, model, texts) if hasattr(texts, "get_params") else (texts, labels, model)


class Splits:
    """The folds of one data set. Every model that is measured on it gets the same ones.

    With `allows_unlabelled`, a label may be None even if the learner cannot use such texts.
    """

    def __init__(
        self,
        texts: TextInput,
        labels: Labels,
        trainer: Trainer,
        cv: CV,
        groups: Labels,
        random_state: int | None,
        keeps_classes: bool = False,
        allows_unlabelled: bool = False,
    ) -> None:
        check_labels_are_apart(texts, labels)
        self.texts = _rereadable(as_training_texts(texts, trainer.vectorizer.takes_values))
        self._corpora: list[tuple[list[object], AnyTokenized]] = []
        corpus = self.corpus(trainer)
        self.targets = targets = trainer.targets(
            labels, corpus, groups=groups, allow_unlabelled=allows_unlabelled
        )
        self.is_labelled = targets.codes != UNLABELLED
        if hasattr(cv, "split") and not isinstance(cv, str):
            cv = cv.split(np.zeros(len(targets)), targets.codes, groups)
        if isinstance(cv, Iterable) and not isinstance(cv, str):
            self.folds = [_given_fold(pair, targets) for pair in cv]
        else:
            check_integer("cv", cv, 2)
            n_folds = cast(int, cv)
            self.folds = split_into_folds(
                self._fold_numbers(
                    n_folds, groups is not None, seed_of(random_state), keeps_classes
                )
            )
        self.folds = [fold for fold in self.folds if len(fold.test) and len(fold.train)]
        if not self.folds:
            raise InputError(
                f"None of the {len(targets):,} texts can be held out. Cross-validation needs a "
                "class with at least two examples, in at least two groups if you give groups."
            )

    def corpus(self, trainer: Trainer) -> AnyTokenized:
        """The texts as this trainer's vectorizer tokenizes them."""
        params = list(map(plain_params(trainer.vectorizer).get, _TOKEN_PARAMS))
        for known, corpus in self._corpora:
            if known == params:
                return corpus
        corpus = trainer.vectorizer.tokenize(self.texts)
        self._corpora.append((params, corpus))
        return corpus

    def out_of_fold(self, trainer: Trainer, use: Callable[[FoldFit], Result]) -> list[Result]:
        folds = self.folds
        if self._leaves_out_rows(trainer):
            folds = [Fold(train[self.is_labelled[train]], test) for train, test in folds]
        return trainer.out_of_fold(self.corpus(trainer), self.targets, folds, use)

    def refitted(self, model: TextClassifier, trainer: Trainer) -> TextClassifier:
        """A copy of the model, fitted by its trainer on all the texts that it can use."""
        corpus, targets = self.corpus(trainer), self.targets
        if self._leaves_out_rows(trainer):
            rows = np.flatnonzero(self.is_labelled)
            corpus, targets = corpus.take(rows), targets.take(rows)
        return fit_tokenized(clone(model), trainer, corpus, targets)

    def _leaves_out_rows(self, trainer: Trainer) -> bool:
        return not (trainer.learner.traits.unlabelled or self.is_labelled.all())

    def _fold_numbers(
        self, n_folds: int, has_groups: bool, seed: int, keeps_classes: bool
    ) -> Codes:
        """Where each class is a single text, there is nothing to measure but its copies."""
        numbers = assign_folds(self.targets, n_folds, seed, keeps_classes)
        if has_groups or (numbers != NEVER_HELD_OUT).any():
            return numbers
        return assign_folds(replace(self.targets, texts=None), n_folds, seed, keeps_classes)


def _rereadable(texts: TextInput) -> TextInput:
    return list(texts) if isinstance(texts, Iterator) else texts


def _given_fold(pair: Split, targets: Targets) -> Fold:
    try:
        train, test = (np.arange(len(targets))[np.asarray(rows)] for rows in pair)
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(
            "cv must be a number of folds, a splitter, or pairs of training and test rows "
            f"among the {len(targets):,} texts ({error})."
        ) from error
    if len(shared := test[np.isin(test, train)]):
        raise InputError(
            f"A split of cv both trains and tests on row {shared[0]}. Keep them apart."
        )
    return Fold(train, test[targets.codes[test] != UNLABELLED])
