"""Exact quantile bins without sorting a whole column.

Values fall into ordered buckets, and the rule runs with each bucket standing for one value. Buckets on
either side of a cut are then opened, that is, sorted and replaced by their values, until none is left
beside a cut. A closed bucket then lies wholly inside one bin, and is too small to hide a heavy value.
"""

import math
from typing import NamedTuple

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.table.binning.cuts import quantile_starts

# Of the distance from a column's centre, on either side. The outermost buckets take the rest.
_DOUBLINGS = 24
_SAMPLE = 15
_BLOCK = 2048
_FEWEST_OPENED = 4  # Rows on either side of a cut, so that it seldom moves out of the open buckets.


class Buckets(NamedTuple):
    """Room for several columns at a time. Every array has a row for each."""

    keys: np.ndarray
    """The bucket of each row. Missing values have the last."""
    sizes: np.ndarray
    listed: np.ndarray
    """For each bucket, 0 if it is closed, and else how many of the `members` are its own."""
    usual: np.ndarray
    """The first value of each open bucket: most likely its commonest, which is listed only once."""
    members: np.ndarray
    member_rows: np.ndarray
    spans: np.ndarray
    """The lowest bucket, the highest, and the number of members, or -1 once the column is coded."""

    @staticmethod
    def of(columns: int, rows: int, bins: int) -> "Buckets":
        # Finer buckets leave less to sort, but more to run the rule on.
        buckets = 2 * _DOUBLINGS * 2 ** min(10, int(math.log2(rows * bins / 6 + 1)) // 2) + 1
        count = np.int32 if rows < 2**31 else np.int64
        return Buckets(
            np.empty((columns, rows), np.uint16),
            np.empty((columns, buckets), count),
            np.empty((columns, buckets), count),
            np.empty((columns, buckets)),
            np.empty((columns, rows)),
            np.empty((columns, rows), count),
            np.empty((columns, 3), np.int64),
        )

    def fit_and_code(
        self,
        values: np.ndarray,
        columns: np.ndarray,
        edges: np.ndarray,
        codes: np.ndarray,
        levels: np.ndarray,
    ) -> None:
        """Fill in these columns' rows of `edges`, `codes` and `levels`, from a row of `values` for each."""
        sample = np.sort(values[:, :: values.shape[1] // _SAMPLE + 1])
        _fill(values, sample, self.keys, self.sizes, self.listed, self.spans)
        while most := _advance(values, *self, columns, edges, codes, levels):
            self.members[: len(values), :most].sort()


@kernel
def _fill(
    matrix: np.ndarray,
    sample: np.ndarray,
    keys: np.ndarray,
    sizes: np.ndarray,
    listed: np.ndarray,
    spans: np.ndarray,
) -> None:
    """Put the values in buckets that are even near the centre of a sorted sample, and widen away from it."""
    missing = sizes.shape[1] - 1
    shift, distances = 23, np.empty(_BLOCK, np.float32)
    while 2 * _DOUBLINGS << 23 - shift < missing:
        shift -= 1
    for column in range(len(matrix)):
        centre, scale = _centre_and_scale(sample[column])
        own_sizes, lowest, highest = sizes[column], np.int32(missing), np.int32(0)
        own_sizes[:] = 0
        listed[column] = 0
        for top in range(0, matrix.shape[1], _BLOCK):
            values, own = matrix[column, top : top + _BLOCK], keys[column, top:]
            # Apart from the next loop, whose vectors then hold twice as many numbers.
            for row in range(len(values)):
                distances[row] = (values[row] - centre) * scale
            for row in range(len(values)):
                key = own[row] = _bucket(distances[row], shift, missing)
                lowest, highest = (
                    min(lowest, key),
                    max(highest, np.int32(0) if key == np.int32(missing) else key),
                )
            for row in range(len(values)):
                own_sizes[own[row]] += 1
        spans[column, 0], spans[column, 1], spans[column, 2] = lowest, highest, 0


@helper
def _bucket(distance: np.float32, shift: int, missing: int) -> np.int32:
    """The bits of a float rise with it, by the same amount for each doubling. The casts keep all in 32 bits."""
    half = np.int32(missing // 2)
    bits = np.float32(abs(distance) + np.float32(1)).view(np.uint32)
    away = np.int32(np.uint32(bits - np.uint32(0x3F800000)) >> np.uint32(shift & 31))
    away = min(away, np.int32(half - 1))
    key = np.int32(half + (np.int32(~away) if distance < np.float32(0) else away))
    return key if distance == distance else np.int32(missing)


@helper
def _centre_and_scale(sample: np.ndarray) -> tuple[float, float]:
    """Any finite centre and positive scale give the right bins. Good ones leave little to sort."""
    last = len(sample) - 1
    while last and sample[last] != sample[last]:
        last -= 1
    centre = sample[last // 2] if abs(sample[last // 2]) < 1e300 else 0.0
    for outer in range(last // 4, -1, -1):
        spread = sample[last - outer] - sample[outer]
        if 1e-300 < spread < 1e300:
            return centre, 2 / spread
    return centre, 1.0


@kernel
def _advance(
    matrix: np.ndarray, keys: np.ndarray, sizes: np.ndarray, listed: np.ndarray, usual: np.ndarray,
    members: np.ndarray, member_rows: np.ndarray, spans: np.ndarray,
    columns: np.ndarray, edges: np.ndarray, codes: np.ndarray, levels: np.ndarray,
) -> int:  # fmt: skip
    """Run the rule on each column, and code it or open more buckets. Returns the most members to sort."""
    room = most = 0
    for own in range(len(matrix)):
        room = max(room, spans[own, 1] - spans[own, 0] + 1 + spans[own, 2])
    counts, buckets, values = np.empty(room + 1, np.int64), np.empty(room + 1, np.int64), np.empty(room + 1)
    is_open, scratch = np.zeros(sizes.shape[1], np.uint8), np.empty(_BLOCK, np.uint16)
    for own in range(len(matrix)):
        lowest, highest, found = spans[own, 0], spans[own, 1], spans[own, 2]
        if found < 0:
            continue
        items = _list_items(
            lowest, highest, sizes[own], listed[own], usual[own], members[own], counts, buckets, values
        )
        starts = quantile_starts(counts[:items], edges.shape[1] + 1)
        if _open_beside(starts, counts[:items], buckets, listed[own]):
            for bucket in range(lowest, highest + 1):
                is_open[bucket], listed[own, bucket] = listed[own, bucket] > 0, 0
            found = _list_members(
                matrix[own],
                keys[own],
                is_open,
                scratch,
                listed[own],
                usual[own],
                members[own],
                member_rows[own],
            )
            is_open[lowest : highest + 1] = 0
            spans[own, 2], most = found, max(most, found)
            continue
        own_edges, has_missing = edges[columns[own], : len(starts)], sizes[own, -1] > 0
        for edge in range(len(starts)):
            bucket, own_edges[edge] = buckets[starts[edge]], values[starts[edge]]
            scratch[edge] = bucket + (usual[own, bucket] < own_edges[edge])
        scratch[len(starts)] = sizes.shape[1] - 1
        _code(keys[own], scratch[: len(starts) + has_missing], codes[columns[own]])
        for row in member_rows[own, :found]:  # A bucket's code is that of its usual value.
            value, code = matrix[own, row], 0
            for edge in range(len(own_edges)):
                code += value >= own_edges[edge]
            codes[columns[own], row] = code
        levels[columns[own]], spans[own, 2] = len(starts) + 1 + has_missing, -1
    for own in range(len(matrix)):
        members[own, max(0, spans[own, 2]) : most] = np.inf
    return most


@helper
def _list_items(
    lowest: int, highest: int, sizes: np.ndarray, listed: np.ndarray, usual: np.ndarray, members: np.ndarray,
    counts: np.ndarray, buckets: np.ndarray, values: np.ndarray,
) -> int:  # fmt: skip
    """List the closed buckets and the distinct values of the open ones, in order. Returns how many."""
    items = first = np.uintp(0)
    for bucket in range(np.uintp(lowest), np.uintp(highest + 1)):
        if not listed[bucket]:
            counts[items], buckets[items] = sizes[bucket], bucket
            items += np.uintp(sizes[bucket] > 0)
            continue
        for member in range(first, first + np.uintp(listed[bucket])):
            value = members[member]
            if member == first or value != members[member - np.uintp(1)]:
                counts[items] = (sizes[bucket] - listed[bucket]) * (value == usual[bucket])
                buckets[items], values[items] = bucket, value
                items += np.uintp(1)
            counts[items - np.uintp(1)] += 1
        first += np.uintp(listed[bucket])
    return int(np.intp(items))


@helper
def _open_beside(starts: np.ndarray, counts: np.ndarray, buckets: np.ndarray, listed: np.ndarray) -> bool:
    """Mark the closed buckets beside the cuts, or the only one, as open. Returns whether there were any."""
    opened = False
    for side in range(max(2 * len(starts), min(1, len(counts)))):
        step = 2 * (side % 2) - 1
        item, rows = starts[side // 2] + side % 2 - 1 if len(starts) else 0, 0
        while 0 <= item < len(counts) and rows < _FEWEST_OPENED and not listed[buckets[item]]:
            listed[buckets[item]], opened = 1, True
            item, rows = item + step, rows + counts[item]
    return opened


@helper
def _list_members(
    values: np.ndarray, keys: np.ndarray, is_open: np.ndarray, scratch: np.ndarray, listed: np.ndarray,
    usual: np.ndarray, members: np.ndarray, member_rows: np.ndarray,
) -> int:  # fmt: skip
    """List the values in open buckets, and their rows. Finding the rows first spares reading the other values."""
    found = np.uintp(0)
    for top in range(0, len(values), _BLOCK):
        block, own, count = keys[top : top + _BLOCK], values[top:], np.uintp(0)
        for row in range(len(block)):
            scratch[count] = row
            count += is_open[block[row]]
        for place in range(count):
            bucket, value = block[scratch[place]], own[scratch[place]]
            if not listed[bucket]:
                usual[bucket] = value
            elif value == usual[bucket]:
                continue
            members[found], member_rows[found] = value, top + scratch[place]
            listed[bucket] += 1
            found += np.uintp(1)
    return int(np.intp(found))


@helper
def _code(keys: np.ndarray, firsts: np.ndarray, codes: np.ndarray) -> None:
    """Give each row the number of these buckets that its own reaches."""
    for top in range(0, len(keys), _BLOCK):
        block, result = keys[top : top + _BLOCK], codes[top:]
        result[: len(block)] = 0
        for first in firsts:
            for row in range(len(block)):
                result[row] += block[row] >= first
