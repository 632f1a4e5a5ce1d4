"""Labels as people type them, made into classes."""

import ast
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple
from unicodedata import normalize

import numpy as np

from fasttextcat.errors import InputError
from fasttextcat.io.formulas import unguarded

if TYPE_CHECKING:
    from fasttextcat.io.source import Source

_NARROW = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_CLOSING_STOP = re.compile(r"(?<=\w\w)[.,;]$")


class CleanLabels(NamedTuple):
    labels: list[Any]  # None where unlabelled; if any record has a list, a list for each
    notices: list[str]
    n_empty: int


def clean_labels(labels: Sequence[Any], known: Iterable[Any] = ()) -> CleanLabels:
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
    spelling = _spellings(Counter(labels), classes, notices)
    if is_multilabel:
        spelled = map(spelling.__getitem__, labels)
        rows = (dict.fromkeys([next(spelled) for _ in row]) for row in sets)
        cleaned: list[Any] = [[label for label in row if label is not None] for row in rows]
    else:
        cleaned = list(map(spelling.__getitem__, labels))
    if n_empty := cleaned.count([] if is_multilabel else None):
        meaning = "an empty set of labels" if is_multilabel else "unlabelled"
        notices.append(f"Records with an empty label, read as {meaning}: {n_empty:,}.")
    return CleanLabels(cleaned, notices, n_empty)


def _of_one_type(labels: Sequence[Any], notices: list[str]) -> list[Any]:
    """pandas turns whole numbers with gaps into 1.0 and NaN, and joined files mix 1 with "1"."""
    plain = [_plain(label) for label in labels]
    kinds = set(map(type, plain)) - {type(None)}
    if len(kinds) < 2:
        return plain
    if kinds == {int, float}:
        return [label if label is None else float(label) for label in plain]
    names = " and ".join(sorted(kind.__name__ for kind in kinds))
    notices.append(f"The labels mix {names}, so all were read as text.")
    return [label if label is None else _as_text(label) for label in plain]


def _plain(label: Any) -> Any:
    if isinstance(label, float):
        return None if label != label else int(label) if label.is_integer() else label
    return None if isinstance(label, str) and not label.strip() else label


def _as_text(label: Any) -> str:
    return str(label).lower() if isinstance(label, bool) else str(label)


def _spellings(counts: Counter[Any], known: list[Any], notices: list[str]) -> dict[Any, Any]:
    spelling = {label: label.strip() or None if type(label) is str else label for label in counts}
    groups: defaultdict[str, Counter[Any]] = defaultdict(Counter)
    for label, trimmed in spelling.items():
        if trimmed is not None:
            groups[_likeness(trimmed)][trimmed] += counts[label]
    exact = {_as_text(label): label for label in known}
    similar = {_likeness(label): label for label in known}
    chosen: dict[Any, Any] = {None: None}
    for key, variants in groups.items():
        commonest = similar.get(key, variants.most_common(1)[0][0])
        for variant, count in variants.items():
            chosen[variant] = exact.get(_as_text(variant), commonest)
            if _as_text(chosen[variant]) != _as_text(variant):
                notices.append(f"Labels {variant!r} that were read as {commonest!r}: {count:,}.")
    return {label: chosen[trimmed] for label, trimmed in spelling.items()}


def _likeness(label: Any) -> str:
    """The label without its case, its spacing, the width of its letters and a closing stop."""
    plain = normalize("NFC", _as_text(label).translate(_NARROW).lower())
    return _CLOSING_STOP.sub("", " ".join(plain.split()))


def column_labels(column: Any, source: "Source") -> list[Any]:
    """An Arrow column's labels, not yet cleaned. Equal labels share one object."""
    from fasttextcat.io import arrow

    column = _as_plain_labels(column, source)
    is_json = column.type == arrow.JSON
    if not is_json and column.type != arrow.STRING:
        return arrow.to_values(column)
    kinds, indices = arrow.distinct(column.storage if is_json else column)
    cells = arrow.to_values(arrow.as_json(kinds) if is_json else kinds)
    labels = np.empty(len(cells), object)
    for position, cell in enumerate(cells):
        labels[position] = _split(cell, source) if isinstance(cell, str) else cell
    return list(labels[arrow.int32_view(indices)].tolist())


def _as_plain_labels(column: Any, source: "Source") -> Any:
    """Parquet also has bytes, dates and decimals, which become the text that CSV would hold."""
    import pyarrow as pa

    from fasttextcat.io import arrow

    types = pa.types
    has_lists = types.is_nested(column.type) and hasattr(column.type, "value_type")
    kind = column.type.value_type if has_lists else column.type
    plain = types.is_integer, types.is_floating, types.is_boolean, types.is_null, types.is_nested
    if kind == arrow.JSON or any(test(kind) for test in plain):
        return column
    try:
        return arrow.cast(column, arrow.STRINGS if has_lists else arrow.STRING)
    except pa.ArrowException:
        raise InputError(
            f"{source.name} has {column.type} values as labels, not UTF-8 text. "
            "Choose another column with --label."
        ) from None


def _split(cell: str, source: "Source") -> Any:
    """A cell's several labels as a list, or its one label."""
    separator, is_plural = source.options.label_separator, source.label_column == "labels"
    if source.format in ("csv", "tsv"):
        cell = unguarded(cell)
    listed = cell.strip()
    may_be_list = listed.startswith(("[" if is_plural else "[]", '["', "['"))
    if may_be_list and (labels := _parsed_list(listed)) is not None:
        return labels
    if separator:
        return cell.split(separator)
    if is_plural and not isinstance(source.options.label, str) and set(cell) & set(",;|"):
        raise InputError(
            f"{source.name} has {cell!r:.60} in its column 'labels', which may be one label or "
            "several. Pass --label-separator for several, or --label labels for one."
        )
    return cell


def _parsed_list(text: str) -> list[Any] | None:
    """A list of labels in JSON, or in Python's notation, which pandas writes."""
    for parse in json.loads, ast.literal_eval:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(labels := parse(text), list):
                # A model file could not hold a set, bytes or half of an emoji.
                return json.loads(json.dumps(labels, ensure_ascii=False).encode())
    return None
