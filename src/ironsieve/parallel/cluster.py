"""Chunks that Dask works on. Each keeps the steps that made it, so a lost worker's share is made again."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from operator import call
from typing import TYPE_CHECKING

from ironsieve.errors import InputError
from ironsieve.parallel.chunks import Chunks, Piece, in_tree, through

if TYPE_CHECKING:
    from dask.distributed import Client


try:
    import dask
    from dask.delayed import Delayed, delayed
except ImportError as error:
    raise InputError("A cluster needs Dask: install ironsieve with its extra `dask`.") from error


@dataclass(frozen=True)
class DaskChunks(Chunks[Piece]):
    origins: list[Delayed]
    client: "Client | None" = None
    """By default, whichever scheduler Dask is set to use."""

    @staticmethod
    def of(values: Iterable[object], client: "Client | None") -> "DaskChunks":
        return DaskChunks((), list(map(opaque, values)), client)

    def only(self, wanted: Sequence[object]) -> "DaskChunks[Piece]":
        return replace(self, origins=list(compress(self.origins, wanted)))

    def _tasks(self) -> list[Delayed]:
        steps = opaque(partial(through, self.steps))  # One copy in the graph, however many chunks there are.
        return [delayed(call, pure=False)(steps, origin) for origin in self.origins]

    def stored(self, doing: str) -> "DaskChunks[Piece]":
        stored = self.client.persist(self._tasks()) if self.client else dask.persist(*self._tasks())
        return replace(self, steps=(), origins=list(stored))

    def reduce(self, combine: Callable[[Piece, Piece], Piece], doing: str) -> Piece:
        return self._computed(in_tree(delayed(combine, pure=False), self._tasks()))

    def __iter__(self) -> Iterator[Piece]:
        return map(self._computed, self._tasks())

    def _computed(self, task: Delayed) -> Piece:
        return self.client.compute(task).result() if self.client else task.compute()


def opaque(value: object) -> Delayed:
    """Delayed, without Dask looking inside it."""
    return delayed(lambda: value, pure=False)()


def connect(address: str) -> "Client":
    from dask.distributed import Client

    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address!r}: {error}") from error
