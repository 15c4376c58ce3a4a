"""Threads that live for one call, so that nothing is shared with other threads or forked children."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from numbers import Integral
from typing import TypeVar

import numba

from ironsieve.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")

# Waking a thread costs about 40 us, so each should get a few times that.
_NANOSECONDS_PER_THREAD = 120_000


class Workers:
    def __init__(self, jobs: int | None = None) -> None:
        if jobs is not None and (not isinstance(jobs, Integral) or jobs == 0):
            raise InputError(f"jobs must be a number of threads, or -1 for every core; got {jobs!r}.")
        cores = numba.config.NUMBA_NUM_THREADS
        self.count: int = cores if jobs is None else jobs if jobs > 0 else max(1, cores + 1 + jobs)
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(wait=False)
            self._pool = None

    def worth(self, nanoseconds: float) -> int:
        """How many threads a job of this estimated length should get."""
        return max(1, min(self.count, int(nanoseconds // _NANOSECONDS_PER_THREAD)))

    def map(self, function: Callable[[Task], Result], tasks: Sequence[Task], threads: int) -> list[Result]:
        """Results in task order. The calling thread is one of the `threads`."""
        threads = min(threads, len(tasks))
        if threads <= 1:
            return [function(task) for task in tasks]
        results: dict[int, Result] = {}
        waiting = iter(range(len(tasks)))

        def work() -> None:
            try:
                for position in waiting:
                    results[position] = function(tasks[position])
            finally:
                list(waiting)  # After an error or Ctrl-C, leave the other threads nothing to start.

        self._pool = self._pool or ThreadPoolExecutor(self.count - 1)
        helpers = [self._pool.submit(work) for _ in range(threads - 1)]
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return [results[position] for position in range(len(tasks))]

    def split(self, function: Callable[[int, int], Result], length: int, nanoseconds: float) -> list[Result]:
        """Call `function(start, stop)` on equal parts of a range, one for each thread that pays."""
        threads = self.worth(nanoseconds)
        return self.map(lambda span: function(*span), spans(length, threads), threads)


def spans(length: int, parts: int) -> list[tuple[int, int]]:
    """Cut range(length) into at most `parts` nearly equal, non-empty spans."""
    parts = max(1, min(parts, length))
    return list(pairwise([length * part // parts for part in range(parts + 1)])) if length else []
