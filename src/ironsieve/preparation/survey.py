"""Questions about one column that each part answers for its own rows, and whose answers merge."""

from collections import Counter
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ironsieve.counting.factors import Factor
from ironsieve.counting.runs import merged_runs, runs
from ironsieve.lazy import lazy
from ironsieve.parallel.chunks import Chunks
from ironsieve.preparation.labels import as_label
from ironsieve.tables.columns import Column, as_factor, fits_float
from ironsieve.tables.features import Features, as_features, take_columns

LABEL = -1
"""In the place of a column's position."""
VALUES_PER_PASS = 2**21

Result = TypeVar("Result")


@dataclass(frozen=True)
class Rows:
    """One part, which has rows."""

    X: Any
    y: Any
    skips_unlabelled: bool = False

    @lazy
    def _every_label(self) -> Factor:
        return as_label(self.y, self.X.shape[0])

    def _labelled(self) -> np.ndarray:
        return np.flatnonzero(self._every_label.partition.codes < len(self._every_label.values))

    def label(self) -> Factor:
        return self._every_label.take(self._labelled()) if self.skips_unlabelled else self._every_label

    def features(self, columns: list[int] | None = None) -> Features:
        features = as_features(self.X if columns is None else take_columns(self.X, columns))
        return features.take(self._labelled()) if self.skips_unlabelled else features

    def columns(self, positions: list[int]) -> list[Column]:
        if positions == [LABEL]:
            return [self.label()]
        return list(map(self.features(positions).column, range(len(positions))))


class Question(NamedTuple):
    ask: Callable[[Column], Any]
    merge: Callable[[Any, Any], Any]
    size: int
    """The most values that an answer holds."""


Inquiry = Generator[Question, Any, Result]
"""Yields questions, is sent their answers, and returns what it found."""


def conduct(parts: Chunks[Rows], inquiries: Mapping[int, Inquiry[Result]], doing: str) -> dict[int, Result]:
    """Each pass over the parts answers as many columns' questions as memory allows."""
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
        merged = parts.map(partial(_ask, asked)).reduce(partial(_merge, merges), doing)
        answers = dict(zip(asked, merged, strict=True))


def _ask(questions: dict[int, Question], rows: Rows) -> list[Any]:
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
        kept = np.union1d(ranks.searchsorted(np.arange(most) * int(ranks[-1]) // most), ends)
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
    """A column holds quantities or names. Both are there only if the parts disagree."""

    missing: int
    quantities: Tally | None
    names: Counter[Any] | None
    """Empty if there were too many."""
    whole: bool
    repeats: bool
    """False may only mean that no repeat was seen."""

    @property
    def exact(self) -> bool:
        return self.quantities.exact if self.quantities else self.names is None or bool(self.names)


def overview(most: int, as_names: bool) -> Inquiry[Overview]:
    found = yield Question(partial(_overview, most, as_names), partial(_merge_overviews, most), most)
    return (yield from overview(most, True)) if found.quantities and found.names is not None else found


def _overview(most: int, as_names: bool, column: Column) -> Overview:
    tally, is_factor = Tally.of(column), isinstance(column, Factor)
    rows = len(column.partition.codes) if isinstance(column, Factor) else len(column)
    present, values = int(tally.counts.sum()), tally.values
    blank = Overview(rows - present, None, None, True, len(values) < present)
    if not present:
        return blank
    if as_names or (is_factor and not column.ordered):  # type: ignore[union-attr]
        few = len(values) <= most
        return blank._replace(
            names=Counter(dict(zip(values.tolist(), tally.counts.tolist(), strict=True)) if few else {})
        )
    whole = values.dtype.kind in "biu" or np.array_equal(numbers := values.astype(float), np.floor(numbers))
    return blank._replace(quantities=tally.thinned(most), whole=whole)


def _merge_overviews(most: int, first: Overview, second: Overview) -> Overview:
    quantities, names = (
        first.quantities or second.quantities,
        second.names if first.names is None else first.names,
    )
    repeats = first.repeats or second.repeats
    if first.quantities and second.quantities:
        merged = first.quantities.merged(second.quantities)
        repeats |= len(merged.values) < len(first.quantities.values) + len(second.quantities.values)
        quantities = merged.thinned(most)
    if first.names is not None and second.names is not None:
        names = first.names + second.names
        repeats |= len(names) < len(first.names) + len(second.names)
        names = names if first.names and second.names and len(names) <= most else Counter()
    return Overview(first.missing + second.missing, quantities, names, first.whole and second.whole, repeats)
