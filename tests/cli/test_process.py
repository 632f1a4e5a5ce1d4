"""What only a real process shows: pipes, signals and imports."""

import json
import os
import signal
import threading

import pytest

from fasttextcat._base.streaming import overlap
from fasttextcat._base.threads import thread_limit

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def ask(child, line):
    child.stdin.write(line.encode() + b"\n")
    child.stdin.flush()
    return json.loads(child.stdout.readline())


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_slow_pipe_is_answered_line_by_line_until_ctrl_c(process, saved, examples, jobs):
    with process("predict", saved, "--jobs", jobs) as child:
        for text, label in zip(examples[0][:3], examples[1], strict=False):
            assert ask(child, text)["label"] == label
        child.send_signal(signal.SIGINT)
        assert child.wait(30) == -signal.SIGINT
        assert child.stderr.read() == b""


def test_a_closed_pipe_ends_quietly_while_input_is_still_open(process, saved):
    with process("predict", saved, "--jobs", 2) as child:
        ask(child, "ba")
        child.stdout.close()
        child.stdin.write(b"ba\n")
        child.stdin.flush()
        assert child.wait(30) == 141
        assert child.stderr.read() == b""


def test_a_terminated_run_leaves_no_file(process, saved, tmp_path):
    with process("predict", saved, "-o", tmp_path / "out.csv") as child:
        child.stdin.write(b"ba da fa\n" * 50_000)  # more than a pipe holds, so it has begun
        child.stdin.flush()
        assert len(list(tmp_path.iterdir())) == 1
        child.terminate()
        assert child.wait(30) == -signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_predict_loads_no_heavy_library(process, saved):
    with process("predict", saved, python=["-X", "importtime"]) as child:
        out, err = child.communicate(b'{"text": "ba"}\n')
    assert (child.returncode, out.count(b"\n")) == (0, 1)
    loaded = {line.split("|")[-1].strip() for line in err.decode().splitlines()}
    assert "pyarrow" in loaded
    assert not loaded & {"rich", "scipy", "pandas", "sklearn"}


def test_the_pipeline_overlaps_items_and_finishes_them_in_order_up_to_an_error():
    second_done, finished = threading.Event(), []

    def compute(item):
        if item == 0:
            assert second_done.wait(30)
        second_done.set()
        return 12 // (4 - item)

    with thread_limit(3), pytest.raises(ZeroDivisionError):
        overlap(iter(range(99)), compute, lambda item, result: finished.append(result))
    assert finished == [3, 4, 6, 12]
