"""Bin a sparse matrix without ever making it dense."""

from typing import Any

import numpy as np

from ironsieve.counting.compiled import kernel
from ironsieve.counting.sparse import SparseCodes
from ironsieve.table.binning.cuts import quantile_starts


def code_sparse(matrix: Any, bins: int, weights: np.ndarray | None) -> SparseCodes:
    """Code each column by `bins` quantiles, or with 0 by value."""
    matrix = matrix.tocsc(copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    rows, width = matrix.shape
    starts = matrix.indptr.astype(np.int64)
    order = np.lexsort([matrix.data, np.arange(width).repeat(np.diff(starts))])
    codes = SparseCodes(
        rows,
        starts,
        matrix.indices[order].astype(np.uint32),
        np.empty(len(order), np.uint32),
        np.zeros(width, np.uint32),
        np.empty(width, np.int64),
    )
    weights = np.ones(rows) if weights is None else weights
    _code(
        starts, matrix.data[order].astype(float), weights[codes.entry_rows], rows, weights.sum(), bins or rows,
        codes.entry_levels, codes.zero_levels, codes.levels,
    )  # fmt: skip
    return codes


@kernel
def _code(
    starts: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    rows: int,
    total: float,
    bins: int,
    entry_levels: np.ndarray,
    zero_levels: np.ndarray,
    levels: np.ndarray,
) -> None:
    distinct, counts, level_of = np.empty(rows + 1), np.empty(rows + 1), np.empty(rows + 2, np.uint32)
    for column in range(len(levels)):
        first, last = starts[column], starts[column + 1]
        found, present, zero, zeros_due = 0, last, 0, last - first < rows
        while present > first and np.isnan(values[present - 1]):
            present -= 1
        for entry in range(first, present + 1):
            if zeros_due and (entry == present or values[entry] > 0):
                distinct[found], counts[found] = 0.0, total - weights[first:last].sum()
                zero, found, zeros_due = found, found + 1, False
            if entry < present:
                if not found or values[entry] != distinct[found - 1]:
                    distinct[found], counts[found] = values[entry], 0.0
                    found += 1
                counts[found - 1] += weights[entry]
                entry_levels[entry] = found - 1
        entry_levels[present:last] = found
        level_of[: found + 1] = 0
        for start in quantile_starts(counts[:found], bins):
            level_of[start] = 1
        level_of[found] = 1
        for value in range(found):
            level_of[value + 1] += level_of[value]
        for entry in range(first, last):
            entry_levels[entry] = level_of[entry_levels[entry]]
        zero_levels[column], levels[column] = level_of[zero], level_of[found] + (present < last)
