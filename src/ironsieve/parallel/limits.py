"""The limits that the system, a container or the user puts on this process."""

import errno
import math
import os
import sys
from contextlib import suppress
from functools import cache
from numbers import Integral
from pathlib import Path

from ironsieve.errors import InputError

EXHAUSTED = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.ENOMEM, errno.EMFILE, errno.ENFILE)
"""The errors which say that disk space, memory or file descriptors have run out."""
_OUR_POOL = "NUMBA_NUM_THREADS"
_OTHER_POOLS = (
    "OMP_NUM_THREADS",  # pyarrow, scikit-learn and LightGBM
    "ARROW_IO_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_CGROUPS = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")


def cores() -> int:
    """Count the CPUs that this process may keep busy."""
    return _threads_in(_OUR_POOL) or _granted_cores()


def thread_count(jobs: int | None) -> int:
    """Turn the option `jobs` into a number of threads. As in joblib, -1 is every core and -2 all but one."""
    if jobs is not None and (not isinstance(jobs, Integral) or jobs == 0):
        raise InputError(f"jobs must be a number of threads, or -1 for every core; got {jobs!r}.")
    if jobs is None or jobs > 0:
        return jobs or cores()
    return min(cores(), max(1, _granted_cores() + 1 + jobs))


def limit_thread_pools(threads: int) -> None:
    """Limit the thread pools of this process and its children. Libraries must not have been imported yet."""
    os.environ[_OUR_POOL] = str(threads)
    for pool in _OTHER_POOLS:
        os.environ[pool] = str(min(threads, _threads_in(pool) or threads))


def address_limit() -> int | None:
    """Find how many bytes `ulimit -v` or `ulimit -d` allows, if either is set."""
    if sys.platform == "win32":
        return None
    import resource

    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=None)


def container_bytes() -> list[int]:
    """List the caps that control groups put on this process's memory."""
    return [limit for (limit,) in _settings("", "memory.max") + _settings("memory", "memory.limit_in_bytes")]


def _threads_in(variable: str) -> int:
    return int(text) if (text := os.environ.get(variable, "")).isdecimal() else 0


@cache
def _granted_cores() -> int:
    visible = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    quotas = _settings("", "cpu.max") + _settings("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return min([visible, *(math.ceil(quota / period) for quota, period in quotas if quota > 0)])


def _settings(controller: str, *files: str) -> list[list[int]]:
    """Read the numbers in these files, for this process's control group and each above it that sets a limit.

    Version 1 of Linux's scheme has a tree for each controller. Version 2 has one tree, whose controller is "".
    """
    found = []
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        for folder in (Path(group), *Path(group).parents) if controller in controllers.split(",") else ():
            with suppress(OSError, ValueError):  # No limit is spelled "max".
                texts = (Path(f"{_CGROUPS / controller}{folder}", file).read_text() for file in files)
                found.append(list(map(int, " ".join(texts).split())))
    return found
