"""One line on standard error that says what is going on, once work has taken over a second on a terminal."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from threading import RLock, Timer
from typing import Any, TypeVar

Item = TypeVar("Item")

_QUIET_SECONDS = 1.0
_MOST_SHOWN = 3


@dataclass(eq=False)
class Task:
    """A piece of work. Add to `done` as it goes on, from any thread."""

    doing: str | None
    total: int | None = None
    done: int = 0

    def __str__(self) -> str:
        if self.total:
            return f"{self.doing} {min(self.done, self.total):,}/{self.total:,}"
        return f"{self.doing} {self.done:,}" if self.done else str(self.doing)


def working(doing: str | None, total: int | None = None) -> AbstractContextManager[Task]:
    """Show this task while a `with` block runs. Tasks nest, and one whose `doing` is None hides them all."""
    task = Task(doing, total)
    return _line.showing(task) if _is_watched() else nullcontext(task)


def tracked(items: Iterable[Item], doing: str | None, total: int | None = None) -> Iterator[Item]:
    """Yield the items, and show how many are done."""
    with working(doing, total) as task:
        for item in items:
            yield item
            task.done += 1


def paused() -> AbstractContextManager[Task]:
    """Clear the line while a `with` block writes to the terminal."""
    return working(None)


def _is_watched() -> bool:
    if not (sys.stderr and sys.stderr.isatty()):
        return False
    from multiprocessing import parent_process

    return parent_process() is None  # Worker processes share the terminal, and leave it to their parent.


class _Line:
    """The tasks under way in all threads, and the display of them."""

    def __init__(self) -> None:
        self._tasks: list[Task] = []
        self._lock = RLock()
        self._began = 0.0
        self._timer: Timer | None = None
        self._display: Any = None

    @contextmanager
    def showing(self, task: Task) -> Iterator[Task]:
        with self._lock:
            is_outermost = not self._tasks
            if is_outermost:
                self._began = time.monotonic()
            self._tasks.append(task)
            self._refresh()
        try:
            with _naming_compilation() if is_outermost and task.doing else nullcontext():
                yield task
        finally:
            with self._lock:
                # An error can leave an inner loop unfinished, so the outermost task takes the others with it.
                self._tasks = [] if is_outermost else [each for each in self._tasks if each is not task]
                self._refresh()

    def _refresh(self) -> None:
        is_wanted = bool(self._tasks) and all(task.doing for task in self._tasks)
        if is_wanted and not self._timer:
            self._timer = Timer(_QUIET_SECONDS, self._appear)
            self._timer.daemon = True
            self._timer.start()
        elif self._timer and not is_wanted:
            self._timer.cancel()
            if self._display:
                self._display.stop()
            self._timer = self._display = None

    def _appear(self) -> None:
        from rich.console import Console
        from rich.live import Live

        with self._lock:
            if self._timer and not self._display:
                self._display = Live(
                    console=Console(stderr=True),
                    get_renderable=self._text,
                    transient=True,
                    redirect_stdout=False,
                    redirect_stderr=False,
                )
                self._display.start(refresh=True)

    def _text(self) -> Any:
        from rich.text import Text

        tasks = {task.doing: task for task in self._tasks if task.doing}.values()
        words = ": ".join(map(str, list(tasks)[-_MOST_SHOWN:]))
        return Text(f"[{time.monotonic() - self._began:.0f} s] {words}", no_wrap=True, overflow="crop")


def _naming_compilation() -> AbstractContextManager:
    """Make a task of each kernel that is not in numba's cache."""
    from numba.core import event

    class Listener(event.Listener):
        def __init__(self) -> None:
            self._open: list[AbstractContextManager] = []

        def on_start(self, _: object) -> None:
            self._open.append(working("Compiling, on the first run only"))
            self._open[-1].__enter__()

        def on_end(self, _: object) -> None:
            if self._open:
                self._open.pop().__exit__(None, None, None)

    return event.install_listener("numba:compile", Listener())


_line = _Line()
