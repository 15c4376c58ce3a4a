"""Exact quantile bins without sorting, for columns whose values seldom repeat.

Values fall into ordered buckets. Most buckets lie wholly inside one bin, and only those at a cut are opened, to
rank their few values. A column that has a heavy value, or a crowded bucket at a cut, is left to be sorted.
"""

import math

import numpy as np

from ironsieve.counting.compiled import helper, kernel, read_only
from ironsieve.counting.simd.vectors import prefetch

SAMPLE = 24
_MOST_REPEATS = 2
_DOUBLINGS = 5  # Of the distance from a column's centre, on either side. The outermost buckets take the rest.
_ONE = 0x3FF0000000000000  # The bits of 1.0.
_OPEN = 255
_COMPARISONS_PER_ROW = 64  # Past this, sorting is faster.


def centres_and_scales(sample: np.ndarray) -> np.ndarray:
    """Find where to lay each column's buckets, from a row of its values. A column to be sorted gets NaN.

    Any finite centre and positive scale give the right bins. Good ones leave little to rank.
    """
    sample = np.sort(sample).astype(float, copy=False)
    last = np.count_nonzero(sample == sample, axis=1) - 1
    low, centre, high = sample[np.arange(len(sample)), [last // 4, last // 2, last - last // 4]]
    with np.errstate(all="ignore"):
        scale = 2 / (high - low)
    repeats = np.count_nonzero(sample[:, 1:] == sample[:, :-1], axis=1)
    is_spread = (repeats <= _MOST_REPEATS) & (scale > 0) & (scale < np.inf)
    return np.where(is_spread[:, None], np.column_stack([centre, scale]), np.nan)


class Buckets:
    """Room for so many columns at a time."""

    def __init__(self, columns: int, rows: int, bins: int) -> None:
        # Finer buckets leave less to rank, but take longer to go through.
        self._bits = min(11, int(math.log2(rows * bins) / 2 + 0.7))
        buckets = (2 * _DOUBLINGS << self._bits) + 1  # Missing values have the last.
        self._keys = np.empty((columns, rows), np.uint16)
        self._room = (
            np.empty(buckets, np.uint32), np.empty(buckets, np.uint8), np.empty((buckets, 3), np.int64),
            np.empty(rows, np.uint32), np.empty(rows),
        )  # fmt: skip

    def code(
        self, values: np.ndarray, lines: np.ndarray, frames: np.ndarray, columns: np.ndarray,
        edges: np.ndarray, codes: np.ndarray, levels: np.ndarray,
    ) -> None:  # fmt: skip
        """Fill in these columns of `edges`, `codes` and `levels`, from these lines of `values`, or leave them be."""
        values = read_only(values)
        _fill_keys(values, lines, frames, self._bits, self._keys)
        _code(values, lines, self._keys, *self._room, columns, edges, codes, levels)


@kernel
def _fill_keys(
    values: np.ndarray, lines: np.ndarray, frames: np.ndarray, bits: int, keys: np.ndarray
) -> None:
    """Find each value's bucket. The bits of a float rise with it, by the same amount for each doubling."""
    rows, half, shift = values.shape[1], _DOUBLINGS << bits, np.uint64(52 - bits)
    line_step, row_step = values.strides[0] // values.itemsize, values.strides[1] // values.itemsize
    block = (
        2048 if row_step == 1 else 64
    )  # Rows that stay in the cache, so that a row-major matrix is read once.
    adjacent = np.empty(block)
    for top in range(0, rows, block):
        count = min(block, rows - top)
        for own in range(len(lines)):
            line, centre, scale = np.uintp(lines[own]), frames[own, 0], frames[own, 1]
            # Hardware does not foresee strides that cross pages. Eight columns share a cache line.
            prefetch(values, lines[own] * line_step + (top + block + own % 8 * 8) * row_step, row_step)
            for row in range(count):
                adjacent[row] = values[line, np.uintp(top + row)]
            for row in range(count):
                distance = (adjacent[row] - centre) * scale
                away = np.int64(np.uint64(np.float64(abs(distance) + 1).view(np.int64) - _ONE) >> shift)
                within = away if away < half else half - 1
                key = half + (~within if distance < 0 else within)
                keys[own, np.uintp(top + row)] = key if distance == distance else 2 * half


@kernel
def _code(
    values: np.ndarray, lines: np.ndarray, keys: np.ndarray,
    sizes: np.ndarray, code_of: np.ndarray, opened: np.ndarray, members: np.ndarray, member_values: np.ndarray,
    columns: np.ndarray, edges: np.ndarray, codes: np.ndarray, levels: np.ndarray,
) -> None:  # fmt: skip
    rows, bins = keys.shape[1], edges.shape[1] + 1
    for own in range(len(lines)):
        own_keys, column = keys[own], np.uintp(columns[own])
        for bucket in range(len(sizes)):
            sizes[bucket] = 0
        for row in range(rows):
            sizes[own_keys[row]] += 1
        present = rows - np.int64(sizes[-1])
        count = _open_at_cuts(sizes, present, bins, code_of, opened)
        if count < 0:
            continue
        for row in range(rows):
            key = own_keys[row]
            code = codes[column, row] = code_of[key]
            if code == _OPEN:
                members[sizes[key]] = row
                sizes[key] += 1
        for member in range(opened[count - 1, 1]):
            member_values[member] = values[lines[own], members[member]]
        first = 0
        for bucket in range(count):
            below, stop, shared = opened[bucket, 0], opened[bucket, 1], opened[bucket, 2]
            for member in range(first, stop):
                value, ends = member_values[member], 2 * below
                for other in range(stop - first if shared < 0 else 0):
                    rival = member_values[np.uintp(first + other)]
                    ends += np.int64(rival < value) + np.int64(rival <= value)
                level = codes[column, members[member]] = (
                    _bin_of(ends, present, bins) if shared < 0 else shared
                )
                if level and not edges[column, level - 1] <= value:
                    edges[column, level - 1] = value
            first = stop
        levels[column] = bins + (present < rows)


@helper
def _bin_of(ends: int, present: int, bins: int) -> int:
    """What `quantile_starts` comes to where no value is heavy. `ends` is twice a value's mid-rank."""
    level = ends * bins // (2 * present)
    return level - (2 * level <= bins and 2 * present * level == ends * bins)


@helper
def _open_at_cuts(sizes: np.ndarray, present: int, bins: int, code_of: np.ndarray, opened: np.ndarray) -> int:
    """Give each bucket its code, or open it. Returns how many are open, or -1 if the column is to be sorted.

    The bucket after a cut is opened too, since it may hold the edge. For each open one, `sizes` gets where its
    members start, and `opened` the rows below it, where its members end, and the code that they share or -1.
    A heavy value is always at a cut.
    """
    below = listed = count = code = comparisons = 0
    wanted = present // bins
    for bucket in range(len(sizes) - 1):
        size = int(np.int64(sizes[bucket]))
        below += size
        code_of[bucket] = code
        if below > wanted:
            comparisons += size * size
            if size * bins >= present or comparisons > _COMPARISONS_PER_ROW * present:
                return -1
            code_of[bucket], sizes[bucket] = _OPEN, listed
            listed += size
            before, code = code, _bin_of(2 * below - 1, present, bins)
            opened[count, 0], opened[count, 1], opened[count, 2] = (
                below - size,
                listed,
                -1 if code > before else code,
            )
            count += 1
            wanted = (code + 1) * present // bins
            wanted = below if code > before or wanted < below else wanted
    code_of[-1] = bins
    return count if count and bins < _OPEN else -1
