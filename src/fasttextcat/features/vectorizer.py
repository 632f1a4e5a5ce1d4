"""Texts to a matrix of weighted terms."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Literal, Self

import numpy as np

from fasttextcat._base.arrays import Bytes, Codes, Floats
from fasttextcat._base.estimator import twin_of
from fasttextcat._base.parameters import check_choice, check_integer, check_number
from fasttextcat._base.threads import thread_limit
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._core.text.terms import Lexicon
from fasttextcat._core.text.texts import Texts
from fasttextcat._core.text.tokens import RULES
from fasttextcat._core.text.weighing import NORMS, TFS, Weighed, Weigher
from fasttextcat._data.cells import Values, stack_values
from fasttextcat._data.labels import UNLABELLED
from fasttextcat._data.targets import Targets
from fasttextcat._data.texts import (
    AnyTexts,
    Batched,
    FieldTexts,
    TextInput,
    as_field_texts,
    as_texts,
    as_training_texts,
    has_fields,
    named_columns,
    text_batches,
    text_fields,
)
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import InputError, NoTermsError
from fasttextcat.features import recipe, selection, term_weights
from fasttextcat.features.analysis import Analyzer
from fasttextcat.features.base import BaseVectorizer
from fasttextcat.features.candidates import Limits, candidate_terms
from fasttextcat.features.corpus import AnyTokenized, Tokenized, encode
from fasttextcat.features.counting import Counted, Counter, LocalCounter
from fasttextcat.features.feature_map import FeatureMap, corpus_counts
from fasttextcat.features.recipe import Size
from fasttextcat.features.values import ValueMap
from fasttextcat.features.vocabulary import MAX_NGRAM, Vocabulary

_TEXTS_PER_BATCH = 20_000  # of an iterator, which need not fit in memory


class Vectorizer(BaseVectorizer, stored_as="Vectorizer"):
    """Learns terms and their weights from texts, and gives each text a sparse float32 row.

    `tf="raw", term_weight=None, norm=None` gives plain counts. Everything is saved with the model,
    except the stemmer's code.

    Parameters
    ----------
    ngram_range : (int, int), default=(1, 1)
        The shortest and longest runs of tokens that are terms, up to 16.
    tf : {"log", "raw", "binary"}, default="log"
        A term's value in a text: `1 + log(count)`, the count itself, or 1.
    term_weight : {"idf", "entropy", "redundancy", "nb", None}, default="idf"
        A factor on each term, for N texts. "entropy" and "nb" need labels.

        - "idf": `1 + log((1 + N) / (1 + df))`, as in scikit-learn.
        - "redundancy": `log N` less the entropy of its occurrences over the texts (Leopold and
          Kindermann, 2002).
        - "entropy": `sqrt(idf * (0.03 + 0.97 * (1 - H / log K)))`, where H is the entropy of its
          class-balanced text counts over the K classes, smoothed by half a text. Where texts have
          over 100 distinct terms and there are no subwords, idf has the power 0.3 in place of 0.5.
        - "nb": the size of the naive Bayes log-count ratio (Wang and Manning, 2012). With more than
          two classes, the largest among the classes that hold it.
    norm : {"l2", "l1", None}, default="l2"
        The norm by which each row is scaled to length 1.
    min_df : int or float, default=1
        The fewest texts that must hold a term: a count, or a share if it is a float. A word that
        this drops is absent from the model file, also as part of an n-gram or a subword.
    max_df : int or float, default=1.0
        The most texts that may hold a term: a count, or a share if it is a float.
    max_features : int, optional
        How many terms to keep. By default, all.
    select : str, optional
        Which `max_features` terms to keep. All but "frequency", the default, need labels.

        - "frequency": those with the most occurrences.
        - "chi2": those with the highest chi-squared against the classes.
        - "mutual_information": those with the most information between a text's class and its
          holding the term.
        - "occurrence_information": those with the most information between an occurrence's class
          and its being the term.
        - "greedy": one at a time, the best fit to what the earlier ones leave unexplained, so that
          repeats of one fact are passed over.
    stop_words : "english" or list of str, optional
        Words to drop before n-grams are formed. The "english" list keeps negations.
    stemmer : str or dict, optional
        A Snowball language such as "german", which needs the `stem` extra, or a dict from words to
        lemmas. It runs in Python, once for each distinct word of a batch, and slows scoring.
    tokens : {"unicode", "punctuation", "characters", "sklearn"}, default="unicode"
        How a text is split. A text given as a list of strings is taken as it is.

        - "unicode": as `tokenize` splits it.
        - "punctuation": those tokens, and each run of punctuation, such as `?!` or `:)`.
        - "characters": each folded character, with one space for a run of white space. Set
          `ngram_range` too.
        - "sklearn": scikit-learn's terms, in its order.
    subwords : (int, int) or "auto", optional
        The shortest and longest runs of characters, up to 8, that each word adds to its row. They
        let a model read inflections and typos that it has not seen. "auto" gives short texts (a
        mean of up to 50 tokens) runs of 3 to 4, if the corpus has up to 2,000,000 tokens. It gives
        longer texts runs of 4, up to 1,000,000 tokens. Larger corpora get none.
    ngram_weight : float, default=1.0
        A factor on n-grams. Two ideographs are most often one word, and keep their full weight.
    ngram_min_df : int or "auto", default=1
        A further `min_df` for n-grams alone. For short texts, "auto" is 1 if the corpus has up to
        500,000 tokens, and otherwise 2. For longer texts it is 3. It keeps at most the 1,000,000
        commonest n-grams.
    strip_html : bool, default=False
        Whether to drop tags, comments, scripts and styles, and decode entities. It runs in Python,
        and slows scoring.
    n_jobs : int, optional
        The most threads to use. By default, every CPU.

    Attributes
    ----------
    fields_ : list of str or None
        The columns that it reads, if it learned from a table.
    n_texts_ : int
        The number of texts that it learned from.

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> vectorizer = ftc.Vectorizer(tf="raw", term_weight=None, norm=None)
    >>> X = vectorizer.fit_transform(["late late parcel", "late invoice", "late parcel"])
    >>> vectorizer.get_feature_names_out().tolist()
    ['late', 'parcel', 'invoice']
    >>> X.toarray().tolist()
    [[2.0, 1.0, 0.0], [1.0, 0.0, 1.0], [1.0, 1.0, 0.0]]
    """

    map_: FeatureMap

    takes_values = True

    def __init__(
        self,
        *,
        ngram_range: tuple[int, int] = (1, 1),
        tf: Literal["log", "raw", "binary"] = "log",
        term_weight: Literal["idf", "entropy", "redundancy", "nb"] | None = "idf",
        norm: Literal["l2", "l1"] | None = "l2",
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        select: Literal[
            "frequency", "chi2", "mutual_information", "occurrence_information", "greedy"
        ]
        | None = None,
        stop_words: Literal["english"] | Iterable[str] | None = None,
        stemmer: Mapping[str, str] | str | None = None,
        tokens: Literal["unicode", "punctuation", "characters", "sklearn"] = "unicode",
        subwords: tuple[int, int] | Literal["auto"] | None = None,
        ngram_weight: float = 1.0,
        ngram_min_df: int | Literal["auto"] = 1,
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
    def recommended(cls, **changes: object) -> Self:
        """Return the vectorizer of the default classifier. Fitting it needs labels.

        It has words and punctuation, pairs at weight 0.65, log tf, the "entropy" weight, and "auto"
        for `ngram_min_df` and `subwords`.

        Parameters
        ----------
        **changes : object
            Parameters of `Vectorizer` to set otherwise.

        Returns
        -------
        Vectorizer
        """
        return cls(**recipe.PARAMS).set_params(**changes)

    @property
    def feature_maps(self) -> dict[str, FeatureMap]:
        return {"": self.map_}

    @property
    def needs_labels(self) -> bool:
        selects_by_class = self.select not in (None, "frequency")
        return selects_by_class or self.term_weight in term_weights.FROM_LABELS

    def tokenize(self, texts: AnyTexts) -> Tokenized:
        if not self.is_fitted:
            self.check_params()
            texts = as_training_texts(texts, self.takes_values)
        if isinstance(texts, Iterator):
            texts = Batched(text_batches(texts, _TEXTS_PER_BATCH))
        columns = iter(texts.columns if isinstance(texts, Batched) else [texts])
        if self.is_fitted:
            columns = map(self.batch, columns)
            analyzer, fields = self.map_.analyzer, self._text_fields
        else:
            fields = text_fields(texts)
            params = self.tokens, self.stop_words, self.stemmer, self.strip_html
            analyzer = Analyzer(*params, breaks_fields=len(fields or ()) > 1)
        values: defaultdict[str, list[Values]] = defaultdict(list)

        def joined(batch: TextInput) -> Texts:
            if has_fields(batch):
                batch = as_field_texts(batch)
                for name, column in batch.values.items():
                    values[name].append(column)
            return as_texts(batch, fields, analyzer.separator)

        with thread_limit(self.n_jobs):
            corpus = encode(map(joined, columns), analyzer)
        stacked = {name: stack_values(parts) for name, parts in values.items()}
        return replace(corpus, fields=fields, values=stacked if self.takes_values else {})

    def learn(self, corpus: AnyTokenized, targets: Targets | None) -> RowSource:
        counts = self.learn_terms(LocalCounter(corpus := corpus.parts[0]), targets)
        if corpus.values:
            codes = np.full(len(corpus), UNLABELLED, np.int32) if targets is None else targets.codes
            weight = 1.0 if self.norm is None else recipe.VALUE_WEIGHT
            self.values_ = ValueMap.learn(corpus.values, codes, weight)
            self.fields_ = [*(corpus.fields or ()), *corpus.values]
        return self.values_.beside(Weighed(self.map_.weigher, counts.source), corpus.values, None)

    def learn_terms(self, counter: Counter[Counted], targets: Targets | None) -> Counted:
        """Fit this very object from a counter of its texts.

        Parameters
        ----------
        counter : Counter
            Counts terms in the texts, here or on a cluster.
        targets : Targets or None
            The texts' classes, if they have any.

        Returns
        -------
        TermCounts
            The counts of the terms that were chosen.
        """
        n_texts = len(counter.corpus)
        vocabulary, frequencies = self._choose_terms(counter, targets)
        subwords, is_ngram = self._subword_range(counter.corpus), vocabulary.is_ngram()
        is_free = isinstance(self.subwords, str) and self.ngram_min_df == "auto"
        if is_free and recipe.are_words_scattered(counter.corpus, frequencies[~is_ngram]):
            least = np.where(is_ngram, recipe.LEAST_NGRAM_TEXTS, recipe.LEAST_WORD_TEXTS)
            kept, subwords = np.flatnonzero(frequencies >= least), recipe.SHORT_SUBWORDS
            vocabulary, frequencies = vocabulary.with_terms(kept), frequencies[kept]
        vocabulary = vocabulary.with_subwords(subwords)
        counts = counter.counts(vocabulary)
        weights = term_weights.learn(
            self.term_weight, vocabulary, frequencies, n_texts, counts, targets
        )
        self._weigh_ngrams(vocabulary, weights, 0)
        self.map_ = FeatureMap(counter.sample.analyzer, vocabulary, weights, self.tf, self.norm)
        self.fields_, self.n_texts_ = counter.sample.fields, n_texts
        return counts

    def grown(self, corpus: AnyTokenized) -> Self:
        grown, old = twin_of(self), self.map_
        grown.n_texts_ += len(corpus)
        if self.max_features is None and old.vocabulary.subwords is None:
            found, frequencies = candidate_terms(corpus.parts[0], self._limits(corpus))
            vocabulary, added = old.vocabulary.extended(found)
            fresh = np.full(len(added), 1 if self.term_weight is None else np.median(old.weights))
            if self.term_weight == "idf":
                fresh = term_weights.idf(frequencies[added], grown.n_texts_)
            weights = np.concatenate([old.weights, fresh], dtype=np.float32)
            self._weigh_ngrams(vocabulary, weights, len(old.weights))
            grown.map_ = FeatureMap(old.analyzer, vocabulary, weights, old.tf, old.norm)
        return grown

    def batch(self, texts: AnyTexts) -> Texts | FieldTexts:
        if not self.values_.terms:
            is_apart = self.map_.analyzer.breaks_fields and has_fields(texts, self.fields_)
            return (
                as_field_texts(texts, self.fields_) if is_apart else as_texts(texts, self.fields_)
            )
        texts = list(texts) if isinstance(texts, Iterator) else texts
        if type(texts) is list and not texts:
            texts = dict.fromkeys(self.fields_ or (), ())
        if not has_fields(texts, self.fields_):
            raise InputError(
                f"This model reads the columns {self.fields_}, not texts alone. Pass a table or "
                "records that have them all, or give a command a file."
            )
        columns = named_columns(texts, self.fields_)
        terms = self.values_.terms.items()
        return FieldTexts(columns | {name: own.read(columns[name], name) for name, own in terms})

    def rows(self, texts: AnyTexts, evidence: Bytes | None = None) -> RowSource:
        batch = self.batch(texts)
        words = self.map_.source(self.map_.analyzer.prepare(batch), evidence)
        return (
            words
            if isinstance(batch, Texts)
            else self.values_.beside(words, batch.values, evidence)
        )

    def corpus_rows(self, corpus: AnyTokenized, evidence: Bytes | None = None) -> RowSource:
        counts = corpus_counts(self.map_.vocabulary, corpus.parts[0], evidence)
        words = Weighed(self.map_.weigher, counts)
        return self.values_.beside(words, corpus.parts[0].values, evidence)

    def fold_subwords(self, fold: Callable[[Rows], bool]) -> None:
        features, first = self.map_, np.int32(len(self.values_))
        if (expansions := features.vocabulary.expansions) is not None:
            pieces = expansions.indices + np.int32(features.vocabulary.n_columns)
            shares = expansions.data * features.weights[pieces]
            starts = np.pad(expansions.indptr, (len(self.values_), 0))
            if fold(Rows(starts, pieces + first, shares, self.n_terms_)):
                self.map_ = features.with_weights(features.weights, folded=True)

    def fuse(self, interleave: Callable[[Floats], Floats]) -> tuple[Lexicon, Weigher] | None:
        if self.map_.analyzer.changes_words or self.map_.analyzer.strips_html:
            return None
        weights = interleave(np.concatenate([self.values_.weights, self.map_.weights]))
        self.map_ = self.map_.with_weights(weights[len(self.values_) :])
        return None if self.values_.terms else (self.map_.lexicon(), self.map_.weigher)

    @property
    def _text_fields(self) -> list[str] | None:
        return self.fields_ and [name for name in self.fields_ if name not in self.values_.terms]

    def _choose_terms(
        self, counter: Counter[Counted], targets: Targets | None
    ) -> tuple[Vocabulary, Codes]:
        """The terms in their order, cut down to `max_features`, and their document frequencies."""
        corpus = counter.corpus
        vocabulary, frequencies = counter.candidates(self._limits(corpus))
        if not vocabulary.n_columns:
            cause = "min_df and max_df leave none" if corpus.n_tokens else "they hold no word"
            raise NoTermsError(f"The {len(corpus):,} text(s) give an empty vocabulary: {cause}.")
        if self.tokens == "sklearn":
            names = vocabulary.names(" ")
            order = np.array(sorted(range(len(names)), key=names.__getitem__))
            vocabulary, frequencies = vocabulary.with_terms(order), frequencies[order]
        if self.max_features is not None and self.max_features < vocabulary.n_columns:
            method = self.select or ("sklearn" if self.tokens == "sklearn" else "frequency")
            counts = counter.counts(vocabulary, self.tf == "binary")
            kept = selection.select_terms(method, counts, targets, self.max_features)
            vocabulary, frequencies = vocabulary.with_terms(kept), frequencies[kept]
        return vocabulary, frequencies

    def _limits(self, corpus: Size) -> Limits:
        digits = 20 if self.tokens == "sklearn" else 6  # 0.07 of 100 is a little over 7 in floats
        low, high = (
            float(limit) if isinstance(limit, Integral) else round(limit * len(corpus), digits)
            for limit in (self.min_df, self.max_df)
        )
        least = self.ngram_min_df
        ngram_limits = recipe.ngram_limits(corpus) if isinstance(least, str) else (least, None)
        return Limits(self.ngram_range, int(np.ceil(low)), high, *ngram_limits)

    def _subword_range(self, corpus: Size) -> tuple[int, int] | None:
        if isinstance(self.subwords, str):
            return recipe.subword_range(corpus)
        return self.subwords and (int(self.subwords[0]), int(self.subwords[1]))

    def _weigh_ngrams(self, vocabulary: Vocabulary, weights: Floats, first: int) -> None:
        if self.ngram_weight != 1:
            phrases = np.flatnonzero(vocabulary.is_phrase())
            weights[phrases[phrases >= first]] *= self.ngram_weight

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
        values = {"values": self.values_} if self.values_.terms else {}
        return {"map": self.map_, "fields": self.fields_, "n_texts": self.n_texts_, **values}

    def restore_fitted(self, state: State) -> None:
        self.map_, self.n_texts_ = state.get("map", FeatureMap), state.integer("n_texts", 0, 2**40)
        self.fields_ = state.items("fields", str) if state.has("fields") else None
        if state.has("values"):
            self.values_ = state.get("values", ValueMap)
            state.require(set(self.value_fields) < set(self.fields_ or ()), "a column is unknown")


def _check_range(name: str, value: object, highest: int) -> None:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise InputError(f"{name} must be a pair (shortest, longest), not {value!r}.")
    check_integer(f"{name}[0]", value[0], 1, highest)
    check_integer(f"{name}[1]", value[1], value[0], highest)
