"""The model file: safetensors arrays, and one JSON entry that says how they form a model."""

import json
import os
import zlib
from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from fasttextcat._base.arrays import Array
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import checked_rows
from fasttextcat._storage.atomic import atomic_write
from fasttextcat._storage.state import State, Stored
from fasttextcat.errors import InputError, ModelFileError, require_memory
from fasttextcat.pickles import kind_named

FORMAT_VERSION = 2

Path = str | os.PathLike[str]

# The checksum covers every other byte of the file, so it stands at a fixed place.
_OPENING = rb'{"__metadata__":{"fasttextcat":"{\"checksum\":\"'
_CHECKSUM = slice(8 + len(_OPENING), 8 + len(_OPENING) + 8)
# safetensors allows a header of 100 MB, in which each quote and backslash of ours takes two bytes.
_LONGEST_IN_HEADER = 10_000_000


def write(model: Stored, path: Path) -> None:
    content = serialise(model)
    with atomic_write(path) as file:
        file.write(content)


def serialise(model: Stored) -> bytearray:
    arrays: dict[str, Array] = {}
    return seal({"format": FORMAT_VERSION, "model": _describe(model, arrays)}, arrays)


def seal(description: Mapping[str, object], arrays: dict[str, Array]) -> bytearray:
    """The bytes of a file with this description and these arrays, and its checksum."""
    from safetensors.numpy import save

    text = _as_json({"checksum": "0" * 8, **description})
    if len(text) > _LONGEST_IN_HEADER:
        arrays = arrays | {"model": np.frombuffer(_as_json(description["model"]).encode(), "u1")}
        text = _as_json({"checksum": "0" * 8, **description, "model": None})
    # Where safetensors is refused memory, it panics or aborts.
    require_memory(3 * sum(array.nbytes for array in arrays.values()) + 8 * len(text))
    content = bytearray(save(arrays, metadata={"fasttextcat": text}))
    content[_CHECKSUM] = _checksum(content)
    return content


def read(path: Path) -> object:
    with open(path, "rb", buffering=0) as file:
        opening = file.read(_CHECKSUM.start)
        if opening[8:] != _OPENING:
            raise ModelFileError(f"{os.fspath(path)} is not a fasttextcat model, or is damaged.")
        file.seek(0)
        content = file.readall()
    try:
        description, arrays = unseal(content)
        del content
        return _rebuild(description["model"], arrays)
    except MemoryError:
        raise
    except Exception as error:
        raise ModelFileError(f"{os.fspath(path)} cannot be loaded: {error}") from error


def unseal(content: bytes) -> tuple[dict[str, Any], dict[str, Array]]:
    from safetensors.numpy import load

    if content[_CHECKSUM] != _checksum(content):
        raise ModelFileError("its checksum is wrong, so it was cut short or changed.")
    header_size = int.from_bytes(content[:8], "little")
    header = json.loads(content[8 : 8 + header_size])
    description = json.loads(header["__metadata__"]["fasttextcat"])
    if description["format"] not in range(1, FORMAT_VERSION + 1):
        raise ModelFileError(
            f"it has format {description['format']}, and this release reads formats 1 to "
            f"{FORMAT_VERSION}. Upgrade fasttextcat."
        )
    del description["checksum"]
    require_memory(len(content) + 4 * min(header_size, len(content)))
    arrays = load(content)
    if "model" in arrays:
        description["model"] = json.loads(arrays.pop("model").tobytes())
    return description, arrays


def _as_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _checksum(content: bytes | bytearray) -> bytes:
    view = memoryview(content)
    return b"%08x" % zlib.crc32(view[_CHECKSUM.stop :], zlib.crc32(view[: _CHECKSUM.start]))


def _describe(value: object, arrays: dict[str, Array]) -> object:
    """JSON for the value. Its numeric arrays move to `arrays`."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [_describe(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _describe(list(value), arrays)}
    if isinstance(value, Set):
        return {"set": _describe(sorted(value), arrays)}
    if isinstance(value, Mapping):
        return {"dict": _describe([list(pair) for pair in value.items()], arrays)}
    if isinstance(value, np.ndarray) and value.dtype.kind in "OTU":
        return {
            "objects" if value.dtype == object else "strings": _describe(value.tolist(), arrays)
        }
    if isinstance(value, np.ndarray):
        name = str(len(arrays))
        arrays[name] = np.ascontiguousarray(value)
        return {"array": name}
    if isinstance(value, Rows):
        return {"rows": _describe([value.indptr, value.indices, value.data, value.n_terms], arrays)}
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None  # its place in the stream is no part of the model
    if isinstance(value, Stored) and value.stored_name:
        state = {name: _describe(item, arrays) for name, item in value.stored_state().items()}
        return {"object": [value.stored_name, state]}
    raise InputError(
        f"A model file holds no code, so it cannot hold a {type(value).__name__}. Use pickle."
    )


def _rebuild(description: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(description, list):
        return [_rebuild(item, arrays) for item in description]
    if not isinstance(description, dict):
        return description
    ((tag, content),) = description.items()
    if tag == "array":
        return arrays.pop(content)
    if tag == "object":
        name, state = content
        if not issubclass(kind := kind_named(name), Stored):
            raise ModelFileError(f"a {name} is no part of a model")
        stored = object.__new__(kind)
        stored.restore_state(State({key: _rebuild(item, arrays) for key, item in state.items()}))
        return stored
    items = _rebuild(content, arrays)
    if tag == "rows":
        starts, terms, values, n_terms = items
        State.require(isinstance(n_terms, int) and n_terms >= 0, "a matrix has no width")
        return checked_rows(starts, terms, values, (len(starts) - 1, n_terms))
    if tag in ("objects", "strings"):
        return np.array(items, object if tag == "objects" else str)
    return {"tuple": tuple, "set": frozenset, "dict": dict}[tag](items)
