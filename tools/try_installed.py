"""Checks that the installed library and command work, alike with both builds of the kernels."""

import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

COMMAND = shutil.which("fasttextcat", path=sysconfig.get_path("scripts"))
PROJECT = Path(__file__).parents[1]
TOPICS = {
    "sport": "match goal striker league referee Fußball",
    "food": "soup oven garlic recipe butter crème",
    "space": "orbit rocket comet lunar telescope 火箭",
}
QUESTIONS = ["a late goal won the match", "garlic soup", "the rocket reached orbit"]

LIBRARY = """
import json, sys
import fasttextcat as ftc
from fasttextcat._core.runtime.buffers import instruction_set

corpus, questions = ftc.read("train.csv"), sys.argv[1:]
ftc.TextClassifier().fit(corpus.texts, corpus.labels).save("library.ftc")
model = ftc.load("library.ftc")
print(json.dumps({
    "place": ftc.__file__,
    "kernels": instruction_set,
    "labels": [model.classify(question).label for question in questions],
    "scores": model.decision_function(questions).tolist(),
}))
"""


def write_tables(folder):
    examples = [
        (f"the {first} and a {second}", label)
        for label, words in TOPICS.items()
        for first in words.split()
        for second in words.split()
    ]
    tables = {"train.csv": [("text", "label"), *examples], "new.csv": zip(["text", *QUESTIONS])}
    for name, rows in tables.items():
        with open(folder / name, "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)


def try_kernels(folder, kernels):
    def run(*command):
        settings = os.environ | {"FASTTEXTCAT_KERNELS": kernels}
        return subprocess.check_output(command, cwd=folder, env=settings)

    found = json.loads(run(sys.executable, "-I", "-c", LIBRARY, *QUESTIONS))
    assert "site-packages" in found["place"], found
    assert found["labels"] == list(TOPICS), found
    run(COMMAND, "train", "train.csv", "-o", f"{kernels}.ftc")
    answers = run(COMMAND, "predict", f"{kernels}.ftc", "new.csv").splitlines()
    assert [json.loads(line)["label"] for line in answers] == list(TOPICS), answers
    print(f"Python {sys.version.split()[0]}, {found['kernels']}: the library and the command work")
    return found["scores"]


def try_readme(folder):
    """Runs the README's Python blocks and its commands as they stand."""
    shutil.copytree(PROJECT / "examples", folder / "examples")
    readme = (PROJECT / "README.md").read_text("utf-8")
    program = "".join(re.findall(r"^```python\n(.*?)^```", readme, re.MULTILINE | re.DOTALL))
    commands = re.findall(r"^fasttextcat (.*)", "".join(readme.split("```")[1::2]), re.MULTILINE)
    assert commands
    check = 'assert model.classify("You charged my card twice").label == "billing"'
    subprocess.run([sys.executable, "-I", "-c", program + check], cwd=folder, check=True)
    for line in commands:
        subprocess.check_output([COMMAND, *shlex.split(line, comments=True)], cwd=folder)
    print(f"The README's example and its {len(commands)} commands work")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        try_readme(Path(name))
        write_tables(Path(name))
        assert try_kernels(name, "best") == try_kernels(name, "baseline")
