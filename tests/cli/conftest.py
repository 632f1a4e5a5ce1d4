import json
import os
import subprocess
import sys
from contextlib import contextmanager
from decimal import ROUND_DOWN, Decimal
from typing import NamedTuple

import pytest
from synthetic import texts_and_labels

import fasttextcat as ftc
from fasttextcat.cli import run


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def printed():
    """The library's predictions, as the records that `predict` should print."""

    def cut(chance):
        if isinstance(chance, list):
            return list(map(cut, chance))
        return chance and float(Decimal(repr(chance)).quantize(Decimal("1e-6"), ROUND_DOWN))

    def record(label, chance, reason):
        names = ("labels", "probabilities") if isinstance(label, list) else ("label", "probability")
        return dict(zip([*names, "reason"], [label, cut(chance), reason], strict=True))

    return lambda predictions: [record(*prediction) for prediction in predictions]


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments):
        return Outcome(run(list(map(str, arguments))), *capsys.readouterr())

    return invoke


@pytest.fixture
def process(tmp_path):
    """Starts the command as a process of its own, with pipes unless told otherwise."""

    @contextmanager
    def start(*arguments, python=(), **streams):
        line = [sys.executable, *python, "-m", "fasttextcat", *map(str, arguments)]
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | streams
        with subprocess.Popen(line, env=os.environ | {"TERM": "xterm"}, **streams) as child:
            try:
                yield child
            finally:
                child.kill()

    return start


@pytest.fixture
def jsonl(tmp_path):
    def write(name, **columns):
        rows = zip(*columns.values(), strict=True)
        lines = (json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
        (tmp_path / name).write_text("".join(lines))
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def examples():
    return texts_and_labels(n_rows=160, length=8)


@pytest.fixture(scope="session")
def saved(examples, tmp_path_factory):
    """A model of the first 120 examples."""
    path = tmp_path_factory.mktemp("models") / "model.ftc"
    ftc.TextClassifier().fit(examples[0][:120], examples[1][:120]).save(path)
    return path
