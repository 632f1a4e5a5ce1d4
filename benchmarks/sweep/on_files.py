"""The readers and the command."""

from contextlib import suppress

import pandas as pd

import fasttextcat as ftc
from harness.children import command_line
from harness.jobs import Job, running
from peers import text as peers
from sweep.inputs import Feature


def table_file(inputs, extension):
    path = inputs.folder / f"table.{extension}"
    table = pd.DataFrame({"text": inputs.texts, "label": [f"c{label}" for label in inputs.labels]})
    if extension == "csv":
        table.to_csv(path, index=False)
    else:
        table.to_json(path, orient="records", lines=True, force_ascii=False)
    return path


def read_csv(path):
    with suppress(KeyError):  # earlier releases have one thread only
        pd.set_option("mode.max_threads", 1)
    return pd.read_csv(path)


def reading(extension, theirs):
    def jobs(inputs):
        path = table_file(inputs, extension)
        return Job(lambda: ftc.read(path)), Job(lambda: theirs(path))

    return jobs


def train_command(inputs):
    path, model = table_file(inputs, "csv"), inputs.folder / "trained"
    examples = peers.fasttext_examples(inputs.spaced)
    settings = [
        "-dim",
        "50",
        "-lr",
        "0.5",
        "-epoch",
        "25",
        "-wordNgrams",
        "2",
        "-thread",
        "1",
        "-verbose",
        "0",
    ]
    return (
        running(command_line("train", path, "-o", model, "--jobs", "1"), inputs.folder / "log"),
        running(
            ["fasttext", "supervised", "-input", examples, "-output", model, *settings],
            inputs.folder / "log",
        ),
    )


def predict_command(inputs):
    path, output = table_file(inputs, "jsonl"), inputs.folder / "answers"
    examples = peers.fasttext_examples(inputs.spaced)
    return (
        running(command_line("predict", inputs.saved, path, "--jobs", "1"), output),
        running(["fasttext", "predict", peers.fasttext_file(inputs.spaced, 2), examples], output),
    )


FEATURES: dict[str, Feature] = {
    "read, CSV": reading("csv", read_csv),
    "read, JSON Lines": reading("jsonl", lambda path: pd.read_json(path, lines=True)),
    "train command": train_command,
    "predict command": predict_command,
}
