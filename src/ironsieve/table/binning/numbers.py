"""The fast way through binning: many plain numeric columns at once, by quantiles or by given edges."""

from dataclasses import dataclass

import numpy as np

from ironsieve.counting.codes import gather
from ironsieve.counting.compiled import kernel, read_only
from ironsieve.parallel.threads import Workers, spans
from ironsieve.table.binning.buckets import Buckets
from ironsieve.table.features import Features

_CACHED_BYTES = 2**19
_GATHERED = 16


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
    together = max(1, _CACHED_BYTES // (8 * rows + 2**11))
    spare_bytes = 2**26 + rows * (16 + features.width // 2)
    threads = min(workers.worth(5 * rows * len(columns)), max(1, spare_bytes // (20 * rows)))
    # Reading one column of a row-major matrix drags in a cache line, so take several where memory allows.
    by_rows = matrix is not None and abs(matrix.strides[0]) > abs(matrix.strides[1])
    affordable = (spare_bytes // (threads * rows) - 12) // 8
    block = max(together, min(_GATHERED, affordable) if by_rows else 1)

    def code_share(share: np.ndarray) -> None:
        gathered = np.empty((min(block, len(share)), rows))
        buckets = Buckets.of(min(together, len(share)), rows, into.edges.shape[1] + 1)
        for first in range(0, len(share), block):
            members = share[first : first + block]
            values = read_only(_as_rows(features, members, by_rows, gathered[: len(members)]))
            for start in range(0, len(members), together):
                part = slice(start, start + together)
                code = buckets.fit_and_code if fit else _code
                code(values[part], members[part], into.edges, into.codes, into.levels)

    workers.map(code_share, [columns[slice(*span)] for span in spans(len(columns), threads)], threads)


def _as_rows(features: Features, columns: np.ndarray, by_rows: bool, room: np.ndarray) -> np.ndarray:
    """Return these columns as the contiguous rows of a matrix of floats, which is `room` if they must be copied."""
    matrix = features.matrix
    if matrix is None:
        for position, index in enumerate(columns.tolist()):
            room[position] = features.column(index)
    elif by_rows:
        gather(read_only(matrix), columns, 0, len(matrix), room)
    else:
        is_adjacent = columns[-1] - columns[0] == len(columns) - 1
        rows = matrix.T[columns[0] : columns[-1] + 1] if is_adjacent else matrix.T[columns]
        if rows.dtype == room.dtype and rows.flags.c_contiguous and rows.flags.aligned:
            return rows
        room[:] = rows
    return room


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
