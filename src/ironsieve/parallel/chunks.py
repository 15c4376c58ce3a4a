"""A table in chunks, of which only a few are in memory at a time. Work goes to the chunks, and sums come back."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any, Generic, TypeVar

from ironsieve.parallel.scratch import Scratch
from ironsieve.progress import tracked

Piece = TypeVar("Piece")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Chunks(ABC, Generic[Piece]):
    steps: tuple[Callable[[Any], Any], ...]
    """What makes a chunk out of each of the origins."""

    def map(self, function: Callable[[Piece], Result]) -> "Chunks[Result]":
        """Lazy: it runs again in each pass, until the result is `stored`."""
        return replace(self, steps=(*self.steps, function))  # type: ignore[return-value]

    @property
    def is_stored_apart(self) -> bool:
        """Whether the chunks lie outside this process's memory."""
        return True

    def limited(self, threads: int) -> "Chunks[Piece]":
        return self

    @abstractmethod
    def only(self, wanted: Sequence[object]) -> "Chunks[Piece]":
        """The chunks for which this is true."""

    @abstractmethod
    def stored(self, doing: str) -> "Chunks[Piece]":
        """The same chunks, computed once and stored. `doing` labels a progress bar."""

    @abstractmethod
    def reduce(self, combine: Callable[[Piece, Piece], Piece], doing: str) -> Piece:
        """Combines neighbours, in a balanced tree."""

    @abstractmethod
    def __iter__(self) -> Iterator[Piece]: ...

    def listed(self, doing: str) -> list[Piece]:
        return self.map(lambda chunk: [chunk]).reduce(list.__add__, doing)


def through(steps: Iterable[Callable[[Any], Any]], origin: Any) -> Any:
    for step in steps:
        origin = step(origin)
    return origin


def in_tree(combine: Callable[[Piece, Piece], Piece], chunks: Iterable[Piece]) -> Piece:
    """Holds one result for each binary digit of the number of chunks."""
    waiting: list[Piece] = []
    for number, chunk in enumerate(chunks, 1):
        while number % 2 == 0:
            chunk, number = combine(waiting.pop(), chunk), number // 2
        waiting.append(chunk)
    while len(waiting) > 1:
        waiting[-2:] = [combine(*waiting[-2:])]
    return waiting[0]


@dataclass(frozen=True)
class LocalChunks(Chunks[Piece]):
    """Worked on by threads, and kept in a scratch file."""

    origins: Callable[[], Iterable[object]]
    count: int
    """A guess will do."""
    threads: int
    in_memory: bool = False
    """Whether what is stored stays in memory instead."""

    @staticmethod
    def of(values: Sequence[Piece], threads: int = 1) -> "LocalChunks[Piece]":
        return LocalChunks((), values.__iter__, len(values), min(threads, len(values)), True)

    @property
    def is_stored_apart(self) -> bool:
        return not self.in_memory

    def limited(self, threads: int) -> "LocalChunks[Piece]":
        return replace(self, threads=min(self.threads, threads))

    def only(self, wanted: Sequence[object]) -> "LocalChunks[Piece]":
        return replace(self, origins=lambda: compress(self.origins(), wanted))

    def stored(self, doing: str) -> "LocalChunks[Piece]":
        if self.in_memory:
            return LocalChunks.of(list(self), self.threads)
        scratch = Scratch()
        places = list(tracked(self.map(scratch.store), doing, self.count))
        return LocalChunks((scratch.load,), places.__iter__, len(places), self.threads)

    def reduce(self, combine: Callable[[Piece, Piece], Piece], doing: str) -> Piece:
        return in_tree(combine, self if self.in_memory else tracked(self, doing, self.count))

    def __iter__(self) -> Iterator[Piece]:
        return map(partial(through, self.steps), self.origins()) if self.threads == 1 else self._in_threads()

    def _in_threads(self) -> Iterator[Piece]:
        # Executor.map would read every origin into memory before it gave the first result.
        running: deque[Future[Piece]] = deque()
        with ThreadPoolExecutor(self.threads) as pool:
            for origin in self.origins():
                running.append(pool.submit(partial(through, self.steps), origin))
                if len(running) > self.threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
