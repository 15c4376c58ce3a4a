"""Bin a sparse matrix, and find its copies, without ever making it dense."""

from typing import Any

import numpy as np

from ironsieve.binning.cuts import quantile_starts
from ironsieve.counting.compiled import kernel
from ironsieve.counting.sparse import SparseCodes
from ironsieve.preparation.guards import copies_among, is_numbering, scrambled


def code_sparse(matrix: Any, bins: int, weights: np.ndarray | None) -> tuple[SparseCodes, np.ndarray]:
    """The codes by `bins` quantiles, or with 0 by value; and the identifier columns."""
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
    weights, numbering = np.ones(rows) if weights is None else weights, np.zeros(width, bool)
    _code(
        starts, matrix.data[order].astype(float), weights[codes.entry_rows], rows, weights.sum(), bins or rows,
        codes.entry_levels, codes.zero_levels, codes.levels, numbering,
    )  # fmt: skip
    return codes, np.flatnonzero(numbering & bool(bins))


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
    numbering: np.ndarray,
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
        numbering[column] = 0 < found == rows - (last - present) and is_numbering(distinct[:found])


def find_sparse_copies(codes: SparseCodes, columns: np.ndarray) -> dict[int, int]:
    """As `find_copies`. The rows' keys are fresh, so nobody can craft a false match, and chance is 2^-64 a pair."""
    keys = np.random.default_rng().integers(2**64, size=codes.rows, dtype=np.uint64)
    signatures = _signatures(
        codes.starts, keys[codes.entry_rows], codes.entry_levels, codes.zero_levels, keys.sum()
    )
    return copies_among(columns, signatures[columns])


@kernel
def _signatures(
    starts: np.ndarray, keys: np.ndarray, entry_levels: np.ndarray, zero_levels: np.ndarray, all_keys: int
) -> np.ndarray:
    """A sum over the blocks of a hash of their keys' sum: the same however the blocks are numbered."""
    signatures = np.zeros(len(zero_levels), np.uint64)
    for column in range(len(zero_levels)):
        block, rest, last = np.uint64(0), np.uint64(all_keys), starts[column + 1]
        for entry in range(starts[column], last):
            block += keys[entry] if entry_levels[entry] != zero_levels[column] else np.uint64(0)
            if entry + 1 == last or entry_levels[entry + 1] != entry_levels[entry]:
                signatures[column] += scrambled(block)
                block, rest = np.uint64(0), rest - block
        signatures[column] += scrambled(rest)
    return signatures
