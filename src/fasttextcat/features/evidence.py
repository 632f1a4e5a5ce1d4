"""How much of a text a model knows, as the byte that the kernels note when they read it."""

import numpy as np

from fasttextcat._base.arrays import Bytes

ENOUGH, EMPTY, NOTHING_KNOWN = 0, 1, 2
SIZE_STEP = 4


def kinds_of(evidence: Bytes) -> Bytes:
    """ENOUGH, EMPTY (no word) or NOTHING_KNOWN (words, but no known one)."""
    return evidence % np.uint8(SIZE_STEP)


def sizes_of(evidence: Bytes) -> Bytes:
    """The bit length of the number of known tokens: 0, 1, then 2 for two or three, and so on."""
    return evidence // np.uint8(SIZE_STEP)


def of_fields(by_field: Bytes) -> Bytes:
    """A text's evidence from that of its fields [field, text]. One field can be enough."""
    kinds = kinds_of(by_field)
    evidence: Bytes = kinds.max(axis=0) * kinds.all(axis=0)
    return evidence + np.uint8(SIZE_STEP) * sizes_of(by_field).max(axis=0)
