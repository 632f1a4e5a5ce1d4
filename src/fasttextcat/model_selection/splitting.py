"""Labelled texts split into folds, and tokenized once for any number of models."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Labels, Matrix
from fasttextcat._base.estimator import clone, refitting
from fasttextcat._base.parameters import check_integer, seed_of
from fasttextcat._core.search import pool
from fasttextcat._data.folds import NEVER_HELD_OUT, assign_folds
from fasttextcat._data.labels import UNLABELLED, as_label_column, encode_labels
from fasttextcat._data.targets import Targets
from fasttextcat._data.texts import TextInput
from fasttextcat.classifier import TextClassifier
from fasttextcat.errors import InputError
from fasttextcat.features.corpus import Corpus
from fasttextcat.features.fields import FieldCorpus
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.metrics.label_matrix import check_lengths, ones_at

_TOKEN_PARAMS = ("tokens", "stop_words", "stemmer", "strip_html", "fields")


def as_classifier(model: Any) -> TextClassifier:
    """An unfitted text classifier, from one, from a bare learner, or from None for the default."""
    classifier = clone(model if isinstance(model, TextClassifier) else TextClassifier(model))
    classifier.check_params()
    return classifier


def model_first_or_last(texts: Any, labels: Any, model: Any) -> tuple[Any, Any, Any]:
    """Texts, labels and model, also when they came in scikit-learn's order, the model first."""
    return (labels, model, texts) if hasattr(texts, "get_params") else (texts, labels, model)


def plain_params(vectorizer: Vectorizer) -> dict[str, Any]:
    """The parameters, in a form that `==` can compare."""
    params = vectorizer.get_params().items()
    return {name: x.tolist() if hasattr(x, "tolist") else x for name, x in params}


def first_copies(corpus: Corpus) -> Array:
    """For each text, the first row that has the same tokens."""
    prints = np.zeros(len(corpus), np.uint64)
    for field in corpus.parts if isinstance(corpus, FieldCorpus) else [corpus]:
        prints = prints * np.uint64(31) + pool.fingerprints(field.sequences)
    _, firsts, places = np.unique(prints, return_index=True, return_inverse=True)
    return firsts[places]


@dataclass(frozen=True)
class Fold:
    trained: Array
    tested: Array
    targets: Targets  # of all rows

    @cached_property
    def lessons(self) -> Targets:
        return self.targets.take(self.trained)

    @cached_property
    def truth(self) -> Matrix:
        members = self.targets.take(self.tested).membership()
        return ones_at(members.indptr, members.indices, members.n_terms)


class Splits:
    """The folds of one data set. Every model that is measured on it gets the same ones."""

    def __init__(
        self,
        texts: TextInput,
        labels: Labels,
        model: TextClassifier,
        cv: Any,
        groups: Labels,
        random_state: Any,
    ) -> None:
        self.texts = _rereadable(texts)
        self._corpora: list[tuple[list[Any], Corpus]] = []
        corpus = self.corpus(model._plan().vectorizer)
        self.targets = targets = model._targets(labels, len(corpus))
        self.first_copies = first_copies(corpus)
        if hasattr(cv, "split") and not isinstance(cv, str):
            cv = cv.split(np.zeros(len(targets)), targets.codes, groups)
        if isinstance(cv, Iterable) and not isinstance(cv, str):
            self.folds = [_given_fold(pair, targets) for pair in cv]
        else:
            check_integer("cv", cv, 2)
            numbers = self._fold_numbers(cv, groups, seed_of(random_state))
            self.folds = [
                Fold(np.flatnonzero(numbers != fold), np.flatnonzero(numbers == fold), targets)
                for fold in np.unique(numbers[numbers != NEVER_HELD_OUT])
            ]
        self.folds = [fold for fold in self.folds if len(fold.tested) and len(fold.trained)]
        if not self.folds:
            raise InputError(
                f"None of the {len(targets):,} texts can be held out. Cross-validation needs a "
                "class with at least two examples, in at least two groups if you give groups."
            )

    def corpus(self, vectorizer: Vectorizer) -> Corpus:
        """The texts as this vectorizer tokenizes them."""
        vectorizer.check_params()
        params = list(map(plain_params(vectorizer).get, _TOKEN_PARAMS))
        for known, corpus in self._corpora:
            if known == params:
                return corpus
        corpus = vectorizer._encode(self.texts)
        self._corpora.append((params, corpus))
        return corpus

    def refitted(self, model: TextClassifier) -> TextClassifier:
        """The model, fitted on all the texts."""
        return fitted(model, self.corpus(model._plan().vectorizer), self.targets)

    def _fold_numbers(self, n_folds: int, groups: Labels, seed: int) -> Codes:
        """Stratified folds, in which a row follows the first of its group or of its copies."""
        targets, rows = self.targets, np.arange(len(self.targets))
        leaders = self._copy_leaders(n_folds) if groups is None else _group_leaders(groups, targets)
        is_labelled = targets.codes != UNLABELLED
        leaders = np.where(is_labelled & is_labelled[leaders], leaders, rows)
        heads = np.flatnonzero(leaders == rows)
        numbers = np.empty(len(rows), np.int32)
        numbers[heads] = assign_folds(targets.take(heads), n_folds, seed)
        return numbers[leaders]

    def _copy_leaders(self, n_folds: int) -> Array:
        """Copies stay together, unless that would leave their class too few texts for the folds."""
        rows, classes = np.arange(len(self.targets)), self.targets.codes + 1
        if self.targets.multilabel:
            classes = np.zeros_like(classes)
        n_distinct = np.bincount(classes, self.first_copies == rows)
        return np.where(n_distinct[classes] < n_folds, rows, self.first_copies)


def fitted(model: TextClassifier, corpus: Corpus, targets: Targets) -> TextClassifier:
    """A copy of the model that has learned from texts that are already tokenized."""
    copy: TextClassifier = clone(model)
    with refitting(copy) as twin:
        twin._fit_corpus(corpus, targets)
    return copy


def _rereadable(texts: TextInput) -> TextInput:
    if isinstance(texts, Mapping):
        return {name: _rereadable(column) for name, column in texts.items()}
    return list(texts) if isinstance(texts, Iterator) else texts


def _group_leaders(groups: Labels, targets: Targets) -> Array:
    _, codes = encode_labels(as_label_column(groups))
    check_lengths(len(targets), len(codes), "groups")
    rows = np.arange(len(codes))
    members = rows[(codes != UNLABELLED) & (targets.codes != UNLABELLED)]
    _, firsts, places = np.unique(codes[members], return_index=True, return_inverse=True)
    rows[members] = members[firsts[places]]
    return rows


def _given_fold(pair: Any, targets: Targets) -> Fold:
    try:
        trained, tested = (np.arange(len(targets))[np.asarray(rows)] for rows in pair)
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(
            "cv must be a number of folds, a splitter, or pairs of training and test rows "
            f"among the {len(targets):,} texts ({error})."
        ) from error
    if len(shared := tested[np.isin(tested, trained)]):
        raise InputError(
            f"A split of cv both trains and tests on row {shared[0]}. Keep them apart."
        )
    return Fold(trained, tested[targets.codes[tested] != UNLABELLED], targets)
