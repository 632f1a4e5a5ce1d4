"""The inputs of a command that has a model."""

import sys
from collections.abc import Sequence

from fasttextcat.cli.options import Reading
from fasttextcat.cli.output import tell
from fasttextcat.io import Batches, ReadOptions
from fasttextcat.io.options import STANDARD_STREAM
from fasttextcat.jobs.inputs import batches_of, remembered_by
from fasttextcat.pipeline.model import Model, pipeline_of


def batches_for(model: Model, paths: Sequence[str], reading: Reading) -> Batches:
    options = ReadOptions(**for_keyboard(paths, reading))
    return batches_of(pipeline_of(model), paths, options, remembered_by(model))


def for_keyboard(paths: Sequence[str], reading: Reading) -> Reading:
    """If `paths` lead to the keyboard, each line is a text, whatever it looks like."""
    if STANDARD_STREAM in paths and sys.stdin.isatty() and "format" not in reading:
        tell("Type one text a line. Ctrl-D ends.")
        return reading | {"format": "lines"}
    return reading
