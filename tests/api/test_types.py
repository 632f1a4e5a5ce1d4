"""Public calls have real types, which strict checkers accept and which catch mistakes."""

import inspect
import json
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import pytest
from manual import ROOT
from public_api import CALLS, CLASSES, entries_of, fields_of, is_ours, parameters_of, sections_of

import fasttextcat as ftc
from fasttextcat._base.estimator import Estimator

PROGRAM = Path(__file__).with_name("user_program.py")
REFUSED = {
    number
    for number, line in enumerate(PROGRAM.read_text("utf-8").splitlines(), 1)
    if line.endswith("# refused")
}
SIGNED = {name: versions[0] for name, versions in CALLS.items()} | {
    name: kind.__init__
    for name, kind in CLASSES.items()
    if "Parameters" in sections_of(kind) and not fields_of(kind)
}


def hints_of(item):
    """Also those in strings, unless they name what is imported for checkers only."""
    return {key: resolved(x, item) for key, x in getattr(item, "__annotations__", {}).items()}


def resolved(hint, owner):
    try:
        text = getattr(hint, "__forward_arg__", hint)
        return eval(text, vars(sys.modules[owner.__module__])) if isinstance(text, str) else hint
    except NameError:
        return hint


def parts_of(hint):
    yield hint
    for argument in get_args(hint):
        yield from parts_of(argument)


@pytest.mark.parametrize("name", SIGNED)
def test_no_call_takes_or_returns_a_bare_any(name):
    hints = hints_of(SIGNED[name])
    assert [key for key, hint in hints.items() if hint in (Any, Any | None)] == []


def getters_of(kind):
    members = (getattr(kind, name) for name in dir(kind) if name[0] != "_")
    getters = (getattr(x, "fget", None) or getattr(x, "func", None) for x in members)
    return filter(inspect.isfunction, getters)


def test_the_types_of_results_are_exported():
    at_top = [getattr(ftc, name) for name in ftc.__all__]
    waiting = list(filter(inspect.isfunction, [*at_top, *vars(ftc.metrics).values()]))
    waiting += [ftc.TextClassifier.classify, ftc.TextClassifier.explain]
    found = set()
    while waiting:
        hints = hints_of(item := waiting.pop())
        wanted = ["return"] if inspect.isfunction(item) else entries_of(item, "Attributes")
        parts = (part for name in hints.keys() & wanted for part in parts_of(hints[name]))
        for kind in filter(inspect.isclass, parts):
            if is_ours(kind) and kind not in found and not issubclass(kind, Estimator):
                found.add(kind)
                waiting += [kind, *getters_of(kind)]
    assert {ftc.Corpus, ftc.Tuning, ftc.Conflict} <= found
    assert [kind for kind in found if kind not in at_top] == []


@pytest.mark.parametrize("name", [x for x in CLASSES if issubclass(CLASSES[x], Estimator)])
def test_an_options_literal_has_the_values_that_the_code_takes(name):
    kind = CLASSES[name]
    needed = {"ECOC": [ftc.LinearSVM()], "Hierarchy": [ftc.LinearSVM()]}.get(kind.__name__, [])
    for option, parameter in parameters_of(kind).items():
        hint = resolved(parameter.annotation, kind.__init__)
        literals = (x for x in parts_of(hint) if get_origin(x) is Literal)
        values = {value for literal in literals for value in get_args(literal)}
        if isinstance(parameter.default, str) and option != "separator":
            assert parameter.default in values, option
        if len(values) > 1 and option != "class_weight":  # which is checked against the classes
            with pytest.raises(ftc.InputError, match="must be one of") as refusal:
                kind(*needed, **{option: "?"}).check_params()
            assert set(re.findall(r"'([\w-]+)'", str(refusal.value))) == values


def output_of(checker, *arguments, folder):
    pytest.importorskip(checker)
    shutil.copy(PROGRAM, folder)
    command = [sys.executable, "-m", checker, *arguments, PROGRAM.name]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_the_program_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert runpy.run_path(str(PROGRAM))["main"](ROOT / "examples/tickets.csv") == ["shipping"]


def test_strict_mypy_refuses_only_the_mistakes(tmp_path):
    output = output_of("mypy", "--strict", "--output=json", folder=tmp_path)
    errors = [x for x in map(json.loads, output.splitlines()) if x["severity"] == "error"]
    assert {error["line"] for error in errors} == REFUSED, output


def test_strict_pyright_refuses_only_the_mistakes(tmp_path):
    (tmp_path / "pyrightconfig.json").write_text('{"typeCheckingMode": "strict"}')
    output = output_of("pyright", "--outputjson", "--pythonpath", sys.executable, folder=tmp_path)
    errors = json.loads(output)["generalDiagnostics"]
    assert {error["range"]["start"]["line"] + 1 for error in errors} == REFUSED, output
