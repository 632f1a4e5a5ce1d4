"""Tables with columns of their own: the first error, and what a model remembers."""

import json
import os
import shlex
from pathlib import Path

import pytest

import fasttextcat as ftc

TEXTS = ["the invoice is wrong", "my parcel is late", "café invoice and parcel", "password reset"]
QUEUES = ["billing", "shipping", "billing", "account"]


def table(header, *columns, separator=","):
    rows = [header, *list(zip(*columns, strict=True)) * 5]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows if row)


def words_of(line):
    """As this system's shell splits it."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt":
        lexer.quotes, lexer.escape = '"', ""
    return list(lexer)


def accuracy(command, *arguments):
    outcome = command("evaluate", "m.ftc", *arguments, "--json")
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)["micro_f1"]


NESTED = [{"data": {"body": t}, "meta": {"desk": q}} for t, q in zip(TEXTS, QUEUES, strict=True)]
TABLES = {
    "named.csv": table(["Ticket ID", "Sent to", "What was said"], range(4), QUEUES, TEXTS),
    "no_header.tsv": table([], QUEUES, TEXTS, separator="\t"),
    "quoted.csv": table([], QUEUES, [f"'{t}{';,' * len(t)}'" for t in TEXTS], separator=";"),
    "marks.csv": table(["comment", "billing", "shipping"], TEXTS, [1, 0, 1, 0], [0, 1, 1, 0]),
    "nested.json": json.dumps(NESTED * 5),
}


@pytest.mark.parametrize("name", TABLES)
def test_the_command_in_the_first_error_trains_a_model_that_remembers(command, name):
    Path(name).write_text(TABLES[name], "utf-8")
    first = command("train", name, "-o", "m.ftc", "--text=typo")
    assert "no column 'typo', and no column 'label'" in first.err
    assert command(*words_of(first.err.partition("work: fasttextcat")[2])).status == 0
    assert accuracy(command, name) == 1
    assert len(command("predict", "m.ftc", name).records) == 20
    assert "billing" in ftc.load("m.ftc").classes_


def test_remembered_options_are_for_the_files_that_need_them(command):
    tags = ["billing", "shipping", "billing#shipping", "account"]
    Path("old.csv").write_text(table(["body", "tags", "label"], TEXTS, tags, "wxyz"), "cp1252")
    Path("new.csv").write_text(table(["text", "label"], TEXTS, tags), "utf-8")
    options = "--text body --label tags --label-separator # --encoding cp1252"
    assert command("train", "old.csv", "-o", "m.ftc", *options.split()).status == 0
    assert accuracy(command, "old.csv") == accuracy(command, "new.csv") == 1
    assert accuracy(command, "old.csv", "--label", "label") == 0
    old = command("predict", "m.ftc", "old.csv", "--keep", "body")
    new = command("predict", "m.ftc", "new.csv", "--keep", "text")
    assert old.records[2]["body"] == new.records[2]["text"] == TEXTS[2]
    assert "--encoding cp1252" in old.err
    assert not new.err


@pytest.mark.parametrize(
    "arguments",
    [
        "train a.csv -o m.ftc --group a --group b",
        "train a.csv -o m.ftc --output=n.ftc",
        "train a.csv -o m.ftc --set C=1 --set learner.C=2",
        "tune a.csv --grid C=1 --grid C=2",
        "predict m.ftc --id a --id b",
        "explain m.ftc --label a --label b",
    ],
)
def test_no_repeated_option_is_dropped(command, arguments):
    outcome = command(*arguments.split())
    assert outcome.status == 2
    assert "twice" in outcome.err or "2 times" in outcome.err


def test_the_records_of_an_array_are_kept_whole_on_a_line_each(command, saved):
    Path("a.json").write_text(json.dumps([{"text": "a", "n": [1, 2]}] * 2, indent=2))
    records = command("predict", saved, "a.json", "--keep-all").records
    assert [record["n"] for record in records] == [[1, 2]] * 2
