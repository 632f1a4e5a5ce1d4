"""Names for classes on a screen, which fit a width and never look the same."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from os.path import commonprefix
from unicodedata import category, normalize

from rich.cells import cell_len, set_cell_size

from fasttextcat._base.arrays import Label
from fasttextcat._base.display import visible

# Blanks that Unicode files as letters or symbols, and marks that draw nothing.
_UNSEEN = {0x34F, 0x115F, 0x1160, 0x2800, 0x3164, 0xFFA0, *range(0xFE00, 0xFE10)}
_CONTEXT = 3  # characters before the place where two names part


def class_names(classes: Sequence[Label], width: int) -> list[str]:
    """A name for each class, of at most `width` cells."""
    whole = list(map(visible, classes))
    for twins in _alike(whole):
        for place in twins:
            whole[place] = ascii(classes[place])
    names = [_shortened(name, width) for name in whole]
    for twins in _alike(names):
        shared = commonprefix([whole[place] for place in twins])  # noqa: RUF071
        start = max(len(shared) - _CONTEXT, 0)
        for place in twins:
            head = _shortened(whole[place][:start] + "…", width // 3, 0) if start else ""
            names[place] = head + _shortened(whole[place][start:], width - cell_len(head), 0)
    while clashes := [place for twins in _alike(names) for place in twins]:
        for place in clashes:
            number = f" #{place + 1}"
            names[place] = _shortened(whole[place], width - len(number)) + number
    return names


def _alike(names: list[str]) -> Iterator[list[int]]:
    places = defaultdict(list)
    for place, name in enumerate(names):
        places[_look(name)].append(place)
    return (twins for twins in places.values() if len(twins) > 1)


def _look(name: str) -> str:
    seen = (c for c in name if category(c) != "Cf" and ord(c) not in _UNSEEN)
    return " ".join(normalize("NFKC", "".join(seen)).split())


def _shortened(name: str, width: int, tail_share: float = 0.7) -> str:
    """Without its middle, since long names often differ only at the end."""
    if cell_len(name) <= width:
        return name
    n_tail = int(max(width - 1, 0) * tail_share)
    head, tail = set_cell_size(name, max(width - 1 - n_tail, 0)), set_cell_size(name[::-1], n_tail)
    return f"{head.rstrip()}…{tail.rstrip()[::-1]}"
