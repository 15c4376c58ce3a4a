"""Many small selections spend their time in Python, so they go to processes rather than threads."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from threading import get_ident
from typing import Any

from ironsieve.parallel.limits import limit_thread_pools, thread_count
from ironsieve.parallel.threads import Workers
from ironsieve.progress import working

RunAll = Callable[[Sequence[Callable[[], Any]], str | None], list[Any]]
"""Runs tasks and returns their results in order. The text labels a bar on standard error."""

_SECONDS_TO_START = 2


@contextmanager
def processes(seconds: float, jobs: int | None) -> Iterator[RunAll]:
    """Share work of about so many seconds among processes. This one works too, and so hides the others' start."""
    from joblib import effective_n_jobs, parallel_config
    from joblib.externals.loky import ProcessPoolExecutor
    from threadpoolctl import threadpool_limits

    wanted, caller = max(1, min(thread_count(jobs), int(seconds / _SECONDS_TO_START))), get_ident()
    with parallel_config("loky"):  # It knows where no process can be started, as in the worker of a pool.
        count = effective_n_jobs(wanted)
    pool = count > 1 and ProcessPoolExecutor(count - 1, initializer=limit_thread_pools, initargs=[1])

    def run_all(tasks: Sequence[Callable[[], Any]], doing: str | None) -> list[Any]:
        def run(task: Callable[[], Any]) -> Any:
            result = task() if not pool or get_ident() == caller else pool.submit(task).result()
            activity.done += 1
            return result

        with working(doing, len(tasks)) as activity, Workers(count) as threads:
            return threads.map(run, tasks, count)

    try:
        with threadpool_limits(1 if pool else None):
            yield run_all
    except BrokenExecutor as error:
        raise MemoryError("A worker process was ended, most likely for lack of memory.") from error
    finally:
        if pool:
            pool.shutdown(kill_workers=True)
