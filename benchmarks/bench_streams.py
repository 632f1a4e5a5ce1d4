"""The command on large files, and the time to start."""

import json
import select
import shutil
import subprocess
import time

import pytest

import fasttextcat as ftc
from harness import children, zipf
from harness.cache import cached_file
from harness.children import command_line, command_memory, import_seconds, needs_linux
from harness.data import big, on
from harness.jobs import Job, running
from harness.models import saved_default_model
from harness.rows import MissingPeerError
from peers.text import fasttext_file, split_words

pytestmark = needs_linux

# The targets are set for 1 GB. In the smaller file, starting up weighs more.
sizes = pytest.mark.parametrize("megabytes", [200, big(1000)])


def json_lines(corpus, megabytes):
    """A file of new texts like the corpus's, no two alike."""
    size = int(megabytes * 1e6 * corpus.scale)

    def write(path):
        with path.open("wb") as file:
            for batch in zipf.batches(corpus.recipe, 10**9, seed=2):
                texts = zipf.as_texts(batch, corpus.recipe.script)
                for text, label in zip(texts, batch.labels, strict=True):
                    file.write(json.dumps({"text": text, "label": label}).encode() + b"\n")
                    if file.tell() >= size:
                        return

    return cached_file(f"{corpus.key}-{size}.jsonl", write)


def texts_of(path):
    with path.open("rb") as lines:
        yield from (json.loads(line)["text"] for line in lines)


def described(path):
    return f"{path.stat().st_size / 1e6:,.0f} MB of JSON Lines"


def fasttext_command(corpus, path, output):
    def write(split):
        with split.open("w", encoding="utf-8") as file:
            file.writelines(split_words(text) + "\n" for text in texts_of(path))

    if not shutil.which("fasttext"):
        raise MissingPeerError("no fasttext on the PATH")
    lines = cached_file(f"{path.stem}-split.txt", write)
    return running(["fasttext", "predict", fasttext_file(corpus, 2), lines], output)


def reading_file(path):
    def read():
        with path.open("rb", buffering=0) as file:
            while file.readinto(block):
                pass

    block = bytearray(1 << 20)
    return Job(read)


@on("zipf_long")
@sizes
def test_predict_file(row, corpus, megabytes, tmp_path):
    path, saved = json_lines(corpus, megabytes), saved_default_model(corpus, tmp_path)
    output = tmp_path / "answers"
    model, texts = ftc.load(saved).set_params(n_jobs=1), list(texts_of(path))
    row = row("predict command, two threads", described(path))
    row.time(running(command_line("predict", saved, path, "--jobs", "2"), output))
    row.beside("library, one thread", Job(lambda: model.predict(texts)), target=1)
    row.peer("fastText's command", lambda: fasttext_command(corpus, path, output), target=4)
    row.beside("only reading", reading_file(path))


@on("zipf_long")
@sizes
def test_predict_file_memory(row, corpus, megabytes, tmp_path):
    def beyond_model():
        model = children.memory("import fasttextcat as ftc", "m = ftc.load(sys.argv[1])", saved)
        output = tmp_path / "answers.jsonl"
        return command_memory("predict", saved, path, "-o", output, "--jobs", "2").peak - model.kept

    path, saved = json_lines(corpus, megabytes), saved_default_model(corpus, tmp_path)
    row = row("predict memory beyond model", described(path))
    row.measure(beyond_model, "B")
    row.at_most(300e6)


@on("zipf_long")
@sizes
def test_train_file_memory(row, corpus, megabytes, tmp_path):
    path = json_lines(corpus, megabytes)
    row = row("train command, memory", described(path))
    row.measure(lambda: command_memory("train", path, "-o", tmp_path / "model.ftc").peak, "B")
    if megabytes == 1000:
        row.at_most(4e9)


@on("zipf_long", "20newsgroups")
def test_first_answer(row, corpus, tmp_path):
    """From starting the command to its answer, while its input stays open."""

    def wait():
        start = time.perf_counter()
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
            child.stdin.write(json.dumps({"text": corpus.test_texts[0]}).encode() + b"\n")
            child.stdin.flush()
            if not select.select([child.stdout], [], [], 30)[0]:
                child.kill()
                pytest.fail("The command gave no answer while its input was open.")
            answer, elapsed = child.stdout.readline(), time.perf_counter() - start
        assert "label" in json.loads(answer)
        return elapsed

    command = command_line("predict", saved_default_model(corpus, tmp_path), "-")
    row = row("start to first answer", corpus)
    row.measure(lambda: min(wait() for _ in range(3)), "s")
    row.at_most(0.4)


def test_import(row):
    """A bare import defers everything, so this takes in the classifier and NumPy."""
    row = row("import, with TextClassifier", "a new interpreter")
    row.measure(lambda: import_seconds("fasttextcat.classifier"), "s")
    row.peer("scikit-learn", lambda: lambda: import_seconds("sklearn"), target=5)
