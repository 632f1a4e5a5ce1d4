"""Fuzzes the tokenizer or a model loader with atheris. Further arguments are libFuzzer's.

    tools/sanitize.sh --fuzz python tools/fuzz.py TARGET -max_total_time=60

atheris sees the coverage of the Python code and of the kernels, which the sanitizers watch. A
finding is saved as crash-*, and passing that file in place of the options replays it.
"""

import copy
import json
import re
import sys
import tempfile
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import atheris
import make_unicode_tables as unicode
import numpy as np
import pyarrow as pa
from fuzzing import fuzz

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))
atheris.instrument_imports(include=["fasttextcat"]).__enter__()  # most imports come late

from fasttext_files import model_parts  # noqa: E402

import fasttextcat as ftc  # noqa: E402
from fasttextcat._core.text.tokens import RULES, Tokenizer  # noqa: E402
from fasttextcat._data.texts import as_texts  # noqa: E402
from fasttextcat._storage import model_file  # noqa: E402
from fasttextcat.features.html import strip_html  # noqa: E402

RELEASED = sorted(TESTS.glob("released/*/*.ftc"))
SCRATCH = tempfile.TemporaryDirectory()
INPUT = Path(SCRATCH.name) / "input"

TEXT = "Don’t C++ ﬁn İ ß e\u0301 ﷺ 好 ข้าว 한\u1100\u1161 ｶﾞ 👍🏽 🇩🇪 a\xadb <b>&amp;</b> 1.5 ΟΔΟΣ"
ODD_VALUES = [None, True, -1, 0, 1, 2, 3, 17, 2**31 - 1, 2**63, 0.5, 1e38, "", "x", [], [0]]

# In a folded text, every character past ASCII is a letter.
LETTER, IN_WORD = "[a-z\x80-\U0010ffff]", "[0-9a-z\x80-\U0010ffff]"
APOSTROPHE = f"'(?=[a-z](?![0-9a-z]{IN_WORD}|[\x80-\U0010ffff])|[\x80-\u07ff](?!{IN_WORD}))"
JOINER = rf"(?<={LETTER})(?:{APOSTROPHE}|\+\+(?!{LETTER})|(?:\+(?!\+)|#)(?!{IN_WORD}))"
WORD = f"(?:{IN_WORD}|{JOINER})+"
TOKEN = {"unicode": rf"{WORD}|\$+", "punctuation": rf"{WORD}|(?:(?!{WORD})[!-~])+"}
COMPOSING = {key % 2**21 for key in json.loads(unicode.TARGET.read_text())["compositions"]["keys"]}
fold, kind_of = cache(unicode.fold), cache(unicode.kind_of)


def naive_folding(text: str, rules: str) -> str:
    kept, on_letter = [], False
    for character in "".join(map(fold, text)):
        kind = kind_of(character)
        attaches = unicodedata.combining(character) or ord(character) in COMPOSING
        if kind == unicode.MARK and attaches and not on_letter:
            continue
        on_letter = kind in (unicode.LETTER, unicode.MARK, unicode.UNSPACED)
        if not on_letter and (kind == unicode.SEPARATOR or not character.isascii()):
            if kind == unicode.SEPARATOR or (kind, rules) == (unicode.PUNCTUATION, "unicode"):
                character = " "
            elif rules != "characters":
                character = f" {character} "
        kept.append(character)
    return unicodedata.normalize("NFC", "".join(kept))


def naive_tokens(text: str, rules: str) -> list[str]:
    if rules == "sklearn":
        return re.findall(r"\b\w\w+\b", text.lower())
    folded = naive_folding(text, rules)
    if rules == "characters":
        return list(" ".join(folded.split()))
    tokens = []
    for word in re.findall(TOKEN[rules], folded):
        kinds = "".join(
            {unicode.UNSPACED: "u", unicode.MARK: "m"}.get(k, "x") for k in map(kind_of, word)
        )
        for run in re.finditer("(?:um*)+|[xm]+", kinds):
            starts = [letter.start() + run.start() for letter in re.finditer("u", run[0])]
            edges = [*starts, run.end()] if len(starts) > 1 else [run.start(), None, run.end()]
            tokens += [word[start:end] for start, end in zip(edges, edges[2:], strict=False)]
    return tokens


def has_oracle(text: str) -> bool:
    """Not with characters that this Python lacks, piles of marks, or the dot that an i drops."""
    folded = "".join(map(fold, text))
    is_known = "Cn" not in map(unicodedata.category, text)
    return (
        is_known and list(map(kind_of, folded)).count(unicode.MARK) < 25 and "\u0307" not in folded
    )


