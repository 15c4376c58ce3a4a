"""The count tables that a criterion reads, kept up to date as rows are added."""

import math

import numpy as np

from ironsieve.info.backend import ClassCounts
from ironsieve.info.chance import Shares, by_chance, corrected
from ironsieve.info.pairs import PairTables
from ironsieve.info.sample import Sample
from ironsieve.info.sums import n_log_n_of

Counted = dict[int, tuple[np.ndarray, np.ndarray]]
"""For each column: its lines of `counts`, and its entry of `_sums`."""


class GrowingTables:
    """For some columns, numbered from 0: their tables with the class, alone and with any one of them.

    Slot 0 is "alone", which stands as column -1. A column gets a slot when it is first asked for. The correction for
    chance moves little as rows are added, so a slot keeps the one that it had when it was opened. What is counted
    goes into `counted`, for later tables of the same sample.

    Attributes:
        counts: By (level of each slot's column in turn, class, level of every column). The last class is their sum.
        givens, offsets: Each slot's column, and its first line in `counts`.
    """

    def __init__(self, sample: Sample, source: PairTables, counted: Counted | None = None) -> None:
        self.sample, self.source, self._counted = sample, source, {} if counted is None else counted
        self.levels, self.starts = source.levels, np.array(source.starts)
        self.classes, self.total = sample.label.levels, sample.total
        self.class_sizes = sample.class_sizes.astype(float)
        self._class_weights = np.ones(self.classes) if sample.class_weights is None else sample.class_weights
        self._shares = Shares.of((1 / self._class_weights) @ source.table(None, keep=True)[0], self.levels)
        self._slots: dict[int, int] = {}
        self._added: list[tuple[np.ndarray, int, float]] = []
        self.counts = np.empty((0, self.classes + 1, self.starts[-1]))
        self.givens, self.offsets, self._lines = np.empty(0, np.int64), np.empty(0, np.int64), 0
        self._sums = np.empty((0, 2, 2, len(self.levels)))
        """By slot: the sums of n log n, and what chance gives, each without and with the class."""
        self.slot(-1)

    def slot(self, column: int) -> int:
        """Find a column's slot, and count its table if it has none yet."""
        if column not in self._slots:
            if column not in self._counted:
                self._counted[column] = self._count(column)
            lines, sums = self._counted[column]
            first, self._lines = self._lines, self._lines + len(lines)
            if self._lines > len(self.counts):
                self.counts = np.concatenate(
                    [self.counts[:first], np.empty((self._lines + 128, *lines.shape[1:]))]
                )
            self.counts[first : self._lines], self._slots[column] = lines, len(self.givens)
            self.givens, self.offsets = np.append(self.givens, column), np.append(self.offsets, first)
            self._sums = np.concatenate([self._sums, [sums]])
            for added in self._added:
                self._add(slice(-1, None), *added)
        return self._slots[column]

    def _count(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        table = self.source.table(None if column < 0 else column)
        lines = np.concatenate([table, table.sum(axis=1, keepdims=True)], axis=1)
        by_class = np.add.reduceat(n_log_n_of(lines).sum(axis=0), self.starts[:-1], axis=1)
        sums = np.array([[by_class[-1], by_class[:-1].sum(axis=0)], np.zeros((2, len(self.levels)))])
        if self.sample.debias:
            cells = ClassCounts.of(table[:, :, : self.starts[1]].sum(axis=2) / self._class_weights)
            means, of_column, _ = by_chance(
                *self._shares,
                np.arange(len(self.levels)),
                *cells,
                self._class_weights,
                self.sample.grains,
                True,
            )
            sums[1] = self.sample.total * (means + np.array([[0], [of_column]]))
        return lines, sums

    def add(self, row: np.ndarray, label: int, weight: float) -> None:
        """Add so much weight of one row, which is given by its levels."""
        self._add(slice(None), row, label, weight)
        self._added.append((row, label, weight))
        self.class_sizes[label] += weight
        self.total += weight

    def _add(self, slots: slice, row: np.ndarray, label: int, weight: float) -> None:
        lines = self.offsets[slots] + np.append(row, 0)[self.givens[slots]]
        cells = lines[:, None, None], np.array([[-1], [label]]), self.starts[:-1] + row
        before = self.counts[cells]
        self.counts[cells] = before + weight
        self._sums[slots, 0] += n_log_n_of(before + weight) - n_log_n_of(before)

    def entropies(self, column: int) -> np.ndarray:
        """Find H(f, column) and H(f, column, class) as `Entropies` does, as two rows."""
        slot = self.slot(column)
        return self.of_every_slot()[slot]

    def of_every_slot(self) -> np.ndarray:
        """Find `entropies` by (slot, its two rows, f)."""
        counted = np.maximum(math.log2(self.total) - self._sums[:, 0] / self.total, 0)
        if self.sample.debias:
            h_f = counted[0, 0]
            h_s = np.append(h_f, 0)[self.givens, None]
            corrected(counted.swapaxes(0, 1), h_f + h_s, *self._sums[:, 1].swapaxes(0, 1) / self.total)
        return counted
