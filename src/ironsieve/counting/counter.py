"""Decide, for each shape of table, which kernel counts which columns, and on how many threads."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from ironsieve.counting.batch import Batch
from ironsieve.counting.codes import BYTE_LEVELS, Codes
from ironsieve.counting.histograms import Histograms
from ironsieve.counting.partition import Partition
from ironsieve.counting.simd.lanes import MOST_GROUPS, Lanes, tile_levels
from ironsieve.counting.simd.tiles import lay_tiles
from ironsieve.counting.simd.vectors import LANES
from ironsieve.lazy import lazy
from ironsieve.parallel.threads import Workers, spans

_CELLS_PER_BATCH = 2**17  # Small enough to stay in cache between counting and summing.
_MOST_CELLS = 2**21
_MOST_ROWS = 2**31  # Counted into 32-bit cells at a time.


@dataclass
class Plan:
    batches: list[Batch]
    row_spans: list[tuple[int, int]]
    threads: int
    oversized: list[Histograms]
    """Columns whose tables would be mostly empty, or too large to hold."""


class Counter:
    """Counts a fixed set of columns, given in rising order. Results are in that order."""

    def __init__(self, codes: Codes, columns: np.ndarray, weights: np.ndarray | None, workers: Workers):
        self.codes, self.columns, self.weights, self.workers = codes, columns, weights, workers
        self._levels = codes.levels[columns]
        self._tile_levels = tile_levels(self._levels, codes.rows)
        self._in_lanes = self._levels <= self._tile_levels.repeat(LANES)[: len(columns)]
        self._most_lane_levels = int(self._tile_levels.max())
        self._plans: dict[tuple[int, int], Plan] = {}

    def without(self, slot: int) -> "Counter":
        """A counter that may leave this column out, and does if that saves a pass worth planning anew for."""
        if self._in_lanes[slot] or len(self._left_by_lanes) != 1 or len(self._left_by_lanes[0].slots) > 8:
            return self
        lighter, singles = copy(self), self._left_by_lanes[0]
        lighter._plans, lighter._left_by_lanes = {}, [singles.part(singles.slots != slot)]
        return lighter

    def column(self, slot: int) -> Partition:
        """From the tiles where that spares a pass over a row-major matrix, since counting reads them anyway."""
        partition, rows = self.codes.column(self.columns[slot]), self.codes.rows
        if partition.codes.strides[0] <= LANES or rows < 10_000 or self.weights is not None:
            return partition
        first = slot - slot % LANES
        codes = self._tiles[first * rows + slot % LANES :: min(LANES, len(self.columns) - first)]
        return Partition(codes[:rows], partition.levels)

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
            and 0 < self._most_lane_levels <= most_levels
        )
        dense, oversized = [], []
        for singles in self._left_by_lanes if use_lanes else self._all_singly:
            fitting = int(singles.levels.searchsorted(most_levels, side="right"))
            dense += [singles.part(slice(fitting))] if fitting else []
            oversized += [singles.part(slice(fitting, None))] if fitting < len(singles.levels) else []

        lane_levels = int(self._tile_levels.sum()) if use_lanes else 0
        cells = groups * (lane_levels * LANES + sum(int(singles.levels.sum()) for singles in dense))
        row_nanoseconds = 1 + 0.15 * lane_levels + 0.8 * sum(len(singles.levels) for singles in dense)
        threads = self.workers.worth(rows * row_nanoseconds + 0.4 * cells)
        # Threads share the rows where their separate tables are cheap to add, and otherwise the columns.
        by_rows = (threads - 1) * cells <= min(_MOST_CELLS, rows * row_nanoseconds)

        def parts(levels: np.ndarray, width: int) -> list[tuple[int, int]]:
            needed = -(-groups * int(levels.sum()) * width // _CELLS_PER_BATCH)
            return spans(len(levels), needed if by_rows else -(-needed // threads) * threads)

        batches: list[Batch] = [each.part(slice(*span)) for each in dense for span in parts(each.levels, 1)]
        if use_lanes:
            batches += [self._lanes(*span) for span in parts(self._tile_levels, LANES)]
        row_spans = spans(rows, max(threads if by_rows else 1, -(-rows // _MOST_ROWS)))
        return Plan(batches, row_spans, threads, oversized)

    def _lanes(self, start: int, stop: int) -> Lanes:
        first, last = start * LANES, min(stop * LANES, len(self.columns))
        tiles = self._tiles[first * self.codes.rows :]
        return Lanes(tiles, last - first, self._tile_levels[start:stop], self._lane_slots[first:last])

    @lazy
    def _tiles(self) -> np.ndarray:
        return lay_tiles(self.codes.narrow, self.columns, self.workers)

    @lazy
    def _lane_slots(self) -> np.ndarray:
        return np.where(self._in_lanes, np.arange(len(self.columns)), -1)

    @lazy
    def _left_by_lanes(self) -> list[Histograms]:
        return [] if self._in_lanes.all() else self._singly(np.flatnonzero(~self._in_lanes))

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
