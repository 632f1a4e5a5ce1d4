"""Which class gets which codeword, from how alike the classes are."""

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Mask, Matrix
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import at_unit_length
from fasttextcat._data.targets import Targets
from fasttextcat.learners.stores.weights import weights_from_columns
from fasttextcat.multiclass.codes import signs_of
from fasttextcat.multiclass.held_out import HeldOutAnswers

Similarities = Matrix  # a symmetric SciPy matrix [class, class] with an empty diagonal

_NEIGHBOURS = 10
_CLASSES_PER_BATCH = 256
_PARTNERS = 256  # the swaps that are weighed for a class at a time
_MAX_TURNS = 30_000
_MAX_SWEEPS = 20


def confusion_similarities(folds: HeldOutAnswers) -> Similarities:
    """How often the learner takes one class for the other."""
    truth, answers = folds.answered, folds.best_classes()
    return _symmetric(truth.codes, answers, truth.sample_weight, truth.n_classes)


def distribution_similarities(rows: Rows, targets: Targets) -> Similarities:
    """How little of the spread of two classes' rows lies between the classes, not within them.

    Each class keeps its nearest classes, by how much nearer they are than its average.
    """
    centres, spreads = class_centres(rows, targets)
    n_classes, squares = targets.n_classes, csr.row_sums(centres, squared=True)
    products = weights_from_columns(centres, np.zeros(n_classes))
    n_kept = min(_NEIGHBOURS, n_classes - 1)
    neighbours, values = np.empty((n_classes, n_kept), np.int64), np.empty((n_classes, n_kept))
    for first in range(0, n_classes, _CLASSES_PER_BATCH):
        own = np.arange(first, min(first + _CLASSES_PER_BATCH, n_classes))
        between = squares[own, None] + squares - 2 * products.scores(centres.take(own))
        within = spreads[own, None] + spreads + 1e-3  # classes of one row have no spread
        alike = within / (within + between.clip(0))
        alike[own - first, own] = 0
        alike -= alike.sum(axis=1, keepdims=True) / (n_classes - 1)
        neighbours[own] = np.argpartition(-alike, n_kept - 1, axis=1)[:, :n_kept]
        values[own] = np.take_along_axis(alike, neighbours[own], axis=1).clip(0)
    owners = np.arange(n_classes).repeat(n_kept)
    return _symmetric(owners, neighbours.ravel(), values.ravel(), n_classes)


def class_centres(rows: Rows, targets: Targets) -> tuple[Rows, Array]:
    """The mean of each class's rows at unit length, and their mean squared distance from it."""
    sums = targets.class_sums(at_unit_length(rows))
    centres = sums.with_data(sums.data / targets.class_totals().clip(1e-30)[sums.row_numbers()])
    return centres, (1 - csr.row_sums(centres, squared=True)).clip(0)


def assign(book: Mask, pull: Similarities, rng: np.random.Generator) -> Mask:
    """The book's rows, swapped while that raises sum(pull[i, j] * agreement of i's and j's words).

    A positive pull brings two classes' codewords together, and a negative one drives them apart.
    """
    n_classes, n_bits = book.shape
    words = signs_of(book).astype(np.float32)
    wishes = (pull @ words).astype(np.float32)  # a class gains its wish times its codeword
    least_gain = 1e-4 * abs(pull).sum() / n_classes
    for _ in range(min(_MAX_SWEEPS, _MAX_TURNS // n_classes) or 1):
        settled = True
        for one in rng.permutation(n_classes):
            threads.stop_if_cancelled()
            others = rng.choice(n_classes, min(n_classes, _PARTNERS), replace=False)
            moves = words[others] - words[one]
            gains = np.einsum("ij,ij->i", wishes[one] - wishes[others], moves)
            # A swap leaves the pair's own distance as it was.
            mutual = np.zeros(n_classes, np.float32)
            friends, strengths = _row(pull, one)
            mutual[friends] = strengths
            gains -= mutual[others] * 2 * (n_bits - np.einsum("ij,j->i", words[others], words[one]))
            if gains[best := gains.argmax()] > least_gain:
                for mover, move in (one, moves[best]), (others[best], -moves[best]):
                    friends, strengths = _row(pull, mover)
                    wishes[friends] += strengths[:, None] * move
                    words[mover] += move
                settled = False
        if settled:
            break
    return words > 0


def _row(matrix: Similarities, row: int) -> tuple[Array, Array]:
    span = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return matrix.indices[span], matrix.data[span]


def _symmetric(first: Array, second: Array, values: Array, n_classes: int) -> Similarities:
    from scipy.sparse import csr_array

    shape = n_classes, n_classes
    matrix = csr_array((values * (first != second), (first, second)), shape=shape)
    return (matrix + matrix.T).tocsr()
