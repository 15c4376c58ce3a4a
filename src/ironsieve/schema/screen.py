"""Show quickly that columns of numbers are no counters or serial numbers, so that few need a closer look.

The counts here are lower bounds that add over chunks. Where one is high enough, its rule in `leaks` fails by
more than `reach`, so screening never changes a decision.
"""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from ironsieve.counting.compiled import helper, kernel, read_only
from ironsieve.parallel.threads import Workers

SMALL_STEP = 8
BLOCK = 16
"""Numbers that are handed out crowd into few blocks of this many whole numbers."""
FEWEST_NUMBERED = 200
_EDGE = 16


def screen(matrix: np.ndarray, jobs: int | None = 1) -> np.ndarray:
    """Count two sorts of row in each column, or at least enough of them to pass.

    An odd step is any number but a whole one a little above the row before. A stale row brings no new whole number.
    """
    matrix = read_only(matrix.view(np.uint8) if matrix.dtype == bool else matrix)
    (rows, width), small = matrix.shape, len(matrix) // 8
    count, cells = (_by_rows, matrix) if matrix.flags.c_contiguous and width > 1 else (_by_columns, matrix.T)

    def counted(first: int, start: int, stop: int) -> np.ndarray:
        count(cells, first + start, first + stop, small, found := np.zeros((2, width), np.int64))
        return found

    counts = np.array([[0], [-small]])  # Small whole numbers count as stale, but so many of them can be new.
    with Workers(jobs) as workers:
        for first, last in pairwise([1, min(rows, int(0.45 * rows) + 50), rows]):  # Fractions pass half-way.
            counts = sum(
                workers.split(partial(counted, first), last - first, (last - first) * width / 4), counts
            )
            if not is_doubtful(counts[0], counts[1], rows, True).any():
                break
    return counts


def is_doubtful(odd_steps: Any, stale: Any, rows: int, may_be_numbered: Any) -> Any:
    """Tell from what `screen` counted whether columns need a closer look."""
    return (odd_steps < 0.41 * rows) | ((stale < 0.18 * rows) & may_be_numbered)


def may_be_numbered(position: Any, width: int, rows: int) -> Any:
    """Tell whether a column could be taken for serial numbers, which no tool puts far from a table's edges."""
    return ((position < _EDGE) | (position >= width - _EDGE)) & (rows >= 0.87 * FEWEST_NUMBERED)


def doubtful_columns(matrix: Any, table_rows: int, jobs: int | None = 1) -> list[int]:
    """List the columns that need a closer look in a NumPy or SciPy matrix, which holds some of a table's rows."""
    (rows, width), is_sparse = matrix.shape, not isinstance(matrix, np.ndarray)
    # A column that is mostly zeros passes, and an empty one is zeros however few the rows are.
    columns = (
        np.flatnonzero(np.diff(matrix.indptr) > max(0, (rows - 2) // 4)) if is_sparse else np.arange(width)
    )
    odd_steps, stale = screen(matrix := matrix[:, columns].toarray() if is_sparse else matrix, jobs)
    is_open = may_be_numbered(columns, width, table_rows) & is_doubtful(odd_steps, stale, rows, True)
    if rows == table_rows and is_open.any():
        # Sorting shows in one call what a closer look would: that whole numbers repeat, or lie far apart.
        ordered = np.sort(matrix[:, is_open], axis=0).astype(float)
        is_whole = ordered[1:] == np.floor(ordered[1:])
        fresh, blocks = (
            (is_whole & (each[1:] != each[:-1])).sum(axis=0) for each in (ordered, np.floor(ordered / BLOCK))
        )
        is_open[is_open] = (fresh + 1 > 0.82 * rows) & (blocks < 0.33 * rows)
    return columns[is_doubtful(odd_steps, stale, rows, is_open)].tolist()


@helper
def _marks(value: float, before: float, small: int) -> tuple[bool, bool]:
    """Tell whether a value is an odd step, and whether it is stale or small."""
    is_whole = value == np.floor(value)
    is_step = is_whole & (value > before) & (value <= before + SMALL_STEP)
    return (value == value) & (not is_step), (not is_whole) | (value == before) | (
        (value >= 0) & (value < small)
    )


@kernel
def _by_rows(matrix: np.ndarray, start: int, end: int, small: int, counts: np.ndarray) -> None:
    odd_steps, stale = counts[0], counts[1]
    for row in range(start, end):
        own, before = matrix[row], matrix[row - 1]
        for column in range(len(own)):
            is_odd, is_stale = _marks(np.float64(own[column]), np.float64(before[column]), small)
            odd_steps[column] += is_odd
            stale[column] += is_stale


@kernel
def _by_columns(columns: np.ndarray, start: int, end: int, small: int, counts: np.ndarray) -> None:
    for column in range(len(columns)):
        own, before = columns[column][start:end], columns[column][start - 1 : end]
        odd_steps, stale = counts[0, column], counts[1, column]
        for row in range(len(own)):
            is_odd, is_stale = _marks(np.float64(own[row]), np.float64(before[row]), small)
            odd_steps, stale = odd_steps + is_odd, stale + is_stale
        counts[0, column], counts[1, column] = odd_steps, stale
