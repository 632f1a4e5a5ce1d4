import os
import select
import time
from contextlib import closing, contextmanager

import pytest

import fasttextcat as ftc
from fasttextcat.labeling.journal import Journal

pty = pytest.importorskip("pty")


class Terminal:
    def __init__(self, end, child):
        self.end, self.child, self.output = end, child, ""

    def press(self, keys, until):
        """Types, and gives what is printed up to the awaited words."""
        os.write(self.end, keys.encode())
        printed, deadline = b"", time.monotonic() + 60
        while until.encode() not in printed:
            assert time.monotonic() < deadline, printed
            if select.select([self.end], [], [], 0.1)[0]:
                printed += os.read(self.end, 65536)
            else:
                assert self.child.poll() is None, printed
        self.output += printed.decode(errors="replace")


@pytest.fixture
def labelling(process):
    @contextmanager
    def start(*arguments, until=" left"):
        ours, theirs = pty.openpty()
        try:
            with process("label", *arguments, stdin=theirs, stdout=theirs, stderr=theirs) as child:
                terminal = Terminal(ours, child)
                terminal.press("", until)
                yield terminal
        finally:
            os.close(ours)
            os.close(theirs)

    return start


@pytest.mark.parametrize("name", ["labels.jsonl", "labels.csv"])
def test_answers_survive_a_kill_and_go_straight_to_train(name, labelling, jsonl, command, tmp_path):
    texts = [f'=text {n}, "[bold]" \x1b]0;title\x07\nend' for n in range(6)]
    pool, path = jsonl("pool.jsonl", text=[*texts, texts[0], ""]), tmp_path / name
    with labelling(pool, "-o", path, "--classes", "spam,ok") as terminal:
        terminal.press("1", "1 labelled")
        terminal.press("\x1b[200~1212\x1b[201~\x1b[1;5Cs", "1 labelled, 1 skipped")
        terminal.press("1", "2 labelled")
        terminal.press("u", "1 labelled")
        terminal.press("2", "2 labelled")
        terminal.press("/Müx\x7fll\r", "3 labelled, 1 skipped, 2 left")
        assert "\x1b]0" not in terminal.output
        assert '"[bold]" \\x1b]0;title\\x07' in terminal.output
        with labelling(pool, "-o", path, until="labelled elsewhere") as second:
            assert second.child.wait() == 1
        terminal.child.kill()
    assert ftc.read(path).labels == ["spam", "ok", "Müll"]
    model = tmp_path / "active.ftc"
    with labelling(pool, "-o", path, "--model", model, until="3 labelled, 1 skipped") as terminal:
        terminal.press("3", "4 labelled")
        terminal.press("/SP\r", "No text is left")
        terminal.press("q", "active.ftc (")
        assert terminal.child.wait() == 0
    saved = ftc.read(path)
    assert saved.labels[3:] == ["Müll", "spam"]
    assert [text.lstrip("'") for text in saved.texts] == [texts[int(i) - 1] for i in saved.ids]
    assert len(set(saved.ids)) == 5
    assert command("train", path, "-o", "model.ftc").status == 0
    assert list(ftc.load("model.ftc").classes_) == list(ftc.load(model).classes_)


@pytest.mark.parametrize("name", ["labels.jsonl", "labels.tsv"])
def test_several_labels_a_text(name, labelling, jsonl, examples, tmp_path):
    pool, path = jsonl("pool.jsonl", text=examples[0]), tmp_path / name
    with labelling(pool, "-o", path, "--classes", "a,b", "--multi-label") as terminal:
        terminal.press("\r", "1 labelled")
        terminal.press("12\r", "2 labelled")
        terminal.press("122\r", "3 labelled")
    with labelling(pool, "-o", path) as terminal:
        terminal.press("2\r", "4 labelled")
    assert ftc.read(path).labels == [[], ["a", "b"], ["a"], ["b"]]


