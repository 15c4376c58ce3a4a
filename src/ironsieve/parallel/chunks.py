"""A table in parts, of which only a few are in memory at a time. Work goes to the parts, and sums come back."""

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

Part = TypeVar("Part")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Chunks(ABC, Generic[Part]):
    steps: tuple[Callable[[Any], Any], ...]
    """What makes a part out of each of the origins."""

    def map(self, function: Callable[[Part], Result]) -> "Chunks[Result]":
        """Lazy: it runs again in each pass, until the result is `stored`."""
        return replace(self, steps=(*self.steps, function))  # type: ignore[return-value]

    def limited(self, threads: int) -> "Chunks[Part]":
        return self

    @abstractmethod
    def only(self, wanted: Sequence[object]) -> "Chunks[Part]":
        """The parts for which this is true."""

    @abstractmethod
    def stored(self, doing: str) -> "Chunks[Part]":
        """The same parts, computed once and stored. `doing` labels a progress bar."""

    @abstractmethod
    def reduce(self, combine: Callable[[Part, Part], Part], doing: str) -> Part:
        """Combines neighbours, in a balanced tree."""

    @abstractmethod
    def __iter__(self) -> Iterator[Part]: ...

    def listed(self, doing: str) -> list[Part]:
        return self.map(lambda part: [part]).reduce(list.__add__, doing)


def through(steps: Iterable[Callable[[Any], Any]], origin: Any) -> Any:
    for step in steps:
        origin = step(origin)
    return origin


def in_tree(combine: Callable[[Part, Part], Part], parts: Iterable[Part]) -> Part:
    """Holds one result for each binary digit of the number of parts."""
    waiting: list[Part] = []
    for number, part in enumerate(parts, 1):
        while number % 2 == 0:
            part, number = combine(waiting.pop(), part), number // 2
        waiting.append(part)
    while len(waiting) > 1:
        waiting[-2:] = [combine(*waiting[-2:])]
    return waiting[0]


@dataclass(frozen=True)
class LocalChunks(Chunks[Part]):
    """Worked on by threads, and kept in a scratch file."""

    origins: Callable[[], Iterable[Any]]
    count: int
    """A guess will do."""
    threads: int

    def limited(self, threads: int) -> "LocalChunks[Part]":
        return replace(self, threads=min(self.threads, threads))

    def only(self, wanted: Sequence[object]) -> "LocalChunks[Part]":
        return replace(self, origins=lambda: compress(self.origins(), wanted))

    def stored(self, doing: str) -> "LocalChunks[Part]":
        scratch = Scratch()
        places = list(tracked(self.map(scratch.store), doing, self.count))
        return LocalChunks((scratch.load,), places.__iter__, len(places), self.threads)

    def reduce(self, combine: Callable[[Part, Part], Part], doing: str) -> Part:
        return in_tree(combine, tracked(self, doing, self.count))

    def __iter__(self) -> Iterator[Part]:
        # Executor.map would read every origin into memory before it gave the first result.
        running: deque[Future[Part]] = deque()
        with ThreadPoolExecutor(self.threads) as pool:
            for origin in self.origins():
                running.append(pool.submit(partial(through, self.steps), origin))
                if len(running) > self.threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
