"""Tells fastText's files from others, without importing their reader."""

from typing import BinaryIO

_MAGIC = (793712314).to_bytes(4, "little")


def is_fasttext(file: BinaryIO) -> bool:
    """Whether a file that was just opened claims to be a fastText model."""
    return file.read(len(_MAGIC)) == _MAGIC
