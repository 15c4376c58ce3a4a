"""Decide, for each shape of table, which kernel counts which columns, and on how many threads."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ironsieve.counting.codes import BYTE_LEVELS, Codes
from ironsieve.counting.histograms import Histograms
from ironsieve.counting.partition import Partition
from ironsieve.counting.simd.bit_rows import MOST_LEVELS, MOST_ROWS, TILE_BITS, BitRows
from ironsieve.counting.simd.lanes import MOST_GROUPS, Lanes, fill_in_skipped, level_to_skip
from ironsieve.lazy import lazy
from ironsieve.parallel.threads import Workers, spans

Batch = Lanes | Histograms
"""Some columns, and a way to count them against two partitions. Counts of different rows add."""

_CELLS_PER_BATCH = 2**17  # Small enough to stay in cache between counting and summing.
_MOST_CELLS = 2**21
_MOST_SPAN = 2**31  # Counted into 32-bit cells at a time.
_BITS_PER_CODE = 16  # The memory that rows of bits may take, beside the next.
_SPARE_BITS = 2**28
_ROWS_PER_CHEAP_GROUP = 250
_FEWEST_ROWS_TO_SKIP = 500  # For each class.


@dataclass
class Plan:
    batches: list[Batch]
    row_spans: list[tuple[int, int]]
    threads: int
    nanoseconds: float
    oversized: list[Histograms]
    """Columns whose tables would be mostly empty, or too large to hold."""


class Counter:
    """Counts a fixed set of columns, given in rising order and numbered from 0 as slots."""

    def __init__(
        self,
        codes: Codes,
        columns: np.ndarray,
        label: Partition,
        weights: np.ndarray | None,
        workers: Workers,
    ) -> None:
        self.codes, self.columns, self.label, self.weights, self.workers = (
            codes,
            columns,
            label,
            weights,
            workers,
        )
        self._levels = codes.levels[columns]
        self._plans: dict[tuple[int, int], Plan] = {}
        self._totals: np.ndarray | None = None
        """The bits of all rows by (tile, class, cell), once they have been counted."""

    def count(
        self, given: Partition, label: Partition, take: Callable[[Batch, np.ndarray], None]
    ) -> list[Histograms]:
        """Hand each batch with its counts to `take`, on any thread. Returns the oversized columns, uncounted.

        `label` is the counter's own, or has one level.
        """
        plan = self.plan(given.levels, label.levels)
        has_lanes = bool(plan.batches) and isinstance(plan.batches[-1], Lanes)
        totals = self._totals
        skipped = level_to_skip(*given) if has_lanes and totals is not None else -1
        fills_totals = has_lanes and totals is None and given.levels == 1 and label is self.label
        if fills_totals and _FEWEST_ROWS_TO_SKIP * label.levels <= self.codes.rows:
            totals = np.empty((len(self._bit_rows.bits), label.levels, TILE_BITS), np.uint32)

        def count(batch: Batch, start: int, stop: int) -> np.ndarray:
            if isinstance(batch, Histograms):
                return batch.count(given, label, start, stop)
            return batch.count(
                given, label, start, start if skipped >= 0 and given.levels == 1 else stop, skipped
            )

        def finish(batch: Batch, counts: np.ndarray) -> None:
            if totals is not None and isinstance(batch, Lanes):
                if skipped >= 0:
                    fill_in_skipped(counts, skipped, totals[batch.tiles])
                elif fills_totals:
                    totals[batch.tiles] = counts[:, 0]
            take(batch, counts)

        if len(plan.row_spans) == 1:
            self.workers.map(
                lambda batch: finish(batch, count(batch, *plan.row_spans[0])), plan.batches, plan.threads
            )
        else:
            shares = self.workers.map(
                lambda rows: [count(batch, *rows) for batch in plan.batches], plan.row_spans, plan.threads
            )
            for batch, first, *others in zip(plan.batches, *shares, strict=True):
                finish(batch, sum(others, first if self.codes.rows < 2**32 else first.astype(float)))
        self._totals = totals
        return plan.oversized

    @lazy
    def cheap_groups(self) -> int:
        """Into how many groups the rows can be split at little cost, with every column counted in `Lanes`."""
        all_in_lanes = self.weights is None and len(self._lane_slots) == len(self.columns)
        return min(BYTE_LEVELS - 1, self.codes.rows // _ROWS_PER_CHEAP_GROUP) if all_in_lanes else 0

    def plan(self, given_levels: int, classes: int) -> Plan:
        if (given_levels, classes) not in self._plans:
            self._plans[given_levels, classes] = self._make_plan(given_levels, classes)
        return self._plans[given_levels, classes]

    def _make_plan(self, given_levels: int, classes: int) -> Plan:
        rows, groups = self.codes.rows, given_levels * classes
        most_levels = min(4 * rows + 256, _MOST_CELLS) // groups
        use_lanes = (
            self.weights is None
            and max(given_levels, classes) <= BYTE_LEVELS
            and groups <= MOST_GROUPS
            and 0 < self._mean_lane_levels <= most_levels
        )
        dense, oversized = [], []
        for singles in self._left_by_lanes if use_lanes else self._all_singly:
            fitting = int(singles.levels.searchsorted(most_levels, side="right"))
            dense += [singles.part(slice(fitting))] if fitting else []
            oversized += [singles.part(slice(fitting, None))] if fitting < len(singles.levels) else []

        tiles = len(self._bit_rows.bits) if use_lanes else 0
        cells = groups * (tiles * TILE_BITS + sum(int(singles.levels.sum()) for singles in dense))
        row_nanoseconds = 1 + 2.5 * tiles + 0.8 * sum(len(singles.levels) for singles in dense)
        nanoseconds = rows * row_nanoseconds + 0.4 * cells
        threads = self.workers.worth(nanoseconds)
        # Threads share the rows where their separate tables are cheap to add, and otherwise the columns.
        by_rows = (threads - 1) * cells <= min(_MOST_CELLS, rows * row_nanoseconds / 2)

        def parts(units: int, levels: int) -> list[tuple[int, int]]:
            # Each batch goes through the rows again, which on a tall table costs more than leaving the cache.
            needed = -(-groups * levels // min(max(_CELLS_PER_BATCH, 32 * rows), _MOST_CELLS))
            return spans(units, needed if by_rows else -(-needed // threads) * threads)

        batches: list[Batch] = [
            each.part(slice(*span))
            for each in dense
            for span in parts(len(each.levels), int(each.levels.sum()))
        ]
        batches += [self._lanes(*span) for span in parts(tiles, tiles * TILE_BITS)]
        row_spans = spans(rows, max(threads if by_rows else 1, -(-rows // _MOST_SPAN)))
        return Plan(batches, row_spans, threads, nanoseconds, oversized)

    def _lanes(self, start: int, stop: int) -> Lanes:
        bits, firsts, levels = self._bit_rows
        return Lanes(slice(start, stop), bits[start:stop], firsts[start : stop + 1], levels, self._lane_slots)

    @lazy
    def _lane_slots(self) -> np.ndarray:
        """The columns to count as bits: those with the fewest levels, as far as the memory goes."""
        slots = (self._levels <= MOST_LEVELS * (self.codes.rows <= MOST_ROWS)).nonzero()[0]
        room = _BITS_PER_CODE * len(self._levels) + _SPARE_BITS // self.codes.rows
        if room >= MOST_LEVELS * len(slots):
            return slots
        slots = slots[self._levels[slots].argsort(kind="stable")]
        return np.sort(slots[self._levels[slots].cumsum() <= room])

    @lazy
    def _mean_lane_levels(self) -> float:
        return self._levels[self._lane_slots].sum() / max(1, len(self._lane_slots))

    @lazy
    def _bit_rows(self) -> BitRows:
        slots = self._lane_slots
        return BitRows.of(self.codes.narrow, self.columns[slots], self._levels[slots], self.workers)

    @lazy
    def _left_by_lanes(self) -> list[Histograms]:
        if len(self._lane_slots) == len(self.columns):
            return []
        return self._singly(np.delete(np.arange(len(self.columns)), self._lane_slots))

    @lazy
    def _all_singly(self) -> list[Histograms]:
        return self._singly(np.arange(len(self.columns)))

    def _singly(self, slots: np.ndarray) -> list[Histograms]:
        """One batch for the narrow columns and one for the wide, each by rising levels."""
        slots = slots[self._levels[slots].argsort(kind="stable")]
        narrow = self._levels[slots] <= BYTE_LEVELS
        return [
            Histograms(
                *self.codes.contiguous(self.columns[kind], self.workers),
                self._levels[kind],
                kind,
                self.weights,
            )
            for kind in (slots[narrow], slots[~narrow])
            if len(kind)
        ]
