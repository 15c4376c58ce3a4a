"""Exact quantile edges without sorting a whole column.

Values fall into ordered buckets, and the rule runs with each bucket standing for one value. Buckets on
either side of a cut are then opened, that is, sorted and replaced by their values, until none is left
beside a cut. A closed bucket then lies wholly inside one bin, and is too small to hide a heavy value.
"""

import numpy as np

from ironsieve.binning.cuts import quantile_starts
from ironsieve.counting.compiled import kernel

FEWEST_ROWS = 2**15
_BUCKETS = 2**15
_LISTED = 2**12


def fit_by_buckets(values: np.ndarray, edges: np.ndarray) -> None:
    """Fill in a column's quantile edges."""
    sample = np.sort(values[:: len(values) // 32])
    centre = sample[16] if np.isfinite(sample[16]) else values.dtype.type(0)
    keys = _keys(values, centre)
    sizes, usual = _survey(values, keys)
    closed = np.flatnonzero(sizes[:-1] > 0)
    distinct, counts = values[:0], sizes[:0]
    while len(closed) + len(distinct):
        order = np.concatenate([closed.astype(np.uint16), _keys(distinct, centre)]).argsort(kind="stable")
        starts = quantile_starts(np.concatenate([sizes[closed], counts])[order], len(edges) + 1)
        beside = order[np.concatenate([starts - 1, starts]) if len(starts) else [0]]
        opened = np.unique(beside[beside < len(closed)])
        if not len(opened):
            edges[: len(starts)] = distinct[order[starts] - len(closed)]
            return
        opened, closed = closed[opened], np.delete(closed, opened)
        others, repeats = np.unique(
            _members(values, keys, opened, usual, sizes[opened].sum()), return_counts=True
        )
        rest = sizes[opened] - np.bincount(
            opened.searchsorted(_keys(others, centre)), repeats, len(opened)
        ).astype(int)
        distinct, counts = (
            np.concatenate([distinct, others, usual[opened]]),
            np.concatenate([counts, repeats, rest]),
        )
        rising = distinct.argsort(kind="stable")
        distinct, counts = distinct[rising], counts[rising]


@kernel
def _keys(values: np.ndarray, centre: float) -> np.ndarray:
    """Buckets that rise with the values, 64 to each doubling of the distance from `centre`. NaN is last."""
    keys = np.empty(len(values), np.uint16)
    for row in range(len(values)):
        distance = np.float32(np.float32(values[row] - centre) + np.float32(0))  # The sum turns -0 into 0.
        bits = np.float32(distance).view(np.int32)
        key = ((bits ^ (bits >> 31 & 0x7FFFFFFF)) >> 17) + _BUCKETS // 2
        keys[row] = key if distance == distance else _BUCKETS - 1
    return keys


@kernel
def _survey(values: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each bucket's size, and one of its values: most likely the commonest, which then needs no sorting."""
    sizes, usual = np.zeros(_BUCKETS, np.int64), np.empty(_BUCKETS, values.dtype)
    for row in range(len(keys)):
        sizes[keys[row]] += 1
        usual[keys[row]] = values[row]
    return sizes, usual


@kernel
def _members(
    values: np.ndarray, keys: np.ndarray, opened: np.ndarray, usual: np.ndarray, most: int
) -> np.ndarray:
    """The values in these buckets, but for the usual ones. Listing the rows first spares reading the others."""
    members, found = np.empty(most + 1, values.dtype), np.uintp(0)
    is_open, listed = np.zeros(_BUCKETS, np.uint8), np.empty(_LISTED, np.uint16)
    for bucket in opened:
        is_open[bucket] = 1
    for top in range(0, len(values), _LISTED):
        block, own, count = keys[top : top + _LISTED], values[top:], np.uintp(0)
        for row in range(len(block)):
            listed[count] = row
            count += is_open[block[row]]
        for place in range(count):
            members[found] = value = own[listed[place]]
            found += np.uintp(value != usual[block[listed[place]]])
    return members[:found]
