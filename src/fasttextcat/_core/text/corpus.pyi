import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from fasttextcat._core.text.pairs import PairTable
from fasttextcat._core.text.texts import Texts
from fasttextcat._core.text.word_table import WordTable

def encode(texts: Texts, rules: str, table: WordTable) -> Texts: ...
def renumber(sequences: Texts, numbers: NDArray[np.int32]) -> Texts: ...
def renumber_in_place(sequences: Texts, numbers: NDArray[np.int32]) -> None: ...
def count_texts(sequences: Texts, n_words: int) -> NDArray[np.int32]: ...
def extend_prefixes(prefixes: Texts, sequences: Texts, length: int, table: PairTable) -> Texts: ...
def count_continued(prefixes: Texts, n_ids: int) -> NDArray[np.int64]: ...
def count_ngrams(
    prefixes: Texts,
    sequences: Texts,
    length: int,
    first: int,
    sizes: NDArray[np.int64],
    n_words: int,
    min_texts: int,
) -> NDArray[np.int32]: ...

# Only other kernels use this.
@disjoint_base
class Sequences:
    def __init__(self, n_sequences: int, expected_ids: int) -> None: ...
