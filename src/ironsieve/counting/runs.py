"""Sorted values as the distinct ones and their counts."""

import numpy as np


def runs(ordered: np.ndarray, counts: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each value stands for one row, or for its entry in `counts`."""
    is_edge = np.ones(len(ordered) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_edge[1:-1])
    edges = np.flatnonzero(is_edge)
    if counts is None or not len(ordered):
        return ordered[edges[:-1]], np.diff(edges)
    return ordered[edges[:-1]], np.add.reduceat(counts, edges[:-1])


def merged_runs(values: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For several sorted stretches end to end, which a stable sort merges in one pass."""
    order = values.argsort(kind="stable")
    return runs(values[order], counts[order])


def joined_ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Several ranges of positions end to end."""
    return np.arange(lengths.sum()) + (starts - (lengths.cumsum() - lengths)).repeat(lengths)


def places_in_runs(lengths: np.ndarray) -> np.ndarray:
    """Number the entries of several runs end to end, each from 0."""
    return joined_ranges(np.zeros_like(lengths), lengths)
