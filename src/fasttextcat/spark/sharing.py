"""Values that go to the executors once, rather than with each task."""

import hashlib
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark import Broadcast, SparkContext

_MODELS_KEPT = 16  # Spark clears an older one when no data frame needs it any more
_recent: dict[tuple["SparkContext", bytes], "Broadcast"] = {}


@contextmanager
def broadcast(context: "SparkContext", value: object) -> Iterator["Broadcast"]:
    """A broadcast for the jobs that run inside the block."""
    shared = context.broadcast(value)
    try:
        yield shared
    finally:
        shared.destroy()


def lasting_broadcast(context: "SparkContext", model: object) -> "Broadcast":
    """A broadcast for a lazy data frame. Each is a file on the driver, so equal models share it."""
    digest = hashlib.sha256()
    pickle.dump(model, SimpleNamespace(write=digest.update), pickle.HIGHEST_PROTOCOL)
    key = context, digest.digest()
    shared = _recent[key] = _recent.pop(key, None) or context.broadcast(model)
    for old in list(_recent)[:-_MODELS_KEPT]:
        _recent.pop(old, None)
    return shared
