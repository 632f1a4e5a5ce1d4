from typing import final

import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.arrays import Codes, Floats
from fasttextcat._core.text.word_table import WordTable
from fasttextcat._core.text.words import Words

MAX_NGRAM: int

@final
class Embedding:
    def __init__(
        self,
        dictionary: WordTable,
        table: Floats,
        vectors: Floats,
        words: Codes,
        kept: NDArray[np.uint64] | None,
        ranks: NDArray[np.uint32] | None,
        *,
        n_words: int,
        end: int,
        n_buckets: int,
        shortest: int,
        longest: int,
        word_ngrams: int,
        cache_bytes: int,
    ) -> None: ...
    def sum_words(self, listed: Words, vectors: Floats, words: Codes) -> None: ...
