"""Labels as people type them, made into classes."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from fasttextcat._data.label_cells import bare_list
from fasttextcat._data.label_layouts import as_lists, joined_label, vectors_as_lists
from fasttextcat.errors import InputError, worded
from fasttextcat.io.options import LabelCase
from fasttextcat.io.spellings import are_tidy, as_text, has_near_twins, spellings


class CleanLabels(NamedTuple):
    """The result of `clean_labels`.

    Attributes
    ----------
    labels : list
        None for an unlabelled record. If any record has a list, a list for each.
    notices : list of str
        Sentences about what was merged or changed.
    n_empty : int
        The number of records with no label.
    """

    labels: list[Any]  # None where unlabelled; if any record has a list, a list for each
    notices: list[str]
    n_empty: int


def clean_labels(
    labels: Sequence[object],
    known: Iterable[object] = (),
    *,
    label_case: LabelCase = "auto",
    label_separator: str | None = None,
) -> CleanLabels:
    """Drop outer spaces, and give the spellings of one label their commonest form.

    It also turns vectors of 0 and 1 into lists of labels. `read` does all this by itself.

    Parameters
    ----------
    labels : sequence
        All of a corpus's labels at once, as `Batch.labels` gives them.
    known : iterable, optional
        Classes, such as a model's. A label that matches one takes its spelling and type.
    label_case : {"auto", "keep", "merge"}, default="auto"
        As for `read`.
    label_separator : str, optional
        The one with which the labels were read.

    Returns
    -------
    CleanLabels

    Examples
    --------
    >>> from fasttextcat.io import clean_labels
    >>> clean_labels(["Billing", "billing ", "billing", ""]).labels
    ['billing', 'billing', 'billing', None]
    """
    notices: list[str] = []
    classes = [label.item() if isinstance(label, np.generic) else label for label in known]
    kinds = set(map(type, labels))
    is_multilabel = list in kinds
    if is_multilabel:
        if str in kinds and not label_separator:
            _refuse_joined(dict.fromkeys(x for x in labels if isinstance(x, str)), classes, notices)
        lists = list(labels) if kinds <= {list, type(None)} else as_lists(labels)
        sets = [row or [] for row in vectors_as_lists(lists)]
        labels = list(chain.from_iterable(sets))
        kinds = set(map(type, labels))
    if kinds & {list, tuple, dict}:
        nested = next(label for label in labels if isinstance(label, list | tuple | dict))
        raise InputError(f"{nested!r:.60} cannot be a label. Choose another column with --label.")
    kinds.discard(type(None))
    if len(kinds) > 1 or float in kinds:
        labels = _of_one_type(labels, notices)
    distinct = set(labels)
    if not (is_multilabel or label_separator):
        _refuse_joined(sorted(x for x in distinct if isinstance(x, str)), classes, notices)
    # Counts matter only between spellings that are alike.
    is_tidy = not classes and are_tidy(distinct)
    merged = {} if is_tidy else spellings(Counter(distinct), classes, "merge", [])
    spelling = {label: label for label in distinct}
    is_changed = any(type(old) is not type(new) or old != new for old, new in merged.items())
    if is_changed or (not is_tidy and has_near_twins(distinct)):
        spelling = spellings(Counter(labels), classes, label_case, notices)
    elif not (is_multilabel or None in distinct):
        return CleanLabels(labels if isinstance(labels, list) else list(labels), notices, 0)
    if is_multilabel:
        spelled = map(spelling.__getitem__, labels)
        rows = (dict.fromkeys([next(spelled) for _ in row]) for row in sets)
        cleaned: list[object] = [[label for label in row if label is not None] for row in rows]
    else:
        cleaned = list(map(spelling.__getitem__, labels))
    if n_empty := cleaned.count([] if is_multilabel else None):
        meaning = "an empty set of labels" if is_multilabel else "unlabelled"
        notices.append(f"Records with an empty label, read as {meaning}: {n_empty:,}.")
    return CleanLabels(cleaned, notices, n_empty)


def _refuse_joined(labels: Collection[object], known: list[object], notices: list[str]) -> None:
    bare = [inside[0] for inside in map(bare_list, labels) if inside and inside[0]]
    if 2 * len(bare) > len(labels) and (listed := joined_label(bare, set(known))):
        raise InputError(
            f"The label {f'[{listed[0]}]'!r:.60} may be a list with no commas. Write several "
            'labels as ["a", "b"], or pass --label-separator \'none\' if it is one.'
        )
    if doubtful := joined_label(labels, set(known)):
        label, separator = (joined := joined_label(labels, set(known), surely=True)) or doubtful
        remedy = f"Pass --label-separator {separator!r} for several, "
        remedy += "or --label-separator 'none' for one."
        if joined:
            raise InputError(f"The label {label!r:.60} may be one label or several. {remedy}")
        notices.append(worded(f"The label {label!r:.60} was read as one label. {remedy}"))


def _of_one_type(labels: Sequence[object], notices: list[str]) -> list[object]:
    """pandas turns whole numbers with gaps into 1.0 and NaN, and joined files mix 1 with "1"."""
    plain = [_plain(label) for label in labels]
    kinds = set(map(type, plain)) - {type(None)}
    if len(kinds) < 2:
        return plain
    if kinds == {int, float}:
        return [float(label) if isinstance(label, int) else label for label in plain]
    names = " and ".join(sorted(kind.__name__ for kind in kinds))
    notices.append(f"The labels mix {names}, so all were read as text.")
    return [label if label is None else as_text(label) for label in plain]


def _plain(label: object) -> object:
    if isinstance(label, float):
        return None if label != label else int(label) if label.is_integer() else label
    return None if isinstance(label, str) and not label.strip() else label
