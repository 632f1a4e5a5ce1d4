"""The options that are likely to read a table whose columns have other names."""

import re
from collections.abc import Mapping, Sequence

from fasttextcat._data.label_cells import as_mark
from fasttextcat.errors import InputError
from fasttextcat.io.options import fold

Sample = Mapping[str, Sequence[object]]  # the first cells of each column; none if they are unknown

_TEXT_NAME = re.compile(
    r"text|body|message|content|sentence|review|comment|description|tweet|question|utterance"
)
_LABEL_NAME = re.compile(r"label|class|categor|target|tag|topic|intent|sentiment|queue|^cats$|^y$")
_ID_NAME = re.compile(r"(?:^|[\W_])id$|^unnamed|^index$|^$|^annotator|^lead_time|_at$")


def likely_text(sample: Sample) -> str | None:
    """The column with the most words that differ from row to row."""

    def rank(name: str) -> tuple[float, bool]:
        cells = {cell for cell in sample[name] if isinstance(cell, str)}
        is_named = bool(_TEXT_NAME.search(fold(name)))
        return sum(sum(map(str.isalpha, cell[:500])) for cell in cells) * (1 + is_named), is_named

    best = max((name for name in sample if not _ID_NAME.search(fold(name))), key=rank, default=None)
    return best if best is not None and any(rank(best)) else None


def likely_labels(sample: Sample) -> list[str]:
    """A column that is named like labels, or several of 0 and 1, or one whose values repeat."""
    names = [name for name in sample if not _ID_NAME.search(fold(name))]
    n_values = {name: len(set(map(str, sample[name])) - {"", "None"}) for name in names}
    marks = [name for name in names if n_values[name] and _are_marks(sample[name])]
    named = [name for name in names if _LABEL_NAME.search(fold(name))]
    if len(marks) > 1 and (set(named) <= set(marks)) and len(named) != 1:
        return marks
    varied = [name for name in names if n_values[name] > 1]
    if named := [name for name in named if name in varied] or named:
        return named[:1]
    return (
        [min(reversed(varied), key=n_values.__getitem__)] if varied else names * (len(names) == 1)
    )


def flattened(sample: Sample) -> Sample:
    """With a dotted column for each field of an object, unless it gives labels 0 or 1."""
    flat: dict[str, Sequence[object]] = {}
    for name, cells in sample.items():
        objects = [cell for cell in cells if isinstance(cell, dict)]
        if not objects or _are_marks([value for one in objects for value in one.values()]):
            flat[name] = cells
        else:
            inner = {f"{name}.{key}": [one.get(key) for one in objects] for key in objects[0]}
            flat |= flattened(inner)
    return flat


def _are_marks(cells: Sequence[object]) -> bool:
    try:
        for cell in cells:
            as_mark(cell, "")
    except InputError:
        return False
    return True
