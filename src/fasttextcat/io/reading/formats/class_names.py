"""The names that Hugging Face's Parquet files keep for their numbered classes."""

import json
from contextlib import suppress

import numpy as np
import pyarrow as pa

import fasttextcat.io.arrow as arrow


def class_names(schema: pa.Schema, column: str) -> list[str]:
    """Empty unless the column is a `ClassLabel`, or a list of them."""
    with suppress(LookupError, AttributeError, TypeError, ValueError, RecursionError):
        feature = json.loads(schema.metadata[b"huggingface"])["info"]["features"][column]
        feature = feature[0] if isinstance(feature, list) else feature
        feature = feature.get("feature", feature)
        return list(map(str, feature["names"]))
    return []


def named(numbers: arrow.Array, names: list[str]) -> arrow.Array:
    """The classes by name. The number -1 stands for no label."""
    if pa.types.is_integer(numbers.type):
        wide = arrow.cast(numbers, pa.int64())
        is_class = arrow.call("greater_equal", wide, arrow.from_numpy(np.zeros(1, np.int64))[0])
        known = arrow.call("if_else", is_class, wide, pa.nulls(len(wide), pa.int64()))
        return arrow.call("take", arrow.from_strings(names), known)
    if not hasattr(numbers.type, "value_type"):
        return numbers
    lists = arrow.cast(numbers, pa.list_(numbers.type.value_type))
    return arrow.from_lists(named(lists.values, names), arrow.int32_view(lists, 1))
