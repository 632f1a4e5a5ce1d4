"""Corpus readers and prediction writers. PyArrow is imported on first use."""

from fasttextcat.io.corpus import Corpus, TextColumn
from fasttextcat.io.labels import CleanLabels, clean_labels
from fasttextcat.io.options import READ_FORMATS, WRITE_FORMATS
from fasttextcat.io.options import ReadOptions as ReadOptions
from fasttextcat.io.reading.batch import Batch
from fasttextcat.io.reading.batches import Batches, read, read_batches
from fasttextcat.io.writing.columns import Coded, Ragged
from fasttextcat.io.writing.columns import as_arrow as as_arrow
from fasttextcat.io.writing.writer import (
    Writer,
    open_writer,
)
from fasttextcat.io.writing.writer import open_output as open_output
from fasttextcat.io.writing.writer import output_format as output_format
from fasttextcat.io.writing.writer import output_names as output_names
from fasttextcat.io.writing.writer import protect_inputs as protect_inputs
from fasttextcat.io.writing.writer import writer_to as writer_to

# What users need. The other names above are for the commands, jobs and Spark.
__all__ = [
    "READ_FORMATS",
    "WRITE_FORMATS",
    "Batch",
    "Batches",
    "CleanLabels",
    "Coded",
    "Corpus",
    "Ragged",
    "TextColumn",
    "Writer",
    "clean_labels",
    "open_writer",
    "read",
    "read_batches",
]
