"""Which spellings are one label, and which of them the class takes."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from unicodedata import normalize

from fasttextcat.errors import InputError, worded

_NARROW = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_CLOSING_STOP = re.compile(r"(?<=\w\w)[.,;]$")
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9]\d*))(?:\.0+|,00?)?")
_FRACTION = re.compile(r"-?\d+[.,]0*[1-9]\d*")
_TIDY = re.compile(r"[A-Za-z_][\w/-]*+(?: [\w/-]++)*+", re.ASCII)
_WORD = re.compile(r"[^\W_]+")
# Shapes of words, with U for a capital, l for another letter and 0 for a digit.
_PLAIN_SHAPE = re.compile(r"[U0]*|0*U?[l0]*")
_TYPED_SHAPE = re.compile(r"lU+|U*+l*+(?:U++ll++)*+U*")  # bILLING, BIlling, PayPal
_LONGEST_ABBREVIATION = 3


def as_text(label: object) -> str:
    return str(label).lower() if isinstance(label, bool) else str(label)


def known_spelling(name: object, known: Sequence[object]) -> object:
    """The class that a typed name stands for, or else the name without its outer spaces."""
    return spellings(Counter([name]), known, "auto", [])[name]


def are_tidy(labels: Collection[object]) -> bool:
    """A quick test that plain names have no spellings to merge or to remark on."""
    names = [label for label in labels if type(label) is str and _TIDY.fullmatch(label)]
    return len(set(map(str.lower, names))) == len(labels)


def has_near_twins(labels: Iterable[object]) -> bool:
    return bool(_near_twins(labels))


def spellings(
    counts: Counter[object], known: Sequence[object], case: str, notices: list[str]
) -> dict[object, object]:
    """The class of each label. `case` is the option `label_case`."""
    trimmed = {label: label.strip() or None if type(label) is str else label for label in counts}
    merges_numbers = _are_whole_numbers({*trimmed.values(), *known} - {None})

    def likeness(label: object) -> str:
        plain = _plain(label)
        if merges_numbers and (number := _WHOLE_NUMBER.fullmatch(plain)):
            return number[1]
        return plain if case == "keep" or (case == "auto" and _is_code(plain)) else plain.lower()

    groups: defaultdict[str, Counter[object]] = defaultdict(Counter)
    for label, spelling in trimmed.items():
        if spelling is not None:
            groups[likeness(spelling)][spelling] += counts[label]
    exact = {as_text(label): label for label in known}
    similar = {likeness(label): label for label in known}
    chosen: dict[object, object] = {None: None}
    for key, variants in groups.items():
        if case == "auto" and len(variants) > 1 and not exact.keys() >= set(map(as_text, variants)):
            _refuse_rivals(variants)
        commonest = similar.get(key, key if key.isdigit() and key in variants else None)
        commonest = variants.most_common(1)[0][0] if commonest is None else commonest
        for variant, count in variants.items():
            chosen[variant] = exact.get(as_text(variant), commonest)
            if as_text(chosen[variant]) != as_text(variant):
                notices.append(f"Labels {variant!r} that were read as {commonest!r}: {count:,}.")
    if case == "auto":
        notices += _near_twins(chosen[next(iter(variants))] for variants in groups.values())
    return {label: chosen[spelling] for label, spelling in trimmed.items()}


def _plain(label: object) -> str:
    """The label without its spacing, the width of its letters and a closing stop."""
    plain = normalize("NFC", as_text(label).translate(_NARROW))
    return _CLOSING_STOP.sub("", " ".join(plain.split()))


def _are_whole_numbers(labels: set[object]) -> bool:
    """Beside 250.1, the labels 250 and 250.0 may well be two codes."""
    texts = list(map(as_text, labels))
    n_whole = sum(map(bool, map(_WHOLE_NUMBER.fullmatch, texts)))
    return 2 * n_whole > len(texts) and not any(map(_FRACTION.fullmatch, texts))


def _is_code(label: str) -> bool:
    """Whether it has capitals where no typist slips, as mW and aB3xK do."""
    if label[1:].islower() or label.isupper():
        return False
    for word in _WORD.findall(label):
        shape = "".join("U" if c.isupper() else "0" if c.isdigit() else "l" for c in word)
        is_typed = len(word) > _LONGEST_ABBREVIATION and _TYPED_SHAPE.fullmatch(shape)
        if not (is_typed or _PLAIN_SHAPE.fullmatch(shape)):
            return True
    return False


def _refuse_rivals(variants: Counter[object]) -> None:
    """US may be a slip for us, but not if both are common."""
    short = [v for v in variants if sum(map(str.isalpha, as_text(v))) <= _LONGEST_ABBREVIATION]
    sides = [[v for v in short if as_text(v).isupper() == upper] for upper in (True, False)]
    fewer, more = sorted(sum(variants[v] for v in side) for side in sides)
    if fewer * (20 if fewer >= 10 else 4) > more:
        upper, other = (max(side, key=variants.__getitem__) for side in sides)
        raise InputError(
            f"The labels {upper!r} ({variants[upper]:,}) and {other!r} ({variants[other]:,}) "
            "differ only in case, and may be one class or two. Pass --label-case 'merge' for "
            "one, or --label-case 'keep' for two."
        )


def _near_twins(classes: Iterable[object]) -> list[str]:
    """Notices of the classes that stayed apart though they look alike."""
    first: dict[str, object] = {}
    notices = []
    for label in classes:
        number = _WHOLE_NUMBER.fullmatch(text := as_text(label))
        if (twin := first.setdefault(number[1] if number else text.lower(), label)) != label:
            remedy = "" if number else " --label-case 'merge' makes them one."
            notices.append(worded(f"The labels {twin!r} and {label!r} are two classes.{remedy}"))
    return notices
