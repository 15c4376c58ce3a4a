"""Where to cut a column. Each rule reads the counts of its sorted distinct values."""

import math

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.counting.partition import Partition
from ironsieve.info.sums import entropy_of, n_log_n_of

MOST_BINS = 255  # With a level for missing values, a code then fits in a byte.
MOST_CATEGORIES = 254
COMMON_SHARE = 0.95


def auto_bins(rows: float, classes: int) -> int:
    """Four rows for each cell of a pair table, within 3 to 9. Odd, so that mirroring changes nothing."""
    bins = min(9, max(3, math.isqrt(int(round(rows, 6) // (4 * classes)))))
    return bins - 1 + bins % 2


def common_classes(sizes: np.ndarray) -> int:
    """Count the largest classes that together hold 95% of the rows, so that a few stray labels change nothing."""
    held = np.sort(sizes)[::-1].cumsum()
    return max(2, int(held.searchsorted(COMMON_SHARE * held[-1] - 1e-6)) + 1)


def least_category_rows(rows: float) -> int:
    """Rarer categories are pooled, because plug-in information rewards every extra level."""
    return min(50, max(2, math.ceil(math.sqrt(round(rows, 6)) / 2)))


def common_categories(counts: np.ndarray, rows: float, bins: int) -> np.ndarray:
    """Which categories keep a level of their own."""
    if len(counts) <= bins:
        return np.ones(len(counts), bool)
    counts = counts.round(6)  # Sums of weights depend, in their last digits, on the order of the rows.
    common = counts >= least_category_rows(rows)
    if np.count_nonzero(common) > MOST_CATEGORIES:
        return counts > np.sort(counts)[-MOST_CATEGORIES - 1]
    return common


@kernel
def quantile_starts(counts: np.ndarray, bins: int) -> np.ndarray:
    """Which values start a new bin.

    Counts are capped at the size t that makes them add up to `bins` times t, and a value goes to bin
    floor(its capped mid-rank / t). So a heavy value takes one bin's width, and the rest share the others.
    """
    starts = np.empty(bins, np.int64)
    return starts[: find_starts(counts, bins, starts)]


@helper
def find_starts(counts: np.ndarray, bins: int, starts: np.ndarray) -> int:
    """Write `quantile_starts` into `starts`, and return how many there are."""
    if len(counts) <= bins:
        for value in range(1, len(counts)):
            starts[value - 1] = value
        return len(counts) - (len(counts) > 0)
    light, shares = counts[0] * 0, bins  # t = light / shares, kept as a fraction so that ties are exact.
    for count in counts:  # numba's own sum would make each process import scipy.linalg.
        light += count
    while True:
        heavy, rest = 0, light - light
        for count in counts:
            is_heavy = count * shares > light
            heavy += is_heavy
            rest += 0 if is_heavy else count
        if heavy <= bins - shares or heavy >= bins:
            break
        light, shares = rest, bins - heavy
    below, boundary, heavy, found = light - light, 1, 0, 0
    slack = light * 1e-10  # Sums of weights depend, in their last digits, on the order of the rows.
    for value in range(len(counts)):
        width = min(counts[value] * shares, light)
        middle, previous = 2 * below + width, boundary
        # A value on a boundary goes away from the centre. That, and counting heavy values apart from the
        # rounded sum, makes sure that no two heavy values ever share a bin.
        while middle - 2 * light * (boundary - heavy) > (-slack if 2 * boundary > bins else slack):
            boundary += 1
        if previous < boundary and previous < bins and value:
            starts[found] = value
            found += 1
        heavy, below = (heavy + 1, below) if width == light else (heavy, below + width)
    return found


def uniform_edges(values: np.ndarray, bins: int) -> np.ndarray:
    finite = values[np.isfinite(values.astype(float))].astype(float)
    if len(finite) < 2:
        return values[1:]
    fractions = np.arange(1, bins) / bins
    return np.unique(finite[0] * (1 - fractions) + finite[-1] * fractions)


def categories_pay(column: Partition, label: Partition, weights: np.ndarray | None) -> bool:
    """Whether unpooled categories save more bits of the labels than their class shares cost to describe."""
    sizes = [partition.sizes(weights) for partition in (column, label, column.join(label))]
    rows, (own, classes, joint) = sizes[0].sum(), map(entropy_of, sizes)
    return rows * (own + classes - joint) > (column.levels - 1) * (label.levels - 1) / 2 * math.log2(rows)


def mdl_starts(column: Partition, values: int, label: Partition, weights: np.ndarray | None) -> np.ndarray:
    """Fayyad and Irani (1993): split at the purest cut for as long as it pays for its own description."""
    cells, cell_of_row = np.unique(column.cells(label), return_inverse=True)
    counts = np.bincount(cell_of_row, weights).astype(float)
    value, own_class = np.divmod(cells[cells < values * label.levels], label.levels)
    by_class = own_class.argsort(kind="stable")
    before = np.empty(len(value))  # The weight of the cells before each one, if they were sorted by class.
    before[by_class] = counts[by_class].cumsum() - counts[by_class]
    starts, pending = [], [(0, len(value))]
    while pending:
        start, stop = pending.pop()
        if cut := _mdl_cut(*(each[start:stop] for each in (value, own_class, counts, before))):
            starts.append(value[start + cut])
            pending += [(start, start + cut), (start + cut, stop)]
    return np.array(sorted(starts), int)


def _mdl_cut(value: np.ndarray, own_class: np.ndarray, counts: np.ndarray, before: np.ndarray) -> int:
    """Find how many of these cells lie before the purest cut, or 0 if it does not pay."""
    cuts = np.flatnonzero(value[1:] != value[:-1]) + 1
    if not len(cuts) or not counts.any():
        return 0
    sizes, total = np.bincount(own_class, counts), counts.sum()
    origins = np.full(len(sizes), np.inf)
    np.minimum.at(origins, own_class, before)
    left = before - origins[own_class]
    right = sizes[own_class] - left
    # What moving each cell from the right side to the left does to the sum of n log n over both sides' classes.
    changes = n_log_n_of(left + counts) - n_log_n_of(left) + n_log_n_of(right - counts) - n_log_n_of(right)
    moved, within = counts.cumsum()[cuts - 1], n_log_n_of(sizes).sum() + changes.cumsum()[cuts - 1]
    remaining = (n_log_n_of(moved) + n_log_n_of(total - moved) - within) / total
    best = int((remaining <= remaining.min() + 1e-12).argmax())
    cut, entropy, present = int(cuts[best]), entropy_of(sizes), np.count_nonzero(sizes)
    cost = math.log2(max(total - 1, 1.0)) + math.log2(3 ** int(present) - 2) - present * entropy
    for side in (np.bincount(own_class[:cut], counts[:cut]), np.bincount(own_class[cut:], counts[cut:])):
        cost += np.count_nonzero(side) * entropy_of(side)
    return cut if entropy - remaining[best] > max(1e-12, cost / total) else 0
