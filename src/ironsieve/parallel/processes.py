"""Many small selections spend their time in Python, so they go to processes rather than threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from typing import TypeVar

from ironsieve.parallel.limits import thread_count
from ironsieve.progress import tracked

Task = TypeVar("Task")
Result = TypeVar("Result")

_SECONDS_TO_START = 3


def run_all(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    seconds: float,
    jobs: int | None,
    progress: str | None,
) -> list[Result]:
    """Run the tasks, and return their results in order.

    `seconds` is a guess at the whole, and `progress` labels a bar on standard error.
    """
    from joblib import Parallel, delayed, parallel_config

    threads = thread_count(jobs)
    processes = max(1, min(threads, len(tasks), int(seconds / _SECONDS_TO_START)))
    with parallel_config("loky", inner_max_num_threads=threads // processes):
        results = Parallel(processes, return_as="generator")(delayed(function)(task) for task in tasks)
    try:
        return list(tracked(results, progress, len(tasks)))
    except BrokenExecutor as error:
        raise MemoryError("A worker process was ended, most likely for lack of memory.") from error
