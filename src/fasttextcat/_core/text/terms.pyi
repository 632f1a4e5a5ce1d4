from typing import final

import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.arrays import Bytes, Codes
from fasttextcat._core.sparse.rows import RowSource
from fasttextcat._core.text.pairs import PairTable
from fasttextcat._core.text.subwords import SubwordFinder
from fasttextcat._core.text.texts import Texts
from fasttextcat._core.text.word_table import WordTable
from fasttextcat._core.text.words import Words

BREAK: int
STOP: int

@final
class Lexicon:
    rules: str
    n_columns: int
    n_subwords: int
    def __init__(
        self,
        rules: str,
        words: WordTable | tuple[Words, Codes],
        pairs: PairTable,
        longest: int,
        n_columns: int,
        has_stop_words: bool,
        subwords: SubwordFinder | None,
    ) -> None: ...
    def positions(self, texts: Texts, row: int) -> tuple[Codes, NDArray[np.intp]]: ...

@final
class TermCounts(RowSource):
    def __init__(self, lexicon: Lexicon, texts: Texts, evidence: Bytes | None = None) -> None: ...
