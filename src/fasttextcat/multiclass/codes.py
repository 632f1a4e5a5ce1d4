"""Code books: booleans [class, bit], with distinct rows and no constant or repeated column.

A column's complement counts as a repeat, since it poses the same binary problem.
"""

from functools import cache

import numpy as np

from fasttextcat._base.arrays import Array, Mask
from fasttextcat._core.search import hamming
from fasttextcat._data.matrices import true_cells
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import InputError

MAX_BITS = 1 << 14
_MAX_EXHAUSTIVE_CLASSES = 12
_PAIRS_TO_COMPARE = 1_000_000  # bounds the draws of which the best is kept

# A primitive polynomial over GF(2) of each degree, as its coefficients' bits.
_PRIMITIVE = {2: 0x7, 3: 0xB, 4: 0x13, 5: 0x25, 6: 0x43, 7: 0x89, 8: 0x11D, 9: 0x211, 10: 0x409}


def make_book(kind: str, n_classes: int, n_bits: int, rng: np.random.Generator) -> Mask:
    if kind == "exhaustive" or n_classes == 2:
        return _exhaustive(n_classes)
    if kind == "one-vs-rest":
        if n_classes > MAX_BITS:
            raise InputError(f"A one-vs-rest code has at most {MAX_BITS:,} classes. Use 'bch'.")
        return np.eye(n_classes, dtype=bool)
    if n_bits < (needed := (n_classes - 1).bit_length()):
        raise InputError(
            f"n_bits={n_bits} cannot tell {n_classes:,} classes apart. Use at least {needed}."
        )
    if n_bits >= n_splits(n_classes):
        return every_split(n_classes)
    draw = _bch_rows if kind == "bch" else _random_rows
    n_draws = min(16, _PAIRS_TO_COMPARE // n_classes**2)
    books = [_completed(draw(n_classes, n_bits, rng), n_bits, rng) for _ in range(n_draws or 1)]
    return max(books, key=lambda book: hamming.Book(book).min_distance()) if n_draws else books[0]


def checked_book(matrix: object, classes: Array) -> Mask:
    """The user's matrix of 0 and 1, or of -1 and 1."""
    try:
        values = np.asarray(matrix, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"code must be a name or a matrix of numbers ({error}).") from error
    if values.ndim != 2 or len(values) != len(classes) or not 0 < values.shape[1] <= MAX_BITS:
        raise InputError(
            f"code has the shape {values.shape}. It needs a row for each of the {len(classes):,} "
            f"classes, in sorted order, and 1 to {MAX_BITS:,} columns."
        )
    if not (np.isin(values, (0, 1)).all() or np.isin(values, (-1, 1)).all()):
        raise InputError("code must hold only 0 and 1, or only -1 and 1.")
    book = values > 0
    if len(same := np.setdiff1d(np.arange(len(book)), first_rows(book))):
        label = classes.tolist()[same[0]]
        raise InputError(f"code gives {label!r} another class's codeword. Make the rows differ.")
    if len(idle := np.setdiff1d(np.arange(book.shape[1]), useful_columns(book))):
        raise InputError(
            f"Column {idle[0]} of code is constant, or repeats an earlier column or its "
            "complement. Remove it."
        )
    return book


def book_state(book: Mask) -> StateDict:
    return {"book": np.packbits(book, axis=1), "n_bits": book.shape[1]}


def restored_book(state: State) -> Mask:
    n_bits = state.integer("n_bits", 1, MAX_BITS)
    packed = state.array("book", np.uint8, None, -(-n_bits // 8))
    state.require(len(packed) > 1, "the code has too few codewords")
    return np.unpackbits(packed, axis=1, count=n_bits).view(bool)


def bit_targets(targets: Targets, book: Mask) -> Targets:
    """The bits as the labels of one multi-label problem."""
    return targets.recoded(true_cells(book))


def signs_of(book: Mask) -> Array:
    return 2 * book.astype(np.int8) - 1


def n_splits(n_classes: int) -> int:
    """The ways to part the classes in two, or any number past the longest code."""
    return (1 << min(n_classes - 1, 30)) - 1


def every_split(n_classes: int) -> Mask:
    splits = 2 * np.arange(1, n_splits(n_classes) + 1)
    return _binary(splits, n_classes).T.copy()


def first_rows(bits: Mask) -> Array:
    """The positions of the rows that repeat no earlier row, rising."""
    packed = hamming.pack(bits)
    keys = packed.view(f"V{8 * packed.shape[1]}").ravel()
    return np.sort(np.unique(keys, return_index=True)[1])


def useful_columns(book: Mask) -> Array:
    splits = (book ^ book[0]).T
    firsts = first_rows(splits)
    return firsts[splits.any(axis=1)[firsts]]


def _exhaustive(n_classes: int) -> Mask:
    if n_classes > _MAX_EXHAUSTIVE_CLASSES:
        raise InputError(
            f"An exhaustive code for {n_classes:,} classes has 2**{n_classes - 1} - 1 bits. "
            f"Past {_MAX_EXHAUSTIVE_CLASSES} classes, use code='bch'."
        )
    return every_split(n_classes)


def _completed(book: Mask, n_bits: int, rng: np.random.Generator) -> Mask:
    """The book with random columns in place of its useless or missing ones."""
    while (book := book[:, useful_columns(book)[:n_bits]]).shape[1] < n_bits:
        book = np.hstack([book, rng.integers(2, size=(len(book), n_bits), dtype=bool)])
    return book


def _random_rows(n_classes: int, n_bits: int, rng: np.random.Generator) -> Mask:
    unique_part = min(n_bits, 60)
    rest = rng.integers(2, size=(n_classes, n_bits - unique_part), dtype=bool)
    return np.hstack([_distinct_messages(n_classes, unique_part, rng), rest])


def _bch_rows(n_classes: int, n_bits: int, rng: np.random.Generator) -> Mask:
    """Codewords of the strongest BCH code with enough, cut short if no code has this length."""
    degree = min(max(n_bits.bit_length(), min(_PRIMITIVE)), max(_PRIMITIVE))
    dimension = max(degree, (n_classes - 1).bit_length())
    basis = _bch_basis(degree, dimension)[:, :n_bits]
    book = np.zeros((n_classes, basis.shape[1]), bool)
    for chosen, word in zip(_distinct_messages(n_classes, dimension, rng).T, basis, strict=True):
        book[chosen] ^= word
    return book if len(first_rows(book)) == n_classes else _random_rows(n_classes, n_bits, rng)


@cache
def _bch_basis(degree: int, dimension: int) -> Mask:
    """Independent words of length n = 2**degree - 1, whose first k span a part of every
    narrow-sense BCH code of k or more dimensions.

    With a as a primitive element, the bits of a**(-e * i) over the positions i are words that
    have every root but the conjugates of a**e. Taking e from the highest class of conjugates
    down keeps the longest run of roots a, a**2, ..., which is what bounds the distance.
    """
    length = (1 << degree) - 1
    powers = [1]
    while len(powers) < length:
        doubled = powers[-1] << 1
        powers.append(doubled ^ _PRIMITIVE[degree] if doubled > length else doubled)
    leaders = sorted({min((e << i) % length for i in range(degree)) for e in range(1, length)})
    exponents = [leaders.pop(), 0, *reversed(leaders)]  # the simplex code, then its complements
    basis: list[Mask] = []
    reduced: list[int] = []
    for exponent in exponents:
        for word in _binary(np.array(powers)[-exponent * np.arange(length) % length], degree).T:
            rest = int.from_bytes(np.packbits(word).tobytes())
            for earlier in reduced:
                rest = min(rest, rest ^ earlier)
            if rest and len(basis) < dimension:
                reduced.append(rest)
                basis.append(word)
    return np.array(basis)


def _distinct_messages(count: int, length: int, rng: np.random.Generator) -> Mask:
    return _binary(rng.choice(1 << length, count, replace=False), length)


def _binary(numbers: Array, length: int) -> Mask:
    return (numbers[:, None] >> np.arange(length) & 1).astype(bool)
