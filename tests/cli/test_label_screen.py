"""The labelling screen, with keys that come at scripted times."""

import io
import re
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from rich.cells import cell_len
from rich.console import Console
from synthetic import texts_and_labels

import fasttextcat as ftc
from fasttextcat.cli import keyboard
from fasttextcat.cli.class_names import class_names
from fasttextcat.cli.keyboard import BACKSPACE, DOWN, ENTER, IDLE
from fasttextcat.cli.label_screen import SETTLED, LabelScreen
from fasttextcat.labeling.journal import Journal
from fasttextcat.labeling.session import Session


@pytest.fixture
def start(tmp_path):
    with ExitStack() as closer:

        def session(texts, labels, kind=Session, **options):
            with closing(Journal(path := str(tmp_path / "labels.jsonl"))) as journal:
                for text, label in zip(texts, labels, strict=False):
                    journal.add(0, text, label)
            journals = [Journal(path), Journal(f"{path}.skipped", "jsonl")]
            journals = [closer.enter_context(closing(one)) for one in journals]
            return kind(texts, range(len(texts)), *journals, **options)

        yield session


@pytest.fixture
def play(monkeypatch):
    """Runs a script of keys and pauses in seconds, and gives the lines of the last frame."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(keyboard, "time", clock)

    def keys(script):
        for step in [1, *script, 1]:
            if isinstance(step, str):
                yield step
            else:
                for _ in range(round(step * 100)):
                    clock.now += 0.01
                    yield IDLE

    def run(session, *script):
        console = Console(file=io.StringIO(), width=80, height=24, force_terminal=True)
        LabelScreen(session, console, keys(script)).run()
        frame = console.file.getvalue().split("\x1b[H")[-1]
        return [line.strip() for line in re.sub(r"\x1b\[[?\d;]*\w", "", frame).split("\n")]

    return run


def saved(tmp_path, n_before):
    return ftc.read(tmp_path / "labels.jsonl").labels[n_before:]


def test_enter_accepts_the_label_on_show(start, play, tmp_path):
    texts, labels = texts_and_labels()
    session = start(texts, labels[:40])
    [shown] = [line for line in play(session) if line.startswith("Enter accepts: ")]
    play(session, ENTER)
    assert saved(tmp_path, 40) == [shown.removeprefix("Enter accepts: ")]


def test_enter_does_nothing_without_a_model(start, play):
    session = start(texts_and_labels()[0], [], classes=["a", "b"])
    play(session, ENTER)
    assert session.n_labelled == 0


@pytest.mark.parametrize(
    ("script", "n_answers"),
    [
        (["1", "2", ENTER, "s", "1"], 1),
        (["1", 0.05, "1"], 1),
        (["1", "/", 0.3, "u", 0.3, "1"], 1),
        ([ENTER, 0.6, *[ENTER, 0.03] * 50], 1),
        (["1", 0.25, *["1", 0.09] * 20, 1, "1"], 2),
        ([ENTER, 0.3, ENTER, 0.3, ENTER], 3),
        (["1", "u"], 0),
        (["1", 1, "2", 1, "u", 0.5, *["u", 0.03] * 9], 1),
    ],
)
def test_only_keys_that_are_meant_for_the_text_on_show_count(script, n_answers, start, play):
    texts, labels = texts_and_labels()
    session = start(texts, labels[:40])
    play(session, *script)
    assert (session.n_labelled, session.n_skipped) == (40 + n_answers, 0)


class Backwards(Session):
    def class_scores(self, row):
        return {label: 2 - place for place, label in enumerate(reversed(self.classes))}


@pytest.mark.parametrize(("n_classes", "expected"), [(33, "name 1"), (34, "name 32")])
def test_keys_are_fixed_until_there_are_too_few(n_classes, expected, start, play, tmp_path):
    classes = [f"name {i}" for i in range(n_classes)]
    session = start(texts_and_labels()[0], [], Backwards, classes=classes)
    assert f"2 {expected} (0)" in "\n".join(play(session))
    play(session, "2")
    assert saved(tmp_path, 0) == [expected]


def test_a_key_that_is_not_on_show_gives_no_label(start, play):
    classes = [f"a class with a very long name, number {i}" for i in range(150)]
    session = start(texts_and_labels()[0], [], classes=classes)
    frame = play(session, "z")
    assert (session.n_labelled, len(frame)) == (0, 24)
    assert frame[-1].startswith("/ search 134 more")


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ([], ["d", "c"]),
        (["3"], ["c"]),
        ([" ", "3", "1"], ["d", "a"]),
        ([BACKSPACE], []),
        (["/", DOWN, DOWN, ENTER], ["b"]),
    ],
)
def test_a_suggested_set_is_accepted_amended_or_replaced(script, expected, start, play, tmp_path):
    session = start(texts_and_labels()[0], [], Backwards, classes=list("abcd"), multilabel=True)
    play(session, *script, 1, ENTER)
    assert saved(tmp_path, 0) == [expected]


@pytest.mark.parametrize(("n_known", "has_settled"), [(20, False), (705, True)])
def test_it_says_on_resuming_that_the_model_has_settled(n_known, has_settled, start, play):
    texts, labels = texts_and_labels(n_rows=900, n_classes=2, length=60)
    assert (SETTLED in play(start(texts, labels[:n_known]))) == has_settled


def test_a_labelled_text_is_not_asked_again_for_its_spaces(start, tmp_path):
    (tmp_path / "labels.jsonl").write_text('{"text": "one\\ntwo", "label": "x"}\n')
    assert start(["one\r\ntwo ", "three"], []).learner.n_left == 1


@pytest.mark.parametrize("width", [8, 14, 30])
def test_no_two_classes_share_a_name(width):
    long = "customer service and other "
    classes = [
        1,
        "1",
        "tax",
        "tax\u200b",
        "tax ",
        "caf\xe9",
        "cafe\u0301",
        "a\nb",
        "a\\nb",
        "plain",
    ]
    classes += [f"{long}{a}{long}{b}{long}" for a in "xy" for b in "xy"]
    classes += ["分类" * 20 + end + "分类" * 20 for end in "甲乙"]
    names = class_names(classes, width)
    assert len({name.strip() for name in names}) == len(classes)
    assert max(map(cell_len, names)) <= width
    assert names[:3] + names[9:10] == ["1", "'1'", "'tax'", "plain"]
    assert not re.search("[\u200b\u0301\n]", "".join(names))
