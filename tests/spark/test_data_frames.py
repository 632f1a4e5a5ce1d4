"""The examples for data frames, and the way that their columns take to the kernels."""

import runpy
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from synthetic import texts_and_labels

import fasttextcat as ftc
from fasttextcat._data.texts import as_texts

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    "name", ["pandas_columns", "polars_columns", "dask_partitions", "spark_frames"]
)
def test_an_example_writes_the_answers_of_the_library(name, tmp_path, monkeypatch, request):
    if name == "spark_frames":
        request.getfixturevalue("session")
    pytest.importorskip(name.split("_")[0].replace("spark", "pyspark"))
    texts, labels = texts_and_labels(n_rows=5100, length=6)
    asked = [*texts[:30], None, "zzzzqq"]
    paths = [str(tmp_path / f"{stem}.parquet") for stem in ("labelled", "new", "scored")]
    pq.write_table(pa.table({"text": texts, "label": labels}), paths[0])
    pq.write_table(pa.table({"id": range(len(asked)), "text": asked}), paths[1])
    monkeypatch.setattr(sys, "argv", [name, *paths])
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    scored = pq.read_table(paths[2]).sort_by("id").select(ftc.Prediction._fields)
    expected = ftc.TextClassifier().fit(texts, labels).classify_many(asked)
    assert scored.to_pylist() == [answer._asdict() for answer in expected]


def series_of(kind, array):
    pytest.importorskip("pandas", "2.2", reason="an earlier one's columns are read as objects")
    return pd.Series(kind(array))


def sliced_chunks(array):
    return pa.chunked_array([array.slice(0, 1), array.slice(1)])


@pytest.mark.parametrize(
    ("kind", "wrap"),
    [
        (pa.string(), lambda array: array),
        (pa.large_string(), sliced_chunks),
        (pa.string_view(), sliced_chunks),
        (pa.string(), partial(series_of, pd.arrays.ArrowExtensionArray)),
        (pa.large_string(), partial(series_of, pd.arrays.ArrowStringArray)),
        (pa.string_view(), pl.Series),
    ],
)
def test_the_kernels_read_an_arrow_backed_column_where_it_lies(kind, wrap):
    texts = ["more than twelve bytes of soup", None, "more than twelve bytes of goals"]
    array = pa.array(texts, kind)
    model = ftc.TextClassifier().fit(["soup", "goals"], ["food", "sport"])
    data, column = array.buffers()[2], wrap(array)
    for read in as_texts(column), model.vectorizer_.batch(column):
        offsets = read.entries["data"][::2] - data.address
        assert offsets.tolist() == [0, len(texts[0])]
    assert model.predict(column)[::2].tolist() == ["food", "sport"]
