"""The fast way through binning: many plain numeric columns at once, by quantiles or by given edges."""

from dataclasses import dataclass

import numpy as np

from ironsieve.binning.buckets import FEWEST_ROWS, fit_by_buckets
from ironsieve.binning.cuts import quantile_starts
from ironsieve.counting.codes import gather
from ironsieve.counting.compiled import kernel, read_only
from ironsieve.parallel.threads import Workers
from ironsieve.tables.features import Features

_CACHED_BYTES = 2**19


@dataclass
class NumberBins:
    """Arrays with one entry for each column of X, filled in for the columns that are coded."""

    codes: np.ndarray
    levels: np.ndarray
    edges: np.ndarray
    """Padded with NaN."""


def code_numbers(
    features: Features, columns: np.ndarray, into: NumberBins, fit: bool, workers: Workers
) -> None:
    """`columns` are in rising order. With `fit`, their edges are found first."""
    rows, matrix = features.rows, features.matrix
    dtype = np.dtype("f8" if matrix is None or not np.can_cast(matrix.dtype, "f4") else "f4")
    cached = 1 if rows > FEWEST_ROWS else _CACHED_BYTES // (rows * dtype.itemsize)
    spare_bytes = 2**26 + rows * (16 + features.width // 2)
    threads = min(workers.worth(5 * rows * len(columns)), max(1, spare_bytes // (20 * rows)))
    # Reading one column of a row-major matrix drags in a cache line, so take several where memory allows.
    by_rows = matrix is not None and abs(matrix.strides[0]) > abs(matrix.strides[1])
    affordable = (spare_bytes // (threads * rows) - 12) // dtype.itemsize
    block = max(cached, min(64 // dtype.itemsize, affordable) if by_rows else 1)

    def code_share(share: np.ndarray) -> None:
        gathered = np.empty((min(block, len(share)), rows), dtype)
        ordered = np.empty((min(cached, len(share)), rows), dtype)
        counts = np.empty(rows + 1, np.int32 if rows < 2**31 else np.int64)
        for first in range(0, len(share), block):
            members = share[first : first + block]
            if matrix is not None and by_rows:
                gather(read_only(matrix), members, 0, rows, gathered)
            elif matrix is None or len(members) == 1:
                for position, index in enumerate(members):
                    gathered[position] = features.column(index)
            else:
                gathered[: len(members)] = matrix.T[members]
            for start in range(0, len(members), cached):
                part = members[start : start + cached]
                values = gathered[start : start + len(part)]
                if fit and rows > FEWEST_ROWS:
                    fit_by_buckets(values[0], into.edges[part[0]])
                elif fit:
                    ordered[: len(part)] = values
                    ordered[: len(part)].sort()
                    _fit(ordered, part, counts, into.edges)
                _code(values, part, into.edges, into.codes, into.levels)

    workers.map(code_share, np.array_split(columns, min(threads, len(columns))), threads)


@kernel
def _fit(ordered: np.ndarray, columns: np.ndarray, counts: np.ndarray, edges: np.ndarray) -> None:
    """Overwrites each sorted row of `ordered` with its distinct values."""
    for position in range(len(columns)):
        values = ordered[position]
        present = len(values)
        while present and np.isnan(values[present - 1]):
            present -= 1
        if present == 0:
            continue
        last, run, previous = np.uintp(0), 0, values[0]
        for row in range(present):
            value = values[row]
            is_new = value != previous
            last += np.uintp(is_new)
            run = 1 if is_new else run + 1
            values[last], counts[last], previous = value, run, value
        distinct = np.intp(last) + 1
        starts = quantile_starts(counts[:distinct], edges.shape[1] + 1)
        for edge in range(len(starts)):
            edges[columns[position], edge] = values[starts[edge]]


@kernel
def _code(
    matrix: np.ndarray, columns: np.ndarray, edges: np.ndarray, codes: np.ndarray, levels: np.ndarray
) -> None:
    for position in range(len(columns)):
        column = columns[position]
        bins, missing = 1, False
        for edge in edges[column]:
            bins += edge == edge
        for top in range(0, matrix.shape[1], 2048):
            values, result = matrix[position, top : top + 2048], codes[column, top:]
            for row in range(len(values)):
                is_missing = values[row] != values[row]
                result[row] = bins if is_missing else 0
                missing |= is_missing
            for edge in edges[column, : bins - 1]:
                for row in range(len(values)):
                    result[row] += values[row] >= edge
        levels[column] = bins + missing
