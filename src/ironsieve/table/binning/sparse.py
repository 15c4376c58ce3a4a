"""Bin a sparse matrix without ever making it dense."""

from typing import Any

import numpy as np

from ironsieve.counting.compiled import kernel
from ironsieve.counting.sparse import SparseCodes
from ironsieve.table.binning.bins import ColumnCuts, padded_edges
from ironsieve.table.binning.coding import frozen_cuts
from ironsieve.table.binning.cuts import quantile_starts
from ironsieve.table.binning.rules import Frozen, Rule
from ironsieve.table.features import Features


def code_by_rule(
    features: Features, rule: Rule, weights: np.ndarray | None
) -> tuple[SparseCodes, ColumnCuts]:
    """Code a sparse X by a rule that runs on it, and give the cuts too."""
    if rule.is_textbook:
        return code_sparse(features.sparse, 0, weights), ColumnCuts.of(())
    codes, values, owners = _uncoded(features.sparse)
    if isinstance(rule, Frozen):
        edges = padded_edges(frozen_cuts(features, rule.bins))
        _apply(edges, codes, values, owners)
    else:
        _fit(rule.count, codes, values, weights)
        edges = _lowest_values(codes, values, owners)[:, 1:]
    return codes, ColumnCuts(edges, {}, range(features.width))


def code_sparse(matrix: Any, bins: int, weights: np.ndarray | None) -> SparseCodes:
    """Code each column by `bins` quantiles, or with 0 by value."""
    codes, values, _ = _uncoded(matrix)
    _fit(bins or codes.rows, codes, values, weights)
    return codes


def _uncoded(matrix: Any) -> tuple[SparseCodes, np.ndarray, np.ndarray]:
    """Make room for the codes of a matrix. Also give its entries, rising within each column, and their columns."""
    matrix = matrix.tocsc(copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    rows, width = matrix.shape
    owners = np.arange(width).repeat(np.diff(matrix.indptr))
    order = np.lexsort([matrix.data, owners])
    codes = SparseCodes(
        rows,
        matrix.indptr.astype(np.int64),
        matrix.indices[order].astype(np.uint32),
        np.empty(len(order), np.uint32),
        np.zeros(width, np.uint32),
        np.empty(width, np.int64),
    )
    return codes, matrix.data[order].astype(float), owners


def _apply(edges: np.ndarray, codes: SparseCodes, values: np.ndarray, owners: np.ndarray) -> None:
    bins, is_missing = 1 + (edges == edges).sum(axis=1), np.isnan(values)
    codes.entry_levels[:] = np.where(
        is_missing, bins[owners], sum(values >= edge[owners] for edge in edges.T)
    )
    codes.zero_levels[:] = (edges <= 0).sum(axis=1)
    codes.levels[:] = bins + (np.bincount(owners[is_missing], minlength=len(bins)) > 0)


def _lowest_values(codes: SparseCodes, values: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Find the lowest value at each level of each column, or NaN."""
    lowest = np.full((len(codes.levels), codes.levels.max()), np.nan)
    with_zeros = np.flatnonzero(np.diff(codes.starts) < codes.rows)
    lowest[with_zeros, codes.zero_levels[with_zeros]] = 0
    np.fmin.at(lowest.reshape(-1), owners * lowest.shape[1] + codes.entry_levels, values)
    return lowest


def _fit(bins: int, codes: SparseCodes, values: np.ndarray, weights: np.ndarray | None) -> None:
    weights = np.ones(codes.rows) if weights is None else weights
    _code(
        codes.starts, values, weights[codes.entry_rows], codes.rows, weights.sum(), bins,
        codes.entry_levels, codes.zero_levels, codes.levels,
    )  # fmt: skip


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
