"""A file or standard input as a stream of decompressed UTF-8 bytes."""

import codecs
import lzma
import os
import select
import stat
import sys
import time
import zlib
from contextlib import ExitStack
from io import BufferedReader
from zipfile import BadZipFile

from fasttextcat.errors import InputError
from fasttextcat.io.faults import undecodable
from fasttextcat.io.options import STANDARD_STREAM, is_zip
from fasttextcat.io.reading.packing import Readable, open_member, unpacker, unpacking_error

_PIPE_PAUSE = 0.002  # seconds of silence that end a batch
_PIPE_PATIENCE = 0.05  # and the longest that a steady trickle may hold one back


class Stream:
    def __init__(self, path: str, name: str, encoding: str | None) -> None:
        """With no encoding, the bytes are left as they are. The parsers check UTF-8."""
        self.name, self._encoding = name, encoding
        self._ahead = b""
        self._closer = ExitStack()
        self._file: BufferedReader
        if path == STANDARD_STREAM:
            self._file = sys.stdin.buffer  # type: ignore[assignment]
        else:
            self._file = self._closer.enter_context(open(path, "rb"))  # noqa: SIM115
        self._is_pipe = _is_pipe(self._file)
        is_recoded = encoding and codecs.lookup(encoding).name != "utf-8"
        self._decoder = codecs.getincrementaldecoder(encoding or "")() if is_recoded else None
        self._start = self._file.read1(1 << 16)
        self._exhausted = not self._start
        self.position = 0  # in the file, before decompression
        self.closed = False
        self._is_archive = is_zip(path)
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self._unpacked: Readable | None = (
                open_member(self._file, path) if self._is_archive else unpacker(self, self._start)
            )
            is_changed = self._unpacked or is_recoded
            self._is_plain = not (is_changed or self._is_pipe or path == STANDARD_STREAM)
            if encoding:
                self.put_back(self.take(1 << 16).removeprefix(codecs.BOM_UTF8))
            on_failure.pop_all()

    def close(self) -> None:
        self.closed = True
        self._unpacked = None
        self._closer.close()

    @property
    def ended(self) -> bool:
        return self._exhausted and not self._ahead

    def take(self, size: int) -> bytes:
        """Up to `size` bytes; from a pipe, those that have arrived. Empty only at the end."""
        while not self._ahead and not self._exhausted:
            self._ahead = self._next(size)
        taken, self._ahead = self._ahead[:size], self._ahead[size:]
        return taken

    def extend(self, pending: bytes, size: int) -> bytes:
        """`pending`, which must be the bytes last taken, and up to `size` more."""
        if self._is_plain:  # reading a little again is cheaper than copying a whole block
            self.position -= len(pending) + len(self._ahead)
            self._file.seek(self.position)
            self._start = self._ahead = b""
            data = self.read(len(pending) + size)
            self._exhausted = len(data) < len(pending) + size
            return data
        fresh = self.take(size)
        more = b"" if self._is_pipe or len(fresh) == size else self.take(size - len(fresh))
        return b"".join([pending, fresh, more])

    def take_all(self) -> bytes:
        return b"".join(iter(lambda: self.take(1 << 20), b""))

    def put_back(self, data: bytes) -> None:
        self._ahead = data + self._ahead

    def read(self, size: int) -> bytes:
        """The file's own bytes. The decompressor calls this too."""
        if self._start:
            data, self._start = self._start[:size], self._start[size:]
        else:
            data = self._arrived(size) if self._is_pipe else self._file.read(size)
        self.position += len(data)
        return bytes(data)

    def _arrived(self, size: int) -> bytes:
        parts = [self._file.read1(size)]
        size -= len(parts[0])
        deadline = time.monotonic() + _PIPE_PATIENCE
        while parts[-1] and size and sys.platform != "win32" and time.monotonic() < deadline:
            if not select.select([self._file], [], [], _PIPE_PAUSE)[0]:
                break
            parts.append(self._file.read1(size))
            size -= len(parts[-1])
        return b"".join(parts)

    def _next(self, size: int) -> bytes:
        try:
            data: bytes = self._unpacked.read(size) if self._unpacked else self.read(size)
            self._exhausted = not data
            if self._is_archive:
                self.position = self._file.tell()
            if self._decoder:
                return self._decoder.decode(data, not data).encode()
        except UnicodeDecodeError as error:
            raise InputError(f"{self.name}: {undecodable(error, self._encoding)}") from None
        except UnicodeError as error:
            raise InputError(f"{self.name} does not fit --encoding: {error}.") from None
        except (OSError, EOFError, lzma.LZMAError, zlib.error, BadZipFile) as error:
            if getattr(error, "errno", None):
                raise
            raise unpacking_error(self.name, error) from None
        return data


def _is_pipe(file: BufferedReader) -> bool:
    try:
        return not stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    except OSError:  # standard input was replaced by an object in memory
        return False
