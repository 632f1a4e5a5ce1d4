"""Files that appear whole or not at all.

A file is written under a hidden name, and locked meanwhile. One that nobody has locked was left by
a killed process, so the next writer of the same path removes it.
"""

import io
import os
import stat
import sys
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_WRITE_BEHIND_BYTES = 32 << 20


class _WrittenBehind(io.BufferedWriter):
    """Starts the disk on a long file as it grows, and lets go of the pages that have reached it.

    Little is then left for a closing sync, and later writes reuse that memory.
    """

    _n_waiting = 0

    def write(self, data: "ReadableBuffer", /) -> int:
        self._n_waiting += (size := super().write(data))
        if self._n_waiting >= _WRITE_BEHIND_BYTES:
            self._n_waiting = 0
            _write_behind(self.name)
        return size


class WriteBehind:
    """The same for a series of finished files, each too short for it. Any thread may add one."""

    def __init__(self) -> None:
        self._lock, self._n_waiting = threading.Lock(), 0
        self._waiting: list[str] = []
        self._started: list[str] = []

    def add(self, path: str, size: int) -> None:
        with self._lock:
            self._waiting.append(path)
            self._n_waiting += size
            if self._n_waiting < _WRITE_BEHIND_BYTES:
                return
            due = self._started + self._waiting
            self._started, self._waiting, self._n_waiting = self._waiting, [], 0
        for name in due:
            _write_behind(name)


def _write_behind(path: str) -> None:
    if hasattr(os, "posix_fadvise") and os.path.isfile(path):
        with suppress(OSError), open(path, "rb", buffering=0) as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def atomic_write(path: str | os.PathLike[str], *, sync: bool = True) -> Iterator[BinaryIO]:
    """A binary file that replaces `path` when the block ends without an error.

    Without `sync` it does not wait for the disk, so a power cut may leave the file short.
    """
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as device:  # a pipe or /dev/null must not be renamed over
            yield device
        return
    stem = _hidden_stem(target := Path(os.path.realpath(path)))
    try:
        with _partial_file(stem) as file:
            if target.exists():
                os.chmod(file.name, stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            if sync:
                os.fsync(file.fileno())
            if sys.platform == "win32":  # which cannot rename an open file
                file.close()
            os.replace(file.name, target)
    except OSError as error:
        if str(error.filename).startswith(stem):
            error.filename = os.fspath(path)
        raise


def check_writable(path: str) -> None:
    """Raises the OSError with which `atomic_write` would fail to start, and leaves no file.

    `tempfile` will not do: on Windows it takes a refusal for a clash of names, and tries for hours.
    """
    with _partial_file(_hidden_stem(Path(os.path.realpath(path)))) as file:
        if sys.platform == "win32":
            file.close()
        os.unlink(file.name)


def _hidden_stem(target: Path) -> str:
    return str(target.with_name(f".{target.name[:50]}.{zlib.crc32(os.fsencode(target.name)):x}"))


@contextmanager
def _partial_file(stem: str) -> Iterator[BinaryIO]:
    for attempt in count():
        name = f"{stem}.{attempt}.partial"
        _remove_if_abandoned(name)
        try:
            file = _WrittenBehind(io.FileIO(name, "xb"))
        except FileExistsError:
            continue
        with file:
            try:
                if not _take(file):  # another writer found it before it was locked
                    continue
                yield file
            except BaseException:
                with suppress(OSError):
                    if sys.platform == "win32":
                        file.close()
                    os.unlink(name)
                raise
            return


def _remove_if_abandoned(name: str) -> None:
    with suppress(OSError):
        if sys.platform == "win32":  # which refuses while the file is open
            os.unlink(name)
        elif os.path.isfile(name):
            with open(name, "r+b") as file:
                if _take(file, without_locks=False):
                    os.unlink(name)


def _take(file: BinaryIO, without_locks: bool = True) -> bool:
    """Locks the file, and says whether that worked and the file still has its name."""
    if sys.platform == "win32":
        return True
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(file.fileno()), os.stat(file.name))
    except (BlockingIOError, FileNotFoundError):
        return False
    except OSError:  # some network file systems have none
        return without_locks
