"""The fast way through binning: many plain numeric columns at once, by quantiles or by given edges."""

from dataclasses import dataclass

import numpy as np

from ironsieve.counting.codes import gather
from ironsieve.counting.compiled import kernel, read_only
from ironsieve.parallel.threads import Workers, spans
from ironsieve.table.binning.buckets import SAMPLE, Buckets, centres_and_scales
from ironsieve.table.binning.cuts import find_starts
from ironsieve.table.features import Features

_CACHED_CELLS = 2**16
_FEWEST_ROWS, _FEWEST_CELLS = 500, 2**15  # For buckets. Fewer are sorted as fast.
# Reading one column of a row-major matrix drags in a cache line, so several are taken where memory allows.
_KEYED, _GATHERED = 64, 16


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
    rows = features.rows
    spare = 2**26 // rows + 16 + features.width // 2  # Bytes for each row.
    threads = min(workers.worth(3 * rows * len(columns)), max(1, spare // 24))
    into.levels[columns] = 0  # Until a column is coded.

    def code_share(share: np.ndarray) -> None:
        if fit and _FEWEST_ROWS <= rows < 2**31:
            _by_buckets(features, share, into, spare // threads)
        _by_sorting(features, share[into.levels[share] == 0], into, fit, spare // threads)

    workers.map(code_share, [columns[slice(*span)] for span in spans(len(columns), threads)], threads)


def _by_buckets(features: Features, columns: np.ndarray, into: NumberBins, spare: int) -> None:
    rows, matrix, sampled = features.rows, features.matrix, slice(None, None, features.rows // SAMPLE + 1)
    frames = centres_and_scales(
        np.array([features.columns[column][sampled] for column in columns.tolist()], float)
        if matrix is None
        else matrix[sampled].T[columns]
    )
    is_spread = frames[:, 1] > 0
    if rows * np.count_nonzero(is_spread) < _FEWEST_CELLS:
        return
    columns, frames = columns[is_spread], frames[is_spread]
    in_place = matrix is not None and matrix.dtype in (np.float32, np.float64) and matrix.flags.aligned
    block = _block(features, min(_KEYED, spare // 2) if in_place else min(_GATHERED, spare // 10))
    buckets = Buckets(block, rows, into.edges.shape[1] + 1)
    room = np.empty((0 if in_place else block, rows))
    for first in range(0, len(columns), block):
        part = columns[first : first + block]
        if matrix is not None and in_place:
            values, lines = matrix.T, part
        else:
            values, lines = _as_rows(features, part, room), np.arange(len(part))
        buckets.code(values, lines, frames[first : first + block], part, into.edges, into.codes, into.levels)


def _by_sorting(features: Features, columns: np.ndarray, into: NumberBins, fit: bool, spare: int) -> None:
    rows, block = features.rows, _block(features, min(_GATHERED, spare // 8 - 2))
    room, together = np.empty((min(block, len(columns)), rows)), max(1, _CACHED_CELLS // rows)
    ordered, counts = np.empty((min(together, len(columns)), rows)), np.empty(rows, np.int64)
    starts = np.empty(into.edges.shape[1] + 1, np.int64)
    for first in range(0, len(columns), block):
        members = columns[first : first + block]
        gathered = read_only(_as_rows(features, members, room))
        for start in range(0, len(members), together):
            values, part = gathered[start : start + together], members[start : start + together]
            if fit:
                ordered[: len(part)] = values
                ordered[: len(part)].sort()
                _fit(ordered, part, counts, starts, into.edges)
            _code(values, part, into.edges, into.codes, into.levels)


def _is_by_rows(matrix: np.ndarray | None) -> bool:
    return matrix is not None and abs(matrix.strides[0]) > abs(matrix.strides[1])


def _block(features: Features, if_by_rows: int) -> int:
    """How many columns to take at a time."""
    return max(1, _CACHED_CELLS // features.rows, if_by_rows * _is_by_rows(features.matrix))


def _as_rows(features: Features, columns: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Return these columns as the contiguous rows of a matrix of floats, which is in `room` if they must be copied."""
    matrix, room = features.matrix, room[: len(columns)]
    if matrix is None and len(columns) > 1:
        for position, index in enumerate(columns.tolist()):
            room[position] = features.column(index)
    elif matrix is not None and _is_by_rows(matrix) and matrix.size > _CACHED_CELLS:
        gather(read_only(matrix), columns, 0, len(matrix), room)
    else:
        wanted = slice(columns[0], columns[-1] + 1) if columns[-1] - columns[0] < len(columns) else columns
        rows = np.asarray(features.column(columns[0]))[None] if matrix is None else matrix.T[wanted]
        if rows.dtype == room.dtype and rows.flags.c_contiguous and rows.flags.aligned:
            return rows
        room[:] = rows
    return room


@kernel
def _fit(
    ordered: np.ndarray, columns: np.ndarray, counts: np.ndarray, starts: np.ndarray, edges: np.ndarray
) -> None:
    """Find the edges from each column's sorted values, which are overwritten with its distinct ones."""
    rows, cuts, had_ties = ordered.shape[1], 0, True
    for position in range(len(columns)):
        values, rises = ordered[position], 1
        for row in range(rows - 1):
            rises += values[row] < values[np.uintp(row + 1)]
        has_ties = rises < rows
        if has_ties or had_ties:  # All columns without ties are cut at the same ranks.
            distinct = first = 0
            for row in range(rows):
                if row + 1 == rows or values[row] != values[np.uintp(row + 1)]:
                    values[np.uintp(distinct)], counts[np.uintp(distinct)] = values[row], row + 1 - first
                    distinct, first = distinct + (values[row] == values[row]), row + 1
            cuts, had_ties = find_starts(counts[:distinct], len(starts), starts), has_ties
        for edge in range(cuts):
            edges[columns[position], edge] = values[starts[edge]]


@kernel
def _code(
    matrix: np.ndarray, columns: np.ndarray, edges: np.ndarray, codes: np.ndarray, levels: np.ndarray
) -> None:
    rows = matrix.shape[1]
    for position in range(len(columns)):
        column, bins, missing = np.uintp(columns[position]), 1, False
        while bins <= edges.shape[1] and edges[column, bins - 1] == edges[column, bins - 1]:
            bins += 1
        for top in range(0, rows, 2048):
            values, result = matrix[position, top : top + 2048], codes[column, top:]
            for row in range(len(values)):
                is_missing = values[row] != values[row]
                result[row] = bins if is_missing else 0
                missing |= is_missing
            for cut in range(bins - 1):
                edge = edges[column, cut]
                for row in range(len(values)):
                    result[row] += values[row] >= edge
        levels[column] = bins + missing
