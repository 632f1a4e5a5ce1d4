"""The manual's pages, and a way to run their examples.

A `text` block that directly follows an example is its output, where `...` stands for anything.
"""

import doctest
import os
import re
import shlex
import subprocess
import sysconfig
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PROJECT_PATH = "/path/to/fasttextcat"  # as the pages write it


class Example(NamedTuple):
    language: str
    code: str
    line: int
    shown: str | None


def examples_of(page, languages=("python",)):
    text, examples = page.read_text("utf-8"), []
    for block in FENCE.finditer(text):
        if block[1] in languages:
            after = FENCE.match(text, block.end() + len("\n\n"))
            shown = after[2] if after and after[1] == "text" else None
            examples.append(Example(block[1], block[2], text.count("\n", 0, block.start(2)), shown))
    return examples


def run_python(example, page, names):
    code = "\n" * example.line + example.code  # so that a traceback gives the page's lines
    with redirect_stdout(StringIO()) as printed:
        exec(compile(code, str(page), "exec"), names)
    return printed.getvalue()


def run_shell(example):
    """Runs the commands, except those that install: the tests' environment is ready."""
    lines = [line for line in example.code.splitlines() if not line.startswith("pip install")]
    script = "\n".join(lines).replace(PROJECT_PATH, shlex.quote(str(ROOT)))
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        env=os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert done.returncode == 0, f"{example.code}\n{done.stdout}"
    return done.stdout


def run_examples(page, names, languages=("python",)):
    """Runs a page's examples in order, as a reader would who has these variables."""
    for example in examples_of(page, languages):
        is_shell = example.language == "sh"
        printed = run_shell(example) if is_shell else run_python(example, page, names)
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert example.shown is None or doctest.OutputChecker().check_output(
            example.shown, printed, flags
        ), f"{page}:{example.line} shows\n{example.shown}but prints\n{printed}"
    return names