def tokenizer(data: bytes) -> None:
    text = data.decode(errors="ignore")
    assert len(strip_html(text)) == len(text)
    offsets = pa.py_buffer(np.array([0, len(data)], np.int32))
    unchecked = pa.Array.from_buffers(pa.string(), 1, [None, offsets, pa.py_buffer(data)])
    is_checked = has_oracle(text)
    for rules in RULES:
        plain, locator, texts = Tokenizer(rules), Tokenizer(rules, True), as_texts([text])
        tokens = plain.tokens(texts, 0)
        assert tokens == locator.tokens(texts, 0) == plain.tokens(as_texts(pa.array([text])), 0)
        if is_checked:
            expected = naive_tokens(text, rules)
            assert tokens == expected, ascii((rules, text, tokens, expected))
        spans = locator.spans(texts, 0)
        assert len(spans) == len(tokens)
        assert all(0 <= start < end <= len(text) for start, end in spans)
        for broken in unchecked, [data.decode(errors="surrogateescape")]:
            assert len(plain.tokens(as_texts(broken), 0)) == len(locator.spans(as_texts(broken), 0))


def use(name: str, content: bytes | bytearray) -> None:
    """A file is refused at load, or else gives answers or a clear error."""
    from released_samples import answers, questions_for

    INPUT.write_bytes(content)
    try:
        model = ftc.load(INPUT)
    except ftc.ModelFileError:
        return
    with suppress(ftc.InputError):
        answers(name, model)
        if isinstance(model, ftc.TextClassifier):
            asked = questions_for(name)
            text = asked[2] if isinstance(asked, list) else {k: v[2] for k, v in asked.items()}
            model.classify(text)
            model.explain(text)


@cache
def unsealed(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    return model_file.unseal(path.read_bytes())


def places(holder: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(holder, dict | list):
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            yield from places(holder[key])


def model(data: bytes) -> None:
    """Spoils a released model's values and arrays, and seals it with a valid checksum."""
    source = atheris.FuzzedDataProvider(data)
    path = source.PickValueInList(RELEASED)
    description, arrays = copy.deepcopy(unsealed(path))
    for _ in range(source.ConsumeIntInRange(1, 3)):
        key = source.PickValueInList(sorted(arrays))
        array, change = arrays[key], source.ConsumeIntInRange(0, 3)
        if change == 0:
            holder, key = source.PickValueInList(list(places(description)))
            holder[key] = copy.copy(source.PickValueInList(ODD_VALUES))
        elif change == 1:
            arrays[key] = array[: source.ConsumeIntInRange(0, len(array))]
        elif array.size:
            cells = array.reshape(-1).view(np.uint8 if change == 2 else array.dtype)
            cells[source.ConsumeIntInRange(0, cells.size - 1)] = np.array(source.ConsumeInt(1))
    use(path.stem, model_file.seal(description, arrays))


def model_bytes(data: bytes) -> None:
    """Overwrites bytes of a released file, and loads it with its old checksum and a right one."""
    source = atheris.FuzzedDataProvider(data)
    path = source.PickValueInList(RELEASED)
    content = bytearray(path.read_bytes())
    for _ in range(source.ConsumeIntInRange(1, 3)):
        start = source.ConsumeIntInRange(0, len(content) - 1)
        patch = source.ConsumeBytes(source.ConsumeIntInRange(1, 4))
        content[start : start + len(patch)] = patch
    use(path.stem, data)
    use(path.stem, content)
    content[model_file._CHECKSUM] = model_file._checksum(content)
    use(path.stem, content)


def fasttext(data: bytes) -> None:
    """Takes the bytes as a fastText model, and as a text for it."""
    INPUT.write_bytes(data)
    try:
        models = ftc.load(INPUT), ftc.load(INPUT, mmap=True)
    except ftc.ModelFileError:
        return
    offsets = pa.py_buffer(np.array([0, len(data)], np.int32))
    unchecked = pa.Array.from_buffers(pa.string(), 1, [None, offsets, pa.py_buffer(data)])
    for texts in unchecked, ["", "ba </s>", "__label__ba é", TEXT, data.decode(errors="ignore")]:
        read, mapped = (model.predict_proba(texts) for model in models)
        assert np.array_equal(read, mapped)
        assert ((read >= 0) & (read < 1.01)).all()
        assert np.array_equal(models[0].predict(texts), models[0].classes_[read.argmax(axis=1)])
    models[0].classify(TEXT)
    ftc.describe(models[0])


FASTTEXT_FILES = [
    b"".join(model_parts(loss=loss, dim=dim, n_labels=n_labels, n_kept=n_kept, bucket=9).values())
    for loss in ("softmax", "hs", "ova")
    for dim, n_labels, n_kept in [(8, 2, None), (9, 5, None), (1, 3, 4), (4, 2, 0)]
]
CHOICES = [np.random.default_rng(seed).bytes(32) for seed in range(500)]
TARGETS: dict[str, tuple[Callable[[bytes], None], list[bytes]]] = {
    "tokenizer": (tokenizer, [TEXT.encode(), *map(str.encode, TEXT.split()), b"word " * 40]),
    "model": (model, CHOICES),
    "model-bytes": (model_bytes, CHOICES),
    "fasttext": (fasttext, FASTTEXT_FILES),
}


if __name__ == "__main__":
    fuzz(TARGETS)
