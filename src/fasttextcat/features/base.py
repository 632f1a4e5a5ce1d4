"""What every vectorizer does, be it of one text, of keywords or of several fields."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from fasttextcat._base.arrays import Array, Bytes, Floats, Labels
from fasttextcat._base.estimator import Tags, clone, refitting
from fasttextcat._base.inputs import (
    LabelsLike,
    TextsLike,
)
from fasttextcat._base.keywords import takes_x_and_y
from fasttextcat._base.tags import tag_group
from fasttextcat._base.threads import thread_limit
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._core.text.terms import Lexicon
from fasttextcat._core.text.texts import Texts
from fasttextcat._core.text.weighing import Weigher
from fasttextcat._data.matrices import collect
from fasttextcat._data.targets import Targets, as_targets
from fasttextcat._data.texts import AnyTexts, FieldTexts, TextInput
from fasttextcat.errors import InputError
from fasttextcat.features.corpus import AnyTokenized
from fasttextcat.features.feature_map import FeatureMap
from fasttextcat.features.output import FrameOutputMixin
from fasttextcat.features.values import NO_VALUES

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


class BaseVectorizer(FrameOutputMixin):
    """Learns terms from tokenized texts, and turns texts into rows of them."""

    fields_: list[str] | None
    n_texts_: int
    values_ = NO_VALUES

    takes_values: ClassVar[bool] = False  # whether a table may have categories and numbers
    reads_fields_apart: ClassVar[bool] = False

    @takes_x_and_y
    def fit(self, texts: TextsLike, y: LabelsLike | None = None) -> Self:
        """Learn the terms and their weights.

        Parameters
        ----------
        texts : iterable of str, or a table
            In any form that `TextClassifier.fit` takes.
        y : array-like, optional
            The labels, which some values of `term_weight` and `select` need.

        Returns
        -------
        Self
            This estimator.
        """
        self._fit_texts(texts, y)
        return self

    @takes_x_and_y
    def fit_transform(self, texts: TextsLike, y: LabelsLike | None = None) -> csr_matrix | Any:
        """Do `fit` and then `transform`, reading the texts once.

        Parameters
        ----------
        texts : iterable of str, or a table
            In any form that `fit` takes.
        y : array-like, optional
            The labels, which some values of `term_weight` and `select` need.

        Returns
        -------
        csr_matrix of shape (n_texts, n_terms)
            As `transform` gives it.
        """
        source = self._fit_texts(texts, y)
        with thread_limit(self.n_jobs):
            return self._as_output(collect(source).to_scipy(), texts)

    @takes_x_and_y
    def transform(self, texts: TextsLike) -> csr_matrix | Any:
        """Turn texts into rows of weighted terms.

        Parameters
        ----------
        texts : iterable of str, or a table
            In any form that `fit` takes.

        Returns
        -------
        csr_matrix of shape (n_texts, n_terms)
            Of float32, with sorted indices. After `set_output`, a data frame.
        """
        self.require_fitted()
        with thread_limit(self.n_jobs):
            return self._as_output(collect(self.rows(texts)).to_scipy(), texts)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Return each column's term.

        Parameters
        ----------
        input_features : object, optional
            Ignored. scikit-learn's pipelines pass it.

        Returns
        -------
        ndarray of str
            The commonest terms come first, unless `tokens` is "sklearn". A subword stands in square
            brackets, with `<` and `>` for the word's edges.
        """
        self.require_fitted()
        return np.array(self.term_names(np.arange(self.n_terms_)), object)

    @property
    def vocabulary_(self) -> dict[str, int]:
        """Each term's column. The dict is built on each use."""
        return {term: column for column, term in enumerate(self.get_feature_names_out())}

    @property
    def term_weights_(self) -> Floats:
        """Each column's weight, such as its inverse document frequency."""
        self.require_fitted()
        of_words = [part.weights[: part.n_terms] for part in self.feature_maps.values()]
        return np.concatenate([self.values_.weights, *of_words])

    idf_ = term_weights_  # scikit-learn's name

    @property
    def n_terms_(self) -> int:
        """The number of columns."""
        return len(self.values_) + sum(part.n_terms for part in self.feature_maps.values())

    @property
    def n_whole_terms_(self) -> int:
        """The first columns, which leave out the subwords at the end."""
        return self.n_terms_ - list(self.feature_maps.values())[-1].vocabulary.n_subwords

    @property
    @abstractmethod
    def feature_maps(self) -> dict[str, FeatureMap]:
        """By field, in the order of their columns. Fields that are joined have one, named ""."""

    @property
    def field_columns(self) -> dict[str, range]:
        """The columns of each of `feature_maps`."""
        maps = self.feature_maps
        ends = np.cumsum([len(self.values_), *(part.n_terms for part in maps.values())]).tolist()
        return dict(zip(maps, map(range, ends, ends[1:]), strict=True))

    @property
    def value_fields(self) -> list[str]:
        """Those of `fields_` that are categories or numbers."""
        return list(self.values_.terms)

    @property
    @abstractmethod
    def needs_labels(self) -> bool:
        """Whether its parameters weigh or select terms by class."""

    @abstractmethod
    def tokenize(self, texts: AnyTexts) -> AnyTokenized:
        """Tokenize texts once, for any number of fits with the same kind of tokens.

        Parameters
        ----------
        texts : iterable of str, or a table
            In any form that `fit` takes.

        Returns
        -------
        Tokenized
        """

    @abstractmethod
    def learn(self, corpus: AnyTokenized, targets: Targets | None) -> RowSource:
        """Fit this very object.

        Parameters
        ----------
        corpus : Tokenized
            Texts as `tokenize` gives them.
        targets : Targets or None
            The texts' classes, if they have any.

        Returns
        -------
        RowSource
            The corpus's rows.
        """

    def trained(self, corpus: AnyTokenized, targets: Targets | None) -> tuple[Self, RowSource]:
        """Fit a copy.

        Parameters
        ----------
        corpus : Tokenized
            Texts as `tokenize` gives them.
        targets : Targets or None
            The texts' classes, if they have any.

        Returns
        -------
        vectorizer : Self
        rows : RowSource
            The corpus's rows.
        """
        with refitting(vectorizer := clone(self)) as twin:
            source = twin.learn(corpus, targets)
        return vectorizer, source

    def grown(self, corpus: AnyTokenized) -> Self:
        """Add the corpus's new terms after the old ones, if it can take any.

        Parameters
        ----------
        corpus : Tokenized
            Texts as `tokenize` gives them.

        Returns
        -------
        Self
            A copy.
        """
        return self

    @abstractmethod
    def batch(self, texts: AnyTexts) -> Texts | FieldTexts:
        """Put texts in a form that has a length, can be indexed, and is read without a copy.

        Parameters
        ----------
        texts : iterable of str, or a table
            In any form that `fit` takes.

        Returns
        -------
        Texts or FieldTexts
        """

    @abstractmethod
    def rows(self, texts: AnyTexts, evidence: Bytes | None = None) -> RowSource:
        """Return the texts' rows, which are made as they are read.

        Parameters
        ----------
        texts : iterable of str, or a table
            In any form that `fit` takes.
        evidence : ndarray of uint8, optional
            Filled with how much is known of each text, as its row is read.

        Returns
        -------
        RowSource
        """

    @abstractmethod
    def corpus_rows(self, corpus: AnyTokenized, evidence: Bytes | None = None) -> RowSource:
        """Return `rows` for texts that are already tokenized.

        Parameters
        ----------
        corpus : Tokenized
            Texts as `tokenize` gives them.
        evidence : ndarray of uint8, optional
            Filled with how much is known of each text, as its row is read.

        Returns
        -------
        RowSource
        """

    def term_names(self, columns: Array) -> list[str]:
        """Name some columns' terms.

        Parameters
        ----------
        columns : ndarray of int

        Returns
        -------
        list of str
            Where fields are apart, a term is named "field: term".
        """
        names, maps = np.empty(len(columns), object), self.feature_maps
        is_value = columns < len(self.values_)
        names[is_value] = [self.values_.names[column] for column in columns[is_value]]
        for field, own in self.field_columns.items():
            is_own = (columns >= own.start) & (columns < own.stop)
            terms = maps[field].names(columns[is_own] - own.start)
            names[is_own] = [f"{field}: {term}" for term in terms] if field else terms
        return list(names)

    def fold_subwords(self, fold: Callable[[Rows], bool]) -> None:
        """Offer each known word's subwords to a learner's weights for the word.

        Parameters
        ----------
        fold : callable
            Gets the rows [word, column]. If it returns True, scoring need not expand those words
            any more.
        """

    def fuse(self, interleave: Callable[[Floats], Floats]) -> tuple[Lexicon, Weigher] | None:
        """Return the kernels that lead from a text to its row.

        Parameters
        ----------
        interleave : callable
            Puts the term weights beside the learner's weights, where the kernels read them.

        Returns
        -------
        (Lexicon, Weigher) or None
            None if there is a step in Python between them.
        """
        return None

    def _fit_texts(self, texts: TextInput, y: Labels) -> RowSource:
        with refitting(self) as twin:
            corpus, targets = twin.tokenize(texts), None
            if self.needs_labels and y is None:
                raise InputError(f"{self!r} learns from labels. Call fit(texts, labels).")
            if self.needs_labels or (corpus.parts[0].values and y is not None):
                targets = as_targets(y, len(corpus), allow_unlabelled=True)
            return twin.learn(corpus, targets)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags = tag_group("TransformerTags", preserves_dtype=[])
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
