"""Texts, labels, files and mishaps that break other tools, through every command."""

import csv
import errno
import json
import os
import re
import signal
import sys
from contextlib import nullcontext
from pathlib import Path

import openpyxl
import pytest

import fasttextcat as ftc
from fasttextcat._storage import model_file
from fasttextcat.cli.keyboard import IDLE

QUICK = ["--folds", 2, "--jobs", 1]
LINES = {
    "train": ["train", "d.jsonl", "-o", "out.ftc"],
    "predict": ["predict", "m.ftc", "d.jsonl", "--keep", "text", "--keep", "id"],
    "evaluate": ["evaluate", "m.ftc", "d.jsonl"],
    "explain": ["explain", "m.ftc", "--data", "d.jsonl"],
    "inspect": ["inspect", "m.ftc"],
    "tune": ["tune", "d.jsonl", "--grid", "C=1,2", *QUICK],
    "compare": ["compare", "d.jsonl", "--learner", "default", "--learner", "nb", *QUICK],
    "audit": ["audit", "d.jsonl", "--top", 99, *QUICK],
    "label": ["label", "d.jsonl", "-o", "labels.csv", "--classes", "a,b"],
}
LEARNING = ["train", "tune", "compare", "audit"]
USING = ["predict", "evaluate", "explain", "inspect"]
READING = [name for name in LINES if name != "inspect"]
WRITING = [
    ("train", "-o", "out.ftc"),
    ("tune", "-o", "out.ftc"),
    ("label", "--model", "out.ftc"),
    ("evaluate", "--report", "out.html"),
    ("audit", "-o", "out.csv"),
    *(("predict", "-o", f"out.{kind}") for kind in ("csv", "jsonl.gz", "parquet", "xlsx")),
]

UNLIKE = [
    ("这家酒店很好", "这家酒店很差"),
    ("โรงแรมดีมาก", "โรงแรมแย่มาก"),
    ("ข้าว", "ข่าว"),
    ("ガス", "カス"),
    ("hotel 👍", "hotel 👎"),
    ("1 star", "5 star"),
    ("C++", "C#"),
]
ALIKE = [
    ("génial", "ge\u0301nial"),
    ("abc", "ＡＢＣ"),
    ("fin", "ﬁn"),
    ("großartig", "GROSSARTIG"),
    ("iade", "İADE"),
    ("don't", "don’t"),
    ("two words", "two\xa0words"),
    ("hyphen", "hy\xadphen"),
    ("a b c d", "a\nb\0c\ud800d"),
]
ACTIVE = "\x1b]0;title\x07\x9b2J\u202e[bold]"
TEXTS = ["good fine", "bad poor", "fine nice", "poor awful"] * 3
LABELS = ["a", "b"] * 6


@pytest.fixture
def run(command, monkeypatch):
    """Runs a command on d.jsonl and m.ftc. `label` gets a terminal, and these keys."""

    def invoke(name, *options, keys="1212q"):
        with monkeypatch.context() as patched:
            if name == "label":
                for stream in sys.stdin, sys.stdout:
                    patched.setattr(stream, "isatty", lambda: True)
                paced = (key for typed in keys for key in (IDLE, IDLE, typed))
                patched.setattr("fasttextcat.cli.keyboard._REPEAT", 0)
                patched.setattr(
                    "fasttextcat.cli.commands.label.keyboard", lambda: nullcontext(paced)
                )
            usual = list(LINES[name])
            for flag in {"-o", "--jobs", "--folds"} & set(usual) & set(options):
                del usual[usual.index(flag) : usual.index(flag) + 2]
            return command(*usual, *options)

    return invoke


@pytest.fixture
def learn(command, jsonl):
    """Writes d.jsonl, and trains m.ftc on it."""

    def train(texts=TEXTS, labels=LABELS, *options):
        jsonl("d.jsonl", id=texts, text=texts, label=labels)
        outcome = command("train", "d.jsonl", "-o", "m.ftc", "--jobs", 1, *options)
        assert outcome.status == 0, outcome.err

    return train


def figures(outcome):
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)


