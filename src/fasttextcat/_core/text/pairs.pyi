from typing import final

from fasttextcat._base.arrays import Codes

@final
class PairTable:
    def __init__(self, prefixes: Codes, words: Codes, ids: Codes) -> None: ...
    def find_pairs(self, prefixes: Codes, words: Codes) -> Codes: ...
