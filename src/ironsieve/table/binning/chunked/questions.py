"""Questions about one column that each chunk answers for its own rows, and whose answers merge."""

from collections import Counter
from collections.abc import Callable, Generator, Mapping
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from ironsieve.counting.factors import Factor, as_factor
from ironsieve.counting.runs import merged_runs, runs
from ironsieve.io.frames import fits_float
from ironsieve.parallel.chunks import Chunks
from ironsieve.schema.cells import Column

LABEL = -1
"""In the place of a column's position."""
VALUES_PER_PASS = 2**21

Result = TypeVar("Result")


class Readable(Protocol):
    """One chunk, which has rows."""

    def columns(self, columns: list[int]) -> list[Column]: ...


class Question(NamedTuple):
    ask: Callable[[Column], Any]
    merge: Callable[[Any, Any], Any]
    size: int
    """The most values that an answer holds."""


Inquiry = Generator[Question, Any, Result]
"""Yields questions, is sent their answers, and returns what it found."""


def conduct(
    chunks: Chunks[Readable], inquiries: Mapping[int, Inquiry[Result]], doing: str
) -> dict[int, Result]:
    """Run inquiries to their ends. Each pass over the chunks answers as many columns' questions as memory allows."""
    results, waiting = {}, {}
    answers: dict[int, Any] = dict.fromkeys(inquiries)
    while True:
        for column, answer in answers.items():
            try:
                waiting[column] = inquiries[column].send(answer)
            except StopIteration as end:
                results[column] = end.value
        if not waiting:
            return results
        asked, size = dict[int, Question](), 0
        for column in list(waiting):
            if not asked or (size := size + waiting[column].size) <= VALUES_PER_PASS:
                asked[column] = waiting.pop(column)
        merges = [question.merge for question in asked.values()]
        merged = chunks.map(partial(_ask, asked)).reduce(partial(_merge, merges), doing)
        answers = dict(zip(asked, merged, strict=True))


def _ask(questions: dict[int, Question], rows: Readable) -> list[Any]:
    return [
        each.ask(column)
        for each, column in zip(questions.values(), rows.columns(list(questions)), strict=True)
    ]


def _merge(merges: list[Callable[[Any, Any], Any]], first: list[Any], second: list[Any]) -> list[Any]:
    return [merge(a, b) for merge, a, b in zip(merges, first, second, strict=True)]


class Tally(NamedTuple):
    """Sorted distinct values and their rows. Once thinned, each also stands for those left out below it."""

    values: np.ndarray
    counts: np.ndarray
    exact: bool = True

    @staticmethod
    def of(column: Column) -> "Tally":
        if isinstance(column, Factor):
            return Tally(column.values, column.partition.sizes()[: len(column.values)])
        if column.dtype.kind != "f" and column.itemsize <= 2:
            return Tally.of(as_factor(column))
        return Tally(*runs(sorted_values(column)))

    def merged(self, other: "Tally") -> "Tally":
        values = np.concatenate(alike(self.values, other.values))
        counts = np.concatenate([self.counts, other.counts])
        return Tally(*merged_runs(values, counts), self.exact and other.exact)

    def thinned(self, most: int) -> "Tally":
        """Keeps two values at each end, since the outermost may be infinite."""
        if len(self.values) <= most:
            return self
        ranks = self.counts.cumsum()
        ends = [0, 1, len(ranks) - 2, len(ranks) - 1]
        is_kept = np.zeros(len(ranks), bool)
        is_kept[ranks.searchsorted(np.arange(most) * int(ranks[-1]) // most)] = is_kept[ends] = True
        kept = np.flatnonzero(is_kept)
        return Tally(self.values[kept], np.diff(ranks[kept], prepend=0), False)


def sorted_values(column: Column) -> np.ndarray:
    """Without the missing ones."""
    if isinstance(column, Factor):
        return column.values.repeat(Tally.of(column).counts)
    ordered = np.sort(column)
    return ordered[: ordered.searchsorted(np.nan)] if ordered.dtype.kind == "f" else ordered


def alike(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In one type that rounds neither."""
    kind = np.result_type(first, second)
    if kind.kind == "f" and not (fits_float(first) and fits_float(second)):
        kind = np.dtype(object)
    return first.astype(kind, copy=False), second.astype(kind, copy=False)


class Overview(NamedTuple):
    """A column's values. It holds quantities or names, or neither if it is empty."""

    missing: int
    quantities: Tally | None
    names: Counter[Any] | None
    """Empty if there were too many."""

    @property
    def exact(self) -> bool:
        return self.quantities.exact if self.quantities else self.names is None or bool(self.names)


def overview(most: int) -> Inquiry[Overview]:
    """Tally a column's values, exactly if there are at most so many."""
    return (yield Question(partial(_overview, most), partial(_merge_overviews, most), most))


def _overview(most: int, column: Column) -> Overview:
    values, counts, _ = tally = Tally.of(column)
    missing = len(column.partition.codes if isinstance(column, Factor) else column) - int(counts.sum())
    if not len(values):
        return Overview(missing, None, None)
    if isinstance(column, Factor) and not column.ordered:
        names = dict(zip(values.tolist(), counts.tolist(), strict=True)) if len(values) <= most else {}
        return Overview(missing, None, Counter(names))
    return Overview(missing, tally.thinned(most), None)


def _merge_overviews(most: int, first: Overview, second: Overview) -> Overview:
    quantities = first.quantities or second.quantities
    names = second.names if first.names is None else first.names
    if first.quantities and second.quantities:
        quantities = first.quantities.merged(second.quantities).thinned(most)
    if first.names is not None and second.names is not None:
        names = first.names + second.names
        names = names if first.names and second.names and len(names) <= most else Counter()
    return Overview(first.missing + second.missing, quantities, names)
