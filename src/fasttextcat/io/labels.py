"""Labels as people type them, made into classes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from fasttextcat.errors import InputError

_NARROW = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_CLOSING_STOP = re.compile(r"(?<=\w\w)[.,;]$")


class CleanLabels(NamedTuple):
    labels: list[Any]  # None where unlabelled; if any record has a list, a list for each
    notices: list[str]
    n_empty: int


def clean_labels(labels: Sequence[object], known: Iterable[object] = ()) -> CleanLabels:
    """Drops outer spaces, and gives the spellings of one label their commonest form.

    It needs all of a corpus's labels at once. A label that matches one of the `known` classes,
    such as a model's, takes that one's spelling and type.
    """
    kinds = set(map(type, labels))
    is_multilabel = list in kinds
    if is_multilabel:
        sets = [row if isinstance(row, list) else [row] for row in labels]
        labels = list(chain.from_iterable(sets))
        kinds = set(map(type, labels))
    if kinds & {list, tuple, dict}:
        nested = next(label for label in labels if isinstance(label, list | tuple | dict))
        raise InputError(f"{nested!r:.60} cannot be a label. Choose another column with --label.")
    notices: list[str] = []
    kinds.discard(type(None))
    if len(kinds) > 1 or float in kinds:
        labels = _of_one_type(labels, notices)
    classes = [label.item() if isinstance(label, np.generic) else label for label in known]
    spelling = _spellings(Counter(distinct := set(labels)), classes, [])
    if any(type(old) is not type(new) or old != new for old, new in spelling.items()):
        spelling = _spellings(Counter(labels), classes, notices)  # only now do the counts matter
    elif not (is_multilabel or None in distinct):
        return CleanLabels(list(labels), notices, 0)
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
    return [label if label is None else _as_text(label) for label in plain]


def _plain(label: object) -> object:
    if isinstance(label, float):
        return None if label != label else int(label) if label.is_integer() else label
    return None if isinstance(label, str) and not label.strip() else label


def _as_text(label: object) -> str:
    return str(label).lower() if isinstance(label, bool) else str(label)


def _spellings(
    counts: Counter[object], known: list[object], notices: list[str]
) -> dict[object, object]:
    spelling = {label: label.strip() or None if type(label) is str else label for label in counts}
    groups: defaultdict[str, Counter[object]] = defaultdict(Counter)
    for label, trimmed in spelling.items():
        if trimmed is not None:
            groups[_likeness(trimmed)][trimmed] += counts[label]
    exact = {_as_text(label): label for label in known}
    similar = {_likeness(label): label for label in known}
    chosen: dict[object, object] = {None: None}
    for key, variants in groups.items():
        commonest = similar.get(key, variants.most_common(1)[0][0])
        for variant, count in variants.items():
            chosen[variant] = exact.get(_as_text(variant), commonest)
            if _as_text(chosen[variant]) != _as_text(variant):
                notices.append(f"Labels {variant!r} that were read as {commonest!r}: {count:,}.")
    return {label: chosen[trimmed] for label, trimmed in spelling.items()}


def _likeness(label: object) -> str:
    """The label without its case, its spacing, the width of its letters and a closing stop."""
    plain = normalize("NFC", _as_text(label).translate(_NARROW).lower())
    return _CLOSING_STOP.sub("", " ".join(plain.split()))
