"""The count tables that a criterion reads, kept up to date as rows are added."""

import math

import numpy as np

from ironsieve.info.backend import ClassCounts
from ironsieve.info.chance import Shares, by_chance, corrected
from ironsieve.info.pairs import PairTables
from ironsieve.info.sample import Sample
from ironsieve.info.sums import n_log_n_of


class GrowingTables:
    """For some columns, numbered from 0: their tables with the class and with any one of them, the given column.

    Column -1 stands for none. A table is counted when it is first asked for. The correction for chance moves little
    as rows are added, so it stays that of the sample.

    Attributes:
        counts: By (level of each given column in turn, class, level of every column). The last class is their sum.
        offsets: For each given column, its first line in `counts`.
    """

    def __init__(self, sample: Sample, source: PairTables) -> None:
        self.sample, self._source, self.starts = sample, source, np.array(source.starts)
        self.class_sizes = sample.class_sizes.astype(float)
        self.class_weights = (
            np.ones(sample.label.levels) if sample.class_weights is None else sample.class_weights
        )
        self._shares = Shares.of((1 / self.class_weights) @ source.table(None, keep=True)[0], source.levels)
        self._added: list[tuple[np.ndarray, int, float]] = []
        self.counts, self._lines = np.empty((0, sample.label.levels + 1, self.starts[-1])), 0
        self.offsets: dict[int, int] = {}
        self._sums = np.empty((0, 2, 2, len(source.levels)))
        """By table: the sums of n log n, and what chance gives, each without and with the class."""
        self._entropies: dict[int, np.ndarray] = {}
        self._count(-1)

    def entropies(self, given: int) -> np.ndarray:
        """Find H(f, given) and H(f, given, class) as `Entropies` does, as two rows."""
        if given not in self.offsets:
            self._count(given)
        if given not in self._entropies:
            total = self.class_sizes.sum()
            found = np.maximum(math.log2(total) - self._sums[:, 0] / total, 0)
            if self.sample.debias:
                apart = found[0, 0] + np.append(found[0, 0], 0)[list(self.offsets), None]
                corrected(found.swapaxes(0, 1), apart, *self._sums[:, 1].swapaxes(0, 1) / total)
            self._entropies = dict(zip(self.offsets, found, strict=True))
        return self._entropies[given]

    def add(self, row: np.ndarray, label: int, weight: float) -> None:
        """Add so much weight of one row, which is given by its levels."""
        lines = np.append(row, 0)[list(self.offsets)] + list(self.offsets.values())
        cells = lines[:, None, None], np.array([[-1], [label]]), self.starts[:-1] + row
        before = self.counts[cells]
        self.counts[cells] = before + weight
        self._sums[:, 0] += n_log_n_of(before + weight) - n_log_n_of(before)
        self._added.append((row, label, weight))
        self.class_sizes[label] += weight
        self._entropies = {}

    def _count(self, given: int) -> None:
        table, sample = self._source.table(None if given < 0 else given, keep=True), self.sample
        self.offsets[given], self._lines = self._lines, self._lines + len(table)
        if self._lines > len(self.counts):
            self.counts = np.concatenate([self.counts, np.empty((self._lines + 128, *self.counts.shape[1:]))])
        lines = self.counts[self.offsets[given] : self._lines]
        lines[:, :-1] = table
        for row, label, weight in self._added:
            lines[row[given] * (given >= 0), label, self.starts[:-1] + row] += weight
        lines[:, -1] = lines[:, :-1].sum(axis=1)
        by_class = np.add.reduceat(n_log_n_of(lines).sum(axis=0), self.starts[:-1], axis=1)
        chance = np.zeros_like(by_class[:2])
        if sample.debias:
            cells = ClassCounts.of(table[:, :, : self.starts[1]].sum(axis=2) / self.class_weights)
            means, of_given, _ = by_chance(
                *self._shares, np.arange(chance.shape[1]), *cells, self.class_weights, sample.grains, True
            )
            chance = sample.total * (means + np.array([[0], [of_given]]))
        self._sums = np.concatenate([self._sums, [[[by_class[-1], by_class[:-1].sum(axis=0)], chance]]])
