"""Fits a text classifier on a data frame, with the answers of a fit on one machine."""

from dataclasses import replace
from typing import TYPE_CHECKING

from fasttextcat.classifier import TextClassifier, fit_tokenized, trainer_for
from fasttextcat.errors import InputError
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.spark import frames
from fasttextcat.spark.backend import SparkBackend
from fasttextcat.spark.frames import TextNames
from fasttextcat.spark.spread import Reader, spread

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def fit(
    model: TextClassifier,
    frame: "DataFrame",
    text: TextNames = "text",
    label: str | None = None,
    *,
    weight: str | None = None,
    group: str | None = None,
) -> TextClassifier:
    """Fit and calibrate a model on a Spark data frame, as `model.fit` would on its rows.

    The labels come to the driver; the texts never do. It needs a classic session, not Spark
    Connect.

    Parameters
    ----------
    model : TextClassifier
        It is fitted in place. `Rules` and learners with separate views cannot be fitted here.
    frame : pyspark.sql.DataFrame
    text : str or list of str, default="text"
        The text column, or several.
    label : str, optional
        The label column. By default, `label` or else `labels`. An array column is multi-label.
    weight : str, optional
        The column for `sample_weight`.
    group : str, optional
        The column for `groups`.

    Returns
    -------
    TextClassifier
        The same model.
    """
    frames.check_arguments(model, TextClassifier, frame)
    if frames.is_connect(frame):
        raise InputError(
            "spark.fit needs a classic session, and this one is Spark Connect. "
            "Bring the columns here with frame.toArrow(), and call model.fit."
        )
    if label is None:
        present = [name.lower() for name in frame.columns]
        label = "labels" if "labels" in present and "label" not in present else "label"
    others = [frames.column(frame, label, "label")]
    if weight is not None:
        others.append(frames.column(frame, weight, "weight").cast("double"))
    if group is not None:
        others.append(frames.column(frame, group, "group").cast("string"))
    trainer = replace(trainer_for(model), backend=SparkBackend())
    if type(trainer.vectorizer) is not Vectorizer:
        raise InputError(
            f"{type(trainer.learner).__name__} reads keywords or separate fields, which cannot be "
            "fitted on Spark. Fit it with model.fit; spark.predict takes any fitted model."
        )
    read = Reader(trainer.vectorizer, text)
    trainer.vectorizer.tokenize([])  # a wrong parameter is reported here, not from an executor
    with spread(frame, read, others) as (corpus, table):
        weights = None if weight is None else table[1].to_numpy()
        groups = None if group is None else table[-1]
        return fit_tokenized(
            model, trainer, corpus, trainer.targets(table[0], corpus, weights, groups)
        )
