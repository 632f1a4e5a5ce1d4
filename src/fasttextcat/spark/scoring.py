"""Scores a column of a data frame, an Arrow batch at a time."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING

from fasttextcat._base import threads
from fasttextcat._base.arrays import MinProbability
from fasttextcat._base.parameters import check_integer
from fasttextcat._data.texts import TextInput, as_field_texts, has_fields
from fasttextcat.io import as_arrow, output_names
from fasttextcat.pipeline.columns import Answerer
from fasttextcat.pipeline.model import TextModel, pipeline_of
from fasttextcat.spark import frames
from fasttextcat.spark.frames import Frame, TextNames

if TYPE_CHECKING:
    import pyarrow as pa


def predict(
    model: TextModel,
    frame: Frame,
    text: TextNames | None = None,
    *,
    top: int | None = None,
    min_probability: MinProbability | None = None,
) -> Frame:
    """The frame with the columns `label`, `probability` and `reason`, as `classify` gives them.

    Multi-label models and `top` give `labels` and `probabilities`. A column of the frame that has
    one of these names stays, as `input_` and that name.
    """
    frames.check_arguments(model, TextModel, frame)
    import pyarrow as pa
    from pyspark.sql import functions
    from pyspark.sql.pandas.types import from_arrow_type

    features = pipeline_of(model).features
    if top is not None:
        check_integer("top", top, 1)
    names = (features.fields_ or "text") if text is None else text
    columns = frames.text_columns(frame, names)
    answerer, fields = Answerer(model, top, min_probability), features.fields_

    def answer(answerer: Answerer, arrays: Sequence[TextInput]) -> pa.Array:
        texts = frames.as_text_column(names, arrays)
        found = answerer(as_field_texts(texts, fields) if has_fields(texts) else texts).columns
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


def _decoded(kind: "pa.DataType") -> "pa.DataType":
    """The type without dictionaries, which Spark does not take."""
    import pyarrow as pa

    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.list_(_decoded(kind.value_type))
    return kind.value_type if pa.types.is_dictionary(kind) else kind
