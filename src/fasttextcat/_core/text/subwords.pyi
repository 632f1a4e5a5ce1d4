from typing import final

from fasttextcat._core.sparse.rows import Rows
from fasttextcat._core.text.word_table import WordTable
from fasttextcat._core.text.words import Words

@final
class SubwordFinder:
    table: WordTable
    def __init__(self, table: WordTable, shortest: int, longest: int) -> None: ...
    def expand(self, words: Words, add: bool = False) -> Rows: ...
