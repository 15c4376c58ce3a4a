"""Count 64 columns at once: sort rows into their (given, class) groups, then tally levels in byte lanes."""

from dataclasses import dataclass

import numpy as np

from ironsieve.counting.codes import BYTE_LEVELS
from ironsieve.counting.compiled import helper, kernel
from ironsieve.counting.partition import Partition
from ironsieve.counting.simd.tally import add_bits, add_highest, counts_by_bit, load_rows, one_hot
from ironsieve.counting.simd.vectors import LANES, filled, prefetch, spill, subtract

MOST_GROUPS = 2048
_CHUNK = 2048  # Rows sorted at a time: two tiles' worth stay in the second-level cache.
_BUCKET = _CHUNK + 32  # Not a power of two, which would put every bucket in one cache set.
_ROWS_PER_TALLY = 248  # The most rows, in eights, that a byte can count.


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
def tile_levels(levels: np.ndarray, rows: int) -> np.ndarray:
    """For each tile, how many levels to tally. Columns with more are cheaper to count alone."""
    # What a column costs alone, in passes over a tile. With few rows, the cost is mostly the table's.
    alone = (0.8 * rows + 400) / (1.3 * rows + 4000)
    chosen = np.zeros(-(-len(levels) // LANES), np.int64)
    for tile in range(len(chosen)):
        members = levels[tile * LANES : (tile + 1) * LANES]
        least = alone * len(members) + 1
        for passes in range(1, BYTE_LEVELS // 8):
            left_out = highest = 0
            for count in members:
                left_out += count > 8 * passes + 2
                highest = max(highest, count * (count <= 8 * passes + 2))
            cost = passes + alone * left_out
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
    bounds = np.empty(2 * groups, np.int32)
    # A load from the last rows of a narrow tile would reach past the end of the memory.
    last_width = columns - (len(levels) - 1) * LANES
    vector_stop = max(start, min(stop, rows - (LANES - 1) // last_width))
    for top in range(start, vector_stop, _CHUNK):
        chunk = min(_CHUNK, vector_stop - top)
        _sort_rows(given[top : top + chunk], label[top:], classes, buckets, bounds)
        cell = 0
        for tile in range(len(levels)):
            width = min(LANES, columns - tile * LANES)
            origin = tile * LANES * rows + top * width
            is_last = tile + 1 == len(levels)
            next_width = min(LANES, columns if is_last else columns - (tile + 1) * LANES)
            upcoming = (top + chunk) * next_width if is_last else (tile + 1) * LANES * rows + top * next_width
            for group in range(groups if levels[tile] else 0):
                end = bounds[2 * group + 1]
                for first in range(bounds[2 * group], end, _ROWS_PER_TALLY):
                    members = (first, min(first + _ROWS_PER_TALLY, end))
                    _tally(
                        tiles,
                        origin,
                        width,
                        (upcoming, next_width),
                        buckets,
                        members,
                        levels[tile],
                        table,
                        cell,
                    )
                    upcoming += (members[1] - first) * next_width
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
def _sort_rows(
    given: np.ndarray, label: np.ndarray, classes: int, buckets: np.ndarray, bounds: np.ndarray
) -> None:
    """List the rows of group g in buckets[bounds[2g] : bounds[2g + 1]].

    A bucket grows at both ends in turn, so that a run of one group does not wait on a single counter.
    """
    for bound in range(len(bounds)):
        bounds[bound] = bound // 2 * _BUCKET + _CHUNK // 2
    for pair in range(len(given) // 2):
        row = np.uintp(2 * pair)
        slot = np.uintp(2 * (given[row] * classes + label[row]) + 1)
        place = np.uint32(bounds[slot])
        buckets[place], bounds[slot] = row, place + 1
        row += np.uintp(1)
        slot = np.uintp(2 * (given[row] * classes + label[row]))
        place = np.uint32(bounds[slot] - 1)
        buckets[place], bounds[slot] = row, place
    if len(given) % 2:
        last = len(given) - 1
        end = 2 * (given[last] * classes + label[last]) + 1
        buckets[bounds[end]] = last
        bounds[end] += 1


@helper
def _tally(
    tiles: np.ndarray,
    origin: int,
    width: int,
    upcoming: tuple[int, int],
    buckets: np.ndarray,
    members: tuple[int, int],
    levels: int,
    table: np.ndarray,
    cell: int,
) -> None:
    """Add some rows of one group to its table. Level 0 is whatever the others leave."""
    first, last = members
    rest = filled(last - first)
    for level in range(1, max(levels - 1, min(levels, 2)), 8):
        wanted = levels - level  # A pass takes eight levels, and the last can take a ninth.
        ninth = filled(0)
        planes = (ninth, ninth, ninth, ninth, ninth, ninth, ninth, ninth)
        for member in range(first, last, 8):
            # The rows come in no order that the hardware can foresee, so fetch the next chunk by hand.
            for ahead in range(8):
                prefetch(tiles, upcoming[0] + (member - first + ahead) * upcoming[1])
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
