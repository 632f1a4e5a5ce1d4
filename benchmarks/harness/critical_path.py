"""How much of a job many cores could not share, measured on one core."""

import time
from collections.abc import Callable
from unittest import mock

from fasttextcat._base import threads


def serial_share(job: Callable[[], object], n_threads: int = 16) -> float:
    """The longest chain of steps that must follow each other, as a share of all the work.

    The job is divided as for `n_threads`, but its tasks run in turn, and of each set of tasks only
    the longest counts. Waiting for the GIL or for memory is not seen.
    """
    spared = 0.0

    def run(task, items):
        nonlocal spared
        before, results, paths, start = spared, [], [0.0], time.perf_counter()
        for item in items:
            began = time.perf_counter() - spared
            results.append(task(item))
            paths.append(time.perf_counter() - spared - began)
        spared = before + time.perf_counter() - start - max(paths)
        return results

    with mock.patch.multiple(threads, run=run, thread_count=lambda: n_threads):
        start = time.perf_counter()
        job()
        return 1 - spared / (time.perf_counter() - start)
