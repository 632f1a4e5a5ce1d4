"""A saved model, and what it knows of the command's inputs and labels."""

import sys
from collections.abc import Sequence

import fasttextcat
from fasttextcat._base.arrays import Label
from fasttextcat.cli.options import Reading
from fasttextcat.cli.output import tell
from fasttextcat.errors import InputError
from fasttextcat.io import Batches, ReadOptions, clean_labels
from fasttextcat.io.options import STANDARD_STREAM
from fasttextcat.pipeline.model import Model, pipeline_of


def load_model(path: str) -> Model:
    """A model of texts, or a bare learner."""
    model = fasttextcat.load(path)
    if not isinstance(model, Model):
        raise InputError(f"{path} holds a {type(model).__name__}, which does not classify.")
    return model


def batches_for(model: Model, paths: Sequence[str], reading: Reading) -> Batches:
    """Reads with what the model knows: its text columns, or its width.

    If `paths` lead to the keyboard, each line is a text, whatever it looks like.
    """
    pipeline = pipeline_of(model)
    if not pipeline.reads_texts:
        return Batches(paths, ReadOptions(**reading, n_features=pipeline.scorer.n_features_in_))
    if STANDARD_STREAM in paths and sys.stdin.isatty() and "format" not in reading:
        tell("Type one text a line. Ctrl-D ends.")
        reading = reading | {"format": "lines"}
    fields = pipeline.features.fields_
    if pipeline.features.reads_fields_apart:
        reading = {"text": fields} | reading
    return Batches(paths, ReadOptions(**reading), fields or ())


def known_labels(
    model: Model, names: Sequence[str], option: str, others: Sequence[Label] = ()
) -> list[Label]:
    """Typed labels as the model's own classes, or as some `others`, in spelling and type."""
    return labels_among([*pipeline_of(model).classes.tolist(), *others], names, option)


def labels_among(known: list[Label], names: Sequence[str], option: str) -> list[Label]:
    labels = [clean_labels([name], known).labels[0] for name in names]
    for name, label in zip(names, labels, strict=True):
        if label not in known:
            listing = ", ".join(map(repr, known[:30])) + ", ..." * (len(known) > 30)
            raise InputError(f"{option} {name!r} is not one of the model's labels: {listing}.")
    return labels
