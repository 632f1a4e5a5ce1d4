"""What a job has done, counted in memory that does not grow with the corpus."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.arrays import Doubles, Label
from fasttextcat._base.parameters import check_number
from fasttextcat.errors import InputError

OnProgress = Callable[[int, int, int | None], None]

# Scores are counted in even steps of log-odds, which are as fine near 0 and 1 as a cut needs.
_STEPS_PER_UNIT, _WIDEST_ODDS = 1024, 36
_N_BINS = 2 * _WIDEST_ODDS * _STEPS_PER_UNIT + 1


@dataclass
class JobSummary:
    """The outcome of `predict_files`. It covers this call, not the shards of an earlier one.

    Attributes
    ----------
    n_read, n_kept : int
        The records that were read, and those of them that were written.
    n_bytes : int
        The size of the inputs that were read, before any unpacking.
    seconds : float
    written, skipped : list of str
        The outputs that this call made, and those that it found done.
    failures : dict of str to str
        What went wrong with each damaged shard, by its path.
    notices : list of str
        Sentences about what was skipped or changed.
    scored : list
        The labels that got a score. `percentile` is about the first.
    score_counts : ndarray of int
        The histogram of the first score, from which `percentile` is read.
    """

    n_read: int = 0
    n_kept: int = 0
    n_bytes: int = 0
    seconds: float = 0.0
    written: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    scored: list[Label] = field(default_factory=list)
    score_counts: NDArray[np.int64] = field(
        default_factory=lambda: np.zeros(_N_BINS, np.int64), repr=False, compare=False
    )

    def percentile(self, percent: float) -> float:
        """Return a percentile of the first score, among all records that were read.

        Parameters
        ----------
        percent : float
            From 0 to 100. As `min_score`, `percentile(90)` keeps the top tenth.

        Returns
        -------
        float
            Less than the true figure by at most 0.1% of its distance from 0 or 1. NaN if no
            record was scored.
        """
        check_number("percent", percent, 0, 100)
        totals = np.cumsum(self.score_counts)
        if not totals[-1]:
            return float("nan")
        place = np.searchsorted(totals, min(totals[-1] * percent // 100, totals[-1] - 1), "right")
        return float(1 / (1 + np.exp(_WIDEST_ODDS - place / _STEPS_PER_UNIT))) if place else 0.0


class DamagedShardsError(InputError):
    """Some shards of a job could not be read. The others are done.

    Attributes
    ----------
    summary : JobSummary
        What was done. Its `failures` give the reason for each damaged shard.
    """

    summary: JobSummary


@dataclass
class Counts:
    """Of one output. They join the summary only when that output is whole."""

    n_read: int = 0
    n_kept: int = 0
    n_bytes: int = 0
    scores: NDArray[np.int64] = field(default_factory=lambda: np.zeros(_N_BINS, np.int64))


def score_bins(scores: Doubles) -> NDArray[np.intp]:
    with np.errstate(divide="ignore"):
        odds = np.log(scores) - np.log1p(-np.minimum(scores, 1))
    places = np.clip(odds[~np.isnan(odds)], -_WIDEST_ODDS, _WIDEST_ODDS) + _WIDEST_ODDS
    return (places * _STEPS_PER_UNIT).astype(np.intp)


class Tally:
    """Gathers the summary and reports progress, for all of a job's threads."""

    def __init__(self, on_progress: OnProgress | None) -> None:
        self.summary, self._on_progress = JobSummary(), on_progress
        self.bytes_total: int | None = None
        self._lock, self._start = threading.Lock(), time.perf_counter()
        self._n_records = self._bytes_done = 0

    def advance(self, n_records: int, n_bytes: int) -> None:
        with self._lock:
            self._n_records += n_records
            self._bytes_done += n_bytes
            if self._on_progress:
                self._on_progress(self._n_records, self._bytes_done, self.bytes_total)

    def add(self, output: str, counts: Counts, notices: list[str]) -> None:
        with self._lock:
            summary = self.summary
            summary.n_read += counts.n_read
            summary.n_kept += counts.n_kept
            summary.n_bytes += counts.n_bytes
            summary.score_counts += counts.scores
            summary.written.append(output)
            summary.notices += notices

    def close(self) -> JobSummary:
        self.summary.seconds = time.perf_counter() - self._start
        self.summary.written.sort()
        return self.summary
