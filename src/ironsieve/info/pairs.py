"""Whole count tables, for attacks and certificates, which need more of them than their entropies."""

from itertools import pairwise, product

import numpy as np

from ironsieve.counting.batch import Batch
from ironsieve.counting.counter import Counter
from ironsieve.counting.partition import Partition
from ironsieve.info.entropies import Sample
from ironsieve.lazy import lazy
from ironsieve.parallel.threads import Workers


class PairTables:
    """For some columns in rising order, numbered from 0."""

    def __init__(self, sample: Sample, columns: np.ndarray, workers: Workers) -> None:
        self.sample, self.columns, self.levels = sample, columns, sample.codes.levels[columns]
        self.starts: list[int] = [0, *self.levels.cumsum().tolist()]
        self._workers, self._kept = workers, dict[int | None, np.ndarray]()

    @lazy
    def _counter(self) -> Counter:
        return Counter(self.sample.codes, self.columns, self.sample.row_weights, self._workers)

    def table(self, given: int | None, keep: bool = False) -> np.ndarray:
        """Weights by (level of the given column, class, level of every column in turn)."""
        if given in self._kept:
            return self._kept[given]
        table, class_weights = self._count(given), self.sample.class_weights
        table = table if class_weights is None else table * class_weights[:, None]
        if keep:
            self._kept[given] = table
        return table

    def between(self, a: int, b: int) -> np.ndarray:
        """Row weights by the levels of two columns."""
        first, second = (self.sample.codes.column(self.columns[each]) for each in (a, b))
        table = np.bincount(first.cells(second), self.sample.row_weights, first.levels * second.levels)
        return table.astype(float).reshape(first.levels, second.levels)

    def _count(self, given: int | None) -> np.ndarray:
        return self.against(
            self.sample.whole if given is None else self.sample.codes.column(self.columns[given])
        )

    def against(self, partition: Partition) -> np.ndarray:
        label = self.sample.label
        plan = self._counter.plan(partition.levels, label.levels)
        tasks = list(product([*plan.batches, *plan.oversized], plan.row_spans))
        counted = self._workers.map(
            lambda task: task[0].count(partition, label, *task[1]), tasks, plan.threads
        )
        table: np.ndarray = np.zeros((partition.levels * label.levels, self.starts[-1]))
        for (batch, _), flat in zip(tasks, counted, strict=True):
            self._unpack(batch, flat, table)
        return table.reshape(partition.levels, label.levels, -1)

    def _unpack(self, batch: Batch, flat: np.ndarray, table: np.ndarray) -> None:
        ends = (len(table) * batch.width * batch.levels.cumsum()).tolist()
        for unit, (start, stop) in enumerate(pairwise([0, *ends])):
            cells = flat[start:stop].reshape(len(table), batch.levels[unit], batch.width)
            for lane, slot in enumerate(batch.slots[unit * batch.width : (unit + 1) * batch.width].tolist()):
                if slot >= 0:
                    first, last = self.starts[slot : slot + 2]
                    table[:, first:last] += cells[:, : last - first, lane]
