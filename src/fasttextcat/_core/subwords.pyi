from typing import final

from fasttextcat._core.rows import Rows
from fasttextcat._core.word_table import WordTable
from fasttextcat._core.words import Words

@final
class SubwordFinder:
    table: WordTable
    def __init__(self, table: WordTable, shortest: int, longest: int) -> None: ...
    def expand(self, words: Words, add: bool = False) -> Rows: ...
