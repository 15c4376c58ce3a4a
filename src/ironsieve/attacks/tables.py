"""The count tables that a criterion reads, kept up to date as rows are added, and the best row to add."""

import math

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.info.entropies import Sample
from ironsieve.info.pairs import PairTables


class GrowingTables:
    """For some columns, numbered from 0: their tables with the class, alone and with any one of them.

    Slot 0 is "alone". A column gets a slot when it is first asked for.
    """

    def __init__(self, sample: Sample, source: PairTables) -> None:
        self.source, self.levels, self.classes, self.total = (
            source,
            source.levels,
            sample.label.levels,
            sample.total,
        )
        self.starts = np.array(source.starts)
        self.class_sizes = sample.class_sizes.astype(float)
        self.slots: dict[int, int] = {}
        self._added: list[tuple[np.ndarray, int, float]] = []
        # Rows of `counts` are levels of the slots' columns; its last "class" is the sum over the classes.
        self.counts = np.empty((0, self.classes + 1, self.starts[-1]))
        self.givens, self.offsets = np.empty(0, np.int64), np.empty(0, np.int64)
        self._sums = np.empty((0, 2, len(self.levels)))
        self.open([-1])

    def open(self, columns: list[int]) -> list[int]:
        for column in columns:
            if column not in self.slots:
                table = self.source.table(None if column < 0 else column)
                table = np.concatenate([table, table.sum(axis=1, keepdims=True)], axis=1)
                terms = table * np.log2(np.where(table > 0, table, 1))
                sums = np.add.reduceat(
                    [terms[:, -1].sum(axis=0), terms[:, :-1].sum(axis=(0, 1))], self.starts[:-1], axis=1
                )
                self.slots[column] = len(self.givens)
                self.givens, self.offsets = (
                    np.append(self.givens, column),
                    np.append(self.offsets, len(self.counts)),
                )
                self.counts, self._sums = (
                    np.concatenate([self.counts, table]),
                    np.concatenate([self._sums, [sums]]),
                )
                for added in self._added:
                    _add(
                        self.counts, self._sums[-1:], self.givens[-1:], self.offsets[-1:], self.starts, *added
                    )
        return [self.slots[column] for column in columns]

    def add(self, row: np.ndarray, label: int, weight: float) -> None:
        _add(self.counts, self._sums, self.givens, self.offsets, self.starts, row, label, weight)
        self._added.append((row, label, weight))
        self.class_sizes[label] += weight
        self.total += weight

    def entropies(self, column: int) -> np.ndarray:
        """H(f, column) and H(f, column, class) as two rows; for column -1, without it."""
        slot = self.open([column])[0]
        return np.maximum(math.log2(self.total) - self._sums[slot] / self.total, 0)


@helper
def _n_log_n(count: float) -> float:
    return count * math.log2(count) if count > 1e-9 else 0.0


@kernel
def _add(
    counts: np.ndarray, sums: np.ndarray, givens: np.ndarray, offsets: np.ndarray, starts: np.ndarray,
    row: np.ndarray, label: int, weight: float,
) -> None:  # fmt: skip
    for slot in range(len(givens)):
        table = counts[offsets[slot] + (row[givens[slot]] if givens[slot] >= 0 else 0)]
        for column in range(len(row)):
            for kind, own in enumerate((len(table) - 1, np.int64(label))):
                count = table[own, starts[column] + row[column]]
                sums[slot, kind, column] += _n_log_n(count + weight) - _n_log_n(count)
                table[own, starts[column] + row[column]] = count + weight


@helper
def _cost(counts: np.ndarray, line: int, cell: int, label: int, slopes: np.ndarray, weight: float) -> float:
    """What the loss gains from `weight` rows in this cell, up to a constant. Rare cells raise entropy most."""
    cost = 0.0
    if slopes[0]:
        cost -= slopes[0] * math.log(counts[line, counts.shape[1] - 1, cell] + 0.4 * weight)
    if slopes[1]:
        cost -= slopes[1] * math.log(counts[line, label, cell] + 0.4 * weight)
    return cost


@kernel
def row_costs(
    counts: np.ndarray, starts: np.ndarray, links: np.ndarray, slopes: np.ndarray, rows: np.ndarray,
    label: int, weight: float,
) -> np.ndarray:  # fmt: skip
    """Each link is (given column or -1, its offset in `counts`, column), with the loss's two slopes."""
    costs = np.zeros(len(rows))
    for position in range(len(rows)):
        row = rows[position]
        for link in range(len(links)):
            given, offset, column = links[link, 0], links[link, 1], links[link, 2]
            line = offset + (row[given] if given >= 0 else 0)
            costs[position] += _cost(counts, line, starts[column] + row[column], label, slopes[link], weight)
    return costs


@kernel
def add_cells(sums: np.ndarray, table: np.ndarray, a: np.ndarray, b: np.ndarray, c: np.ndarray) -> None:
    """sums += table[a, b, c]"""
    for row in range(len(sums)):
        sums[row] += table[a[row], b[row], c[row]]


@kernel
def improve_row(
    counts: np.ndarray, starts: np.ndarray, links: np.ndarray, slopes: np.ndarray, row: np.ndarray,
    label: int, weight: float, allowed: np.ndarray, touching: np.ndarray, bounds: np.ndarray,
) -> None:  # fmt: skip
    """Move each column in turn to its cheapest allowed level, until none moves.

    touching[bounds[c] : bounds[c + 1]] are the links in which column c takes part.
    """
    for _ in range(4):
        moved = False
        for own in range(len(row)):
            before, best, least = row[own], row[own], np.inf
            for level in range(starts[own + 1] - starts[own]):
                if allowed[starts[own] + level]:
                    row[own], cost = level, 0.0
                    for link in touching[bounds[own] : bounds[own + 1]]:
                        given, offset, column = links[link, 0], links[link, 1], links[link, 2]
                        line = offset + (row[given] if given >= 0 else 0)
                        cost += _cost(counts, line, starts[column] + row[column], label, slopes[link], weight)
                    if cost < least:
                        best, least = level, cost
            row[own] = best
            moved |= best != before
        if not moved:
            return
