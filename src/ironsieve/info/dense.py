"""The back end for codes in memory, which counts with the vector and histogram kernels."""

from copy import copy
from itertools import product
from typing import Self

import numpy as np

from ironsieve.counting.batch import Batch
from ironsieve.counting.codes import Codes
from ironsieve.counting.compiled import kernel
from ironsieve.counting.counter import Counter
from ironsieve.counting.histograms import Histograms
from ironsieve.counting.partition import Partition
from ironsieve.info.backend import Backend
from ironsieve.info.sums import N_LOG_N, sorted_entropies, table_entropies
from ironsieve.lazy import lazy


class DenseBackend(Backend):
    reads = Codes
    weighs_rows = True
    gives_tables = True

    @lazy
    def _counter(self) -> Counter:
        return Counter(self.sample.codes, self.columns, self.sample.row_weights, self.workers)

    def column(self, slot: int) -> Partition:
        return self._counter.column(slot)

    def without(self, slot: int) -> Self:
        counter = self._counter.without(slot)
        if counter is self._counter:
            return self
        lighter = copy(self)
        vars(lighter)["_counter"] = counter
        return lighter

    def level_sizes(self) -> np.ndarray:
        return self.against(self.sample.whole, self.sample.whole).ravel()

    def table(self, given: Partition) -> np.ndarray:
        return self.against(given, self.sample.label)

    def between(self, a: int, b: int) -> np.ndarray:
        first, second = (self.sample.codes.column(self.columns[slot]) for slot in (a, b))
        return first.against(second, self.sample.row_weights)

    def against(self, given: Partition, label: Partition) -> np.ndarray:
        """Find the rows' weight by the levels of two partitions, and the level of every column in turn."""
        plan = self._counter.plan(given.levels, label.levels)
        tasks = list(product([*plan.batches, *plan.oversized], plan.row_spans))
        counted = self.workers.map(lambda task: task[0].count(given, label, *task[1]), tasks, plan.threads)
        starts = np.append(0, self.sample.codes.levels[self.columns].cumsum())
        table = np.zeros((given.levels * label.levels, starts[-1]))
        for (batch, _), flat in zip(tasks, counted, strict=True):
            _unpack(flat, batch.levels, batch.slots, batch.width, starts, table)
        return table.reshape(given.levels, label.levels, -1)

    def entropies(self, given: Partition, with_class: bool) -> np.ndarray:
        sample = self.sample
        label = sample.label if with_class or sample.class_weights is not None else sample.whole
        plan = self._counter.plan(given.levels, label.levels)
        result = np.empty((2, len(self.columns)))
        result.fill(1.0)  # For the columns that are left out.

        def finish(batch: Batch, table: np.ndarray) -> None:
            if sample.class_weights is not None:
                table = _weigh_classes(table, batch, given.levels, sample.class_weights)
            table_entropies(
                table, batch.levels, batch.slots, batch.width, given.levels, label.levels, sample.total,
                N_LOG_N, result,
            )  # fmt: skip

        if len(plan.row_spans) == 1:
            rows = plan.row_spans[0]
            self.workers.map(
                lambda batch: finish(batch, batch.count(given, label, *rows)), plan.batches, plan.threads
            )
        else:
            shares = self.workers.map(
                lambda rows: [batch.count(given, label, *rows) for batch in plan.batches],
                plan.row_spans,
                plan.threads,
            )
            for batch, first, *others in zip(plan.batches, *shares, strict=True):
                finish(batch, sum(others, first if sample.codes.rows < 2**32 else first.astype(float)))
        if plan.oversized:
            self._without_tables(plan.oversized, given, label, result)
        return result

    def _without_tables(
        self, batches: list[Histograms], given: Partition, label: Partition, result: np.ndarray
    ) -> None:
        sample = self.sample
        cells = given.cells(label)
        order = cells.argsort()
        weights = np.ones(len(order)) if sample.weights is None else sample.weights[order]
        ends = [
            np.append(np.flatnonzero(blocks[1:] != blocks[:-1]) + 1, len(order))
            for blocks in (given.codes[order], cells[order])[: 1 + (label.levels > 1)]
        ]
        for batch in batches:

            def sum_part(start: int, stop: int, batch: Histograms = batch) -> None:
                part = batch.part(slice(start, stop))
                for block_ends, target in zip(ends, result, strict=False):
                    sorted_entropies(
                        part.matrix, part.members, part.levels, part.slots, order, weights, block_ends,
                        sample.total, N_LOG_N, target,
                    )  # fmt: skip

            self.workers.split(sum_part, len(batch.members), 4 * len(batch.members) * len(order))
        if label.levels == 1:
            result[1] = result[0]


def _weigh_classes(table: np.ndarray, batch: Batch, given_levels: int, weights: np.ndarray) -> np.ndarray:
    runs = (batch.levels * batch.width).repeat(given_levels * len(weights))
    return table * np.tile(weights, len(batch.levels) * given_levels).repeat(runs)


@kernel
def _unpack(
    flat: np.ndarray, levels: np.ndarray, slots: np.ndarray, width: int, starts: np.ndarray, table: np.ndarray
) -> None:
    """Add a `Batch`'s counts to a table in which each column's levels lie side by side."""
    origin = 0
    for unit in range(len(levels)):
        for group in range(len(table)):
            for lane in range(min(width, len(slots) - unit * width)):
                slot = slots[unit * width + lane]
                if slot >= 0:
                    for level in range(starts[slot + 1] - starts[slot]):
                        table[group, starts[slot] + level] += flat[origin + level * width + lane]
            origin += levels[unit] * width
