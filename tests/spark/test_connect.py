"""Spark Connect, in a process of its own: it cannot share one with a classic session."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import pytest
from pyspark.sql import SparkSession
from synthetic import texts_and_labels

import fasttextcat as ftc
from fasttextcat import spark

settings = {
    "spark.ui.enabled": "false",
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
}
texts, labels = texts_and_labels(n_rows=40)
model = ftc.TextClassifier().fit(texts, labels)
with SparkSession.builder.remote("local[1]").config(map=settings).getOrCreate() as session:
    frame = session.createDataFrame([(text,) for text in [*texts, None]], "text string")
    scored = spark.predict(model, frame).collect()
    assert [row[1:] for row in scored] == list(model.classify_many([*texts, None]))
    with pytest.raises(ftc.InputError, match="classic session"):
        spark.fit(model, frame)
"""


def test_spark_connect_scores_and_says_why_it_cannot_fit(tmp_path):
    pytest.importorskip("pyspark")
    pytest.importorskip("grpc_status")
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[1]), *sys.path]),
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    subprocess.run([sys.executable, "-c", SCRIPT], env=environment, cwd=tmp_path, check=True)
