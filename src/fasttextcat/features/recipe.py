"""The default features, and the rules that fit them to a corpus's size.

They were chosen by cross-validation on the training parts of fourteen corpora.
"""

from typing import Protocol

import numpy as np

from fasttextcat._base.arrays import Codes
from fasttextcat._base.estimator import Params

PARAMS: Params = {
    "tokens": "punctuation",
    "ngram_range": (1, 2),
    "ngram_weight": 0.65,  # at full weight, pairs drown the words of a small corpus
    "ngram_min_df": "auto",
    "term_weight": "entropy",
    "subwords": "auto",
}

VALUE_WEIGHT = 0.5  # of a category or a bin, beside words whose row has a length of 1

# For scattered words: the subwords' lengths, and the fewest texts for a word and for an n-gram.
SHORT_SUBWORDS, LEAST_WORD_TEXTS, LEAST_NGRAM_TEXTS = (2, 4), 3, 5

_MANY_LONE_WORDS, _LONE_SHARE, _MAX_SCATTERED_TOKENS = 100_000, 0.1, 16_000_000
_SHORT_TEXT = 50  # tokens
_MAX_NGRAMS = 1_000_000


class Size(Protocol):
    def __len__(self) -> int: ...

    @property
    def n_tokens(self) -> int: ...


def ngram_limits(corpus: Size) -> tuple[int, int]:
    """The fewest texts that must hold an n-gram, and the most n-grams to keep.

    A rare n-gram is a fair share of what a short text says, and noise in a long one.
    """
    if not _has_short_texts(corpus):
        return 3, _MAX_NGRAMS
    return 1 if corpus.n_tokens <= 500_000 else 2, _MAX_NGRAMS


def subword_range(corpus: Size) -> tuple[int, int] | None:
    """Subwords help where most words are seen rarely, and multiply the cost of training."""
    lengths, most_tokens = ((3, 4), 2_000_000) if _has_short_texts(corpus) else ((4, 4), 1_000_000)
    return lengths if corpus.n_tokens <= most_tokens else None


def are_words_scattered(corpus: Size, word_frequencies: Codes) -> bool:
    """Whether short texts keep bringing new words, even in a large corpus: as in many languages.

    Short subwords then tell more than words or n-grams that are hardly ever seen again.
    """
    n_lone = int(np.count_nonzero(word_frequencies == 1))
    are_many = n_lone >= max(_MANY_LONE_WORDS, _LONE_SHARE * int(word_frequencies.sum()))
    return are_many and _has_short_texts(corpus) and corpus.n_tokens <= _MAX_SCATTERED_TOKENS


def _has_short_texts(corpus: Size) -> bool:
    return corpus.n_tokens <= _SHORT_TEXT * len(corpus)
