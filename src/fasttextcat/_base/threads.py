"""All of the package's threading. Threads last for one call, so forking is safe."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from itertools import pairwise
from typing import TypeVar

from fasttextcat._base.cpus import usable_cpus
from fasttextcat._base.parameters import check_integer
from fasttextcat._core.runtime.interrupts import Cancelled, failures
from fasttextcat.errors import InputError, require_thread_memory

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORK_PER_THREAD = 400_000  # nanoseconds; less does not repay starting a thread
# A call, since a task's share of the threads grows as the tasks beside it end.
_limit: ContextVar[Callable[[], int] | None] = ContextVar("thread_limit", default=None)


def thread_count() -> int:
    """The threads that the code running now may use."""
    return (_limit.get() or usable_cpus)()


@contextmanager
def thread_limit(n_jobs: int | None) -> Iterator[None]:
    """Binds all work inside the block. As in scikit-learn, -1 is every CPU and -2 all but one."""
    limit = enclosing = _limit.get()
    if n_jobs is not None:
        check_integer("n_jobs", n_jobs, -1024, 1024)
        if n_jobs == 0:
            raise InputError("n_jobs cannot be 0. Use 1 for one thread or None for every CPU.")
        wanted = n_jobs if n_jobs > 0 else max(1, usable_cpus() + 1 + n_jobs)

        def limit() -> int:
            return min(wanted, enclosing()) if enclosing else wanted

    token = _limit.set(limit)
    try:
        yield
    finally:
        _limit.reset(token)


def stop_if_cancelled() -> None:
    """Ends a worker whose run has failed. Only the main thread hears Ctrl-C by itself."""
    if any(failures.get()):
        raise Cancelled


def split(size: int, work: int, parts_per_thread: int = 4) -> list[slice]:
    """Even runs of range(size), for a job of about `work` nanoseconds: one if threads won't pay."""
    stop_if_cancelled()
    n_parts = min(size, work // _WORK_PER_THREAD)
    if n_parts < 2 or (threads := thread_count()) == 1:
        return [slice(0, size)]
    n_parts = min(n_parts, threads * parts_per_thread)
    return [slice(*ends) for ends in pairwise(size * i // n_parts for i in range(n_parts + 1))]


def start_workers(
    work: Callable[[], None], n_wanted: int, daemon: bool | None = None
) -> list[threading.Thread]:
    """Threads that run `work` in this context: fewer, or none, if there is no room for more."""
    workers = []
    with suppress(MemoryError, RuntimeError):
        for _ in range(n_wanted):
            require_thread_memory()
            worker = threading.Thread(target=copy_context().run, args=(work,), daemon=daemon)
            worker.start()
            workers.append(worker)
    return workers


def run(task: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`task` on each item, with the results in order. The first error stops the other tasks."""
    queue = list(items)
    if len(queue) < 2 or (threads := thread_count()) == 1:
        return [task(item) for item in queue]
    n_workers, enclosing = min(threads, len(queue)), _limit.get() or (lambda: threads)
    busy = [None] * n_workers
    results: dict[int, Result] = {}
    errors: list[BaseException] = []
    waiting = list(reversed(range(len(queue))))

    def work() -> None:
        _limit.set(lambda: enclosing() // max(len(busy), 1))
        failures.set((*failures.get(), errors))
        try:
            while not any(failures.get()):
                try:
                    index = waiting.pop()
                except IndexError:
                    busy.pop()
                    return
                results[index] = task(queue[index])
            raise Cancelled
        except BaseException as error:
            errors.append(error)

    try:
        workers = start_workers(work, n_workers - 1)
        copy_context().run(work)
        for worker in workers:
            while worker.is_alive():
                worker.join(0.1)  # an endless wait cannot be interrupted on Windows
    except BaseException as error:
        errors.append(error)
        raise
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(queue))]
