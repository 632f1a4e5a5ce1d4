"""What Windows does in its own way. Where a stand-in plays its part, the test runs anywhere."""

import io
import json
import sys
import tempfile

import click
import pytest
from rich import console
from rich.text import Text

from fasttextcat.cli import keyboard, output


def test_patterns_that_no_shell_has_expanded_name_files(command, jsonl, examples, tmp_path):
    (tmp_path / "parts").mkdir()
    for name, rows in ("parts/a.jsonl", slice(100)), ("parts/b[1].jsonl", slice(100, None)):
        jsonl(name, text=examples[0][rows], label=examples[1][rows])
    pattern = tmp_path / "parts" / "*.jsonl"
    assert "on 160 texts" in command("train", pattern, "-o", "model.ftc").out
    assert "on 60 texts" in command("train", "parts/b[1].jsonl", "-o", "other.ftc").out
    for call in ["evaluate", "model.ftc"], ["explain", "model.ftc", "--data"]:
        assert command(*call, pattern, "--json").status == 0
    assert "*.csv" in command("train", "parts/*.csv", "-o", "model.ftc").err
    assert "model.ftc" not in command("explain", "model.ftc", "*.ftc").out  # a text is no pattern


def test_a_folder_that_refuses_files_is_asked_once(command, jsonl, examples, monkeypatch):
    data, asked = jsonl("data.jsonl", text=examples[0], label=examples[1]), []

    def refuse(name, *_, **__):
        asked.append(name)
        raise PermissionError(13, "Permission denied", name)

    monkeypatch.setattr(io, "FileIO", refuse)
    monkeypatch.setattr(tempfile, "TemporaryFile", None)  # Windows's would try for hours
    outcome = command("train", data, "-o", "model.ftc")
    assert outcome.err == "Error: Cannot write model.ftc: Permission denied.\n"
    assert len(asked) == 1


def test_an_old_console_is_not_sent_captured_styles(monkeypatch, capsys):
    monkeypatch.setattr(console, "detect_legacy_windows", lambda: True)
    monkeypatch.setattr(console.Console, "is_terminal", True)
    monkeypatch.setattr(console.Console, "capture", None)
    output.show(Text("billing", "bold"))
    assert "billing" in capsys.readouterr().out


def test_ctrl_z_ends_the_input(monkeypatch):
    typed = ["\xe0H", "1"]

    def getchar():
        if not typed:
            raise EOFError
        return typed.pop()

    monkeypatch.setattr(click, "getchar", getchar)
    keys = keyboard.windows_keys(lambda: True)
    assert [next(keys) for _ in range(3)] == ["1", keyboard.UP, keyboard.END_OF_INPUT]


def test_a_closed_pipe_ends_quietly(process, saved, jsonl, examples):
    with process("predict", saved, jsonl("many.jsonl", text=examples[0] * 300)) as child:
        assert json.loads(child.stdout.readline())["label"] == examples[1][0]
        child.stdout.close()
        assert (child.wait(60), child.stderr.read()) == (141, b"")


@pytest.mark.skipif(sys.platform != "win32", reason="elsewhere the name is valid")
def test_a_bad_file_name_is_not_taken_for_a_closed_pipe(process, saved):
    with process("predict", saved, "a<b.csv") as child:
        assert b"a<b.csv" in child.communicate()[1]
        assert child.returncode == 1
