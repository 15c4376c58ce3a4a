"""Run a command under `ulimit -v` in a child process, and say in one line if memory ran out.

At that limit native libraries abort, crash or wait for ever instead of raising an error, so only another
process can report it.
"""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple

import psutil

from ironsieve.cli.terminal import GATE_FAILED, GATE_NOTE

SUPERVISED = "IRONSIEVE_SUPERVISED"
# By default these libraries reserve far more addresses than they use, and the limit counts addresses.
_FRUGAL = {"MALLOC_ARENA_MAX": "1", "OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
_SIGNS_OF_NO_MEMORY = re.compile(
    rb"memory|alloc|shared object|new thread|launch worker thread|without (setting an )?exception",
    re.IGNORECASE,
)
_ORDERLY_ENDS = (0, 2, 130)
_PATIENCE_SECONDS = 5
_NEAR_THE_LIMIT = 150 * 2**20


def supervise(arguments: list[str], limit: int) -> int:
    """Run the command line, and return its exit status. Raises MemoryError if it died at the limit."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    environment = _FRUGAL | dict(os.environ) | {SUPERVISED: "1"}
    command = [sys.executable, "-P", "-m", "ironsieve", *arguments]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as child:
        try:
            said = _wait(child, limit)
        finally:
            child.kill()
    # A failed gate has the status of a crash, and its notes may name a column such as "memory".
    failed_gate = child.returncode == GATE_FAILED and said.rstrip().endswith(GATE_NOTE.encode())
    crashed = child.returncode < 0 or (_SIGNS_OF_NO_MEMORY.search(said) and not failed_gate)
    if child.returncode not in _ORDERLY_ENDS and crashed:
        raise MemoryError
    sys.stderr.buffer.write(said)
    return child.returncode


class _Usage(NamedTuple):
    """What the child has used so far. The seconds include those of its own workers."""

    addresses: int
    resident: int
    user_seconds: float
    system_seconds: float

    @staticmethod
    def of(process: psutil.Process) -> "_Usage":
        memory = process.memory_info()
        times = [each.cpu_times() for each in [process, *process.children()]]
        return _Usage(
            memory.vms, memory.rss, sum(each.user for each in times), sum(each.system for each in times)
        )

    def is_stalled_since(self, before: "_Usage") -> bool:
        """Whether it only slept, or only asked the system for memory again and again, as OpenBLAS does."""
        unchanged = (self.addresses, self.resident) == (before.addresses, before.resident)
        worked = self.user_seconds - before.user_seconds
        return unchanged and 0 <= worked < max(0.05, self.system_seconds - before.system_seconds)


def _wait(child: subprocess.Popen, limit: int) -> bytes:
    """Wait for the child's standard error. Raises MemoryError if the child stalls close to the limit."""
    process = psutil.Process(child.pid)
    usage = _Usage(0, 0, 0, 0)
    while True:
        with suppress(subprocess.TimeoutExpired):
            return child.communicate(timeout=_PATIENCE_SECONDS)[1]
        with suppress(psutil.NoSuchProcess):
            before, usage = usage, _Usage.of(process)
            if usage.addresses > limit - _NEAR_THE_LIMIT and usage.is_stalled_since(before):
                raise MemoryError
