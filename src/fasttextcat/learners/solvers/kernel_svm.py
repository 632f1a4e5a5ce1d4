"""Solves the kernel SVMs of all classes, around one cache of kernel rows."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Codes, Doubles
from fasttextcat._core.solvers import smo
from fasttextcat._core.solvers.kernel_rows import Kernel, RowCache
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import as_rows
from fasttextcat.learners.stores.neighbour_index import product_work

_MIN_TOGETHER = 4  # fewer problems share too few kernel rows to repay the smaller steps
_MAX_TOGETHER = 64  # each holds about 50 bytes a row
_MIN_CAPACITY = 128
_BLOCK_TOL = 0.2  # of the worst violation: a block is solved no closer than the rest allows
_COSTLY_ROW = 25  # terms, at which computing a kernel row again costs more than a further step


class Solution(NamedTuple):
    duals: Rows  # one row
    bias: float
    n_steps: int
    solved: bool


class KernelSolver:
    """Its results depend on the size of the cache only within `tol`, and never on the threads."""

    def __init__(
        self, kernel: Kernel, rows: Rows, n_bytes: int, tol: float, shrinking: bool, max_steps: int
    ) -> None:
        self.rows, self.diagonal = rows, kernel.diagonal()
        self.tol, self.shrinking, self.max_steps = tol, shrinking, max_steps
        row_bytes = self.diagonal.nbytes
        self.capacity = max(n_bytes // row_bytes, _MIN_CAPACITY)  # in rows
        self.cache = RowCache(kernel, rows, self.capacity * row_bytes, threads.thread_count())

    def solve(self, costs_of: Callable[[int], Doubles], outputs: list[int]) -> list[Solution]:
        """A solution for each output, whose costs must have both signs."""

        def start(output: int) -> smo.Problem:
            return smo.start(self.cache, costs_of(output), self.diagonal)

        left_out = max(1 - self.capacity / len(self.rows), 0)
        if not left_out and len(outputs) < threads.thread_count():
            self._load(np.arange(len(self.rows), dtype=np.int32))  # work for the idle threads
        terms_a_row = len(self.rows.indices) / len(self.rows)
        if len(outputs) < _MIN_TOGETHER or terms_a_row * left_out**2 < _COSTLY_ROW:
            return threads.run(lambda output: self._finish(start(output)), outputs)
        solutions = []
        for group in np.array_split(outputs, -(-len(outputs) // _MAX_TOGETHER)):
            problems = list(map(start, group.tolist()))
            self._descend_together(problems)
            solutions += threads.run(self._finish, problems)
        return solutions

    def _descend_together(self, problems: list[smo.Problem]) -> None:
        """Solved in turn, each problem would compute again the rows that the cache has dropped.

        So all work on one block of rows at a time: those that are furthest from their optimum.
        It gives up after about as many rows as the problems would need alone.
        """
        size = self.capacity // 2
        for _ in range(len(self.rows) * max(len(problems), 10) // size):
            urgency, worst = np.zeros(len(self.rows), np.float32), {}
            for problem in problems:
                violations = problem.violations(self.tol)
                if violations.any() and problem.n_steps < self.max_steps:
                    worst[problem] = float(violations.max())
                    urgency += np.square(violations)
            if len(problems := list(worst)) < 2:
                return
            block = np.sort(np.argsort(-urgency, kind="stable")[:size]).astype(np.int32)
            self._load(block)
            threads.run(partial(self._descend_within, block), worst.items())

    def _descend_within(self, block: Codes, task: tuple[smo.Problem, float]) -> None:
        problem, violation = task
        n_steps = min(10 * len(block), self.max_steps - problem.n_steps)
        problem.descend_within(block, max(self.tol / 2, violation * _BLOCK_TOL), n_steps)

    def _load(self, wanted: Codes) -> None:
        missing = self.cache.missing(wanted)
        work = product_work(self.rows, len(self.rows)) * len(missing) // len(self.rows)
        threads.run(self.cache.preload, [missing[p] for p in threads.split(len(missing), work)])

    def _finish(self, problem: smo.Problem) -> Solution:
        duals, bias, solved = problem.solve(self.tol, self.shrinking, self.max_steps)
        return Solution(as_rows(duals[None]), bias, problem.n_steps, solved)
