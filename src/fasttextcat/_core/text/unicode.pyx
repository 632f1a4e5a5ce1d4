"""Loads the pinned Unicode tables, once, when a text first needs them."""

from libc.stdint cimport int64_t, uint16_t

import json
import os

import numpy as np

cdef Unicode tables
cdef list arrays = []  # keeps the tables' memory alive


cdef const void* kept(array) except NULL:
    arrays.append(array)
    return <const void*><size_t>array.ctypes.data


cdef Mapping as_mapping(dict table) except *:
    return Mapping(
        <const int64_t*>kept(np.array(table["keys"], np.int64)),
        <const int64_t*>kept(np.cumsum([0, *table["sizes"]], dtype=np.int64)),
        <const code_t*>kept(np.array(table["values"], np.uint32)),
        len(table["keys"]),
    )


cdef const Unicode* unicode_tables() except NULL:
    if tables.properties != NULL:
        return &tables
    import fasttextcat._core.text as folder

    with open(os.path.join(os.path.dirname(folder.__file__), "unicode.json"), "rb") as file:
        data = json.load(file)
    tables.folds, tables.lowers = as_mapping(data["folds"]), as_mapping(data["lowers"])
    tables.decompositions = as_mapping(data["decompositions"])
    tables.compositions = as_mapping(data["compositions"])
    runs = data["properties"]
    properties = np.array(runs["values"], np.uint16).repeat(runs["repeats"])
    tables.properties = <const uint16_t*>kept(properties)
    return &tables
