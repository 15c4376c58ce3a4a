"""The back end for codes in memory, which counts with the vector and histogram kernels."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from ironsieve.counting.codes import Codes
from ironsieve.counting.counter import Counter
from ironsieve.counting.histograms import Histograms
from ironsieve.counting.partition import Partition
from ironsieve.counting.plans import ColumnBatch, Planner
from ironsieve.counting.simd.lanes import Lanes
from ironsieve.info.backend import Backend
from ironsieve.info.lane_sums import OF_PAIRS, lane_entropies
from ironsieve.info.sums import N_LOG_N, sorted_entropies, table_entropies
from ironsieve.lazy import lazy

_PASSES_AT_ONCE = 8


class DenseBackend(Backend):
    reads = Codes

    @lazy
    def _planner(self) -> Planner:
        sample = self.sample
        return Planner(sample.codes, self.columns, sample.row_weights, self.workers, not sample.few_passes)

    @lazy
    def _counter(self) -> Counter:
        return Counter(self._planner, self.sample.label)

    def column(self, slot: int) -> Partition:
        return self.sample.codes.packed(self.columns[slot], self.workers)

    def level_sizes(self) -> np.ndarray:
        table = self.against(self.sample.whole, False)[0] if self.by_class is None else self.by_class
        return table.sum(axis=0)

    @lazy
    def by_class(self) -> np.ndarray | None:
        sample = self.sample
        is_small = 8 * sample.label.levels * self.starts[-1] <= sample.codes.rows * len(self.columns)
        return self.against(self.sample.whole, True)[0] if is_small else None

    def table(self, given: Partition) -> np.ndarray:
        kept = self.by_class if given.levels == 1 else None
        return self.against(given, True) if kept is None else kept[None]

    def against(self, given: Partition, with_class: bool) -> np.ndarray:
        """Find the rows' weight by (given level, class, level of every column in turn), perhaps as one class."""
        label = self.sample.label if with_class else self.sample.whole
        starts = self.starts
        table = np.zeros((given.levels * label.levels, starts[-1]))
        for batch in self._counter.count(
            given, label, lambda batch, counts: batch.unpack(counts, starts, table)
        ):
            batch.unpack(batch.count(given, label, 0, len(label.codes)), starts, table)
        return table.reshape(given.levels, label.levels, -1)

    def entropies(self, given: Partition, with_class: bool) -> np.ndarray:
        label, result = self._label(with_class), np.empty((2, len(self.columns)))
        if oversized := self._counter.count(given, label, partial(self._sum, result)):
            self._without_tables(oversized, given, label, result)
        return result

    def beside_columns(self, columns: Iterator[int], with_class: bool) -> dict[int, np.ndarray]:
        """On a tall table, a pass that groups the rows by several columns at once costs little more than by one."""
        codes, label, first = self.sample.codes, self._label(with_class), next(columns)
        joint, shape = codes.packed(first, self.workers), {first: int(codes.levels[first])}
        room = self._planner.cheap_groups // label.levels
        for column in columns if 2 * joint.levels <= room else ():
            if 1 < codes.levels[column] <= room // joint.levels:
                other = codes.packed(column, self.workers)
                joint, shape[column] = joint.crossed(other), other.levels
                if 2 * joint.levels > room:
                    break
        if len(shape) == 1:
            return self._on_each_thread(first, joint, columns, with_class)
        results = {column: np.empty((2, len(self.columns))) for column in shape}

        def take(batch: ColumnBatch, counts: np.ndarray) -> None:
            for column, levels in shape.items():
                counts = counts.reshape(len(counts), levels, -1, *counts.shape[-2:])
                self._sum(results[column], batch, counts.sum(axis=2, dtype=np.uint32))
                counts = counts.sum(axis=1, dtype=np.uint32)

        self._counter.count(joint, label, take)
        return results

    def _on_each_thread(
        self, first: int, given: Partition, columns: Iterator[int], with_class: bool
    ) -> dict[int, np.ndarray]:
        """A pass that is too short to share among threads leaves the others free to make passes of their own."""
        plan = self._planner.plan(given.levels, self._label(with_class).levels)
        threads = self.workers.worth(_PASSES_AT_ONCE * plan.nanoseconds) if plan.threads == 1 else 1
        if threads == 1:
            return {first: self.entropies(given, with_class)}
        givens = {first: given} | {
            column: self.sample.codes.packed(column, self.workers)
            for column in islice(columns, _PASSES_AT_ONCE - 1)
        }
        found = self.workers.map(
            lambda each: self.entropies(each, with_class), list(givens.values()), threads
        )
        return dict(zip(givens, found, strict=True))

    def _label(self, with_class: bool) -> Partition:
        return self.sample.label if with_class or self.sample.class_weights is not None else self.sample.whole

    def _sum(self, result: np.ndarray, batch: ColumnBatch, counts: np.ndarray) -> None:
        """Put the entropies of a batch's columns in their slots."""
        weights, total = self.sample.class_weights, self.sample.total
        counts = counts if weights is None else counts * weights[:, None]
        if isinstance(batch, Lanes):
            lane_entropies(counts, batch.firsts, batch.levels, batch.slots, total, N_LOG_N, OF_PAIRS, result)
        else:
            result[:, batch.slots] = table_entropies(counts, batch.levels, total)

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