def assert_refused(outcome, words):
    errors = [line for line in outcome.err.splitlines() if not line.startswith("Note: ")]
    assert (outcome.status, outcome.out, len(errors)) == (1, "", 1), outcome
    assert re.match(f"Error: (?!Unexpected).*({words})", errors[0]), errors


def test_texts_that_differ_slightly_are_told_apart(learn, run):
    texts = [text for pair in UNLIKE for text in pair]
    labels = [f"class {number}" for number in range(len(texts))]
    learn(texts * 4, labels * 4)
    assert [record["label"] for record in run("predict").records] == labels * 4
    assert [record["label"] for record in run("explain", "--json").records] == labels * 4
    assert figures(run("evaluate", "--json"))["accuracy"] == 1
    assert figures(run("audit", "--json"))["conflicts"] == []


def test_forms_of_one_text_are_one_text(learn, run, jsonl):
    plain, other = zip(*ALIKE, strict=True)
    learn([*plain, *other], ["a"] * len(plain) + ["b"] * len(plain))
    assert len(figures(run("audit", "--json"))["conflicts"]) == len(ALIKE)
    learn(plain, plain)
    expected = [(record["label"], record["probability"]) for record in run("predict").records]
    jsonl("d.jsonl", id=other, text=other)
    assert [(r["label"], r["probability"]) for r in run("predict").records] == expected


def test_marks_stay_in_their_word(learn, command):
    learn(["मुझे किताब चाहिए", "other"], ["a", "b"])
    terms = figures(command("explain", "m.ftc", "मुझे किताब चाहिए", "--json"))["terms"]
    assert {term["term"] for term in terms if " " not in term["term"]} == {"मुझे", "किताब", "चाहिए"}


@pytest.mark.parametrize("name", LINES)
def test_missing_and_broken_texts_are_rows_like_others(learn, run, name):
    learn([*TEXTS, None, float("nan"), "", "a\nb\0c\ud800d"], [*LABELS, *"abab"])
    outcome = run(name)
    assert outcome.status == 0, outcome.err
    assert "nan" not in ftc.load("m.ftc").vectorizer_.vocabulary_


def test_a_text_with_nothing_known_gets_the_reason(learn, run, jsonl):
    learn()
    jsonl("d.jsonl", id=[1, 2, 3], text=["", None, "qzx vvk"])
    reasons = ["empty", "empty", "nothing known"]
    assert [(r["label"], r["reason"]) for r in run("predict").records] == [
        (None, reason) for reason in reasons
    ]
    assert re.findall("No label: (.*)", run("explain").out) == reasons


@pytest.mark.parametrize("name", READING)
def test_a_text_or_a_word_longer_than_a_batch(learn, run, jsonl, name):
    learn()
    texts = [*TEXTS, "good " * 20_000 + " " * 2_200_000, "x" * 2_200_000]
    jsonl("d.jsonl", id=range(14), text=texts, label=[*LABELS, "a", "b"])
    outcome = run(name)
    assert outcome.status == 0, outcome.err
    assert name == "predict" or len(outcome.out) < 100_000


@pytest.mark.parametrize("name", ["train", "tune"])
def test_a_word_under_min_df_is_not_in_the_model_file(learn, run, name):
    learn([*TEXTS, "good hunter2secret"], [*LABELS, "a"])
    assert run(name, "--set", "min_df=2", "-o", "out.ftc").status == 0
    assert b"secret" in Path("m.ftc").read_bytes()
    assert b"secre" not in Path("out.ftc").read_bytes()


@pytest.mark.parametrize("classes", [["Home & Garden", "007"], [7, 0], [True, False]])
def test_labels_come_back_as_given(learn, run, classes):
    learn(TEXTS, classes * 6)
    answers = [
        [record["label"] for record in run("predict").records],
        [record["label"] for record in run("explain", "--json").records],
        [suspect["label"] for suspect in figures(run("audit", "--json"))["suspects"]],
        figures(run("inspect", "--json"))["classes"],
    ]
    assert all(set(map(repr, labels)) == set(map(repr, classes)) for labels in answers)
    assert figures(run("evaluate", "--json"))["accuracy"] == 1
    assert len(run("predict", "--only", classes[1]).records) == 6


