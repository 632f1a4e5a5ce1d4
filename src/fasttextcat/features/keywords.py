"""A vocabulary that the user lists."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fasttextcat._base.arrays import Codes
from fasttextcat._base.estimator import Params
from fasttextcat._data.matrices import collect
from fasttextcat._data.targets import Targets
from fasttextcat.errors import InputError
from fasttextcat.features.analysis import Analyzer
from fasttextcat.features.candidates import Limits, candidate_terms
from fasttextcat.features.chains import ngram_links
from fasttextcat.features.corpus import Tokenized, encode
from fasttextcat.features.counting import Counted, Counter
from fasttextcat.features.feature_map import corpus_counts
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.features.vocabulary import MAX_NGRAM, Vocabulary

_PRESENCE: Params = {
    "tf": "binary",
    "term_weight": None,
    "norm": None,
    "subwords": None,
    "ngram_weight": 1.0,
}


class KeywordVectorizer(Vectorizer, stored_as="KeywordVectorizer"):
    """A text's row has a 1 for each of these words and phrases in it. The texts teach nothing."""

    takes_values = False

    def __init__(self, keywords: Sequence[str], **params: Any) -> None:
        super().__init__(**params | _PRESENCE)
        self.keywords = keywords

    @classmethod
    def default_params(cls) -> Params:  # type: ignore[override]
        return Vectorizer.default_params() | {"keywords": None}

    def keyword_columns(self) -> Codes:
        """Each keyword's column. Keywords that fold to the same tokens share one."""
        return self._find(self.map_.vocabulary, self._encoded(self.map_.analyzer))

    def _choose_terms(
        self, counter: Counter[Counted], targets: Targets | None
    ) -> tuple[Vocabulary, Codes]:
        phrases = self._encoded(counter.sample.analyzer)
        longest = int(phrases.sequences.sizes.max())
        parts = candidate_terms(phrases, Limits((1, longest), 1, np.inf, 1))[0]
        columns = np.unique(self._find(parts, phrases))
        return parts.with_terms(columns), np.ones(len(columns), np.int32)

    def _encoded(self, analyzer: Analyzer) -> Tokenized:
        phrases = encode([list(self.keywords)], analyzer)
        for keyword, size in zip(self.keywords, phrases.sequences.sizes.tolist(), strict=True):
            if not 0 < size <= MAX_NGRAM:
                raise InputError(
                    f"The keyword {keyword!r:.80} has {size} tokens, and needs 1 to {MAX_NGRAM}. "
                    "Stop words do not count, nor does punctuation unless the vectorizer has "
                    "tokens='punctuation'."
                )
        return phrases

    @staticmethod
    def _find(vocabulary: Vocabulary, phrases: Tokenized) -> Codes:
        """Among the terms in a phrase, the one that is as long as the phrase."""
        rows = collect(corpus_counts(vocabulary, phrases))
        lengths = ngram_links(vocabulary)[rows.indices, 0]
        return np.asarray(rows.indices[lengths == phrases.sequences.sizes[rows.row_numbers()]])
