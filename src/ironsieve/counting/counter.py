"""Carry out a plan of counting, and leave out the rows whose counts follow from the others'."""

from collections.abc import Callable

import numpy as np

from ironsieve.counting.histograms import Histograms
from ironsieve.counting.partition import Partition
from ironsieve.counting.plans import ColumnBatch, Planner
from ironsieve.counting.simd.bit_rows import TILE_BITS
from ironsieve.counting.simd.lanes import Lanes, fill_in_skipped, level_to_skip

_FEWEST_ROWS_TO_SKIP = 500  # For each class.


class Counter:
    """Counts a planner's columns against any partition, with this label or without."""

    def __init__(self, planner: Planner, label: Partition) -> None:
        self._planner, self._label = planner, label
        self._totals: np.ndarray | None = None
        """The bits of all rows by (tile, class, cell), once they have been counted."""

    def count(
        self, given: Partition, label: Partition, take: Callable[[ColumnBatch, np.ndarray], None]
    ) -> list[Histograms]:
        """Hand each batch with its counts to `take`, on any thread. Returns the oversized columns, uncounted.

        `label` is the counter's own, or has one level.
        """
        plan = self._planner.plan(given.levels, label.levels)
        workers, rows, totals = self._planner.workers, len(label.codes), self._totals
        skipped = level_to_skip(*given) if plan.tiles and totals is not None else -1
        fills_totals = plan.tiles and totals is None and given.levels == 1 and label is self._label
        if fills_totals and rows >= _FEWEST_ROWS_TO_SKIP * label.levels:
            totals = np.empty((plan.tiles, label.levels, TILE_BITS), np.uint32)

        def count(batch: ColumnBatch, start: int, stop: int) -> np.ndarray:
            if isinstance(batch, Histograms):
                return batch.count(given, label, start, stop)
            skips_all = skipped >= 0 and given.levels == 1
            return batch.count(given, label, start, start if skips_all else stop, skipped)

        def finish(batch: ColumnBatch, counts: np.ndarray) -> None:
            if totals is not None and isinstance(batch, Lanes):
                if skipped >= 0:
                    fill_in_skipped(counts, skipped, totals[batch.tiles])
                elif fills_totals:
                    totals[batch.tiles] = counts[:, 0]
            take(batch, counts)

        if len(plan.row_spans) == 1:
            workers.map(lambda batch: finish(batch, count(batch, 0, rows)), plan.batches, plan.threads)
        else:
            shares = workers.map(
                lambda span: [count(batch, *span) for batch in plan.batches], plan.row_spans, plan.threads
            )
            for batch, first, *others in zip(plan.batches, *shares, strict=True):
                finish(batch, sum(others, first if rows < 2**32 else first.astype(float)))
        if fills_totals:
            self._totals = totals
        return plan.oversized