@pytest.mark.parametrize("name", LINES)
@pytest.mark.parametrize(
    "labels",
    [
        ["a"] * 40 + ["b"] * 40 + ["c"],
        [["tax"], ["tax", "fraud"], []] * 6,
        ["home", "home/other", "toys/other"] * 6,
    ],
    ids=["sorted, with a class of one", "label sets", "paths"],
)
def test_awkward_classes(learn, run, name, labels):
    kinds = sorted(set(map(str, labels)))
    words = [["red", "green", "blue"][kinds.index(str(label))] for label in labels]
    learner = ["--learner", "hierarchy"] * ("home" in labels)
    learn([f"{word} {word}ish n{row}" for row, word in enumerate(words)], labels, *learner)
    outcome = run(name)
    assert outcome.status == 0, outcome.err
    if name == "predict":
        answers = [
            r["label"] if "label" in r else sorted(r["labels"])[::-1] for r in outcome.records
        ]
        assert answers == labels


def test_a_rare_class_is_predicted_and_reported(learn, run):
    learn([f"fine n{n}" for n in range(990)] + ["idiot"] * 10, ["ok"] * 990 + ["abuse"] * 10)
    assert len(run("predict", "--only", "abuse").records) == 10
    assert re.search(r"abuse +1\.000 +1\.000", run("evaluate").out)


@pytest.mark.parametrize("name", LEARNING)
@pytest.mark.parametrize(
    ("labels", "words"),
    [(["a"] * 12, "class"), ([None] * 12, "has a label"), ([{"a": "b"}] * 12, "cannot be a label")],
)
def test_labels_that_teach_nothing_are_refused(run, jsonl, name, labels, words):
    jsonl("d.jsonl", text=TEXTS, label=labels)
    assert_refused(run(name), words)


@pytest.mark.parametrize("name", READING)
@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "No such file|not found|cannot find"),
        (b'{"other": 1}\n', "no column 'text'"),
        (b'{"text": "caf\xe9"}\n', "line 1.*--encoding"),
        (b'\n{"te', "line 2"),
        (b"\x1f\x8b\x08\0", "cut short"),
        (b"", "no records|No record"),
    ],
)
def test_a_bad_file_gets_one_message(run, saved, name, content, words):
    Path("m.ftc").write_bytes(saved.read_bytes())
    if content is not None:
        Path("d.jsonl").write_bytes(content)
    outcome = run(name)
    if content == b"" and name in ("predict", "explain"):
        assert outcome == (0, "", "Note: d.jsonl has no records.\n")
    else:
        assert_refused(outcome, words)


@pytest.mark.parametrize("row", ["1 -1:1", "1 1:nan", "1 1:inf", "1 1:1 1:2", "1 3000000000:1"])
def test_a_bad_matrix_is_refused_with_its_line(command, row):
    Path("good.svm").write_text("1 1:1\n2 2:1\n")
    Path("bad.svm").write_text(f"2 2:1\n{row}\n")
    assert command("train", "good.svm", "-o", "m.ftc").status == 0
    for line in ["train", "-o", "out.ftc"], ["predict", "m.ftc"], ["evaluate", "m.ftc"]:
        assert_refused(command(*line, "bad.svm"), "line 2")


@pytest.mark.parametrize("name", ["train", "tune"])
def test_threads_do_not_change_the_model(run, jsonl, examples, name):
    jsonl("d.jsonl", text=examples[0], label=examples[1])
    for jobs in 1, 2, 8:
        assert run(name, "--jobs", jobs, "-o", f"{jobs}.ftc").status == 0
    assert len({path.read_bytes() for path in Path().glob("*.ftc")}) == 1


@pytest.mark.parametrize("name", USING)
def test_a_damaged_model_is_refused(run, jsonl, saved, name):
    jsonl("d.jsonl", id=TEXTS, text=TEXTS, label=LABELS)
    whole = saved.read_bytes()
    description, arrays = model_file.unseal(whole)
    for content in (
        b"",
        b"text,label\n" * 20,
        whole[:-1],
        whole[:-1] + bytes([whole[-1] ^ 1]),
        model_file.seal(description | {"format": 99}, arrays),
        model_file.seal(description, {key: array[1:] for key, array in arrays.items()}),
    ):
        Path("m.ftc").write_bytes(content)
        assert_refused(run(name), "m.ftc")


