import random
import threading
import time

import pytest

from fasttextcat._base import threads
from fasttextcat._base.streaming import overlap, side_by_side


def unevenly(item):
    time.sleep(random.Random(item).random() / 1000)
    return item * 2


@pytest.mark.parametrize("n_threads", [1, 2, 5])
def test_each_stream_is_finished_in_order(n_threads):
    finished = {size: [] for size in (60, 0, 3, 1, 25)}

    def task(size, overlap):
        overlap(iter(range(size)), unevenly, lambda _, result: finished[size].append(result))

    with threads.thread_limit(n_threads):
        side_by_side(task, list(finished))
    assert finished == {size: list(range(0, 2 * size, 2)) for size in finished}


def test_streams_run_side_by_side_and_an_idle_thread_joins_the_long_one():
    both_started, both_on_one = threading.Barrier(2, timeout=30), threading.Barrier(2, timeout=30)
    results = []

    def task(size, overlap):
        both_started.wait()
        overlap(iter(range(size)), lambda _: both_on_one.wait(), lambda _, n: results.append(n))

    with threads.thread_limit(2):
        side_by_side(task, [2, 0])
    assert sorted(results) == [0, 1]


@pytest.mark.parametrize("n_threads", [1, 4])
def test_an_error_comes_after_the_items_before_it(n_threads):
    finished = []
    with threads.thread_limit(n_threads), pytest.raises(ZeroDivisionError):
        overlap(iter(range(-9, 99)), lambda n: 1 / unevenly(n), lambda n, _: finished.append(n))
    assert finished == list(range(-9, 0))


def test_a_slow_writer_holds_the_reader_back():
    read, leads = [], []

    def finish(item, _):
        time.sleep(0.001)
        leads.append(len(read) - item)

    with threads.thread_limit(3):
        overlap(map(lambda n: read.append(n) or n, range(100)), abs, finish)  # noqa: C417
    assert (len(leads), max(leads) <= 12) == (100, True)
