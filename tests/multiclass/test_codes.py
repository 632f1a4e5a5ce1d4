import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import fasttextcat as ftc
from fasttextcat._core.search import hamming
from fasttextcat.multiclass import codes
from fasttextcat.multiclass.assignment import assign


def book_of(kind, n_classes, n_bits):
    return codes.make_book(kind, n_classes, n_bits, np.random.default_rng(0))


@pytest.mark.parametrize("kind", ["bch", "random"])
@pytest.mark.parametrize("n_classes", [2, 3, 4, 7, 8, 9, 20, 150])
@pytest.mark.parametrize("n_bits", [8, 15, 40, 63, 255, 1100])
def test_codewords_differ_and_every_column_is_a_new_split(kind, n_classes, n_bits):
    book = book_of(kind, n_classes, n_bits)
    assert book.shape == (n_classes, min(n_bits, 2 ** (n_classes - 1) - 1))
    splits = {frozenset(np.flatnonzero(column != column[0])) for column in book.T}
    assert len(splits - {frozenset()}) == book.shape[1]
    assert hamming.Book(book).min_distance() == pdist(book, "cityblock").min() > 0


@pytest.mark.parametrize(
    ("length", "dimension", "distance"),
    [
        (15, 5, 7),
        (15, 7, 5),
        (15, 11, 3),
        (31, 6, 15),
        (31, 11, 11),
        (63, 6, 32),
        (63, 7, 31),
        (63, 10, 27),
        (63, 13, 23),
        (127, 8, 63),
        (127, 13, 55),
        (255, 9, 127),
        (255, 13, 119),
    ],
)
def test_bch_codes_reach_their_designed_distance(length, dimension, distance):
    assert hamming.Book(book_of("bch", 2**dimension, length)).min_distance() >= distance


def test_the_exhaustive_code_of_five_classes_has_15_bits_at_distance_8():
    book = book_of("exhaustive", 5, 3)
    assert book.shape == (5, 15)
    assert set(pdist(book, "cityblock")) == {8}


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([[0, 1], [1, 0]], "a row for each of the 3"),
        ([[0, 1], [1, 0], [1, 0]], "gives 'c' another"),
        ([[0, 1, 1], [1, 0, 1], [0, 0, 1]], "Column 2"),
        ([[0, 1, 1], [1, 0, 0], [0, 0, 1]], "Column 2"),
        ([[0, 1], [1, -1], [1, 1]], "only 0 and 1"),
        ([[0, 1], [1], "x"], "matrix of numbers"),
    ],
)
def test_a_faulty_matrix_is_refused(matrix, cause):
    with pytest.raises(ftc.InputError, match=cause):
        codes.checked_book(matrix, np.array(["a", "b", "c"]))


@pytest.mark.parametrize("sign", [1, -1])
def test_no_swap_improves_an_assignment(sign):
    book, rng = book_of("random", 12, 15), np.random.default_rng(1)
    alike = np.triu(rng.integers(0, 4, (12, 12)), 1).astype(float)
    pull = sign * (alike + alike.T)
    moved = assign(book, sparse.csr_array(pull), rng)
    assert sorted(moved.tolist()) == sorted(book.tolist())

    def cost(words):
        return (pull * squareform(pdist(words, "cityblock"))).sum()

    assert cost(moved) < cost(book)
    for i, j in zip(*np.triu_indices(12, 1), strict=True):
        swapped = moved.copy()
        swapped[[i, j]] = moved[[j, i]]
        assert cost(swapped) >= cost(moved)
