"""A learner's outputs are its columns of scores: one a class, but two exclusive classes share one.

That shared output is the second class's score less the first's.
"""

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Floats
from fasttextcat._core.search import shortlists
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import rows_of_ones, true_cells


def count_outputs(n_classes: int, multilabel: bool) -> int:
    return 1 if n_classes == 2 and not multilabel else n_classes


def as_outputs(by_class: Array, n_outputs: int) -> Array:
    """[..., output] from [..., class]."""
    return np.diff(by_class) if by_class.shape[-1] > n_outputs else by_class


def as_class_scores(scores: Array, n_classes: int) -> Array:
    """[row, class] from [row, output]. With a shared output, the first class scores 0."""
    return np.c_[np.zeros_like(scores), scores] if scores.shape[1] < n_classes else scores


def as_decisions(scores: Floats, n_classes: int) -> Floats:
    """The scores as `decision_function` gives them: a shared output is one value a row."""
    return scores[:, 0] if scores.shape[1] < n_classes else scores


def signed_output(code: int, n_classes: int, n_outputs: int) -> tuple[int, int]:
    """The output that speaks of this class, and -1 if it speaks against it, or else 1."""
    return (0, 2 * code - 1) if n_outputs < n_classes else (code, 1)


def best_classes(scores: Floats) -> Codes:
    best = scores[:, 0] > 0 if scores.shape[1] == 1 else scores.argmax(axis=1)
    return best.astype(np.int32)


def best_or_positive(scores: Floats, multilabel: bool) -> Rows:
    """Each row's best class, or its labels that score above 0."""
    if multilabel:
        return true_cells(scores > 0)
    return rows_of_ones(np.ones(len(scores), int), best_classes(scores), max(scores.shape[1], 2))


def top_scores(scores: Floats, k: int) -> tuple[Codes, Floats]:
    """The columns of each row's k highest scores, and those scores. Ties go to the earlier."""
    shape = len(scores), min(k, scores.shape[1])
    columns, best = np.empty(shape, np.int32), np.empty(shape, np.float32)
    shortlists.top_of_scores(np.ascontiguousarray(scores, np.float32), columns, best)
    return columns, best


def log_softmax(scores: Array) -> Array:
    lowered = scores - scores.max(axis=1, keepdims=True)
    return np.subtract(lowered, np.log(np.exp(lowered).sum(axis=1, keepdims=True)), out=lowered)


def sigmoid(log_odds: Array) -> Array:
    """In double precision, and never 0."""
    return 1 / (1 + np.exp(np.clip(-log_odds, -690, 690, dtype=np.float64)))
