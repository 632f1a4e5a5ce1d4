"""Texts to a matrix of weighted terms."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.arrays import Array, Codes, Floats, Labels, Matrix
from fasttextcat._base.estimator import refitting
from fasttextcat._base.parameters import check_choice, check_integer, check_number
from fasttextcat._base.threads import thread_limit
from fasttextcat._core.sparse.rows import RowSource
from fasttextcat._core.text.texts import Texts
from fasttextcat._core.text.tokens import RULES
from fasttextcat._core.text.weighing import NORMS, TFS, Weighed
from fasttextcat._data.matrices import collect
from fasttextcat._data.targets import Targets, as_targets
from fasttextcat._data.texts import Batched, TextInput, as_texts, field_names, text_batches
from fasttextcat._storage.estimator import StoredEstimator
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import InputError, NoTermsError
from fasttextcat.features import recipe, selection, term_weights
from fasttextcat.features.analysis import Analyzer
from fasttextcat.features.candidates import Limits, candidate_terms
from fasttextcat.features.corpus import Corpus, encode
from fasttextcat.features.feature_map import FeatureMap, collected_counts, corpus_counts
from fasttextcat.features.vocabulary import MAX_NGRAM, Vocabulary

if TYPE_CHECKING:
    from sklearn.utils import Tags


_TEXTS_PER_BATCH = 20_000  # of an iterator, which need not fit in memory
_MAX_KEPT_COUNTS = 20_000_000  # a larger corpus is counted twice, so as never to hold two matrices


class Vectorizer(StoredEstimator, stored_as="Vectorizer"):
    """Learns terms and their weights from texts, and gives each text a sparse float32 row."""

    map_: FeatureMap
    fields_: list[str] | None
    n_texts_: int

    def __init__(
        self,
        *,
        ngram_range: tuple[int, int] = (1, 1),
        tf: str = "log",
        term_weight: str | None = "idf",
        norm: str | None = "l2",
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        select: str | None = None,
        stop_words: Iterable[str] | str | None = None,
        stemmer: Mapping[str, str] | str | None = None,
        tokens: str = "unicode",
        subwords: tuple[int, int] | str | None = None,
        ngram_weight: float = 1.0,
        ngram_min_df: int | str = 1,
        strip_html: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.ngram_range = ngram_range
        self.tf = tf
        self.term_weight = term_weight
        self.norm = norm
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.select = select
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.tokens = tokens
        self.subwords = subwords
        self.ngram_weight = ngram_weight
        self.ngram_min_df = ngram_min_df
        self.strip_html = strip_html
        self.n_jobs = n_jobs

    @classmethod
    def recommended(cls, **changes: Any) -> Self:
        """The features of the default classifier, with these changes. Fitting needs labels."""
        return cls(**recipe.PARAMS).set_params(**changes)

    def fit(self, texts: TextInput, y: Labels = None) -> Self:
        self._fit_texts(texts, y)
        return self

    def fit_transform(self, texts: TextInput, y: Labels = None) -> Matrix:
        source = self._fit_texts(texts, y)
        with thread_limit(self.n_jobs):
            return collect(source).to_scipy()

    def transform(self, texts: TextInput) -> Matrix:
        """A SciPy CSR matrix with a row for each text, and sorted indices."""
        with thread_limit(self.n_jobs):
            return collect(self._source(self._prepare(texts))).to_scipy()

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Each column's term. A subword stands in square brackets, with < and > as word edges."""
        self.require_fitted()
        return np.array(self.map_.names(), object)

    @property
    def vocabulary_(self) -> dict[str, int]:
        """Each term's column. The dict is built on each use."""
        return {term: column for column, term in enumerate(self.get_feature_names_out())}

    @property
    def term_weights_(self) -> Floats:
        self.require_fitted()
        return self.map_.weights[: self.map_.n_terms]

    idf_ = term_weights_  # scikit-learn's name

    def _fit_texts(self, texts: TextInput, y: Labels) -> RowSource:
        with refitting(self) as twin:
            corpus, targets = self._encode(texts), None
            if self._needs_labels():
                if y is None:
                    raise InputError(f"{self!r} learns from labels. Call fit(texts, labels).")
                targets = as_targets(y, len(corpus), allow_unlabelled=True)
            return twin._learn(corpus, targets)

    def _encode(self, texts: TextInput | Corpus) -> Corpus:
        """The texts, tokenized once for any number of fits with these parameters."""
        if isinstance(texts, Corpus):
            return texts
        self.check_params()
        analyzer = Analyzer(self.tokens, self.stop_words, self.stemmer, self.strip_html)
        return self._read(texts, analyzer, field_names(texts))

    def _encode_more(self, texts: TextInput) -> Corpus:
        return self._read(texts, self.map_.analyzer, self.fields_)

    def _read(self, texts: TextInput, analyzer: Analyzer, fields: list[str] | None) -> Corpus:
        if isinstance(texts, Iterator):
            texts = Batched(text_batches(texts, _TEXTS_PER_BATCH))
        columns = texts.columns if isinstance(texts, Batched) else [texts]
        batches = (as_texts(column, fields) for column in columns)
        with thread_limit(self.n_jobs):
            return replace(encode(batches, analyzer), fields=fields)

    def _learn(self, corpus: Corpus, targets: Targets | None) -> RowSource:
        """Fits this very object, and gives the corpus's rows."""
        vocabulary, document_frequencies = self._choose_terms(corpus, targets)
        vocabulary = vocabulary.with_subwords(self._subword_range(corpus))
        counts = corpus_counts(vocabulary, corpus)
        if self.term_weight in term_weights.FROM_COUNTS and corpus.n_tokens <= _MAX_KEPT_COUNTS:
            counts = collect(counts, sort=False)
        weights = term_weights.learn(
            self.term_weight, vocabulary, document_frequencies, counts, targets
        )
        self._take_terms(corpus, len(corpus), vocabulary, weights)
        return Weighed(self.map_.weigher, counts)

    def _take_terms(
        self, like: Corpus, n_texts: int, vocabulary: Vocabulary, weights: Floats
    ) -> None:
        """Ends a fit on so many texts, which were read as those of `like` were."""
        self._weigh_ngrams(vocabulary, weights, 0)
        self.map_ = FeatureMap(like.analyzer, vocabulary, weights, self.tf, self.norm)
        self.fields_, self.n_texts_, self._is_fitted = like.fields, n_texts, True

    def _learn_more(self, corpus: Corpus) -> None:
        """Gives the corpus's new terms columns after the old ones, whose weights stay."""
        old, self.n_texts_ = self.map_, self.n_texts_ + len(corpus)
        if self.max_features is None and old.vocabulary.subwords is None:
            found, document_frequencies = candidate_terms(corpus, self._limits(corpus))
            vocabulary, added = old.vocabulary.extended(found)
            fresh = np.full(len(added), 1 if self.term_weight is None else np.median(old.weights))
            if self.term_weight == "idf":
                fresh = term_weights.idf(document_frequencies[added], self.n_texts_)
            weights = np.concatenate([old.weights, fresh], dtype=np.float32)
            self._weigh_ngrams(vocabulary, weights, len(old.weights))
            self.map_ = FeatureMap(old.analyzer, vocabulary, weights, old.tf, old.norm)

    def _prepare(self, texts: TextInput) -> Texts:
        self.require_fitted()
        return self.map_.analyzer.prepare(texts, self.fields_)

    def _source(
        self, texts: Texts | Corpus, evidence: NDArray[np.uint8] | None = None
    ) -> RowSource:
        return self.map_.source(texts, evidence)

    def _choose_terms(self, corpus: Corpus, targets: Targets | None) -> tuple[Vocabulary, Codes]:
        def select(method: str, vocabulary: Vocabulary, n_wanted: int) -> Array:
            counts = collected_counts(vocabulary, corpus, self.tf == "binary")
            return selection.select_terms(method, counts, targets, n_wanted)

        return self._choose_among(*candidate_terms(corpus, self._limits(corpus)), corpus, select)

    def _choose_among(
        self,
        vocabulary: Vocabulary,
        document_frequencies: Codes,
        corpus: Corpus,
        select: Callable[[str, Vocabulary, int], Array],
    ) -> tuple[Vocabulary, Codes]:
        """Orders the candidate terms, and has `select` cut them down to `max_features`."""
        if not vocabulary.n_columns:
            cause = "min_df and max_df leave none" if corpus.n_tokens else "they hold no word"
            raise NoTermsError(f"The {len(corpus):,} text(s) give an empty vocabulary: {cause}.")
        if self.tokens == "sklearn":
            names = vocabulary.names(" ")
            order = np.array(sorted(range(len(names)), key=names.__getitem__))
            vocabulary, document_frequencies = (
                vocabulary.with_terms(order),
                document_frequencies[order],
            )
        if self.max_features is not None and self.max_features < vocabulary.n_columns:
            method = self.select or ("sklearn" if self.tokens == "sklearn" else "frequency")
            kept = select(method, vocabulary, self.max_features)
            vocabulary, document_frequencies = (
                vocabulary.with_terms(kept),
                document_frequencies[kept],
            )
        return vocabulary, document_frequencies

    def _limits(self, corpus: Corpus) -> Limits:
        digits = 20 if self.tokens == "sklearn" else 6  # 0.07 of 100 is a little over 7 in floats
        low, high = (
            float(limit) if isinstance(limit, Integral) else round(limit * len(corpus), digits)
            for limit in (self.min_df, self.max_df)
        )
        ngram_limits: tuple[Any, int | None] = self.ngram_min_df, None
        if self.ngram_min_df == "auto":
            ngram_limits = recipe.ngram_limits(corpus)
        return Limits(self.ngram_range, int(np.ceil(low)), high, *ngram_limits)

    def _subword_range(self, corpus: Corpus) -> tuple[int, int] | None:
        if isinstance(self.subwords, str):
            return recipe.subword_range(corpus)
        return self.subwords and (int(self.subwords[0]), int(self.subwords[1]))

    def _weigh_ngrams(self, vocabulary: Vocabulary, weights: Floats, first: int) -> None:
        if self.ngram_weight != 1:
            phrases = np.flatnonzero(vocabulary.is_phrase())
            weights[phrases[phrases >= first]] *= self.ngram_weight

    def _needs_labels(self) -> bool:
        selects_by_class = self.select not in (None, "frequency")
        return selects_by_class or self.term_weight in term_weights.FROM_LABELS

    def check_params(self) -> None:
        _check_range("ngram_range", self.ngram_range, MAX_NGRAM)
        check_choice("tf", self.tf, TFS)
        check_choice("term_weight", self.term_weight, (None, "idf", *term_weights.FROM_COUNTS))
        check_choice("norm", self.norm, NORMS)
        check_choice("tokens", self.tokens, RULES)
        check_choice("select", self.select, (None, *selection.METHODS))
        check_choice("strip_html", self.strip_html, (True, False))
        check_number("ngram_weight", self.ngram_weight, 0, 1e6)
        for name, limit in ("min_df", self.min_df), ("max_df", self.max_df):
            check_number(name, limit, 0, 2**31 - 1 if isinstance(limit, Integral) else 1)
        if self.max_features is not None or self.select is not None:
            check_integer("max_features (the number of terms to select)", self.max_features, 1)
        if self.ngram_min_df != "auto":
            check_integer("ngram_min_df", self.ngram_min_df, 1, 2**31 - 1)
        if self.subwords is not None and self.subwords != "auto":
            _check_range("subwords", self.subwords, 8)
        if isinstance(self.stop_words, Iterator):
            raise InputError("stop_words is an iterator, which one fit would use up. Give a list.")
        if not isinstance(self.stemmer, str | Mapping | None):
            raise InputError(f"stemmer must be a language or a dict, not {self.stemmer!r}.")

    def fitted_state(self) -> StateDict:
        return {"map": self.map_, "fields": self.fields_, "n_texts": self.n_texts_}

    def restore_fitted(self, state: State) -> None:
        self.map_, self.n_texts_ = state.get("map", FeatureMap), state.integer("n_texts", 0, 2**40)
        self.fields_ = state.items("fields", str) if state.has("fields") else None

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=[])
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _check_range(name: str, value: Any, highest: int) -> None:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise InputError(f"{name} must be a pair (shortest, longest), not {value!r}.")
    check_integer(f"{name}[0]", value[0], 1, highest)
    check_integer(f"{name}[1]", value[1], value[0], highest)
