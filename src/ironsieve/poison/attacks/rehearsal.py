"""Make the problems of many changed copies of one table quickly.

Poison only repeats values that the clean rows have. So each column is sorted once, and the bins of a changed copy are
fitted to the counts of its distinct values. The result is the same as if the copy were binned afresh.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.codes import Codes
from ironsieve.counting.compiled import kernel
from ironsieve.counting.factors import Factor, as_factor
from ironsieve.lazy import lazy
from ironsieve.poison.attacks.rows import PoisonRows, appended, without_columns
from ironsieve.table.binning.bins import Cuts
from ironsieve.table.binning.coding import Coded
from ironsieve.table.binning.cuts import MOST_BINS, common_categories, quantile_starts
from ironsieve.table.binning.rules import Quantile
from ironsieve.table.data import Data
from ironsieve.table.problem import Problem
from ironsieve.table.rows import BLANK, join_columns, take_values

FEWEST_ROWS = 3000
"""With fewer rows, sorting a column again costs less than visiting it."""


class _Ranked(NamedTuple):
    """One column, as each row's position among the sorted distinct values. Missing values come last."""

    parts: tuple[np.ndarray, ...]
    """The positions, in pieces that follow each other."""
    counts: np.ndarray
    values: np.ndarray
    ordered: bool

    def changed(self, kept: np.ndarray | None, donors: np.ndarray | None) -> "_Ranked":
        ranks = self.parts[0] if len(self.parts) == 1 else np.concatenate(self.parts)
        counts = self.counts.copy() if kept is None else np.zeros_like(self.counts)
        parts = [ranks if kept is None else _taken_and_counted(ranks, kept, counts)]
        if donors is not None:
            parts.append(_taken_and_counted(ranks, donors, counts))
        return _Ranked(tuple(parts), counts, self.values, self.ordered)

    def code(self, bins: int, codes: np.ndarray) -> tuple[int, Cuts]:
        """Fill in each row's level, and return the number of levels and the cuts."""
        counts, has_missing = self.counts[:-1], bool(self.counts[-1])
        present = None if counts.all() else np.flatnonzero(counts)
        counts = counts if present is None else counts[present]
        if self.ordered:
            marks = quantile_starts(counts, bins)
        else:
            marks = np.flatnonzero(common_categories(counts, len(codes), bins))
        marks = marks if present is None else present[marks]
        levels = len(marks) + (self.ordered or has_missing or len(marks) < len(counts))
        level_of = np.full(len(self.counts), len(marks), np.uint8)
        if self.ordered:
            for level, stop in reversed(list(enumerate(marks.tolist()))):
                level_of[:stop] = level
        else:
            level_of[marks] = np.arange(len(marks))
        level_of[-1] = levels
        for part in self.parts:
            _look_up(level_of, part, codes)
            codes = codes[len(part) :]
        return levels + has_missing, Cuts(self.ordered, tuple(self.values[marks].tolist()))


