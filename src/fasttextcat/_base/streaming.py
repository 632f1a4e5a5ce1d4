"""Threads that overlap the reading, the computing and the writing of streams."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

from fasttextcat._base import threads
from fasttextcat._core.runtime.interrupts import failures

Item = TypeVar("Item")
Result = TypeVar("Result")
Stream = TypeVar("Stream")

_MOST_WORKERS = 8  # on one stream; any further threads work inside an item
_MAX_IN_FLIGHT = 12  # bounds memory, and lets the others go on during one slow `finish`
_POLL = 0.1  # seconds; an endless wait cannot be interrupted on Windows


class Overlap(Protocol):
    def __call__(
        self,
        items: Iterator[Item],
        compute: Callable[[Item], Result],
        finish: Callable[[Item, Result], None],
    ) -> None: ...


class _Flow(Generic[Item, Result]):
    """A stream that any number of threads work on.

    Each reads an item and computes it. Whoever has the result that is due finishes it, and then
    any that were ready early. An error waits for its turn too, and so does the stream's end.
    """

    def __init__(
        self,
        items: Iterator[Item],
        compute: Callable[[Item], Result],
        finish: Callable[[Item, Result], None],
    ) -> None:
        self._items, self._compute, self._finish = items, compute, finish
        self._reading, self._changed = threading.Lock(), threading.Condition()
        self._ready: dict[int, Callable[[], None] | Exception] = {}
        self._n_read = self._n_finished = self.n_workers = 0
        self._is_spent = False
        self.endings: list[BaseException] = []  # the first is StopIteration if all went well

    @property
    def is_open(self) -> bool:
        return not (self._is_spent or self.endings)

    def work(self) -> None:
        with self._changed:
            self.n_workers += 1
        try:
            while self.is_open:
                threads.stop_if_cancelled()
                self._take_one()
        except BaseException as ending:
            self.endings.append(ending)
            if not isinstance(ending, Exception):
                raise
        finally:
            with self._changed:
                self.n_workers -= 1
                self._changed.notify_all()

    def wait(self, for_workers: bool) -> None:
        """Until the stream has ended. Raises its error, if it had one."""
        with self._changed:
            while not self.endings or (for_workers and self.n_workers):
                self._changed.wait(_POLL)
        if not isinstance(self.endings[0], StopIteration):
            raise self.endings[0]

    def _take_one(self) -> None:
        step: Callable[[], None] | Exception | None
        try:
            with self._reading:
                with self._changed:
                    while self.is_open and self._n_read - self._n_finished >= _MAX_IN_FLIGHT:
                        self._changed.wait(_POLL)
                if not self.is_open:
                    return
                ticket, self._n_read = self._n_read, self._n_read + 1
                item = next(self._items)
            step = partial(self._finish, item, self._compute(item))
        except StopIteration:  # its traceback would keep the stream's memory until a collection
            step, self._is_spent = partial(self.endings.append, StopIteration()), True
        except Exception as error:
            step, self._is_spent = error, True
        with self._changed:
            self._ready[ticket] = step
            step = self._ready.pop(self._n_finished, None)
        while step is not None and not self.endings:
            if isinstance(step, Exception):
                raise step
            step()
            with self._changed:
                self._n_finished += 1
                step = self._ready.pop(self._n_finished, None)
                self._changed.notify_all()


def overlap(
    items: Iterator[Item], compute: Callable[[Item], Result], finish: Callable[[Item, Result], None]
) -> None:
    """`finish(item, compute(item))` for each item, with `finish` called in the items' order.

    No result waits for a later item to arrive, and an error comes after all the items before it.
    A thread that is then blocked on its input is left behind as a daemon, since nothing can wake
    it. The caller's thread only waits, even for one worker: blocked on the input itself, it could
    sleep through Ctrl-C.
    """
    n_threads, flow = threads.thread_count(), _Flow(items, compute, finish)
    n_workers = min(n_threads, _MOST_WORKERS)

    def work() -> None:
        failures.set((*failures.get(), flow.endings))
        with threads.thread_limit(n_threads // n_workers), suppress(BaseException):
            flow.work()  # which keeps any error for `wait`

    try:
        workers = threads.start_workers(work, n_workers, daemon=True)
        if not workers:
            copy_context().run(work)
        flow.wait(for_workers=False)
    except BaseException as error:
        flow.endings.append(error)
        raise
    for worker in workers:
        worker.join()


def side_by_side(task: Callable[[Stream, Overlap], None], streams: Sequence[Stream]) -> None:
    """`task` on each stream, one a thread. A thread with none left to start joins another's.

    A task is given the `overlap` to use. Its input must not block, since all threads are awaited.
    """
    if len(streams) == 1:
        task(streams[0], overlap)
        return
    waiting, changed = list(reversed(streams)), threading.Condition()
    flows: set[_Flow[Any, Any]] = set()
    n_unfinished = len(streams)

    def shared_overlap(
        items: Iterator[Item],
        compute: Callable[[Item], Result],
        finish: Callable[[Item, Result], None],
    ) -> None:
        with changed:
            flows.add(flow := _Flow(items, compute, finish))
            changed.notify_all()
        try:
            flow.work()
            flow.wait(for_workers=True)
        finally:
            with changed:
                flows.remove(flow)

    def work(_: int) -> None:
        nonlocal n_unfinished
        while n_unfinished:
            threads.stop_if_cancelled()
            with changed:
                mine = [waiting.pop()] if waiting else []
                others = sorted((flow for flow in flows if flow.is_open), key=lambda f: f.n_workers)
                if not (mine or others) and n_unfinished:
                    changed.wait(_POLL)
            if mine:
                task(mine[0], shared_overlap)
                with changed:
                    n_unfinished -= 1
                    changed.notify_all()
            elif others:
                others[0].work()

    threads.run(work, range(threads.thread_count()))
