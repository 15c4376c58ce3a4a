"""Decide, for each shape of table, which kernel counts which columns, and on how many threads."""

from dataclasses import dataclass

import numpy as np

from ironsieve.counting.codes import BYTE_LEVELS, Codes
from ironsieve.counting.histograms import Histograms
from ironsieve.counting.simd.bit_rows import MOST_LEVELS, MOST_ROWS, TILE_BITS, BitRows
from ironsieve.counting.simd.lanes import MOST_GROUPS, Lanes
from ironsieve.lazy import lazy, memoised
from ironsieve.parallel.threads import Workers, spans

ColumnBatch = Lanes | Histograms
"""Some columns, and a way to count them against two partitions. Counts of different rows add."""

_CELLS_PER_BATCH = 2**18  # Small enough to stay in cache between counting and summing.
_MOST_CELLS = 2**21
_MOST_SPAN = 2**31  # Counted into 32-bit cells at a time.
# Rows of bits may take two bytes for each code, and 32 MiB more.
_BITS_PER_CODE = 16
_SPARE_BITS = 2**28
_ROWS_PER_CHEAP_GROUP = 240
_CACHED_BITS = 2**27


@dataclass
class Plan:
    batches: list[ColumnBatch]
    tiles: int
    """How many the batches of `Lanes` hold in all."""
    row_spans: list[tuple[int, int]]
    threads: int
    nanoseconds: float
    oversized: list[Histograms]
    """Columns whose tables would be mostly empty, or too large to hold."""


class Planner:
    """Plans the counting of a fixed set of columns, which are given in rising order and numbered from 0 as slots."""

    def __init__(
        self, codes: Codes, columns: np.ndarray, weights: np.ndarray | None, workers: Workers, as_bits: bool
    ) -> None:
        self.codes, self.columns, self.weights, self.workers = codes, columns, weights, workers
        self._levels, self._as_bits = (
            codes.levels[columns],
            as_bits and weights is None and codes.rows <= MOST_ROWS,
        )

    @lazy
    def cheap_groups(self) -> int:
        """Into how many groups the rows can be split at little cost, with every column counted in `Lanes`."""
        all_in_lanes = len(self._lane_slots) == len(self.columns)
        # A pass over bits that must come from main memory is slow, so saving one is worth twice the groups.
        rows = self.codes.rows * (2 if self.codes.rows * int(self._levels.sum()) > _CACHED_BITS else 1)
        return min(BYTE_LEVELS - 1, rows // _ROWS_PER_CHEAP_GROUP) if all_in_lanes else 0

    @memoised
    def plan(self, given_levels: int, classes: int) -> Plan:
        rows, groups = self.codes.rows, given_levels * classes
        use_lanes = (
            max(given_levels, classes) <= BYTE_LEVELS
            and groups <= MOST_GROUPS
            and 0 < self._mean_lane_levels <= min(4 * rows + 256, _MOST_CELLS) // groups
        )
        dense, oversized = [], []
        for singles in self._left_by_lanes if use_lanes else self._all_singly:
            fitting = int(singles.levels.searchsorted(min(rows + 256, _MOST_CELLS) // groups, side="right"))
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
            needed = -(-groups * levels // _CELLS_PER_BATCH)
            return spans(units, needed if by_rows else -(-needed // threads) * threads)

        batches: list[ColumnBatch] = [
            each.part(slice(*span))
            for each in dense
            for span in parts(len(each.levels), int(each.levels.sum()))
        ]
        batches += [self._lanes(*span) for span in parts(tiles, tiles * TILE_BITS)]
        row_spans = spans(rows, max(threads if by_rows else 1, -(-rows // _MOST_SPAN)))
        return Plan(batches, tiles, row_spans, threads, nanoseconds, oversized)

    def _lanes(self, start: int, stop: int) -> Lanes:
        bits, firsts, levels = self._bit_rows
        return Lanes(slice(start, stop), bits[start:stop], firsts[start : stop + 1], levels, self._lane_slots)

    @lazy
    def _lane_slots(self) -> np.ndarray:
        """The columns to count as bits: those with the fewest levels, as far as the memory goes."""
        slots = (self._levels <= MOST_LEVELS * self._as_bits).nonzero()[0]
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
