"""What every vectorizer does, be it of one text, of keywords or of several fields."""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np

from fasttextcat._base.arrays import Array, Bytes, Floats, Labels, Matrix
from fasttextcat._base.estimator import Tags, clone, refitting
from fasttextcat._base.keywords import takes_x_and_y
from fasttextcat._base.tags import tag_group
from fasttextcat._base.threads import thread_limit
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._core.text.terms import Lexicon
from fasttextcat._core.text.texts import Texts
from fasttextcat._core.text.weighing import Weigher
from fasttextcat._data.matrices import collect
from fasttextcat._data.targets import Targets, as_targets
from fasttextcat._data.texts import FieldTexts, TextInput
from fasttextcat.errors import InputError
from fasttextcat.features.corpus import AnyTokenized
from fasttextcat.features.feature_map import FeatureMap
from fasttextcat.features.output import FrameOutputMixin
from fasttextcat.features.values import NO_VALUES


class BaseVectorizer(FrameOutputMixin):
    """Learns terms from tokenized texts, and turns texts into rows of them."""

    fields_: list[str] | None
    n_texts_: int
    values_ = NO_VALUES

    takes_values: ClassVar[bool] = False  # whether a table may have categories and numbers
    reads_fields_apart: ClassVar[bool] = False

    @takes_x_and_y
    def fit(self, texts: TextInput, y: Labels = None) -> Self:
        """Learns the terms and their weights. Some parameters need the labels `y`."""
        self._fit_texts(texts, y)
        return self

    @takes_x_and_y
    def fit_transform(self, texts: TextInput, y: Labels = None) -> Matrix:
        """`fit` and then `transform`, with the texts read once."""
        source = self._fit_texts(texts, y)
        with thread_limit(self.n_jobs):
            return self._as_output(collect(source).to_scipy(), texts)

    @takes_x_and_y
    def transform(self, texts: TextInput) -> Matrix:
        """A SciPy CSR matrix with a row for each text, and sorted indices."""
        self.require_fitted()
        with thread_limit(self.n_jobs):
            return self._as_output(collect(self.rows(texts)).to_scipy(), texts)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Each column's term. A subword stands in square brackets, with < and > as word edges."""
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
    def tokenize(self, texts: TextInput) -> AnyTokenized:
        """The texts, tokenized once for any number of fits with the same kind of tokens."""

    @abstractmethod
    def learn(self, corpus: AnyTokenized, targets: Targets | None) -> RowSource:
        """Fits this very object, and gives the corpus's rows."""

    def trained(self, corpus: AnyTokenized, targets: Targets | None) -> tuple[Self, RowSource]:
        """A fitted copy, and the corpus's rows."""
        with refitting(vectorizer := clone(self)) as twin:
            source = twin.learn(corpus, targets)
        return vectorizer, source

    def grown(self, corpus: AnyTokenized) -> Self:
        """A copy that also has the corpus's new terms, if it can take any, after the old ones."""
        return self

    @abstractmethod
    def batch(self, texts: TextInput) -> Texts | FieldTexts:
        """The texts in a form that has a length, can be indexed, and is read without a copy."""

    @abstractmethod
    def rows(self, texts: TextInput, evidence: Bytes | None = None) -> RowSource:
        """The texts' rows, made as they are read. That fills in how much is known of each text."""

    @abstractmethod
    def corpus_rows(self, corpus: AnyTokenized, evidence: Bytes | None = None) -> RowSource:
        """`rows` for texts that are already tokenized."""

    def term_names(self, columns: Array) -> list[str]:
        """The terms of these columns. Where fields are apart, a term is named "field: term"."""
        names, maps = np.empty(len(columns), object), self.feature_maps
        is_value = columns < len(self.values_)
        names[is_value] = [self.values_.names[column] for column in columns[is_value]]
        for field, own in self.field_columns.items():
            is_own = (columns >= own.start) & (columns < own.stop)
            terms = maps[field].names(columns[is_own] - own.start)
            names[is_own] = [f"{field}: {term}" for term in terms] if field else terms
        return list(names)

    def fold_subwords(self, fold: Callable[[Rows], bool]) -> None:
        """Offers each known word's subwords [word, column] to a learner's weights for the word.

        If `fold` takes them, scoring need not expand those words any more.
        """

    def fuse(self, interleave: Callable[[Floats], Floats]) -> tuple[Lexicon, Weigher] | None:
        """The kernels from a text to its row, unless there is a step in Python between them.

        They read the term weights where `interleave` puts them: beside the learner's weights.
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
