"""Corpus readers and prediction writers. PyArrow is imported on first use."""

from fasttextcat.io.corpus import Corpus, TextColumn
from fasttextcat.io.labels import CleanLabels, clean_labels
from fasttextcat.io.options import READ_FORMATS, WRITE_FORMATS, ReadOptions
from fasttextcat.io.reading.batch import Batch
from fasttextcat.io.reading.batches import Batches, read, read_batches
from fasttextcat.io.writing.columns import Coded, Ragged, as_arrow
from fasttextcat.io.writing.writer import (
    Writer,
    open_output,
    open_writer,
    output_format,
    output_names,
    protect_inputs,
    writer_to,
)

__all__ = [
    "READ_FORMATS",
    "WRITE_FORMATS",
    "Batch",
    "Batches",
    "CleanLabels",
    "Coded",
    "Corpus",
    "Ragged",
    "ReadOptions",
    "TextColumn",
    "Writer",
    "as_arrow",
    "clean_labels",
    "open_output",
    "open_writer",
    "output_format",
    "output_names",
    "protect_inputs",
    "read",
    "read_batches",
    "writer_to",
]
