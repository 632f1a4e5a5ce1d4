"""Labelled data for the commands that read it once, as a stream."""

from collections.abc import Generator, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from fasttextcat._data.texts import Batched, field_names
from fasttextcat.classifier import TextClassifier
from fasttextcat.cli.options import Reading
from fasttextcat.cli.output import notify, notify_of_reading
from fasttextcat.cli.progress import progress
from fasttextcat.errors import InputError
from fasttextcat.io import Batch, Batches, clean_labels, read_batches
from fasttextcat.io.corpus import is_matrix, stack_matrices


class LabelledData:
    """Files that are read once, as a stream. Labels, ids and bad records are noted on the way."""

    def __init__(self, labelled: Batches, *unlabelled: Batches, with_ids: bool = False) -> None:
        self.labels: list[Any] = []
        self.ids: list[Any] = []
        self._wants_ids = with_ids
        self._errors: dict[int, str] = {}
        self._n_labelled = 0  # the records of the first input
        self._inputs = [labelled, *unlabelled]

    def texts(self) -> Generator[Any, None, None]:
        """Each batch's `texts`."""
        with progress("Reading") as advance:
            for batches in self._inputs:
                for batch in batches:
                    self._note(batch)
                    yield batch.texts
                    advance(batch)
                if batches is self._inputs[0]:
                    self._n_labelled = len(self.labels)
                    if not self.labels:
                        raise InputError(" ".join(batches.notices))

    def _note(self, batch: Batch) -> None:
        self._errors |= {len(self.labels) + row: why for row, why in batch.errors.items()}
        self.labels += batch.labels
        if self._wants_ids:
            self.ids += batch.ids

    def finish(self, known: Sequence[Any] = ()) -> Any:
        """Prints the notices, and gives the good records' positions. Only their labels stay."""
        rows = np.delete(np.arange(len(self.labels)), list(self._errors))
        if self._errors:
            self.labels = [self.labels[row] for row in rows]
            self.ids = [self.ids[row] for row in rows] if self._wants_ids else []
        n_labelled = int(np.searchsorted(rows, self._n_labelled))
        self.labels[:n_labelled], notices, _ = clean_labels(self.labels[:n_labelled], known)
        notices = [note for one in self._inputs for note in one.notices] + notices
        notify_of_reading(self._errors, notices)
        return rows


def training_data(
    model: TextClassifier, paths: Sequence[str], reading: Reading, unlabelled: Sequence[str] = ()
) -> tuple[Any, list[Any]]:
    """The tokenized texts, or an svmlight matrix, and clean labels. No text is kept.

    Unlabelled records are left out, unless the model's learner uses them.
    """
    learner = model._plan().learner
    if unlabelled and not learner._takes_unlabelled:
        raise InputError(
            f"{type(learner).__name__} does not learn from unlabelled texts. "
            "With --unlabelled, choose a learner that does, such as --learner em."
        )
    without_labels: Reading = {**reading, "label": False}
    more = [read_batches(unlabelled, **without_labels)] if unlabelled else []
    data = LabelledData(read_batches(paths, **reading), *more)
    parts = data.texts()
    try:
        first = next(parts)
        stream = _of_one_kind(chain([first], parts), is_matrix(first))
        if is_matrix(first):
            inputs = stack_matrices(list(stream))
        else:
            inputs = model._encode(Batched(stream, field_names(first)))
    finally:
        parts.close()  # takes the progress bar away before any message
    n_read = len(data.labels)
    rows, labels = data.finish(), data.labels
    if all(label is None or label == [] for label in labels):
        raise InputError("No record has a label. Choose the label column with --label.")
    if not learner._takes_unlabelled and None in labels:
        rows = rows[[label is not None for label in labels]]
        labels = [label for label in labels if label is not None]
        notify(["The unlabelled records are left out; --learner em would learn from them too."])
    if len(rows) < n_read:
        inputs = inputs[rows] if is_matrix(inputs) else inputs.take(rows)
    return inputs, labels


def _of_one_kind(parts: Iterator[Any], are_matrices: bool) -> Iterator[Any]:
    for part in parts:
        if is_matrix(part) != are_matrices:
            raise InputError("svmlight files hold numbers, and cannot be read with texts.")
        yield part
