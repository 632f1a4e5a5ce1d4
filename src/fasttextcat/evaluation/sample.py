"""The test texts that count, and their true labels."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fasttextcat._base.arrays import Array
from fasttextcat._base.parameters import check_choice
from fasttextcat.errors import InputError
from fasttextcat.metrics.label_matrix import LabelMatrix

Unlabelled = Literal["auto", "count", "skip"]


def checked_ids(ids: Iterable[object] | None, n_texts: int) -> list[object] | None:
    if ids is None:
        return None
    if isinstance(ids, str) or not isinstance(ids, Iterable):
        raise InputError(f"ids must hold an id for each text, as a column does, not {ids!r:.60}.")
    listed: list[object] = ids.tolist() if hasattr(ids, "tolist") else list(ids)
    if len(listed) != n_texts:
        raise InputError(f"There are {n_texts:,} texts but {len(listed):,} ids. Give one for each.")
    return listed


@dataclass(frozen=True)
class Sample:
    truth: LabelMatrix  # of the texts that count
    rows: Array  # their positions among the texts given
    n_skipped: int

    @classmethod
    def of(cls, truth: LabelMatrix, unlabelled: Unlabelled) -> "Sample":
        check_choice("unlabelled", unlabelled, ("auto", "count", "skip"))
        if len(truth) == 0:
            raise InputError("There are no texts, so there is nothing to measure.")
        skipped = {
            "auto": truth.missing,
            "count": np.zeros(len(truth), bool),
            "skip": np.diff(truth.marks.indptr) == 0,
        }[unlabelled]
        if skipped.all():
            raise InputError(f"None of the {len(truth):,} texts has a label to measure against.")
        rows = np.flatnonzero(~skipped)
        return cls(truth.take(rows) if skipped.any() else truth, rows, len(truth) - len(rows))

    @property
    def n_unlabelled(self) -> int:
        """The texts that count although they have no label."""
        return int((np.diff(self.truth.marks.indptr) == 0).sum())