def test_label_needs_a_terminal_and_spares_its_pool(command, jsonl):
    pool = jsonl("pool.jsonl", text=["a"])
    assert "needs a terminal" in command("label", pool, "-o", "labels.jsonl").err
    assert "needs a terminal" not in command("label", pool, "-o", pool).err


def test_a_torn_record_is_dropped_and_other_fields_stay(tmp_path):
    path, first = tmp_path / "labels.jsonl", '{"id": 1, "text": "a", "label": "x", "note": "!"}'
    for ending in "", '\n{"id": 2, "te':
        path.write_text(first + ending)
        with closing(Journal(str(path))) as journal:
            assert (journal.texts, journal.labels) == (["a"], ["x"])
            journal.add(3, "b", "y")
        assert path.read_text() == first + '\n{"id": 3, "text": "b", "label": "y"}\n'


def test_a_file_that_is_refused_keeps_its_torn_record(tmp_path):
    (path := tmp_path / "labels.jsonl").write_text(content := 'broken\n{"id": 2')
    with pytest.raises(ftc.InputError, match="line 1"):
        Journal(str(path))
    assert path.read_text() == content


def test_a_blank_file_gets_its_header(tmp_path):
    (path := tmp_path / "labels.csv").write_text("\n")
    with closing(Journal(str(path))) as journal:
        journal.add(1, "a", "x")
    assert ftc.read(path).labels == ["x"]


def test_a_failed_write_leaves_the_file_whole(tmp_path, monkeypatch):
    def fail(_):
        raise OSError("No space left on device")

    with closing(Journal(str(tmp_path / "labels.csv"))) as journal:
        journal.add(1, "a", "x")
        monkeypatch.setattr(os, "fsync", fail)
        with pytest.raises(OSError, match="No space"):
            journal.add(2, "b", "y")
    assert (tmp_path / "labels.csv").read_text() == "id,text,label\n1,a,x\n"


@pytest.mark.parametrize("name", ["other.csv", "other.jsonl", "other.txt"])
def test_another_kind_of_file_is_left_alone(name, tmp_path):
    (path := tmp_path / name).write_text("name,age\nAda,36\n")
    with pytest.raises(ftc.InputError):
        Journal(str(path))
    assert path.read_text() == "name,age\nAda,36\n"


def test_the_model_waits_for_two_classes_and_knows_its_columns(labelling, command, jsonl, tmp_path):
    pool = jsonl("pool.jsonl", subject=["late", "bill", None], body=["parcel", "card", "hello"])
    options = [pool, "-o", tmp_path / "labels.csv", "--text", "subject", "--text", "body"]
    options += ["--classes", "a,b", "--model", tmp_path / "m.ftc"]
    with labelling(*options) as terminal:
        terminal.press("1", "1 labelled")
        terminal.press("q", "needs labels of two classes")
        assert terminal.child.wait() == 1
    with labelling(*options) as terminal:
        terminal.press("2", "2 labelled")
        terminal.press("q", "m.ftc (")
    assert {"a", "b"} <= {record["label"] for record in command("predict", "m.ftc", pool).records}
    assert "needs a terminal" in command("label", *options).err
    ftc.TextClassifier().fit(["one", "two"], [1, 2]).save(tmp_path / "m.ftc")
    assert "was not made from" in command("label", *options).err
    assert "needs a terminal" in command("label", *options, "--overwrite").err


def test_a_model_that_appears_while_labelling_is_not_replaced(labelling, jsonl, tmp_path):
    pool, path = jsonl("pool.jsonl", text=["parcel", "card", "lost card"]), tmp_path / "labels.csv"
    path.write_text("label,text\na,parcel\nb,card\n")
    with labelling(pool, "-o", path, "--model", tmp_path / "m.ftc", until="accepts") as terminal:
        (tmp_path / "m.ftc").write_text("another's")
        terminal.press("\r", "3 labelled")
        terminal.press("q", "was not made from")
    assert (tmp_path / "m.ftc").read_text() == "another's"
    assert path.read_text().endswith("\nb,lost card\n")
