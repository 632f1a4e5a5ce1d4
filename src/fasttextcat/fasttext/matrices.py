"""The dense and the quantised matrices of a fastText file, read a block of rows at a time."""

import mmap
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterator
from io import BufferedReader

import numpy as np
from numpy.typing import DTypeLike

from fasttextcat._base.arrays import Array, Floats
from fasttextcat._storage.state import State

require = State.require

CUT_SHORT = "it is cut short"
_CENTROIDS = 256
_BLOCK_VALUES = 1 << 16  # a block stays in the cache while it is checked and used
_MAX_WEIGHT = 1e8  # no sum or product of such weights passes float32
_MAX_EXPANSION = 512  # of a quantised matrix as it is decoded; fastText's default gives 8


class Cursor:
    """A place in a mapped file. Nothing is read or allocated until it is known to be there."""

    def __init__(self, file: BufferedReader) -> None:
        self.file, self.place = file, 0
        self.content = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)

    @property
    def rest(self) -> Array:
        return self.content[self.place :]

    def array(self, dtype: DTypeLike, count: int) -> Array:
        """The next values, uncopied and perhaps unaligned."""
        size = count * np.dtype(dtype).itemsize
        require(0 <= size <= len(self.rest), CUT_SHORT)
        values = self.rest[:size].view(dtype)
        self.place += size
        return values

    def integers(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(f"<{layout}", self.array(np.uint8, struct.calcsize(f"<{layout}")).data)

    def flag(self) -> bool:
        (value,) = self.integers("B")
        require(value < 2, "a flag is neither 0 nor 1")
        return bool(value)


class Matrix(ABC):
    mapped: Floats | None = None  # the rows where they lie in the file, if they are floats there

    def __init__(self, cursor: Cursor, shape: tuple[int, int]) -> None:
        require(cursor.integers("qq") == shape, "a matrix does not match the dictionary")
        self.n_rows, self.width = shape

    @abstractmethod
    def _decode(self, start: int, stop: int) -> Floats: ...

    def blocks(self) -> Iterator[tuple[slice, Floats]]:
        """Runs of rows and their checked values."""
        size = max(1, _BLOCK_VALUES // self.width)
        for start in range(0, self.n_rows, size):
            block = self._decode(start, min(start + size, self.n_rows))
            is_usable = block.min() >= -_MAX_WEIGHT and block.max() <= _MAX_WEIGHT
            require(is_usable, f"a weight is not a number, or is beyond {_MAX_WEIGHT:g}")
            yield slice(start, start + len(block)), block

    def whole(self) -> Floats:
        return np.concatenate([block for _, block in self.blocks()])


class DenseMatrix(Matrix):
    def __init__(self, cursor: Cursor, shape: tuple[int, int]) -> None:
        super().__init__(cursor, shape)
        self._file, self._start = cursor.file, cursor.place
        self.mapped = cursor.array(np.float32, self.n_rows * self.width).reshape(shape)

    def _decode(self, start: int, stop: int) -> Floats:
        """Not through the map, which would make the whole matrix resident."""
        block = np.empty((stop - start, self.width), np.float32)
        self._file.seek(self._start + start * block.strides[0])
        require(self._file.readinto(block.data) == block.nbytes, CUT_SHORT)
        return block


class QuantisedMatrix(Matrix):
    """Each part of a row is one of 256 centroids, and the row may have a quantised norm."""

    def __init__(self, cursor: Cursor, shape: tuple[int, int], order: Array | None = None) -> None:
        """`order`, if given, has the stored row for each row to give."""
        has_norms = cursor.flag()
        super().__init__(cursor, shape)
        codes = cursor.array(np.uint8, *cursor.integers("i"))
        self._centroids = _read_centroids(cursor, self.width)
        n_parts = len(self._centroids)
        require(len(codes) == self.n_rows * n_parts, "the codes do not match their matrix")
        is_bounded = 4 * self.width <= _MAX_EXPANSION * n_parts
        require(is_bounded, f"decoding would make it over {_MAX_EXPANSION} times as large")
        chosen = slice(None) if order is None else order
        self._codes, self._norms = codes.reshape(self.n_rows, n_parts)[chosen], None
        if has_norms:
            codes = cursor.array(np.uint8, self.n_rows)[chosen]
            self._norms = _read_centroids(cursor, 1)[0][codes]

    def _decode(self, start: int, stop: int) -> Floats:
        n_parts, _, part_size = self._centroids.shape
        places = self._codes[start:stop] + _CENTROIDS * np.arange(n_parts)
        parts = self._centroids.reshape(-1, part_size).take(places, axis=0)
        block = np.ascontiguousarray(parts.reshape(stop - start, -1)[:, : self.width])
        if self._norms is not None:
            with np.errstate(all="ignore"):  # the block is checked next
                block *= self._norms[start:stop]
        return block


def _read_centroids(cursor: Cursor, width: int) -> Floats:
    """[part, code, value]. Zeros fill up the last part, which may be shorter."""
    dim, n_parts, size, last_size = cursor.integers("4i")
    fits = (
        n_parts > 0 and 0 < last_size <= size and dim == width == (n_parts - 1) * size + last_size
    )
    require(fits, "a quantiser does not match its matrix")
    stored, size = cursor.array(np.float32, dim * _CENTROIDS), min(size, dim)
    centroids = np.zeros((n_parts, _CENTROIDS, size), np.float32)
    cut = (dim - last_size) * _CENTROIDS
    centroids[:-1] = stored[:cut].reshape(-1, _CENTROIDS, size)
    centroids[-1, :, :last_size] = stored[cut:].reshape(_CENTROIDS, last_size)
    return centroids
