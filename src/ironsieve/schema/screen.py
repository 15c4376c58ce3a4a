"""Show quickly that columns of numbers are no counters or identifiers, so that few need a closer look.

The counts here are lower bounds that add over chunks. A column that passes is one on which the rules in
`leaks` fail by more than `reach`, so screening never changes a decision.
"""

from typing import Any

import numpy as np

from ironsieve.counting.compiled import helper, kernel, read_only

SMALL_STEP = 8
BLOCK = 16
"""Numbers that are handed out crowd into few blocks of this many whole numbers."""
FEWEST_NUMBERED = 200
_EDGE = 16
_FEW_CELLS = 2**14


def screen(matrix: np.ndarray) -> np.ndarray:
    """Count three sorts of row in each column, or at least enough of them to pass.

    They are the rows with a number, the odd steps, which are not a whole number a little above the row before,
    and the stale rows, which bring no new whole number.
    """
    matrix = read_only(matrix.view(np.uint8) if matrix.dtype == bool else matrix)
    (rows, width), small = matrix.shape, len(matrix) // 8
    count, cells = (_by_rows, matrix) if matrix.flags.c_contiguous and width > 1 else (_by_columns, matrix.T)
    counts = np.zeros((4, width), np.int64)
    early = rows if matrix.size < _FEW_CELLS else min(rows, int(0.45 * rows) + 50)  # Fractions pass by then.
    count(cells, 1, early, small, counts)
    if early < rows and not passes(counts[:3], rows, True).all():
        count(cells, early, rows, small, counts)
    counts[2] += np.maximum(counts[3] - small, 0)  # There are few small whole numbers, so the others repeat.
    return counts[:3]


def passes(counts: Any, rows: int, may_be_numbered: Any) -> Any:
    """Tell from what `screen` counted whether columns need no closer look."""
    present, odd_steps, stale = counts
    is_no_counter = (present >= 0.26 * rows) & rules_out_counter(odd_steps, rows)
    return is_no_counter & (stale >= 0.18 * rows * may_be_numbered)


def rules_out_counter(odd_steps: Any, rows: int) -> Any:
    return odd_steps >= 0.41 * rows


def may_be_numbered(position: Any, width: int, rows: int) -> Any:
    """Tell whether a column could be taken for serial numbers, which no tool puts far from a table's edges."""
    return ((position < _EDGE) | (position >= width - _EDGE)) & (rows >= 0.87 * FEWEST_NUMBERED)


def doubtful_columns(matrix: Any, table_rows: int) -> list[int]:
    """List the columns that do not pass in a NumPy or SciPy matrix, which holds some of a table's rows."""
    rows, width = matrix.shape
    if isinstance(matrix, np.ndarray):
        columns = np.arange(width)
    else:  # A column that is mostly zeros passes, and an empty one is zeros however few the rows are.
        columns = np.flatnonzero(np.diff(matrix.indptr) > max(0, (rows - 2) // 4))
        matrix = matrix[:, columns].toarray()
    counts = screen(matrix)
    if passes(counts.min(axis=1, initial=rows).tolist(), rows, True):
        return []
    is_open = may_be_numbered(columns, width, table_rows) & ~passes(counts, rows, True)
    if rows == table_rows and is_open.any():
        # Sorting shows in one call what a closer look would: that whole numbers repeat, or lie far apart.
        ordered = np.sort(matrix[:, is_open], axis=0).astype(float)
        is_whole = ordered[1:] == np.floor(ordered[1:])
        fresh, blocks = (
            (is_whole & (each[1:] != each[:-1])).sum(axis=0) for each in (ordered, np.floor(ordered / BLOCK))
        )
        is_open[is_open] = (fresh + 1 > 0.82 * rows) & (blocks < 0.33 * rows)
    return columns[~passes(counts, rows, is_open)].tolist()


@helper
def _marks(value: float, before: float, small: int) -> tuple[bool, bool, bool, bool]:
    """Tell whether a value is present, an odd step, stale for sure, and otherwise small."""
    is_whole = value == np.floor(value)
    is_fresh = is_whole & (value != before)
    is_step = is_whole & (value > before) & (value <= before + SMALL_STEP)
    return value == value, not is_step, not is_fresh, is_fresh & (value >= 0) & (value < small)


@kernel
def _by_rows(matrix: np.ndarray, start: int, end: int, small: int, counts: np.ndarray) -> None:
    present, odd_steps, stale, are_small = counts[0], counts[1], counts[2], counts[3]
    for row in range(start, end):
        own, before = matrix[row], matrix[row - 1]
        for column in range(len(own)):
            a, b, c, d = _marks(np.float64(own[column]), np.float64(before[column]), small)
            present[column] += a
            odd_steps[column] += b
            stale[column] += c
            are_small[column] += d


@kernel
def _by_columns(columns: np.ndarray, start: int, end: int, small: int, counts: np.ndarray) -> None:
    for column in range(len(columns)):
        own, before = columns[column][start:end], columns[column][start - 1 : end]
        sums = (0, 0, 0, 0)
        for row in range(len(own)):
            a, b, c, d = _marks(np.float64(own[row]), np.float64(before[row]), small)
            sums = (sums[0] + a, sums[1] + b, sums[2] + c, sums[3] + d)
        for place in range(4):
            counts[place, column] += sums[place]
