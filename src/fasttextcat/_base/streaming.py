"""Threads that overlap the reading, the computing and the writing of a stream."""

import threading
from collections.abc import Callable, Iterator
from contextvars import copy_context
from itertools import count
from typing import TypeVar

from fasttextcat._base import threads
from fasttextcat._core.runtime.interrupts import failures

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_IN_FLIGHT = 8  # bounds memory; any further threads work inside an item


def overlap(
    items: Iterator[Item], compute: Callable[[Item], Result], finish: Callable[[Item, Result], None]
) -> None:
    """`finish(item, compute(item))` for each item, with `finish` called in the items' order.

    Each thread takes an item through all three steps, so none waits for a later item to arrive.
    An error, too, comes after all the items before it. A thread that is then blocked on its input
    is left behind as a daemon, since nothing can wake it. The caller's thread only waits, even for
    one worker: blocked on the input itself, it could sleep through Ctrl-C.
    """
    n_threads = threads.thread_count()
    n_workers = min(n_threads, _MAX_IN_FLIGHT)
    reading, turns, ended = threading.Lock(), threading.Condition(), threading.Event()
    tickets, now_serving = count(), 0
    errors: list[BaseException] = []

    def take_one() -> None:
        nonlocal now_serving
        problem = None
        try:
            with reading:
                ticket = next(tickets)
                item = next(items)
            result = compute(item)
        except BaseException as error:
            problem = error
        with turns:
            turns.wait_for(lambda: now_serving == ticket or errors)
        try:
            if problem or errors:
                raise problem or errors[0]
            finish(item, result)
        except BaseException as error:
            errors.append(error)
            ended.set()
        with turns:
            now_serving += 1
            turns.notify_all()

    def work() -> None:
        failures.set((*failures.get(), errors))
        with threads.thread_limit(n_threads // n_workers):
            while not errors:
                take_one()

    try:
        with reading:
            workers = threads.start_workers(work, n_workers, daemon=True)
        if not workers:
            copy_context().run(work)
        while not ended.wait(0.1):  # an endless wait cannot be interrupted on Windows
            pass
    except BaseException as error:
        errors.append(error)
        raise
    if not isinstance(errors[0], StopIteration):
        raise errors[0]
    for worker in workers:
        worker.join()
