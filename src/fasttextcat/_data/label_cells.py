"""What one cell of labels means, in a file and in a call to `fit` alike."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any
from unicodedata import normalize

import numpy as np

from fasttextcat.errors import InputError

_MARKS = dict.fromkeys(["1", "true", "t", "yes", "y", "x", "✓", "✔"], True)
_MARKS |= dict.fromkeys(["0", "false", "f", "no", "n"], False)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|True|False"
_ITEM = re.compile(rf"(?:np\.(?:\w+\()?)?({_QUOTED}|{_NUMBER})(?:\)|(?<=e)_)?(?:\s*+,\s*|\s+|$)")
_CALL = re.compile(r"(?:array|list|set|frozenset|c)\((.*?)(?:,\s*dtype=[^)]*)?\)", re.DOTALL)
_BRACKETED = re.compile(r"\[([^\[\]]*)\]|\{([^{}:]*)\}")
_OPENS_AS_DATA = re.compile(r"""[\[{]\s*['"\[{]|\[[-\d.\s,]*[\s,]\.\.\.""")
_OPENINGS = ("[", "{", "(", "array(", "list(", "set(", "frozenset(", "c(")


def may_be_printed(label: object) -> bool:
    """A quick test that passes every text that `meaning_of` could read as more than itself."""
    return isinstance(label, str) and label.lstrip().startswith(_OPENINGS)


def meaning_of(cell: object) -> object:
    """The cell's one label, its list of labels or of 0 and 1, or None if it has no answer."""
    if isinstance(cell, str):
        if not may_be_printed(cell):
            return cell
        cell = _parsed(cell)
    if isinstance(cell, Mapping):
        return _of_object(cell)
    if isinstance(cell, list | tuple | np.ndarray) and len(cell) and isinstance(cell[0], Mapping):
        return _of_objects(list(cell))
    return cell


def bare_list(label: object) -> list[object] | None:
    """What `[a]` holds. It is a list beside other lists, and else a label such as `[deleted]`."""
    found = _BRACKETED.fullmatch(label.strip()) if isinstance(label, str) else None
    return [found[0][1:-1].strip()] if found else None


def as_mark(cell: object, column: object) -> bool | None:
    """Whether a cell of one label's own column gives that label. None if it is empty."""
    written = normalize("NFKC", str(cell)).strip().lower()
    written = re.sub(r"(?<=\d)(?:[.,]0*)?(?:e[-+]?0+)?$", "", written)
    if written in ("", "none", "nan", "<na>"):
        return None
    if written not in _MARKS:
        raise InputError(
            f"The label {column!r} has the value {cell!r:.60}, which does not say whether it "
            "applies. With a column or a field for each label, write 0 or 1 in each."
        )
    return _MARKS[written]


def _parsed(cell: str) -> object:
    """A list or an object as JSON, Python, NumPy, R or a database prints it, or else the cell."""
    text = cell.strip()
    if call := _CALL.fullmatch(text):
        text = call[1] if call[1].startswith(("[", "{")) else f"[{call[1]}]"
    inside, is_closed = text[1:-1].strip(), text[0] + text[-1] in ("[]", "{}", "()")
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if is_closed and text[0] != "(" and text != "{}":
            with suppress(json.JSONDecodeError):
                return _storable(json.loads(text))
        # Python itself would join NumPy's ['a' 'b'] into ['ab'].
        if is_closed and not _ITEM.sub("", inside) and (text[0] != "(" or "," in inside):
            return _storable(list(map(ast.literal_eval, _ITEM.findall(inside))))
        if _OPENS_AS_DATA.match(text):
            return _storable(ast.literal_eval(text))
    if _BRACKETED.fullmatch(text) and not _OPENS_AS_DATA.match(text):
        return [item.strip(' "') for item in inside.split(",")] if "," in inside else cell
    if _OPENS_AS_DATA.match(text):
        raise InputError(
            f"The label {cell!r:.60} looks like a list or an object, but cannot be read as one. "
            'Write several labels as ["a", "b"].'
        )
    return cell


def _storable(value: object) -> object:
    """A model file could not hold a set, bytes or half of an emoji."""
    return json.loads(json.dumps(value, ensure_ascii=False).encode())


def _of_object(cell: Mapping[Any, Any]) -> object:
    if isinstance(choices := cell.get("choices"), list):  # Label Studio
        return choices[0] if len(choices) == 1 else choices
    if isinstance(paths := cell.get("taxonomy"), list) and all(type(p) is list for p in paths):
        return _of_object({"choices": ["/".join(map(str, path)) for path in paths]})
    if cell.keys() >= {"label", "user"}:  # doccano
        return [cell["label"]]
    with suppress(InputError):  # spaCy's cats, or a row of a frame
        return [name for name, value in cell.items() if as_mark(value, name)]
    raise InputError(
        f"{cell!r:.80} cannot be a label. An object must give each label 0 or 1. In a file, a "
        "name with dots, such as label.name, reaches a field inside it."
    )


def _of_objects(cells: list[Any]) -> object:
    if not all(isinstance(cell, Mapping) for cell in cells):
        raise InputError(f"{cells!r:.60} cannot be a label. Write several labels as a list.")
    if all(isinstance(cell.get("result"), list) for cell in cells):
        return _of_annotations(cells)
    return _of_object(cells[0]) if len(cells) == 1 else _union(map(_of_object, cells))


def _union(answers: Iterable[object]) -> list[object]:
    return [label for one in answers for label in (one if isinstance(one, list) else [one])]


def _of_annotations(annotations: list[Any]) -> object:
    """Label Studio's: the ground truth, or else what most annotators chose. A tie is no answer."""
    done = [one for one in annotations if one["result"] and not one.get("was_cancelled")]
    truths = [one for one in done if one.get("ground_truth")]
    answers = [_chosen(one["result"]) for one in truths or done]
    ballots = [tuple(sorted(map(str, _union([answer])))) for answer in answers]
    votes = Counter(ballots).most_common(2)
    if not votes or (len(votes) == 2 and votes[0][1] == votes[1][1]):
        return None
    return answers[ballots.index(votes[0][0])]


def _chosen(results: list[Any]) -> object:
    values = [one.get("value") for one in results if isinstance(one, Mapping)]
    choices = [v for v in values if isinstance(v, Mapping) and v.keys() & {"choices", "taxonomy"}]
    if len(choices) != 1:
        raise InputError(
            f"An annotation of Label Studio has {len(choices)} questions with choices, not one. "
            "Export JSON-MIN or CSV, which have a column for each, and name one with --label."
        )
    return _of_object(choices[0])
