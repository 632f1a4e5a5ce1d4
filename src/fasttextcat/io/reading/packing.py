"""Compressed files and archives, opened as the bytes that they hold."""

import bz2
import lzma
import re
import zipfile
from pathlib import PurePosixPath
from typing import Any, Protocol

import pyarrow as pa

from fasttextcat.errors import InputError
from fasttextcat.io.faults import printable
from fasttextcat.io.shards import is_hidden

_CODECS = {
    "gzip": rb"\x1f\x8b",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",  # pzstd starts with a frame to skip
    "bz2": rb"BZh[1-9](?:1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\x00",
}


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


def unpacker(file: Any, start: bytes) -> Readable | None:
    """What decompresses a file that has these first bytes, or None if it needs nothing."""
    codec = next((name for name, magic in _CODECS.items() if re.match(magic, start)), None)
    if codec in ("bz2", "xz"):
        return bz2.BZ2File(file) if codec == "bz2" else lzma.LZMAFile(file)
    return pa.CompressedInputStream(pa.PythonFile(file, "r"), codec) if codec else None


def only_member(path: str) -> str:
    """The name of the one file in a zip archive."""
    try:
        with zipfile.ZipFile(path) as archive:
            files = [one for one in archive.infolist() if not one.is_dir()]
    except zipfile.BadZipFile as error:
        raise InputError(f"{printable(path)} is damaged or cut short: {error}.") from None
    names = [f.filename for f in files if not any(map(is_hidden, PurePosixPath(f.filename).parts))]
    if len(names) != 1:
        raise InputError(
            f"{printable(path)} holds {len(names):,} files, not one: {names!r:.200}. "
            "Unpack it, and name the files to read."
        )
    return names[0]


def open_member(file: Any, path: str) -> Readable:
    try:
        return zipfile.ZipFile(file).open(only_member(path))
    except (RuntimeError, zipfile.BadZipFile) as error:  # a password, or an unusual method
        raise InputError(f"{printable(path)} cannot be read: {error}. Unpack it first.") from None


def unpacking_error(name: str, error: Exception) -> InputError:
    if "too much memory" in str(error):
        return InputError(
            f"{name} was packed with a zstd window of over 128 MB. "
            "Unpack it first, or pipe it in, with `zstd -dc --long=31`."
        )
    return InputError(f"{name} is damaged or cut short: {error}")
