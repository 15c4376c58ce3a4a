"""Threads that live for one call, so that nothing is shared with other threads or forked children."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from queue import SimpleQueue
from threading import Thread
from typing import TypeVar

from ironsieve.parallel.limits import thread_count

Task = TypeVar("Task")
Result = TypeVar("Result")

# Waking a thread costs about 40 us, so each should get a few times that.
_NANOSECONDS_PER_THREAD = 100_000


class Workers:
    """A pool of threads. A ThreadPoolExecutor's futures cost as much as a step of selection on 100,000 rows."""

    def __init__(self, jobs: int | None = None) -> None:
        self.count = thread_count(jobs)
        self._orders: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._started = 0

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        for _thread in range(self._started):
            self._orders.put(None)
        self._started = 0

    def _serve(self) -> None:
        for work in iter(self._orders.get, None):
            work()

    def worth(self, nanoseconds: float) -> int:
        """How many threads a job of this estimated length should get."""
        return max(1, min(self.count, int(nanoseconds // _NANOSECONDS_PER_THREAD)))

    def map(self, function: Callable[[Task], Result], tasks: Sequence[Task], threads: int) -> list[Result]:
        """Results in task order. The calling thread is one of the `threads`."""
        threads = min(threads, len(tasks))
        if threads <= 1:
            return [function(task) for task in tasks]
        results: dict[int, Result] = {}
        outcomes: SimpleQueue[BaseException | None] = SimpleQueue()
        waiting = iter(range(len(tasks)))

        def work() -> None:
            for position in waiting:
                try:
                    results[position] = function(tasks[position])
                    outcomes.put(None)
                except BaseException as error:
                    outcomes.put(error)
                    list(waiting)  # Leave the other threads nothing to start.

        with suppress(RuntimeError):  # Short of memory for a thread, those that run do all the work.
            while self._started < threads - 1:
                Thread(target=self._serve, daemon=True).start()
                self._started += 1
        for _thread in range(min(self._started, threads - 1)):
            self._orders.put(work)
        work()
        for _task in tasks:
            if error := outcomes.get():
                raise error
        return [results[position] for position in range(len(tasks))]

    def split(self, function: Callable[[int, int], Result], length: int, nanoseconds: float) -> list[Result]:
        """Call `function(start, stop)` on parts of a range, one for each thread that pays."""
        threads = self.worth(nanoseconds)
        if threads == 1:
            return [function(0, length)]
        return self.map(lambda span: function(*span), spans(length, threads), threads)


def spans(length: int, parts: int) -> list[tuple[int, int]]:
    """Cut range(length) into at most `parts` nearly equal, non-empty spans."""
    parts = max(1, min(parts, length))
    return list(pairwise([length * part // parts for part in range(parts + 1)])) if length else []
