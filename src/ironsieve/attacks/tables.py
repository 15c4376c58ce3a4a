"""The count tables that a criterion reads, kept up to date as rows are added, and the best row to add."""

import math

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.info.backend import Cells
from ironsieve.info.chance import Shares, block_terms, corrected, information_by_chance
from ironsieve.info.pairs import PairTables
from ironsieve.info.sample import Sample
from ironsieve.info.sums import n_log_n, n_log_n_of
from ironsieve.lazy import lazy


class GrowingTables:
    """For some columns, numbered from 0: their tables with the class, alone and with any one of them.

    Slot 0 is "alone". A column gets a slot when it is first asked for.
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
        # Rows of `counts` are levels of the slots' columns; its last "class" is the sum over the classes.
        self.counts = np.empty((0, self.classes + 1, self.starts[-1]))
        self.givens, self.offsets = np.empty(0, np.int64), np.empty(0, np.int64)
        self._sums = np.empty((0, 2, len(self.levels)))
        self._known: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self.open([-1])

    def open(self, columns: list[int]) -> list[int]:
        for column in columns:
            if column not in self.slots:
                table = self.source.table(None if column < 0 else column)
                table = np.concatenate([table, table.sum(axis=1, keepdims=True)], axis=1)
                terms = n_log_n_of(table)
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
        self._known.clear()
        vars(self).pop("_shares", None)

    def entropies(self, column: int) -> np.ndarray:
        """Find H(f, column) and H(f, column, class) as `Entropies` does, as two rows; for column -1, without it."""
        slot = self.open([column])[0]
        counted = np.maximum(math.log2(self.total) - self._sums[slot] / self.total, 0)
        if not self.sample.debias:
            return counted
        of_pair, of_label = self._by_chance(column)
        if column < 0:
            return corrected(counted, counted[0], of_pair, of_label)
        h_f = math.log2(self.total) - self._sums[0, 0] / self.total
        return corrected(counted, h_f + h_f[column], of_pair, of_label + self._by_chance(-1)[1][column])

    def _by_chance(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """The mean I(f; column) and I(f; class | column) under chance."""
        if column not in self._known:
            alone = self.counts[0, :-1]
            table = (
                self.class_sizes[None] if column < 0 else alone[:, slice(*self.starts[column : column + 2])].T
            )
            levels, classes, sizes = Cells.of(table)
            slots = np.arange(len(self.levels))
            of_pair, of_triple = (
                information_by_chance(
                    *self._shares, slots, block_terms(blocks, classes, sizes, self.sample.grains)
                )
                for blocks in (levels, np.arange(len(sizes)))
            )
            self._known[column] = of_pair, of_triple - of_pair
        return self._known[column]

    @lazy
    def _shares(self) -> Shares:
        weights = self.sample.class_weights
        sizes = self.counts[0, -1] if weights is None else (1 / weights) @ self.counts[0, :-1]
        return Shares.of(sizes, self.levels)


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
