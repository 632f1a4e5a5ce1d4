import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.arrays import Bytes, Codes, Floats, Hashes, Offsets
from fasttextcat._core.text.texts import Texts
from fasttextcat._core.text.words import Words

SKETCH_WIDTH: int

def word_hashes(words: Words) -> Hashes: ...
def fingerprints(sequences: Texts, hashes: Hashes) -> Hashes: ...
def sketch(
    sequences: Texts,
    hashes: Hashes,
    length: int,
    is_common: Bytes,
    sketches: NDArray[np.uint32],
    wholes: Hashes,
) -> None: ...
def count_shingles(sequences: Texts, hashes: Hashes, length: int, counts: Bytes) -> None: ...
def near_pairs(sketches: NDArray[np.uint32], entries: Hashes) -> tuple[Codes, Floats]: ...
def join(leaders: Codes, sizes: Offsets, pairs: Codes, most: int) -> None: ...
