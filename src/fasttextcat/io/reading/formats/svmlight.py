"""svmlight and LIBSVM: `label index:value ... # comment`.

Index i becomes column i, whether the file counts from 0 or from 1, so two files always line up.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

import fasttextcat.io.arrow as arrow
from fasttextcat.io.faults import BadRecord, excerpt
from fasttextcat.io.reading.blocks import BlockParser, end_of_lines
from fasttextcat.io.reading.source import Records, Source

_NUMBER = r"[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+"
_LABELS = re.compile(r"([^\s:]*+)(?:\s++|$)(?:qid:\d++\s*+)?+", re.ASCII)
_FEATURES = re.compile(rf"(?:\d{{1,10}}+:{_NUMBER}(?:\s++|$))*+", re.ASCII)
_WHOLE_NUMBER = re.compile(r"^\+?(-?\d+)(?:\.0*)?$")
_LARGEST = np.array([2**31 - 2, np.finfo(np.float32).max])  # index and value


class _Row(NamedTuple):
    label: str | list[str] | None
    comment: str | None
    features: np.ndarray  # a row of index and value for each


def read(source: Source) -> Iterator[Records]:
    return iter(_Parser(source))


def _row(line: str) -> _Row | None:
    line, _, comment = line.partition("#")
    line = line.strip()
    if not line:
        return None
    head = _LABELS.match(line)
    labels = [_WHOLE_NUMBER.sub(r"\1", label) for label in head[1].split(",")] if head else []
    pairs = _FEATURES.match(line, head.end() if head else 0)
    assert pairs
    if pairs.end() < len(line):
        raise BadRecord(
            f"{excerpt(line[pairs.end() :].split()[0])} is not an index:value pair. "
            "If this is not an svmlight file, say what it is with --format."
        )
    features = np.fromstring(pairs[0].replace(":", " "), sep=" ").reshape(-1, 2)
    if (np.abs(features) > _LARGEST).any():
        raise BadRecord("an index or a value is too large for 32 bits. Renumber or rescale it.")
    indices = features[:, 0]
    if (indices[1:] <= indices[:-1]).any() and len(set(indices)) < len(indices):
        raise BadRecord("an index appears twice. Give each feature one value.")
    return _Row(labels[0] if len(labels) == 1 else labels or None, comment.strip(), features)


class _Parser(BlockParser):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        source.wanted = [wanted for wanted in source.wanted if wanted.role != "text"]
        self.positions = source.locate(["label", "comment"])

    def parse(self, data: bytes, last: bool) -> tuple[Records, int]:
        end = end_of_lines(data, last)
        rows, errors = self.parse_lines(
            data[:end].splitlines(), _row, _Row(None, None, np.empty((0, 2)))
        )
        columns = {
            wanted: arrow.from_values([row[i] for row in rows])
            for wanted, i in self.positions.items()
        }
        return Records(len(rows), columns, errors, self._matrix(rows) if rows else None), end

    def _matrix(self, rows: list[_Row]) -> sparse.csr_matrix:
        indices, values = np.concatenate([row.features for row in rows]).T
        starts = np.cumsum([0, *(len(row.features) for row in rows)], dtype=np.int32)
        shape = len(rows), int(indices.max(initial=0)) + 1
        matrix = sparse.csr_matrix((values.copy(), indices.astype(np.int32), starts), shape)
        matrix.sort_indices()
        if (width := self.source.options.n_features) is not None:
            matrix.resize(len(rows), width)
            self.source.count("values of unknown features, left out", len(values) - matrix.nnz)
        return matrix
