"""The count tables that a criterion reads, kept up to date as rows are added, and the best row to add."""

import math

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.info.backend import Cells
from ironsieve.info.chance import Shares, by_chance, corrected
from ironsieve.info.pairs import PairTables
from ironsieve.info.sample import Sample
from ironsieve.info.sums import N_LOG_N, looked_up, n_log_n


class GrowingTables:
    """For some columns, numbered from 0: their tables with the class, alone and with any one of them.

    Slot 0 is "alone". A column gets a slot when it is first asked for. The correction for chance moves little as
    rows are added, so a slot keeps the one that it had when it was opened.
    """

    def __init__(self, sample: Sample, source: PairTables) -> None:
        self.sample = sample
        self.source = source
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
        table = self.source.table(None if column < 0 else column)
        first, self._lines = self._lines, self._lines + len(table)
        if self._lines > len(self.counts):
            self.counts = np.concatenate(
                [self.counts[:first], np.empty((2 * self._lines, *self.counts.shape[1:]))]
            )
        self.slots[column] = len(self.givens)
        self.givens = np.append(self.givens, column)
        self.offsets = np.append(self.offsets, first)
        sums = _lay_out(table, self.starts, N_LOG_N, self.counts[first : self._lines])
        self._sums = np.concatenate([self._sums, [sums]])
        if self.sample.debias:
            self._by_chance = np.concatenate([self._by_chance, [self._chance_beside(column, table)]])
        for added in self._added:
            _add(self.counts, self._sums[-1:], self.givens[-1:], self.offsets[-1:], self.starts, *added)

    def _chance_beside(self, column: int, table: np.ndarray) -> np.ndarray:
        """The mean I(f; column) and I(f, column; class) under chance, times the rows."""
        class_weights = (
            np.ones(self.classes) if self.sample.class_weights is None else self.sample.class_weights
        )
        if column < 0:
            self._shares = Shares.of((1 / class_weights) @ table[0], self.levels)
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
    sums = np.zeros((2, len(starts) - 1))
    for line in range(len(table)):
        for column in range(len(starts) - 1):
            for level in range(starts[column], starts[column + 1]):
                total = 0.0
                for own in range(table.shape[1]):
                    count = counts[line, own, level] = table[line, own, level]
                    sums[1, column] += looked_up(count, look_up)
                    total += count
                counts[line, table.shape[1], level] = total
                sums[0, column] += looked_up(total, look_up)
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


@helper
def _rough_log(value: float) -> float:
    """The natural logarithm to within 0.004, from a float's exponent and a parabola through its mantissa."""
    bits = np.float64(value).view(np.int64)
    fraction = (bits & (2**52 - 1)) / 2**52
    return ((bits >> 52) - 1023 + fraction * (1.3466 - 0.3466 * fraction)) * math.log(2)


@helper
def _cost(in_cell: float, of_class: float, slopes: np.ndarray, weight: float) -> float:
    """What the loss gains from `weight` rows in a cell, up to a constant. Rare cells raise entropy most."""
    return -slopes[0] * _rough_log(in_cell + 0.4 * weight) - slopes[1] * _rough_log(of_class + 0.4 * weight)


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
            cell = starts[column] + row[column]
            costs[position] += _cost(counts[line, -1, cell], counts[line, label, cell], slopes[link], weight)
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
    costs = np.empty(np.diff(starts).max())
    for _ in range(4):
        moved = False
        for own in range(len(row)):
            first, levels = starts[own], starts[own + 1] - starts[own]
            costs[:levels] = 0.0
            for link in touching[bounds[own] : bounds[own + 1]]:
                given, offset, column = links[link, 0], links[link, 1], links[link, 2]
                if column == own:
                    line = offset + (row[given] if given >= 0 else 0)
                    in_cells, of_class = counts[line, -1, first:], counts[line, label, first:]
                    for level in range(levels):
                        costs[level] += _cost(in_cells[level], of_class[level], slopes[link], weight)
                else:
                    cell, lines = starts[column] + row[column], counts[offset:]
                    for level in range(levels):
                        costs[level] += _cost(
                            lines[level, -1, cell], lines[level, label, cell], slopes[link], weight
                        )
            best, least = row[own], np.inf
            for level in range(levels):
                if allowed[first + level] and costs[level] < least:
                    best, least = level, costs[level]
            moved |= best != row[own]
            row[own] = best
        if not moved:
            return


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
