"""Exact order statistics of a column in chunks, with more values than can be tallied.

The rows at some known values, and in each gap between them, are counted. A gap stands for one value until a
wanted position falls on it; then it is opened, and so on. `buckets.py` does the same within one array.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ironsieve.schema.cells import Column
from ironsieve.table.binning.chunked.questions import Inquiry, Question, Tally, alike, sorted_values

MOST_OPENED = 2**18


def values_at(sketch: Tally, wanted: Callable[[np.ndarray], np.ndarray]) -> Inquiry[np.ndarray]:
    """`wanted` maps the counts of the sorted distinct values to positions among them.

    Its answer must not change when values that it does not name are merged with their neighbours.
    """
    if sketch.exact:
        return sketch.values[wanted(sketch.counts)]
    known = sketch.values
    sizes = yield _counting(known)
    while True:
        filled = np.flatnonzero(sizes)
        positions = filled[wanted(sizes[filled])]
        gaps = np.unique(positions[positions % 2 == 1])
        if not len(gaps):
            return known[positions // 2]
        inside = yield Question(
            partial(_within, known[gaps // 2], known[gaps // 2 + 1]),
            _merge_within,
            min(MOST_OPENED, int(sizes[gaps].sum())),
        )
        sizes[gaps] = 0
        gap_above, before = np.append(sizes[1::2], 0), known
        known, counts, _ = Tally(known, sizes[::2]).merged(inside)
        if inside.exact:
            sizes = np.zeros(2 * len(known), np.int64)
            sizes[::2], sizes[2 * np.searchsorted(*alike(known, before)) + 1] = counts, gap_above
            sizes = sizes[:-1]
        else:
            sizes = yield _counting(known)


def _counting(known: np.ndarray) -> Question:
    return Question(partial(_count, known), np.add, 2 * len(known))


def _count(known: np.ndarray, column: Column) -> np.ndarray:
    """The rows at the first known value, in the gap above it, at the second, and so on."""
    values, known = alike(sorted_values(column), known)
    return np.diff(np.column_stack([values.searchsorted(known, side) for side in ("left", "right")]).ravel())


def _within(lows: np.ndarray, highs: np.ndarray, column: Column) -> Tally:
    values, counts, _ = Tally.of(column)
    starts, stops = np.searchsorted(*alike(values, lows), "right"), np.searchsorted(*alike(values, highs))
    inside = np.concatenate(list(map(np.arange, starts, stops)))
    return Tally(values[inside], counts[inside]).thinned(MOST_OPENED)


def _merge_within(first: Tally, second: Tally) -> Tally:
    return first.merged(second).thinned(MOST_OPENED)
