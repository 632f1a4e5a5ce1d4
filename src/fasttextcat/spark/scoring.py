"""Scores a column of a data frame, an Arrow batch at a time."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING

from fasttextcat._base import threads
from fasttextcat._base.arrays import MinProbability
from fasttextcat._base.parameters import check_integer
from fasttextcat._data.texts import TextInput, has_fields
from fasttextcat.io import as_arrow, output_names
from fasttextcat.pipeline.columns import Answerer
from fasttextcat.pipeline.model import TextModel, pipeline_of
from fasttextcat.spark import frames
from fasttextcat.spark.frames import TextNames
from fasttextcat.spark.sharing import lasting_broadcast

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame


def predict(
    model: TextModel,
    frame: "DataFrame",
    text: TextNames | None = None,
    *,
    top: int | None = None,
    min_probability: MinProbability | None = None,
) -> "DataFrame":
    """Add a model's answers to a Spark data frame, as `classify` gives them.

    Parameters
    ----------
    model : TextClassifier or FastTextModel
        A fitted model.
    frame : pyspark.sql.DataFrame
    text : str or list of str, optional
        The columns to read. By default, the model's fields, with any categories and numbers, or
        else `text`. A null text is an empty text.
    top : int, optional
        Gives this many labels, likeliest first.
    min_probability : float or dict, optional
        The probability that an answer needs: one number, or a dict with one for each class that
        needs any. By default, the model's own.

    Returns
    -------
    pyspark.sql.DataFrame
        The frame with the columns `label`, `probability` and `reason`. A multi-label model, or
        `top`, gives the arrays `labels` and `probabilities` instead. A column of the frame that has
        one of these names stays, with the prefix `input_`.
    """
    frames.check_arguments(model, TextModel, frame)
    import pandas as pd
    import pyarrow as pa
    from pyspark.sql import functions
    from pyspark.sql.pandas.types import from_arrow_schema

    features = pipeline_of(model).features
    if top is not None:
        check_integer("top", top, 1)
    names = (features.fields_ or "text") if text is None else text
    columns = frames.text_columns(frame, names, features.values_.terms)

    def answer(model: TextModel, arrays: Sequence[TextInput]) -> pa.Table:
        texts = frames.as_text_column(names, arrays)
        texts = pipeline_of(model).features.batch(texts) if has_fields(texts) else texts
        found = Answerer(model, top, min_probability)(texts).columns
        return pa.table({name: as_arrow(column) for name, column in found.items()})

    probe = answer(model, [[""]] * len(columns))
    schema = pa.schema([field.with_type(_decoded(field.type)) for field in probe.schema])
    # A worker keeps a broadcast that it has loaded. Without one, each task loads the model.
    shared = SimpleNamespace(value=model)
    if not frames.is_connect(frame):
        shared = lasting_broadcast(frame.sparkSession.sparkContext, model)

    # Arrow's types keep whole numbers exact beside nulls. Spark 3.5 cannot take lists in them.
    kept = {kind: pd.ArrowDtype(kind) for kind in schema.types if not pa.types.is_list(kind)}

    def score(*series: pd.Series) -> pd.DataFrame:
        with threads.thread_limit(frames.task_threads()):
            return answer(shared.value, series).cast(schema).to_pandas(types_mapper=kept.get)

    # Before Spark 4.1, no other function gets batches of some columns and leaves the rest alone.
    answers = functions.pandas_udf(score, from_arrow_schema(schema))(*columns)
    scored = frame.select("*", *(answers[name] for name in schema.names))
    return scored.toDF(*output_names(frame.columns, schema.names))


def _decoded(kind: "pa.DataType") -> "pa.DataType":
    """The type without dictionaries, which Spark does not take."""
    import pyarrow as pa

    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.list_(_decoded(kind.value_type))
    return kind.value_type if pa.types.is_dictionary(kind) else kind
