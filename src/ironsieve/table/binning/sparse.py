"""Bin a sparse matrix without ever making it dense."""

from typing import Any

import numpy as np

from ironsieve.counting.compiled import kernel
from ironsieve.counting.sparse import SparseCodes
from ironsieve.table.binning.bins import ColumnCuts, padded_edges
from ironsieve.table.binning.coding import frozen_cuts
from ironsieve.table.binning.cuts import quantile_starts
from ironsieve.table.binning.rules import Rule
from ironsieve.table.features import Features


def code_by_rule(
    features: Features, rule: Rule, weights: np.ndarray | None
) -> tuple[SparseCodes, ColumnCuts]:
    """Code a sparse X by a rule that runs on it, and give the cuts too."""
    codes, values, owners = sparse_by_value(features.sparse)
    if rule.is_textbook:
        return codes, ColumnCuts.of(())
    if rule.bins:
        edges = padded_edges(frozen_cuts(features, rule.bins))
    else:
        edges = _quantile_edges(
            codes, values, owners, np.ones(codes.rows) if weights is None else weights, rule.count
        )
    bins, is_missing = 1 + (edges == edges).sum(axis=1), np.isnan(values)
    codes.entry_levels[:] = np.where(
        is_missing, bins[owners], sum(values >= edge[owners] for edge in edges.T)
    )
    codes.zero_levels[:] = (edges <= 0).sum(axis=1)
    codes.levels[:] = bins + (np.bincount(owners[is_missing], minlength=len(bins)) > 0)
    return codes, ColumnCuts(edges, {}, range(features.width))


def sparse_by_value(matrix: Any) -> tuple[SparseCodes, np.ndarray, np.ndarray]:
    """Give each distinct value of a column a level, with missing last. Also give each entry's value and column."""
    matrix = matrix.tocsc(copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    (rows, width), entries = matrix.shape, np.diff(matrix.indptr)
    owners, has_zeros = np.arange(width).repeat(entries), entries < rows
    order = np.lexsort([matrix.data, owners])
    values = matrix.data[order].astype(float)
    is_new = (np.diff(owners, prepend=-1) > 0) | (
        (values != (before := np.roll(values, 1))) & (before == before)
    )
    distinct = np.bincount(owners[is_new], minlength=width)
    ranks = is_new.cumsum() - 1 - (distinct.cumsum() - distinct)[owners]
    codes = SparseCodes(
        rows,
        matrix.indptr.astype(np.int64),
        matrix.indices[order].astype(np.uint32),
        (ranks + (has_zeros[owners] & ~(values < 0))).astype(np.uint32),
        (np.bincount(owners[is_new & (values < 0)], minlength=width) * has_zeros).astype(np.uint32),
        distinct + has_zeros,
    )
    return codes, values, owners


def _quantile_edges(
    by_value: SparseCodes, values: np.ndarray, owners: np.ndarray, weights: np.ndarray, bins: int
) -> np.ndarray:
    """List the distinct values of every column in turn, with their weights, and run the quantile rule on each."""
    firsts, masses = np.append(0, by_value.levels.cumsum()), weights[by_value.entry_rows]
    places, has_zeros = firsts[owners] + by_value.entry_levels, np.diff(by_value.starts) < by_value.rows
    distinct, counts = np.zeros(firsts[-1]), np.bincount(places, masses, firsts[-1]).astype(float)
    distinct[places] = values
    of_zeros = weights.sum() - np.bincount(owners, masses, len(has_zeros))
    counts[(firsts[:-1] + by_value.zero_levels)[has_zeros]] = of_zeros[has_zeros]
    edges = np.full((len(has_zeros), min(bins, by_value.levels.max()) - 1), np.nan)
    _fill_edges(firsts, distinct, counts, bins, edges)
    return edges


@kernel
def _fill_edges(
    firsts: np.ndarray, distinct: np.ndarray, counts: np.ndarray, bins: int, edges: np.ndarray
) -> None:
    for column in range(len(edges)):
        first, last = firsts[column], firsts[column + 1]
        starts = quantile_starts(counts[first : last - np.isnan(distinct[last - 1])], bins)
        for place in range(len(starts)):
            edges[column, place] = distinct[first + starts[place]]
