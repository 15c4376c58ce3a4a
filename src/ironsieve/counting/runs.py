"""Sorted values as the distinct ones and their counts."""

import numpy as np


def runs(ordered: np.ndarray, counts: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each value stands for one row, or for its entry in `counts`."""
    is_start = np.ones(len(ordered), bool)
    is_start[1:] = ordered[1:] != ordered[:-1]
    starts = np.flatnonzero(is_start)
    if counts is None or not len(starts):
        return ordered[starts], np.diff(starts, append=len(ordered))
    return ordered[starts], np.add.reduceat(counts, starts)


def merged_runs(values: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For several sorted stretches end to end, which a stable sort merges in one pass."""
    order = values.argsort(kind="stable")
    return runs(values[order], counts[order])


def joined_ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Several ranges of positions end to end."""
    return np.arange(lengths.sum()) + (starts - (lengths.cumsum() - lengths)).repeat(lengths)
