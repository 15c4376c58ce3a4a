"""One line on standard error that says what is going on, once work has taken over a second on a terminal."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from threading import Event, RLock, Thread
from typing import TypeVar

Item = TypeVar("Item")

_QUIET_SECONDS = 1.0
_TICK_SECONDS = 0.25
_MOST_SHOWN = 3


@dataclass(eq=False)
class Activity:
    """A piece of work. Add to `done` as it goes on, from any thread."""

    doing: str | None
    total: int | None = None
    done: int = 0

    def __str__(self) -> str:
        if self.total:
            return f"{self.doing} {min(self.done, self.total):,}/{self.total:,}"
        return f"{self.doing} {self.done:,}" if self.done else str(self.doing)


_COMPILING = Activity("Compiling, on the first run only")
_tasks: list[Activity] = []
"""Those under way in all threads, outermost first."""
_shown = ""
_lock = RLock()


@contextmanager
def working(doing: str | None, total: int | None = None) -> Iterator[Activity]:
    """Show this task while a `with` block runs. Tasks nest, and one whose `doing` is None hides them all."""
    task = Activity(doing, total)
    if _is_watched():
        _tasks.append(task)
    try:
        if not doing:
            _show("")
        with _ticking() if doing and _tasks[:1] == [task] else nullcontext():
            yield task
    finally:
        _end(task)


def tracked(items: Iterable[Item], doing: str | None, total: int | None = None) -> Iterator[Item]:
    """Yield the items, and show how many are done."""
    with working(doing, total) as task:
        for item in items:
            yield item
            task.done += 1


def paused() -> AbstractContextManager[Activity]:
    """Clear the line while a `with` block writes to the terminal."""
    return working(None)


def _is_watched() -> bool:
    if not (sys.stderr and sys.stderr.isatty()):
        return False
    from multiprocessing import parent_process

    return parent_process() is None  # Worker processes share the terminal, and leave it to their parent.


@contextmanager
def _ticking() -> Iterator[None]:
    """Keep the line up to date from another thread, and erase it in the end."""
    from numba.core import event

    class Compiling(event.Listener):
        """Makes a task of each kernel that is not in numba's cache."""

        def on_start(self, _: object) -> None:
            _tasks.append(_COMPILING)

        def on_end(self, _: object) -> None:
            _end(_COMPILING)

    def tick() -> None:
        while not ended.wait(_TICK_SECONDS):
            with _lock:
                tasks, seconds = {task.doing: task for task in _tasks.copy()}, time.monotonic() - began
                if seconds >= _QUIET_SECONDS and all(tasks) and not ended.is_set():
                    _show(f"[{seconds:.0f} s] {': '.join(map(str, list(tasks.values())[-_MOST_SHOWN:]))}")

    began, ended = time.monotonic(), Event()
    Thread(target=tick, daemon=True).start()
    try:
        with event.install_listener("numba:compile", Compiling()):
            yield
    finally:
        ended.set()
        _tasks.clear()  # An error can leave an inner loop unfinished.
        _show("")


def _end(task: Activity) -> None:
    with suppress(ValueError):
        _tasks.remove(task)


def _show(text: str) -> None:
    """Write over the line with spaces and returns, which every terminal knows."""
    global _shown
    with _lock, suppress(OSError):
        if text or _shown:
            text = text[: ((os.isatty(2) and os.get_terminal_size(2).columns) or 80) - 1]
            print(f"\r{text:{len(_shown) or 1}}\r", end="", file=sys.stderr, flush=True)
            _shown = text
