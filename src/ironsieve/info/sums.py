"""Kernels that turn counts into entropies, in bits: H = (N log N - sum of n log n) / N."""

import math

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.counting.simd.vectors import LANES, line_maximum


def n_log_n_of(counts: np.ndarray) -> np.ndarray:
    """Find `n_log_n` of each count in an array."""
    return counts * np.log2(np.where(counts > 0, counts, 1))


N_LOG_N = n_log_n_of(np.arange(2.0**14))


@helper
def n_log_n(count: float) -> float:
    """One cell's part of an entropy times the rows, in bits. Rounding may leave an empty cell below zero."""
    return count * math.log2(count) if count > 0 else 0.0


@helper
def looked_up(count: float, look_up: np.ndarray) -> float:
    """Find `n_log_n`, in the table `N_LOG_N` where it is listed."""
    if count < len(look_up) and np.uint32(count) == count:
        return look_up[np.uint32(count)]
    return n_log_n(count)


@helper
def _entropy(n_log_n_sum: float, total: float, look_up: np.ndarray) -> float:
    return max(0.0, (looked_up(total, look_up) - n_log_n_sum) / total)


@kernel
def table_entropies(
    table: np.ndarray,
    levels: np.ndarray,
    slots: np.ndarray,
    width: int,
    given_levels: int,
    classes: int,
    total: float,
    look_up: np.ndarray,
    result: np.ndarray,
) -> None:
    """From a `Batch`'s table, put H(f, given) in result[0] and H(f, given, class) in result[1]."""
    most_levels = 0
    for count in levels:
        most_levels = max(most_levels, count)
    merged = np.empty(given_levels * most_levels * width if classes > 1 else 0, table.dtype)
    sums, lines = np.empty((2, width)), np.empty(given_levels * classes * most_levels, np.uint32)
    origin = 0
    for unit in range(len(levels)):
        lanes, run = min(width, len(slots) - unit * width), levels[unit] * width
        own = table[origin : origin + given_levels * classes * run]
        origin += len(own)
        _sum_lanes(own, width, lanes, look_up, lines, sums[1])
        if classes > 1:
            for level in range(given_levels):
                target, source = merged[level * run :], own[level * classes * run :]
                for cell in range(run):
                    target[cell] = source[cell] + source[np.uintp(run + cell)]
                for own_class in range(2, classes):
                    source = own[(level * classes + own_class) * run :]
                    for cell in range(run):
                        target[cell] += source[cell]
            _sum_lanes(merged[: given_levels * run], width, lanes, look_up, lines, sums[0])
        for lane in range(lanes):
            slot = slots[unit * width + lane]
            if slot >= 0:
                result[0, slot] = _entropy(sums[0 if classes > 1 else 1, lane], total, look_up)
                result[1, slot] = _entropy(sums[1, lane], total, look_up)


@helper
def _sum_lanes(
    cells: np.ndarray, width: int, lanes: int, look_up: np.ndarray, lines: np.ndarray, sums: np.ndarray
) -> None:
    """For each lane, the sum of n log n over cells[lane::width]. `lines` is scratch space."""
    if width == 1 or cells.itemsize == 8:
        for lane in range(lanes):
            a = 0.0
            for cell in range(lane, len(cells), width):
                a += looked_up(cells[np.uintp(cell)], look_up)
            sums[lane] = a
        return
    sums[:] = 0.0
    listed = 0
    for line in range(0, len(cells), LANES):
        highest = line_maximum(cells, line)
        if highest >= len(look_up):
            for lane in range(lanes):
                sums[lane] += looked_up(cells[line + lane], look_up)
        else:  # Counts of 0 and 1 add nothing, and skewed data has many lines of them.
            lines[listed] = line
            listed += highest > 1
    for lane in range(0, lanes, 4):  # Four sums at once hide each addition's latency.
        a, b, c, d = sums[lane], sums[lane + 1], sums[lane + 2], sums[lane + 3]
        first = cells[lane:]
        for start in lines[:listed]:
            a += look_up[np.uint32(first[start])]
            b += look_up[np.uint32(first[start + np.uintp(1)])]
            c += look_up[np.uint32(first[start + np.uintp(2)])]
            d += look_up[np.uint32(first[start + np.uintp(3)])]
        sums[lane], sums[lane + 1], sums[lane + 2], sums[lane + 3] = a, b, c, d


@kernel
def sorted_entropies(
    matrix: np.ndarray,
    members: np.ndarray,
    levels: np.ndarray,
    slots: np.ndarray,
    order: np.ndarray,
    weights: np.ndarray,
    ends: np.ndarray,
    total: float,
    look_up: np.ndarray,
    result: np.ndarray,
) -> None:
    """H(f, block) without a table, where `order` lists the rows block by block and each stops at an end."""
    counts = np.zeros(levels[-1])
    codes = np.empty(len(order), matrix.dtype)
    for position in range(len(members)):
        column = matrix[members[position]]
        for row in range(len(order)):
            codes[row] = column[np.uintp(order[row])]
        n_log_n_sum, start = 0.0, np.uintp(0)
        for end in ends:
            for row in range(start, np.uintp(end)):
                counts[codes[row]] += weights[row]
            for row in range(start, np.uintp(end)):
                n_log_n_sum += looked_up(counts[codes[row]], look_up)
                counts[codes[row]] = 0.0
            start = np.uintp(end)
        result[slots[position]] = _entropy(n_log_n_sum, total, look_up)


def entropy_of(counts: np.ndarray) -> float:
    """Find the entropy of a variable from the weight at each of its levels."""
    return max(0.0, -float(n_log_n_of(counts[counts > 0] / counts.sum()).sum()))


def shared_bits(a: np.ndarray | float, b: np.ndarray | float, joint: np.ndarray | float) -> np.ndarray:
    """Find mutual information from entropies, kept between 0 and both of them whatever the rounding."""
    return np.minimum(np.maximum(a + b - joint, 0.0), np.minimum(a, b))