@pytest.mark.parametrize(("name", "option", "path"), WRITING)
def test_a_full_disk_or_ctrl_c_leaves_the_earlier_file(learn, run, monkeypatch, name, option, path):
    def fail_once_written(descriptor):
        partial = [file.stat() for file in Path().glob(".*.partial")]
        if any(os.path.samestat(os.fstat(descriptor), status) for status in partial):
            assert Path(path).read_text() == "earlier"  # as a kill would leave it
            raise mishap

    learn()
    Path(path).write_text("earlier")
    monkeypatch.setattr(os, "fsync", fail_once_written)
    for mishap, status in (OSError(errno.ENOSPC, "No space left"), 1), (KeyboardInterrupt(), 130):
        outcome = run(name, option, path, *["--overwrite"] * (option == "--model"))
        assert outcome.status == status, mishap
        assert outcome.err == ("Error: No space left.\n" if status == 1 else "")
        assert Path(path).read_text() == "earlier"
        assert not list(Path().glob(".*"))


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
@pytest.mark.parametrize("path", ["out.parquet", "out.xlsx"])
def test_a_library_that_runs_out_of_room_gives_one_message(learn, process, path):
    import resource

    learn(TEXTS * 50, LABELS * 50)
    Path(path).write_text("earlier")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    with process(*LINES["predict"], "-o", path, python=["-B"], preexec_fn=limit) as child:
        assert child.communicate() == (b"", b"Error: File too large.\n")
    assert (child.returncode, Path(path).read_text()) == (1, "earlier")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("name", READING)
def test_ctrl_c_ends_a_command_quietly(learn, run, monkeypatch, name):
    learn()
    once = iter([signal.SIGINT])  # a reader that is left behind must not interrupt the tests
    monkeypatch.setattr(
        "fasttextcat.io.reading.stream.Stream.read",
        lambda *_: os.kill(os.getpid(), next(once, 0)) or b"",
    )
    status, _, err = run(name, "--jobs", 1)
    assert (status, err) == (130, "")


@pytest.mark.parametrize("name", LINES)
def test_users_words_never_act_on_a_terminal(learn, run, monkeypatch, name):
    learn([text + ACTIVE for text in TEXTS], [label + ACTIVE for label in LABELS])
    if name == "predict":
        monkeypatch.setattr(sys.stdout.buffer, "isatty", lambda: True)
    printed = "".join([*run(name)[1:], *run(name, f"--{ACTIVE}")[1:]])
    assert not re.search("\x1b]|[\x07\x9b\u202e]", printed)
    assert printed.count("[bold]") > (name not in ("tune", "compare"))


@pytest.mark.parametrize("name", ["predict", "audit"])
def test_users_words_never_run_in_a_spreadsheet(learn, run, name):
    texts = [f"{start}{text}" for start, text in zip("=+-@\t\r" * 2, TEXTS, strict=False)]
    texts += ["{=1+1}", "<r><t>\x1b</t></r>"]
    learn(texts, ["=a()", "-ve"] * 7)
    for path in "out.csv", "out.xlsx":
        assert run(name, "-o", path).status == 0
        assert set(ftc.read(path).labels) - {None} == {"=a()", "-ve"}
    with open("out.csv", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert not [cell for cell in cells if re.match(r"[=+@\t\r]|-\D", cell)]
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert {cell.data_type for row in sheet for cell in row} == {"s", "n"}
    assert sorted(ftc.read("out.xlsx").texts) == sorted(texts)


@pytest.mark.parametrize("path", ["labels.csv", "labels.tsv"])
def test_labelling_resumes_after_texts_and_labels_that_a_table_must_guard(run, jsonl, path):
    jsonl("d.jsonl", text=["=sum", "\ttab", "'=quoted", "one\tline\nand\tanother", "plain"])
    options = ["-o", path, "--classes", "+ve,-ve"]
    assert "5 labelled texts" in run("label", *options, keys="34343q").out
    written = Path(path).read_bytes()
    assert "5 labelled texts" in run("label", *options, keys="34q").out
    assert Path(path).read_bytes() == written
    assert set(ftc.read(path).labels) == {"+ve", "-ve"}
