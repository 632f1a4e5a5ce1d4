"""What made each file of an output folder, so that a later run can tell which are done.

A receipt is written just before its output gets its name, and holds that output's size. So a kill
at any moment leaves either a finished pair or no output.
"""

import hashlib
import json
import os
import pickle
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import BinaryIO

from fasttextcat._base.estimator import twin_of
from fasttextcat._storage.atomic import atomic_write
from fasttextcat.io.options import FilePath
from fasttextcat.io.shards import RECEIPTS, files
from fasttextcat.pipeline.model import Model

_DIFFERENCES = {
    "model": "was made by another model",
    "options": "was made with other options",
    "input": "was made from an input that has changed since",
    "size": "has changed since it was written",
}


def fingerprint(model: Model | FilePath) -> str:
    if isinstance(model, str | os.PathLike):
        with open(model, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    digest = hashlib.sha256()
    pickler = pickle.Pickler(SimpleNamespace(write=digest.update), protocol=5)
    pickler.fast = True  # or the bytes would depend on which equal objects are shared
    (same := twin_of(model)).n_jobs = None  # which changes no answer
    pickler.dump(same)
    return digest.hexdigest()


class Receipt:
    """For the output `name` below `folder`. `job` has the model's fingerprint and the options."""

    def __init__(self, folder: str, name: str, source: str, job: Mapping[str, object]) -> None:
        self.output, self._path = Path(folder, name), Path(folder, RECEIPTS, f"{name}.receipt")
        self.input_size, changed_at = _size_and_time(source)
        self._expected = {**job, "input": [self.input_size, changed_at]}

    def objection(self) -> str | None:
        """Why the output, which must exist, is not this job's; or None if it is."""
        try:
            found = dict(json.loads(self._path.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return "has no record of how it was made"
        expected = self._expected | {"size": self.output.stat().st_size}
        return next((why for k, why in _DIFFERENCES.items() if found.get(k) != expected[k]), None)

    @contextmanager
    def writing(self) -> Iterator[BinaryIO]:
        for path in self.output, self._path:
            path.parent.mkdir(parents=True, exist_ok=True)
        # Waiting for the disk would cost more than a small shard. Its size shows a power cut.
        with atomic_write(self.output, sync=False) as file:
            yield file
            file.flush()
            if self.output.is_file():  # an earlier one must not pass under the new receipt
                self.output.resolve().unlink()
            self._path.write_text(json.dumps(self._expected | {"size": file.tell()}), "ascii")


def _size_and_time(source: str) -> tuple[int, int]:
    """A folder of texts is as large as all of them, and as new as its newest."""
    try:
        inner = files(source) if os.path.isdir(source) else [()]
        found = [os.stat(os.path.join(source, *parts)) for parts in inner]
    except OSError:  # reading it will say what is wrong
        return 0, 0
    return sum(one.st_size for one in found), max((one.st_mtime_ns for one in found), default=0)
