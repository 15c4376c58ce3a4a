"""The count tables that a criterion reads, kept up to date as rows are added."""

import math

import numpy as np

from ironsieve.counting.compiled import kernel
from ironsieve.info.backend import Cells
from ironsieve.info.chance import Shares, by_chance, corrected
from ironsieve.info.pairs import PairTables
from ironsieve.info.sample import Sample
from ironsieve.info.sums import N_LOG_N, looked_up, n_log_n
from ironsieve.lazy import lazy

Counted = dict[int, tuple[np.ndarray, np.ndarray]]
"""For each column: its count table, and what chance gives beside it."""


class GrowingTables:
    """For some columns, numbered from 0: their tables with the class, alone and with any one of them.

    Slot 0 is "alone". A column gets a slot when it is first asked for. The correction for chance moves little as
    rows are added, so a slot keeps the one that it had when it was opened. What is counted goes into `counted`, if
    that is given, for later tables of the same sample.
    """

    def __init__(self, sample: Sample, source: PairTables, counted: Counted | None = None) -> None:
        self.sample = sample
        self.source = source
        self._counted = counted
        self.levels = source.levels
        self.classes = sample.label.levels
        self.total = sample.total
        self.starts = np.array(source.starts)
        self.class_sizes = sample.class_sizes.astype(float)
        self.slots: dict[int, int] = {}
        self._added: list[tuple[np.ndarray, int, float]] = []
        self.counts = np.empty((0, self.classes + 1, self.starts[-1]))
        """By (level of each slot's column in turn, class, level of every column). The last class is their sum."""
        self.givens = np.empty(0, np.int64)
        self.offsets = np.empty(0, np.int64)
        self._lines = 0
        self._sums = np.empty((0, 2, len(self.levels)))
        self._by_chance = np.empty((0, 2, len(self.levels)))
        self.open([-1])

    def open(self, columns: list[int]) -> list[int]:
        """Find the slots of these columns, and count those that have none yet."""
        for column in columns:
            if column not in self.slots:
                self._open(column)
        return [self.slots[column] for column in columns]

    def _open(self, column: int) -> None:
        table, chance = self._count(column)
        first, self._lines = self._lines, self._lines + len(table)
        if self._lines > len(self.counts):
            used = self.counts[:first]
            self.counts = np.empty((max(128, 2 * self._lines), *used.shape[1:]))
            self.counts[:first] = used
        self.slots[column] = len(self.givens)
        self.givens = np.append(self.givens, column)
        self.offsets = np.append(self.offsets, first)
        sums = _lay_out(table, self.starts, N_LOG_N, self.counts[first : self._lines])
        self._sums = np.concatenate([self._sums, [sums]])
        self._by_chance = np.concatenate([self._by_chance, [chance]])
        for added in self._added:
            _add(self.counts, self._sums[-1:], self.givens[-1:], self.offsets[-1:], self.starts, *added)

    def _count(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        counted = {} if self._counted is None else self._counted
        if column not in counted:
            table = self.source.table(None if column < 0 else column, keep=column < 0)
            is_corrected = self.sample.debias
            counted[column] = (
                table,
                self._chance_beside(table) if is_corrected else np.zeros((2, len(self.levels))),
            )
        return counted[column]

    @lazy
    def _class_weights(self) -> np.ndarray:
        return np.ones(self.classes) if self.sample.class_weights is None else self.sample.class_weights

    @lazy
    def _shares(self) -> Shares:
        return Shares.of((1 / self._class_weights) @ self.source.table(None, keep=True)[0], self.levels)

    def _chance_beside(self, table: np.ndarray) -> np.ndarray:
        """Find the mean I(f; s) and I(f, s; class) under chance, times the rows, from the table of a column s."""
        class_weights = self._class_weights
        cells = Cells.of(table[:, :, : self.starts[1]].sum(axis=2) / class_weights)
        slots = np.arange(len(self.levels))
        means, of_column, _ = by_chance(*self._shares, slots, *cells, class_weights, self.sample.grains, True)
        means[1] += of_column
        return self.sample.total * means

    def add(self, row: np.ndarray, label: int, weight: float) -> None:
        _add(self.counts, self._sums, self.givens, self.offsets, self.starts, row, label, weight)
        self._added.append((row, label, weight))
        self.class_sizes[label] += weight
        self.total += weight

    def entropies(self, column: int) -> np.ndarray:
        """Find H(f, column) and H(f, column, class) as `Entropies` does, as two rows; for column -1, without it."""
        slot = self.open([column])[0]
        return self.of_every_slot()[slot]

    def of_every_slot(self) -> np.ndarray:
        """Find `entropies` by (slot, its two rows, f)."""
        counted = np.maximum(math.log2(self.total) - self._sums / self.total, 0)
        if self.sample.debias:
            h_f = counted[0, 0]
            h_s = np.append(h_f, 0)[self.givens, None]
            corrected(counted.swapaxes(0, 1), h_f + h_s, *self._by_chance.swapaxes(0, 1) / self.total)
        return counted


@kernel
def _lay_out(table: np.ndarray, starts: np.ndarray, look_up: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Copy a table with its sum over the classes, and add up each column's n log n without and with the class."""
    lines, classes, levels = table.shape
    by_level, sums = np.zeros((2, levels)), np.zeros((2, len(starts) - 1))
    for line in range(lines):
        totals = counts[line, classes]
        totals[:] = 0.0
        for own in range(classes):
            for level in range(levels):
                count = counts[line, own, level] = table[line, own, level]
                by_level[1, level] += looked_up(count, look_up)
                totals[level] += count
        for level in range(levels):
            by_level[0, level] += looked_up(totals[level], look_up)
    for column in range(len(starts) - 1):
        for level in range(starts[column], starts[column + 1]):
            sums[0, column] += by_level[0, level]
            sums[1, column] += by_level[1, level]
    return sums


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
                sums[slot, kind, column] += n_log_n(count + weight) - n_log_n(count)
                table[own, starts[column] + row[column]] = count + weight


@kernel
def add_cells(sums: np.ndarray, table: np.ndarray, a: np.ndarray, b: np.ndarray, c: np.ndarray) -> None:
    """sums += table[a, b, c]"""
    for row in range(len(sums)):
        sums[row] += table[a[row], b[row], c[row]]


@kernel
def spare_cheapest(costs: np.ndarray, label: np.ndarray, classes: int) -> None:
    """Give the first cheapest row of each class a cost of minus infinity."""
    cheapest = np.full(classes, -1)
    for row in range(len(costs)):
        if cheapest[label[row]] < 0 or costs[row] < costs[cheapest[label[row]]]:
            cheapest[label[row]] = row
    for row in cheapest:
        if row >= 0:
            costs[row] = -np.inf


@kernel
def middle_rows(codes: np.ndarray, rows: np.ndarray, rising: bool, middles: np.ndarray) -> None:
    """For each level, note the middle one of a run of `rows` that have it. `rising` codes need no full pass."""
    start = 0
    while start < len(rows):
        level, last, step = codes[rows[start]], start, len(rows) if rising else 1
        while step:
            if last + step < len(rows) and codes[rows[last + step]] == level:
                last += step
            else:
                step //= 2
        middles[level] = rows[(start + last + 1) // 2]
        start = last + 1
