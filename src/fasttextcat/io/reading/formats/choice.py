"""Tells an input's format from its name or, failing that, from its first lines."""

import os
import re
from collections.abc import Iterator
from importlib import import_module

from fasttextcat.errors import InputError
from fasttextcat.io.options import STANDARD_STREAM, input_format, is_zip
from fasttextcat.io.reading.blocks import first_lines
from fasttextcat.io.reading.formats.exports import accepted
from fasttextcat.io.reading.packing import only_member
from fasttextcat.io.reading.source import HEADER_SEARCH_ROWS, Records, Source

_MODULES = {"csv": "delimited", "tsv": "delimited", "fasttext": "lines"}
_SIGNS = {
    "parquet": rb"PAR1\x15",
    "excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "jsonl": rb'\s*(?:\[\s*)?\{\s*"',
    "arff": rb"(?i)(?:\s|%[^\r\n]*)*+@relation\s",
    "svmlight": rb"(?:\s|#[^\r\n]*)*+[-+\d.,]+(?:[ \t]+(?:qid|\d+):[-+\d.eE]+)+[ \t]*(?![^#\r\n])",
    "fasttext": rb"(?s)(?:.*?\s)??__label__\S",
}
_NOT_READ = {
    "YAML": r"ya?ml",
    "XML": r"xml",
    "A tar archive": r"tgz|tar(?:\.\w+)?",
    "This kind of archive": r"7z|rar|lz4",
    "Arrow's own format": r"arrow|feather",
    "A pickle": r"pkl|pickle",
    "spaCy's binary format": r"spacy",
    "A database": r"db|sqlite3?",
    "A document": r"pdf|docx?",
}
_NAME = r'"?[^\W\d][\w.-]{0,30}(?: [\w.-]{1,20})?"?'
_HEADER = re.compile(rf"[,;]?{_NAME}(?:[,;\t|]{_NAME})+")


def read(source: Source) -> Iterator[Records]:
    if source.path != STANDARD_STREAM and os.path.isdir(source.path):
        source.format = "folder"
    name = source.format = source.format or _named(source) or _guess(source)
    module = import_module(f"{__package__}.{_MODULES.get(name, name)}")
    yield from (accepted(records, source) for records in module.read(source))


def _named(source: Source) -> str | None:
    name = only_member(source.path) if is_zip(source.path) else source.path
    for kind, extension in _NOT_READ.items():
        if re.search(rf"\.(?:{extension})$", name.lower()):
            raise InputError(
                f"{source.name}: {kind} is not read. Unpack or convert it to CSV, JSON Lines or "
                "Parquet. If it is one of those already, say which with --format."
            )
    return input_format(name)[0]


def _guess(source: Source) -> str:
    options = source.options
    if options.separator or not options.has_header:
        return "csv"
    head = first_lines(source.stream(), bytes.strip)[: 1 << 20]
    lines = head.decode(errors="replace").strip().splitlines()[:HEADER_SEARCH_ROWS]
    if not lines:
        return "lines" if head else "jsonl"  # no records, whatever the columns
    fitting = [name for name, sign in _SIGNS.items() if re.match(sign, head)]
    cells = [cell.strip(' "') for cell in re.split(r"[,;\t|]", lines[0])]
    has_header = source.has_columns(cells) and "__label__" not in lines[0]
    if fitting and not (has_header and fitting[0] == "fasttext"):
        return fitting[0]
    if has_header and len(cells) == 1 and not options.text and source.has_columns(["text"]):
        source.remarks.append(
            f"was read as one text a line, the first too. If {cells[0]!r} is a header, "
            "pass --format 'csv'"
        )
        return "lines"
    is_table = (
        has_header
        or not source.has_columns(["text"])
        or _HEADER.fullmatch(lines[0])
        or any(
            _HEADER.fullmatch(line) and source.find(re.split(r'[,;\t|"]', line)) for line in lines
        )
    )
    return ("tsv" if "\t" in lines[0] else "csv") if is_table else "lines"