@kernel
def _taken_and_counted(ranks: np.ndarray, rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
    taken = np.empty(len(rows), ranks.dtype)
    for place in range(len(rows)):
        rank = np.uint32(len(counts) - 1) if rows[place] == BLANK else ranks[np.uintp(rows[place])]
        taken[place] = rank
        counts[rank] += 1
    return taken


@kernel
def _renumbered(order: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Give the rows their new places, and leave out those that have -1."""
    result, found = np.empty_like(order), 0
    for row in order:
        result[found] = place = places[np.uintp(row)]
        found += place >= 0
    return result[:found]


@kernel
def _look_up(table: np.ndarray, keys: np.ndarray, result: np.ndarray) -> None:
    for row in range(len(keys)):
        result[row] = table[keys[row]]


class _OnDemand(Sequence):
    """A list whose items are made when they are first asked for."""

    def __init__(self, make: Callable[[int], Any], length: int) -> None:
        self._make = make
        self._items: list[Any] = [None] * length

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: Any) -> Any:
        if self._items[index] is None:
            self._items[index] = self._make(index)
        return self._items[index]


class Rehearsal:
    """A problem, with what it takes to make the problem of the same rows after a change.

    Attributes:
        problem: The rows, binned and ready for a method.
        orders: For each column, the rows in order of their value.
    """

    def __init__(self, problem: Problem, ranked: Sequence[_Ranked] | None = None) -> None:
        features, categorical = problem.data.features, problem.preparation.categorical
        self.problem = problem
        self.orders = orders = _OnDemand(lambda index: _order(features.column(index)), features.width)
        self._ranked = ranked or _OnDemand(
            lambda index: _rank(features.column(index), index in categorical, lambda: orders[index]),
            features.width,
        )
        self._is_first_change = ranked is None

    def changed(self, kept: np.ndarray | None = None, added: PoisonRows | None = None) -> "Rehearsal":
        """Keep the rows at these positions, which may repeat, and append the poison. By default all are kept."""
        problem, data = self.problem, self.problem.data
        added = added or None
        if kept is None and added is None:
            return self
        # Sorting every column pays only from the second change on.
        is_first, self._is_first_change = self._is_first_change, False
        if is_first or not self._can_reuse_ranks:
            changed = Rehearsal(Problem(self._data(data, kept, added), problem.preparation, problem.workers))
        else:
            changed = self._from_ranks(kept, added)
        if added is None:
            changed.orders = _OnDemand(_orders_among(self.orders, kept, changed.orders), len(self.orders))
        return changed

    def _data(self, data: Data, kept: np.ndarray | None, added: PoisonRows | None) -> Data:
        rest = data if kept is None else data.take(kept)
        return rest if added is None else appended(rest, added.data(data), self.problem.cap)

    @lazy
    def _can_reuse_ranks(self) -> bool:
        data, rule = self.problem.data, self.problem.rule
        is_plain = data.weights is None and data.sources is None and data.features.sparse is None
        return is_plain and type(rule) is Quantile and rule.count < MOST_BINS and data.rows >= FEWEST_ROWS

    def _from_ranks(self, kept: np.ndarray | None, added: PoisonRows | None) -> "Rehearsal":
        data, clean, known = self.problem.data, self.problem.data.features, self._ranked
        donors = None if added is None else np.ascontiguousarray(added.cells.T)

        def values(index: int) -> Any:
            column = clean.column(index)
            rest = column if kept is None else column.take(kept)
            return rest if donors is None else join_columns(rest, take_values(column, donors[index]))

        def ranks(index: int) -> _Ranked:
            return known[index].changed(kept, None if donors is None else donors[index])

        # Most methods read only the codes, so the values are copied for those that ask.
        labels = self._data(without_columns(data), kept, added)
        features = replace(clean, rows=labels.rows, matrix=None, columns=_OnDemand(values, clean.width))
        ranked = _OnDemand(ranks, clean.width)
        return Rehearsal(_RankedProblem(replace(labels, features=features), self.problem, ranked), ranked)


class _RankedProblem(Problem):
    """A problem whose bins are fitted to ranks."""

    def __init__(self, data: Data, like: Problem, ranked: Sequence[_Ranked]) -> None:
        self._ranked = ranked
        super().__init__(data, like.preparation, like.workers)

    def _code(self, weights: np.ndarray | None) -> Codes:
        rows, width, bins = self.data.rows, len(self._ranked), self.rule.count
        matrix = np.empty((width, rows), np.uint8)
        levels, cuts = zip(
            *self.workers.map(
                lambda index: self._ranked[index].code(bins, matrix[index]),
                range(width),
                self.workers.worth(matrix.size * (rows > 50_000)),
            ),
            strict=True,
        )
        codes = Codes(matrix.T, np.array(levels))
        self._coded = Coded(codes, np.full((width, bins - 1), np.nan), dict(enumerate(cuts)))
        return codes


def _order(column: np.ndarray | Factor) -> np.ndarray:
    if isinstance(column, Factor):
        return column.partition.codes.argsort(kind="stable")
    return np.ascontiguousarray(column).argsort()


def _orders_among(orders: Sequence, kept: Any, afresh: Sequence) -> Callable[[int], np.ndarray]:
    """Derive the orders of some rows from those of all rows, unless a row is kept twice."""

    @cache
    def places(rows: int) -> np.ndarray:
        found = np.full(rows, -1, np.int32)
        found[kept] = np.arange(len(kept))
        return found

    def order(index: int) -> np.ndarray:
        found = _renumbered(orders[index], places(len(orders[index])))
        return found if len(found) == len(kept) else afresh[index]

    return order


def _rank(column: np.ndarray | Factor, is_named: bool, order_of: Callable[[], np.ndarray]) -> _Ranked:
    if isinstance(column, Factor) or is_named:
        partition, values, ordered = as_factor(column)
        ranks = partition.codes.astype(np.uint32)
    else:
        order, ordered = order_of(), True
        rising = column[order].astype(float)
        present = int(rising.searchsorted(np.nan))
        is_new = np.append(True, rising[1:] != rising[:-1])
        is_new[present + 1 :] = False
        ranks = np.empty(len(order), np.uint32)
        ranks[order] = is_new.cumsum(dtype=np.uint32) - 1
        values = rising[:present][is_new[:present]]
    return _Ranked((ranks,), np.bincount(ranks, minlength=len(values) + 1), values, ordered and not is_named)
