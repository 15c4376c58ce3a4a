"""Each column's distinct values and their rows, added up over chunks in bounded memory.

A column with too many values gets a sketch, which cuts it into buckets. The quantile rule runs with each bucket
standing for one value. The buckets beside a cut are then opened, that is, tallied value by value, until none is left
beside a cut. `binning/buckets.py` does the same within one array, and says why that is exact.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ironsieve.counting.factors import Factor, as_factor, summed_by_value
from ironsieve.counting.runs import merged_runs, runs
from ironsieve.io.frames import fits_float
from ironsieve.parallel.chunks import Chunks
from ironsieve.schema import hashes
from ironsieve.schema.cells import Column
from ironsieve.table.binning.cuts import MOST_BINS, quantile_starts

MOST_TALLIED = 2**13
VALUES_PER_PASS = 2**21
_NEIGHBOURS = np.arange(-4, 5)  # Opened with a bucket, so that a cut seldom moves out of the open ones.

Reader = Callable[[Sequence[int]], Chunks[list[Column]]]
"""Gives these columns of each chunk."""


class Tally(NamedTuple):
    """Sorted distinct values and their rows, without the missing ones."""

    values: np.ndarray
    counts: np.ndarray
    ordered: bool
    exact: bool = True
    """If not, it is a sketch: each value also stands for those that were left out below it."""

    @staticmethod
    def of(column: Column, weights: np.ndarray | None = None) -> "Tally":
        if isinstance(column, Factor) or weights is not None or column.itemsize <= 2:
            partition, values, ordered = as_factor(column)
            return Tally(values, partition.sizes(weights)[: len(values)], ordered)
        rising = np.sort(column)
        present = rising.searchsorted(np.nan) if rising.dtype.kind == "f" else len(rising)
        return Tally(*runs(rising[:present]), True)

    def merged(self, other: "Tally") -> "Tally":
        if not (len(self.values) and len(other.values)):
            return self if len(self.values) else other
        values = np.concatenate(alike(self.values, other.values))
        counts = np.append(self.counts, other.counts)
        if values.dtype == object:
            values, counts = summed_by_value(values.tolist(), counts)
        else:
            values, counts = merged_runs(values, counts)
        return Tally(values, counts, self.ordered and other.ordered, self.exact and other.exact)

    def thinned(self, most: float) -> "Tally":
        """Keep about so many values, evenly by rank. Two stay at each end, since the outermost may be infinite."""
        if len(self.values) <= most:
            return self
        ranks = self.counts.cumsum()
        is_kept = np.zeros(len(ranks), bool)
        is_kept[ranks.searchsorted(np.arange(most) * int(ranks[-1]) // most)] = is_kept[[0, 1, -2, -1]] = True
        return Tally(self.values[is_kept], np.diff(ranks[is_kept], prepend=0), self.ordered, False)


def alike(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give both in one type that rounds neither."""
    kind = np.result_type(first, second)
    if kind.kind == "f" and not (fits_float(first) and fits_float(second)):
        kind = np.dtype(object)
    return first.astype(kind, copy=False), second.astype(kind, copy=False)


def tallies(read: Reader, columns: Sequence[int], most: int, doing: str) -> Iterator[Tally]:
    """Tally each column: exactly if it has at most so many values, and otherwise as a sketch."""
    return _asked(read, dict.fromkeys(columns, Tally.of), most, doing)


def sharpened(read: Reader, found: Mapping[int, Tally], bins: int, doing: str) -> dict[int, Tally]:
    """Replace each sketch by a tally that the rules cut into so many bins as they would cut the whole column."""
    sketches = {column: tally for column, tally in found.items() if tally.ordered and not tally.exact}
    many_names = [column for column, tally in found.items() if not (tally.ordered or tally.exact)]
    sharp = dict(found) | {column: _commonest(read([column]), doing) for column in many_names}
    is_open = {column: np.zeros(len(sketch.values), bool) for column, sketch in sketches.items()}
    rows = max((int(sketch.counts.sum()) for sketch in sketches.values()), default=0)
    size = MOST_TALLIED + len(_NEIGHBOURS) * bins * rows // MOST_TALLIED
    while asks := {
        column: partial(_by_bucket, sketch.values, is_open[column])
        for column, sketch in sketches.items()
        if _opens_beside_cuts(sketch.values, is_open[column], sharp[column], bins)
    }:
        sharp.update(zip(asks, _asked(read, asks, size, doing, thins=False), strict=True))
    return sharp


def _asked(
    read: Reader, asks: Mapping[int, Callable[[Column], Tally]], size: int, doing: str, thins: bool = True
) -> Iterator[Tally]:
    """Add up the chunks' answers, of about this size, for as many columns in each pass as memory allows."""
    columns, step, most = list(asks), max(1, VALUES_PER_PASS // size), size if thins else np.inf

    def merged(first: list[Tally], second: list[Tally]) -> list[Tally]:
        return [one.merged(other).thinned(most) for one, other in zip(first, second, strict=True)]

    def answers(batch: list[int], own: list[Column]) -> list[Tally]:
        return [asks[column](values).thinned(most) for column, values in zip(batch, own, strict=True)]

    for batch in (columns[start : start + step] for start in range(0, len(columns), step)):
        yield from read(batch).map(partial(answers, batch)).reduce(merged, doing)


def _opens_beside_cuts(tops: np.ndarray, is_open: np.ndarray, tally: Tally, bins: int) -> bool:
    """Mark the buckets beside the cuts of a tally as open. Returns whether any was still closed."""
    starts = quantile_starts(tally.counts, bins)
    beside = np.searchsorted(*alike(tops, tally.values[np.append(starts - 1, starts)]))
    if is_open[beside].all():
        return False
    is_open[np.add.outer(beside, _NEIGHBOURS).clip(0, len(tops) - 1)] = True
    return True


def _by_bucket(tops: np.ndarray, is_open: np.ndarray, column: Column) -> Tally:
    """Tally a column, with the values of each closed bucket counted as its highest."""
    own = Tally.of(column)
    tops, values = alike(tops, own.values)
    sizes = np.diff(values.searchsorted(tops, "right"), prepend=0)
    return Tally(*runs(np.where(is_open.repeat(sizes), values, tops.repeat(sizes)), own.counts), True)


def _commonest(chunks: Chunks[list[Column]], doing: str) -> Tally:
    """Tally enough of one column's commonest categories to see which are kept, and which tie for the last place."""
    best = Tally(np.empty(0, np.uint64), np.empty(0, np.int64), False)
    for share in hashes.tallies(chunks.map(lambda own: hashes.value_hashes(own[0])), doing):
        best = best.merged(Tally(*share, False))
        top = np.sort(np.argsort(-best.counts)[: 2 * MOST_BINS])
        best = Tally(best.values[top], best.counts[top], False)

    def among_best(own: list[Column]) -> Tally:  # By value again, so that a shared hash cannot merge two.
        return Tally.of(own[0].take(np.flatnonzero(np.isin(hashes.value_hashes(own[0]), best.values))))

    return chunks.map(among_best).reduce(Tally.merged, doing)._replace(ordered=False)
