"""The records that a command learns from or is measured on, read once, as a stream."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from fasttextcat._base.arrays import Array, Label, Labels
from fasttextcat._base.progress import progress
from fasttextcat._data.texts import Batched, TextInput, stack_texts, take_rows, text_fields
from fasttextcat.cli.options import Reading
from fasttextcat.cli.output import notify, notify_of_reading
from fasttextcat.errors import InputError
from fasttextcat.features.base import BaseVectorizer
from fasttextcat.io import Batch, Batches, ReadOptions, clean_labels, read_batches
from fasttextcat.io.corpus import is_matrix, stack_matrices
from fasttextcat.learners.base.learner import Learner

# Makes one column, or its tokens, from the texts of each batch.
Gather = Callable[[Iterator[TextInput]], TextInput]


@dataclass
class Examples:
    texts: TextInput = None  # for svmlight files, a matrix
    labels: list[Labels] = field(default_factory=list)
    ids: list[object] = field(default_factory=list)
    groups: list[str | None] | None = None
    skipped: list[int] = field(default_factory=list)  # the bad records' positions in the input

    def note(self, batch: Batch) -> None:
        from fasttextcat.io.arrow import to_values

        self.labels += batch.labels
        self.ids += batch.ids
        for column in batch.kept.values():
            names = [x if x is None else str(x) or None for x in to_values(column)]
            self.groups = self.groups or []
            self.groups += names

    def keep(self, rows: Array) -> None:
        if len(rows) < len(self.labels):
            self.texts = take_rows(self.texts, rows)
            self.labels, self.ids = ([x[row] for row in rows] for x in (self.labels, self.ids))
            self.groups = self.groups and [self.groups[row] for row in rows]


def read_examples(
    batches: Batches,
    *unlabelled: Batches,
    gather: Gather = lambda parts: stack_texts(list(parts)),
    known: Sequence[Label] | None = (),
) -> Examples:
    """The good records, after printing the notices. A column that is kept gives their groups.

    Labels are cleaned, and take the spelling of those that are `known`; None leaves them alone.
    """
    found, errors, sizes, options = Examples(), dict[int, str](), [], list[ReadOptions]()

    def texts() -> Generator[TextInput, None, None]:
        with progress("Reading") as advance:
            for source in batches, *unlabelled:
                for batch in source:
                    errors.update({len(found.ids) + row: why for row, why in batch.errors.items()})
                    found.note(batch)
                    options[:] = options or [batch.options]
                    yield batch.texts
                    advance(batch.start + len(batch), batch.bytes_done, batch.bytes_total)
                sizes.append(len(found.ids))
                if not found.ids:
                    raise InputError(" ".join(source.notices))

    with closing(texts()) as parts:  # takes the progress bar away before any message
        first = next(parts)
        stream = _of_one_kind(chain([first], parts), is_matrix(first))
        found.texts = stack_matrices(list(stream)) if is_matrix(first) else gather(stream)
    found.skipped = sorted(errors)
    found.keep(rows := np.delete(np.arange(len(found.ids)), found.skipped))
    notices = [note for source in (batches, *unlabelled) for note in source.notices]
    if known is not None:
        labelled = slice(int(np.searchsorted(rows, sizes[0])))
        found.labels[labelled], on_labels, _ = clean_labels(
            found.labels[labelled],
            known,
            label_case=options[0].label_case,
            label_separator=options[0].label_separator,
        )
        notices += on_labels
    notify_of_reading(errors, notices)
    return found


def read_training(
    paths: Sequence[str],
    reading: Reading,
    learner: Learner | None = None,
    *,
    group: str | None = None,
    unlabelled: Sequence[str] = (),
    vectorizer: BaseVectorizer | None = None,
) -> Examples:
    """Records to learn from. Those with no label are left out, unless the learner uses them.

    With a `vectorizer`, texts are tokenized as they are read, and none is kept. Without one, the
    command needs the texts themselves, and svmlight files are refused.
    """

    def gather(parts: Iterator[TextInput]) -> TextInput:
        if vectorizer is None:
            return stack_texts(list(parts))
        first = next(parts)
        return vectorizer.tokenize(Batched(chain([first], parts), text_fields(first)))

    takes_unlabelled = learner is not None and learner.traits.unlabelled
    if learner is not None and unlabelled and not takes_unlabelled:
        raise InputError(
            f"{type(learner.suited_to(None)).__name__} does not learn from unlabelled texts. "
            "With --unlabelled, choose a learner that does, such as --learner em."
        )
    reading = reading | {"keep": [group] if group else []}
    without_labels: Reading = reading | {"label": False}
    more = [read_batches(unlabelled, **without_labels)] if unlabelled else []
    found = read_examples(read_batches(paths, **reading), *more, gather=gather)
    if vectorizer is None:
        require_texts(found)
    if all(label is None or label == [] for label in found.labels):
        raise InputError("No record has a label. Choose the label column with --label.")
    if not takes_unlabelled and None in found.labels:
        found.keep(np.flatnonzero([label is not None for label in found.labels]))
        hint = "" if learner is None else "; --learner em would learn from them too"
        notify([f"The unlabelled records are left out{hint}."])
    return found


def require_texts(examples: Examples) -> None:
    if is_matrix(examples.texts):
        raise InputError("This command needs texts, and svmlight files hold numbers.")


def _of_one_kind(parts: Iterator[TextInput], are_matrices: bool) -> Iterator[TextInput]:
    for part in parts:
        if is_matrix(part) != are_matrices:
            raise InputError("svmlight files hold numbers, and cannot be read with texts.")
        yield part
