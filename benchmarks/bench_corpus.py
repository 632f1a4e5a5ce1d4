"""Scoring a whole corpus with the command on two cores, beside the library on one.

The targets are set for 1 GB, which is `--scale=1`. In less, starting up weighs more.
"""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import csv

import fasttextcat as ftc
from harness import children
from harness.cache import cached_file
from harness.children import command_line, command_memory, needs_linux
from harness.crawl import Crawl
from harness.data import on
from harness.jobs import Job
from harness.models import saved_default_model
from peers.text import fasttext_file

pytestmark = [needs_linux, pytest.mark.big, on("zipf_binary", "imdb")]

WHOLE, IDS = ("--keep-all", "--score", "1"), ("--keep", "id", "--score", "1")


@pytest.fixture
def crawl(corpus):
    return Crawl(corpus, int(1e9 * corpus.scale))


@pytest.fixture
def saved(corpus, tmp_path):
    return saved_default_model(corpus, tmp_path)


@pytest.fixture
def out(tmp_path):
    yield tmp_path / "out"
    shutil.rmtree(tmp_path)


def emptied(folder):
    """So that no round finds its work done, or pays for the writes of the one before."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    os.sync()
    return ()


def predicting(saved, source, out, options, name=""):
    command = command_line("predict", saved, source, *options, "-o", out / name, "--jobs", "2")
    run = partial(subprocess.run, command, check=True, stderr=subprocess.DEVNULL)
    return Job(run, arguments=partial(emptied, out))


def library(saved, crawl):
    return Job(partial(ftc.load(saved).set_params(n_jobs=1).predict_proba, crawl.texts))


def two_fasttext_processes(corpus, source, out):
    with source.open("rb") as file:
        middle = file.seek(source.stat().st_size // 2) + len(file.readline())
    script = [sys.executable, Path(__file__).parent / "peers/score_lines.py"]
    commands = [
        [*script, fasttext_file(corpus, 2), source, str(start), str(end), out / str(start)]
        for start, end in pairwise([0, middle, source.stat().st_size])
    ]

    def run():
        assert [child.wait() for child in list(map(subprocess.Popen, commands))] == [0, 0]

    return Job(run, arguments=partial(emptied, out))


def test_whole_json_lines(row, corpus, crawl, saved, out):
    source = crawl.file("jsonl")
    row = row("JSON Lines, whole records", crawl)
    row.time(predicting(saved, source, out, WHOLE))
    row.beside("library, one thread", library(saved, crawl), target=1.2)
    row.peer("fastText, two processes", lambda: two_fasttext_processes(corpus, source, out), 10)
    row.beside("to one file, which is synced", predicting(saved, source, out, WHOLE, "all.jsonl"))


@pytest.mark.parametrize("extension", ["jsonl", "csv", "parquet"])
def test_ids_only(row, crawl, saved, out, extension):
    row = row(f"{extension}, ids only", crawl)
    row.time(predicting(saved, crawl.file(extension), out, IDS))
    row.beside("library, one thread", library(saved, crawl), target=1.4)


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_whole_tables(row, crawl, saved, out, extension):
    row = row(f"{extension}, whole records", crawl)
    row.time(predicting(saved, crawl.file(extension), out, WHOLE))
    row.beside("library, one thread", library(saved, crawl), target=1.1)


def test_compressed(row, crawl, saved, out):
    source, scoring = crawl.file("jsonl.zst"), library(saved, crawl)

    def on_one_thread():
        scoring.run()
        with pa.input_stream(source) as file:
            while block := file.read_buffer(2 << 20):
                pa.Codec("zstd", compression_level=3).compress(block)

    row = row(".zst to .zst, whole records", crawl)
    row.time(predicting(saved, source, out, WHOLE))
    row.beside("half of unpack, score and pack", Job(on_one_thread, n_calls=2), target=0.75)


def test_small_shards(row, crawl, saved, out):
    row = row("shards of 2 MB, whole records", crawl)
    row.time(predicting(saved, crawl.shards(), out, WHOLE))
    row.beside("one file", predicting(saved, crawl.file("jsonl"), out, WHOLE), target=0.8)


@pytest.mark.parametrize("form", ["jsonl.zst", "parquet", "shards"])
def test_memory(row, crawl, saved, out, form):
    def beyond_model():
        model = children.memory("import fasttextcat as ftc", "m = ftc.load(sys.argv[1])", saved)
        emptied(out)
        arguments = ["predict", saved, source, *WHOLE, "-o", out, "--jobs", "2"]
        return command_memory(*arguments).peak - model.kept

    source = crawl.shards() if form == "shards" else crawl.file(form)
    row = row(f"{form}, memory beyond model", crawl)
    row.measure(beyond_model, "B")
    row.at_most(400e6)


@pytest.mark.parametrize("length", [None, 80], ids=["long", "short"])
def test_read_csv(row, corpus, length):
    def write(path):
        texts = [text[:length] for text in corpus.texts]
        table = pa.table({"text": texts, "label": [f"class {y}" for y in corpus.labels]})
        with csv.CSVWriter(path, table.schema) as writer:
            for _ in range(max(1, round(size / table.nbytes))):
                writer.write_table(table)

    def with_pandas():
        import pandas as pd

        with suppress(KeyError):  # earlier releases have one thread only
            pd.set_option("mode.max_threads", 1)
        return Job(lambda: pd.read_csv(path))

    size = int(1e8 * corpus.scale)
    path = cached_file(f"{corpus.key}-{size}-{length}.csv", write)
    row = row("read, one thread", f"{path.stat().st_size / 1e6:,.0f} MB of CSV, {corpus.name}")
    row.time(Job(lambda: ftc.read(path)))
    row.peer("pandas", with_pandas, target=0.5)
