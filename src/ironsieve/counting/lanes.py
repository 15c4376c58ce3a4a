"""Count 64 columns at once: sort rows into their (given, class) groups, then tally levels in byte lanes."""

from dataclasses import dataclass

import numpy as np

from ironsieve.counting.codes import BYTE_LEVELS
from ironsieve.counting.compiled import helper, kernel
from ironsieve.counting.partition import Partition
from ironsieve.counting.tally import add_bits, add_highest, counts_by_bit, load_rows, one_hot
from ironsieve.counting.vectors import LANES, filled, prefetch, spill, subtract

MOST_GROUPS = 2048
_CHUNK = 2048  # Rows sorted at a time: two tiles' worth stay in the second-level cache.
_BUCKET = _CHUNK + 32  # Not a power of two, which would put every bucket in one cache set.
_PASSES_PER_HISTOGRAM = 0.8  # What one column costs when counted alone, in passes over a tile.


@dataclass
class Lanes:
    """A `Batch` of tiles."""

    tiles: np.ndarray
    columns: int
    levels: np.ndarray
    slots: np.ndarray
    width: int = LANES

    def count(self, given: Partition, label: Partition, start: int, stop: int) -> np.ndarray:
        return _count(
            self.tiles, self.columns, self.levels, given.codes, given.levels, label.codes, label.levels,
            start, stop,
        )  # fmt: skip


@kernel
def tile_levels(levels: np.ndarray) -> np.ndarray:
    """For each tile, how many levels to tally. Columns with more are cheaper to count alone."""
    chosen = np.zeros(-(-len(levels) // LANES), np.int64)
    for tile in range(len(chosen)):
        members = levels[tile * LANES : (tile + 1) * LANES]
        least = _PASSES_PER_HISTOGRAM * len(members)
        for passes in range(1, BYTE_LEVELS // 8):
            left_out = highest = 0
            for count in members:
                left_out += count > 8 * passes + 2
                highest = max(highest, count * (count <= 8 * passes + 2))
            cost = passes + _PASSES_PER_HISTOGRAM * left_out
            if cost < least:
                least, chosen[tile] = cost, highest
            if passes + 1 >= least:
                break
    return chosen


@kernel
def _count(
    tiles: np.ndarray,
    columns: int,
    levels: np.ndarray,
    given: np.ndarray,
    given_levels: int,
    label: np.ndarray,
    classes: int,
    start: int,
    stop: int,
) -> np.ndarray:
    rows, groups = len(label), given_levels * classes
    size = 0
    for count in levels:
        size += groups * count * LANES
    table = np.zeros(size + 16, np.uint32)
    table = table[-table.ctypes.data % np.uintp(64) // np.uintp(4) :][:size]
    buckets = np.empty(groups * _BUCKET, np.uint16)
    ends = np.empty(groups, np.uint32)
    # A load from the last rows of a narrow tile would reach past the end of the memory.
    last_width = columns - (len(levels) - 1) * LANES
    vector_stop = max(start, min(stop, rows - (LANES - 1) // last_width))
    for top in range(start, vector_stop, _CHUNK):
        chunk = min(_CHUNK, vector_stop - top)
        for group in range(groups):
            ends[group] = group * _BUCKET
        chunk_given, chunk_label = given[top:], label[top:]
        for row in range(chunk):
            own = np.uintp(chunk_given[row] * classes + chunk_label[row])
            end = ends[own]
            buckets[end], ends[own] = row, end + 1
        cell = 0
        for tile in range(len(levels)):
            width = min(LANES, columns - tile * LANES)
            origin = tile * LANES * rows + top * width
            upcoming = (
                origin + LANES * rows if tile + 1 < len(levels) else (top + chunk) * min(LANES, columns)
            )
            for group in range(groups):
                for first in range(group * _BUCKET, ends[group], 248):
                    members = (first, min(first + 248, ends[group]))
                    _tally(tiles, origin, width, upcoming, buckets, members, levels[tile], table, cell)
                    upcoming += (members[1] - first) * width
                cell += levels[tile] * LANES
    cell = 0
    for tile in range(len(levels)):
        width = min(LANES, columns - tile * LANES)
        for row in range(vector_stop, stop):
            group = given[row] * classes + label[row]
            for lane in range(width):
                code = tiles[tile * LANES * rows + row * width + lane]
                if code < levels[tile]:
                    table[cell + (group * levels[tile] + code) * LANES + lane] += 1
        cell += groups * levels[tile] * LANES
    return table


@helper
def _tally(
    tiles: np.ndarray,
    origin: int,
    width: int,
    upcoming: int,
    buckets: np.ndarray,
    members: tuple[int, int],
    levels: int,
    table: np.ndarray,
    cell: int,
) -> None:
    """Add at most 255 rows of one group to its table. Level 0 is whatever the others leave."""
    first, last = members
    rest = filled(last - first)
    for level in range(1, max(levels - 1, min(levels, 2)), 8):
        wanted = levels - level  # A pass takes eight levels, and the last can take a ninth.
        ninth = filled(0)
        planes = (ninth, ninth, ninth, ninth, ninth, ninth, ninth, ninth)
        for member in range(first, last, 8):
            # The rows come in no order that the hardware can foresee, so fetch the next chunk by hand.
            for ahead in range(8):
                prefetch(tiles, upcoming + (member - first + ahead) * width)
            if last - member >= 8:
                rows = load_rows(tiles, origin, width, buckets, member, 8)
            else:
                rows = load_rows(tiles, origin, width, buckets, member, last - member)
            if wanted == 9:
                ninth = add_highest(ninth, rows, level + 8)
            bits = one_hot(rows, level, True) if levels <= 16 else one_hot(rows, level, False)
            planes = add_bits(planes, bits)
        counts = counts_by_bit(planes)
        for bit in range(8):
            if bit < wanted:
                spill(table, cell + (level + bit) * LANES, counts[bit])
                rest = subtract(rest, counts[bit])
        if wanted == 9:
            spill(table, cell + (level + 8) * LANES, ninth)
            rest = subtract(rest, ninth)
    spill(table, cell, rest)
