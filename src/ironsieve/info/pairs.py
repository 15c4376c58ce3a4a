"""Whole count tables, for attacks and certificates, which need more of them than their entropies."""

from itertools import pairwise, product

import numpy as np

from ironsieve.counting.batch import Batch
from ironsieve.counting.counter import Counter
from ironsieve.counting.workers import Workers
from ironsieve.info.entropies import Sample


class PairTables:
    """For some columns in rising order, numbered from 0."""

    def __init__(self, sample: Sample, columns: np.ndarray, workers: Workers) -> None:
        self.sample, self.columns, self.levels = sample, columns, sample.codes.levels[columns]
        self.starts: list[int] = [0, *self.levels.cumsum().tolist()]
        self._counter, self._workers = Counter(sample.codes, columns, sample.row_weights, workers), workers
        self._kept: dict[int | None, np.ndarray] = {}

    def table(self, given: int | None, keep: bool = False) -> np.ndarray:
        """Weights by (level of the given column, class, level of every column in turn)."""
        if given in self._kept:
            return self._kept[given]
        sample, label = self.sample, self.sample.label
        partition = sample.whole if given is None else sample.codes.column(self.columns[given])
        plan = self._counter.plan(partition.levels, label.levels)
        tasks = list(product([*plan.batches, *plan.oversized], plan.row_spans))
        counted = self._workers.map(
            lambda task: task[0].count(partition, label, *task[1]), tasks, plan.threads
        )
        table: np.ndarray = np.zeros((partition.levels * label.levels, self.starts[-1]))
        for (batch, _), flat in zip(tasks, counted, strict=True):
            self._unpack(batch, flat, table)
        table = table.reshape(partition.levels, label.levels, -1)
        table = table if sample.class_weights is None else table * sample.class_weights[:, None]
        if keep:
            self._kept[given] = table
        return table

    def _unpack(self, batch: Batch, flat: np.ndarray, table: np.ndarray) -> None:
        ends = (len(table) * batch.width * batch.levels.cumsum()).tolist()
        for unit, (start, stop) in enumerate(pairwise([0, *ends])):
            cells = flat[start:stop].reshape(len(table), batch.levels[unit], batch.width)
            for lane, slot in enumerate(batch.slots[unit * batch.width : (unit + 1) * batch.width].tolist()):
                if slot >= 0:
                    first, last = self.starts[slot : slot + 2]
                    table[:, first:last] += cells[:, : last - first, lane]
