"""What gets timed, and how its result is judged."""

import gc
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from harness.data import Vectors

MOST_ROUNDS = 30


@dataclass(frozen=True)
class Job:
    """Only `run` is timed. `arguments` makes its input anew for each round."""

    run: Callable[..., Any]
    answer: Callable[[Any], Any] = lambda result: result  # to the form that Quality takes
    arguments: Callable[[], tuple] = tuple
    n_calls: int = 1  # how many calls `run` makes, where one is too quick to time

    def once(self) -> tuple[float, Any]:
        arguments = self.arguments()
        start = time.perf_counter()
        result = self.run(*arguments)
        return time.perf_counter() - start, result


@dataclass(frozen=True)
class Quality:
    """Figures that show both sides doing the same work. `holds` makes them part of the target."""

    name: str
    of: Callable[[Any], Any]
    holds: Callable[[Any, Any], bool] | None = None  # given our figures and the peer's
    style: str = ".3f"


def no_lower(ours: Any, theirs: Any) -> bool:
    return bool(np.all(np.greater_equal(ours, theirs)))


def accuracy(truth: Any, holds: Callable[[Any, Any], bool] | None = None) -> Quality:
    return Quality("accuracy", lambda labels: np.mean(np.asarray(labels) == truth), holds)


def first_run(job: Job, seconds: float) -> tuple[float, Any, int]:
    """Its time, its result, and how many more rounds fit in `seconds`."""
    gc.collect()
    elapsed, result = job.once()
    return elapsed, result, min(MOST_ROUNDS, int(2 * seconds / elapsed), 2 + int(seconds / elapsed))


def best_time(job: Job, seconds: float) -> tuple[float, Any]:
    elapsed, result, n_rounds = first_run(job, seconds)
    return min([elapsed, *(job.once()[0] for _ in range(n_rounds))]) / job.n_calls, result


def on_texts(run: Callable[[list[str]], Any], texts: list[str], **options: Any) -> Job:
    """Gives each round new strings, since Python keeps a string's UTF-8 form once it is made."""
    return Job(run, arguments=lambda: ([text.encode().decode() for text in texts],), **options)


def fitting(learner: Any, data: Vectors) -> Job:
    return Job(lambda: learner.fit(data.X, data.y), lambda fitted: fitted.predict(data.X_test))


def predicting(fitted: Any, data: Vectors) -> Job:
    return Job(lambda: fitted.predict(data.X_test))


def fitting_and_predicting(learner: Any, data: Vectors) -> Job:
    return Job(lambda: learner.fit(data.X, data.y).predict(data.X_test))


def running(command: list[Any], output: Path) -> Job:
    def run() -> None:
        with output.open("wb") as file:
            subprocess.run(command, stdout=file, check=True)

    return Job(run)


def reading_texts(texts: list[str]) -> Job:
    """Looks at every character once, in a search for one that is not there."""
    return Job(lambda: ["\x7f" in text for text in texts])


def reading_matrix(X: Any) -> Job:
    return Job(lambda: (X.data.max(), X.indices.max()))
