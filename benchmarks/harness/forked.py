"""Times a job in a forked process, so that a slow peer can be stopped."""

import ctypes
import multiprocessing
import os
import resource
import signal
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NamedTuple

from harness.jobs import Job, best_time


class Cost(NamedTuple):
    seconds: float
    memory: int  # the rise in peak resident bytes during the first round


def cost_of(job: Job, seconds: float, patience: float | None = None) -> Cost | None:
    """The best of the rounds that fit in `seconds`, or None if the first outlasts `patience`."""
    ctypes.CDLL(None).malloc_trim(0)  # memory that is free but resident would hide the rise
    context = multiprocessing.get_context("fork")
    results, sender = context.Pipe(duplex=False)
    child = context.Process(target=_measure, args=(job, seconds, sender))
    child.start()
    sender.close()
    try:
        results.recv()
        if not results.poll(patience):
            return None
        memory = results.recv()
        return Cost(results.recv(), memory)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)  # with any command that it has started
        child.kill()
        child.join()


def _measure(job: Job, seconds: float, results: Connection) -> None:
    os.setsid()
    before = _peak()
    results.send("started")
    first, _ = job.once()
    results.send(_peak() - before)
    later = best_time(job, seconds)[0] if first < 10 * seconds else first
    results.send(min(first / job.n_calls, later))


def _peak() -> int:
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
