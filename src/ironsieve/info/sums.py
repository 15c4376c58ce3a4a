"""Kernels that turn counts into entropies, in bits: H = (N log N - sum of n log n) / N."""

import math

import numpy as np

from ironsieve.counting.compiled import helper, kernel


def n_log_n_of(counts: np.ndarray) -> np.ndarray:
    """Find `n_log_n` of each count in an array."""
    return counts * np.log2(np.where(counts > 0, counts, 1))


N_LOG_N = n_log_n_of(np.arange(2.0**14))


@helper
def n_log_n(count: float) -> float:
    """One cell's part of an entropy times the rows, in bits. Rounding may leave an empty cell below zero."""
    return count * math.log2(count) if count > 0 else 0.0


@helper
def sum_of(values: np.ndarray) -> float:
    """Add values up. Loading a kernel that calls `sum` would import scipy.linalg."""
    total = 0.0
    for value in values:
        total += value
    return total


@helper
def looked_up(count: float, look_up: np.ndarray) -> float:
    """Find `n_log_n`, in the table `N_LOG_N` where it is listed."""
    if count < len(look_up) and np.uint32(count) == count:
        return look_up[np.uint32(count)]
    return n_log_n(count)


@helper
def entropy_from(n_log_n_sum: float, total: float, of_total: float) -> float:
    """Find an entropy from the sum over its cells, the total weight, and the `n_log_n` of that."""
    return max(0.0, (of_total - n_log_n_sum) / total)


def table_entropies(table: np.ndarray, levels: np.ndarray, total: float) -> np.ndarray:
    """Find H(f, given) and H(f, given, class) from weights by (given level, class, level of every column in turn)."""
    sums = []
    for cells in (table.sum(axis=1, keepdims=True), table):
        logs = np.maximum(cells, 1e-300)
        sums.append(np.einsum("gcl,gcl->l", cells, np.log2(logs, out=logs)))
    return (math.log2(total) - np.add.reduceat(sums, levels.cumsum() - levels, axis=1) / total).clip(0)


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
        result[slots[position]] = entropy_from(n_log_n_sum, total, looked_up(total, look_up))


def entropy_of(counts: np.ndarray) -> float:
    """Find the entropy of a variable from the weight at each of its levels."""
    return max(0.0, -float(n_log_n_of(counts[counts > 0] / counts.sum()).sum()))


def shared_bits(a: np.ndarray | float, b: np.ndarray | float, joint: np.ndarray | float) -> np.ndarray:
    """Find mutual information from entropies, kept between 0 and both of them whatever the rounding."""
    return np.minimum(np.maximum(a + b - joint, 0.0), np.minimum(a, b))
