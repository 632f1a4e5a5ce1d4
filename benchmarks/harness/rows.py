"""One comparison: our figure, then a line of the table for each thing that it is set against."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pytest

from harness.cache import cached
from harness.jobs import Job, Quality, best_time, first_run
from harness.table import Line

# The least ratio of the peer's figure to ours; a pair is a first target and a higher one.
Target = float | tuple[float, float] | None


class MissingPeerError(Exception):
    """A peer's program is not installed."""


class Row:
    def __init__(
        self,
        work: str,
        source: Any,
        quality: Quality | None,
        benchmark: Any,
        request: pytest.FixtureRequest,
        lines: list[Line],
    ) -> None:
        self._quality, self._benchmark, self._lines = quality, benchmark, lines
        self._options = request.config.option
        self._key = f"{request.node.nodeid}-{getattr(source, 'key', source)}"
        self._line = Line(request.node.name, work, str(source))
        if quality:
            self._line = replace(self._line, quality=quality.name, style=quality.style)

    def time(self, job: Job, *, once: bool = False) -> Any:
        """Times our side, and returns its result. `once` is for a job of many seconds."""
        if self._options.prepare:
            return None
        first, _, n_rounds = (np.inf, None, 1) if once else first_run(job, self._options.seconds)
        result = self._benchmark.pedantic(
            job.run, setup=lambda: (job.arguments(), {}), rounds=max(1, n_rounds)
        )
        seconds = min(first, self._benchmark.stats.stats.min) / job.n_calls
        self._set_ours(ours=seconds, our_quality=self._judge(job, result))
        return result

    def measure(self, figure: Callable[[], float], unit: str) -> None:
        """Takes our side from a function: bytes ("B"), or seconds ("s") that a child timed."""
        if not self._options.prepare:
            self._set_ours(ours=self._benchmark.pedantic(figure), unit=unit)

    def at_most(self, limit: float) -> None:
        if not self._options.prepare:
            self._add(limit=limit, met=(self._line.ours <= limit,))

    def limit(self, what: str, figure: float, most: float, unit: str = "B") -> None:
        """A further figure of our side, on a line of its own."""
        line = replace(self._line, work=f"{self._line.work}: {what}", our_quality=None, quality="")
        self._lines.append(replace(line, ours=figure, unit=unit, limit=most, met=(figure <= most,)))

    def peer(self, name: str, prepare: Callable[[], Any], target: Target = None) -> None:
        """`prepare` gives a Job, or after `measure` a function that returns the peer's figure."""
        if self._options.no_peers:
            return
        is_fresh = False

        def figures() -> tuple[float, Any]:
            nonlocal is_fresh
            is_fresh = True
            job = prepare()
            return self._figures(job) if isinstance(job, Job) else (job(), None)

        try:
            if self._options.prepare:
                prepare()
                return
            found = cached(f"{self._key}-{name}", figures, renew=not self._options.reuse_peers)
        except (ModuleNotFoundError, MissingPeerError) as error:
            self._add(peer=f"{name}: skipped, {error}")
        else:
            self._compare(name, *found, target, reused=not is_fresh)

    def beside(self, name: str, job: Job, target: Target = None) -> Any:
        """Times a yardstick that needs no peer, whatever the options, and returns its result."""
        if self._options.prepare:
            return None
        seconds, result = best_time(job, self._options.seconds)
        self._compare(name, seconds, None, target)
        return result

    @property
    def ratio(self) -> float:
        """Of the latest comparison."""
        return self._lines[-1].ratio

    def _figures(self, job: Job) -> tuple[float, Any]:
        seconds, result = best_time(job, self._options.seconds)
        return seconds, self._judge(job, result)

    def _judge(self, job: Job, result: Any) -> list[float] | None:
        if self._quality is None:
            return None
        return np.atleast_1d(self._quality.of(job.answer(result))).astype(float).tolist()

    def _compare(
        self, name: str, figure: float, quality: Any, target: Target, reused: bool = False
    ) -> None:
        targets = () if target is None else tuple(np.atleast_1d(target).tolist())
        ratio = figure / self._line.ours if self._line.ours else np.inf
        holds = self._quality and self._quality.holds
        is_good = not (targets and holds) or bool(holds(self._line.our_quality, quality))
        self._add(
            peer=name,
            theirs=figure,
            ratio=ratio,
            targets=targets,
            met=tuple(bool(is_good and ratio >= least) for least in targets),
            their_quality=quality,
            quality_holds=is_good,
            reused=reused,
        )

    def _set_ours(self, **fields: Any) -> None:
        self._line = replace(self._line, **fields)
        self._lines.append(self._line)

    def _add(self, **fields: Any) -> None:
        """The first comparison takes the place of the line that had only our side."""
        if self._options.prepare:
            return
        if self._lines[-1] is self._line:
            self._lines.pop()
        self._lines.append(replace(self._line, **fields))
