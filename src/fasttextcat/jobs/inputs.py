"""A saved model, and what it knows of its inputs and labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from fasttextcat._base.arrays import Label
from fasttextcat.errors import InputError
from fasttextcat.io import Batches, ReadOptions
from fasttextcat.io.options import REMEMBERED_OPTIONS, FilePath, as_names
from fasttextcat.io.spellings import known_spelling
from fasttextcat.loading import load
from fasttextcat.pipeline.fitted import FittedPipeline
from fasttextcat.pipeline.model import Model, TextModel, pipeline_of


def load_model(path: FilePath) -> Model:
    """A model of texts, or a bare learner."""
    model = load(path)
    if not isinstance(model, Model):
        raise InputError(f"{path} holds a {type(model).__name__}, which does not classify.")
    return model


def remembered_by(model: Model) -> dict[str, Any]:
    """How its training data was read. A frame's columns of labels count too."""
    if not isinstance(model, TextModel):
        return {}
    classes = model.pipeline_.classes.tolist() if model.answers_as_matrix_ else [None]
    columns = {"label": classes} if isinstance(classes[0], str) else {}
    return columns | {name: x for name, x in model.reading_.items() if name in REMEMBERED_OPTIONS}


def batches_of(
    pipeline: FittedPipeline,
    paths: Sequence[str],
    options: ReadOptions,
    remembered: Mapping[str, Any],
    output_format: str | None = None,
) -> Batches:
    """Reads with what the model knows: its columns and options, or its width."""
    fields = pipeline.features.fields_
    if not pipeline.reads_texts:
        options = replace(options, n_features=pipeline.scorer.n_features_in_)
    elif pipeline.features.reads_fields_apart:
        options = replace(options, text=options.text or fields)
    elif (values := pipeline.features.values_).terms:
        marks, usual = values.decimal_marks, [x for x in fields or () if x not in values.terms]
        texts = [name for name in as_names(options.text or usual) if name not in values.terms]
        categories = [name for name in values.terms if name not in marks]
        options = replace(
            options, text=texts, category=categories, number=list(marks), decimal_marks=marks
        )
    return Batches(paths, options, fields or (), output_format, remembered)


def known_labels(
    model: Model, names: Sequence[Label], option: str, others: Sequence[Label] = ()
) -> list[Label]:
    """Typed labels as the model's own classes, or as some `others`, in spelling and type."""
    return labels_among([*pipeline_of(model).classes.tolist(), *others], names, option)


def labels_among(known: list[Label], names: Sequence[Label], option: str) -> list[Label]:
    labels: list[Any] = [known_spelling(name, known) for name in names]
    for name, label in zip(names, labels, strict=True):
        if label not in known:
            listing = ", ".join(map(repr, known[:30])) + ", ..." * (len(known) > 30)
            raise InputError(f"{option} {name!r} is not one of the model's labels: {listing}.")
    return labels
