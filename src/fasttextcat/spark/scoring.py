"""Scores a column of a data frame, an Arrow batch at a time."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from fasttextcat._base import threads
from fasttextcat._base.parameters import check_integer, check_number
from fasttextcat._data.texts import as_texts
from fasttextcat.classifier import TextClassifier
from fasttextcat.io import as_arrow, output_names
from fasttextcat.pipeline.columns import Answerer
from fasttextcat.spark import frames
from fasttextcat.spark.frames import Frame, TextNames


def predict(
    model: TextClassifier,
    frame: Frame,
    text: TextNames | None = None,
    *,
    top: int | None = None,
    min_probability: float | None = None,
) -> Frame:
    """The frame with the columns `label`, `probability` and `reason`, as `classify` gives them.

    Multi-label models and `top` give `labels` and `probabilities`. A column of the frame that has
    one of these names stays, as `input_` and that name.
    """
    frames.check_arguments(model, frame)
    import pyarrow as pa
    from pyspark.sql import functions
    from pyspark.sql.pandas.types import from_arrow_type

    model.require_fitted()
    if top is not None:
        check_integer("top", top, 1)
    if min_probability is not None:
        check_number("min_probability", min_probability, 0, 1)
    names = (model.vectorizer_.fields_ or "text") if text is None else text
    columns = frames.text_columns(frame, names)
    answerer, fields = Answerer(model, top, min_probability), model.vectorizer_.fields_

    def answer(answerer: Answerer, arrays: Sequence[Any]) -> pa.Array:
        found = answerer(as_texts(frames.as_text_column(names, arrays), fields)).columns
        return pa.StructArray.from_arrays(list(map(as_arrow, found.values())), list(found))

    probe = answer(answerer, [[""]] * len(columns))
    kind = pa.struct([field.with_type(_decoded(field.type)) for field in probe.type])
    # A worker keeps a broadcast that it has loaded. Without one, each task loads the model.
    shared = SimpleNamespace(value=answerer)
    if not frames.is_connect(frame):
        shared = frame.sparkSession.sparkContext.broadcast(answerer)

    def score(*arrays: pa.Array) -> pa.Array:
        with threads.thread_limit(frames.task_threads()):
            return answer(shared.value, arrays).cast(kind)

    answers = functions.arrow_udf(score, from_arrow_type(kind))(*columns)
    scored = frame.select("*", *(answers[field] for field in answerer.fields))
    return scored.toDF(*output_names(frame.columns, answerer.fields))


def _decoded(kind: Any) -> Any:
    """The type without dictionaries, which Spark does not take."""
    import pyarrow as pa

    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.list_(_decoded(kind.value_type))
    return kind.value_type if pa.types.is_dictionary(kind) else kind
