from typing import final

import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.sparse.rows import RowReader, RowSource
from fasttextcat._core.text.pairs import PairTable
from fasttextcat._core.text.subwords import SubwordFinder
from fasttextcat._core.text.texts import Texts
from fasttextcat._core.text.word_table import WordTable
from fasttextcat._core.text.words import Words

STOP: int

@final
class Lexicon:
    rules: str
    n_columns: int
    n_subwords: int
    def __init__(
        self,
        rules: str,
        words: WordTable | tuple[Words, NDArray[np.int32]],
        pairs: PairTable,
        longest: int,
        n_columns: int,
        has_stop_words: bool,
        subwords: SubwordFinder | None,
    ) -> None: ...
    def positions(self, texts: Texts, row: int) -> tuple[NDArray[np.int32], NDArray[np.intp]]: ...

@final
class TermCounts(RowSource):
    def __init__(
        self, lexicon: Lexicon, texts: Texts, evidence: NDArray[np.uint8] | None = None
    ) -> None: ...

# Only other kernels use this.
@final
class Counter(RowReader):
    def __init__(self, lexicon: Lexicon) -> None: ...
