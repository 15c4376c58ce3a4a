"""Show quickly that columns of numbers are no counters or identifiers, so that few need a closer look.

The counts here are lower bounds that add over chunks. A column that passes is one on which the rules in
`leaks` fail by more than `reach`, so screening never changes a decision.
"""

from collections.abc import Iterator
from operator import add
from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.compiled import helper, kernel, read_only

SMALL_STEP = 8
BLOCK = 16
"""Numbers that are handed out crowd into few blocks of this many whole numbers."""
FEWEST_NUMBERED = 200
_EDGE = 16


class Screen(NamedTuple):
    """At least so many rows, in one column or as arrays for several."""

    present: Any = 0
    odd_steps: Any = 0
    """Rows that are not a whole number, a little above the row before."""
    stale: Any = 0
    """Rows that bring no new whole number."""

    def merged(self, other: "Screen") -> "Screen":
        return Screen._make(mine + theirs for mine, theirs in zip(self, other, strict=True))

    def rules_out_counter(self, rows: int) -> Any:
        return self.odd_steps >= 0.41 * rows

    def passes(self, rows: int, is_inner: Any) -> Any:
        rules_out_numbering = is_inner | (self.stale >= 0.18 * rows) | (rows < 0.87 * FEWEST_NUMBERED)
        return (self.present >= 0.26 * rows) & self.rules_out_counter(rows) & rules_out_numbering


def is_inner(position: Any, width: int) -> Any:
    """Whether a column stands far from both edges of the table, where no tool puts an identifier."""
    return (position >= _EDGE) & (position < width - _EDGE)


def screen(matrix: Any) -> Screen:
    """Count in each column of a NumPy or SciPy matrix."""
    rows = matrix.shape[0]
    if not isinstance(matrix, np.ndarray):
        entries = np.diff(matrix.indptr)
        counts = np.array([rows - entries, rows - 1 - 2 * entries, rows - 1 - entries]).clip(0)
        doubtful = np.flatnonzero(~Screen(*counts).passes(rows, False))
        for batch in np.array_split(doubtful, 1 + rows * len(doubtful) // 2**22) if len(doubtful) else ():
            counts[:, batch] = screen(matrix[:, batch].toarray())
        return Screen(*counts)
    matrix = matrix.view(np.uint8) if matrix.dtype == bool else matrix
    count = _count_by_rows if matrix.flags.c_contiguous and matrix.shape[1] > 1 else _count_by_columns
    counts = np.zeros((4, matrix.shape[1]), np.int64)
    for stretch in _stretches(matrix):
        count(stretch if count is _count_by_rows else stretch.T, rows // 8, counts)
        found = _as_screen(counts, rows)
        if Screen(*np.min(found, axis=1, initial=rows).tolist()).passes(rows, True):
            break
    return found


def _stretches(values: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the rows in stretches. Fractions pass on the first 45%, and whole numbers in random order on 85%."""
    start = 0
    for share in (0.45, 0.85, 1)[values.dtype.kind != "f" :]:
        end = int(share * len(values)) + 50
        yield read_only(values[start:end])
        start = end - 1  # The first row of a stretch is only compared with.


def _as_screen(counts: Any, rows: int) -> Screen:
    present, odd_steps, stale, are_small = counts
    # There are few small whole numbers, so most rows that have one repeat it.
    return Screen(present, odd_steps, stale + (are_small - rows // 8) * (are_small > rows // 8))


def doubtful_columns(matrix: Any) -> np.ndarray:
    """List the columns of a whole table, held as a NumPy or SciPy matrix, that need a closer look."""
    rows, width = matrix.shape
    if isinstance(matrix, np.ndarray):
        found = screen(matrix)
        if Screen(*np.min(found, axis=1).tolist()).passes(rows, False):
            return np.empty(0, int)
        passes = found.passes(rows, is_inner(np.arange(width), width))
        return _still_doubtful(matrix, found, np.flatnonzero(~passes))
    # A column that is nearly all zeros passes, and an empty one is zeros however few the rows are.
    columns = np.flatnonzero(np.diff(matrix.indptr) > max(0, (rows - 2) // 4))
    return columns[~screen(matrix[:, columns]).passes(rows, is_inner(columns, width))]


def _still_doubtful(matrix: np.ndarray, found: Screen, columns: np.ndarray) -> np.ndarray:
    """Sort the columns that the screen did not pass, and list those that do not pass then."""
    rows = len(matrix)
    if not len(columns) or rows * len(columns) > 2**22:
        return columns
    ordered = np.sort(matrix.T[columns].astype(np.float64))
    is_whole = (ordered == np.floor(ordered))[:, 1:]
    fresh, blocks = (
        (is_whole & (each[:, 1:] != each[:, :-1])).sum(axis=1)
        for each in (ordered, np.floor(ordered / BLOCK))
    )
    closer = Screen(found.present[columns], found.odd_steps[columns], rows - 1 - fresh)
    return columns[~closer.passes(rows, blocks >= 0.33 * rows)]


def screen_columns(columns: np.ndarray) -> Screen:
    """Count in each row of an array that has a row for each column."""
    counts = np.zeros((4, len(columns)), np.int64)
    _count_by_columns(read_only(columns.astype(np.float64, copy=False)), columns.shape[1] // 8, counts)
    return _as_screen(counts, columns.shape[1])


def screen_column(numbers: np.ndarray) -> Screen:
    """Count in one column of floats."""
    counts = [0, 0, 0, 0]
    for stretch in _stretches(numbers):
        counts = list(map(add, counts, _count_column(stretch, len(numbers) // 8)))
        if (found := _as_screen(counts, len(numbers))).passes(len(numbers), False):
            break
    return found


@helper
def _marks(value: float, before: float, small: int) -> tuple[bool, bool, bool, bool]:
    """Tell whether a value is present, an odd step, stale for sure, and otherwise small."""
    is_whole = value == np.floor(value)
    is_fresh = is_whole & (value != before)
    is_step = is_whole & (value > before) & (value <= before + SMALL_STEP)
    return value == value, not is_step, not is_fresh, is_fresh & (value >= 0) & (value < small)


@kernel
def _count_by_rows(matrix: np.ndarray, small: int, counts: np.ndarray) -> None:
    present, odd_steps, stale, are_small = counts[0], counts[1], counts[2], counts[3]
    for row in range(1, len(matrix)):
        own, before = matrix[row], matrix[row - 1]
        for column in range(len(own)):
            a, b, c, d = _marks(np.float64(own[column]), np.float64(before[column]), small)
            present[column] += a
            odd_steps[column] += b
            stale[column] += c
            are_small[column] += d


@kernel
def _count_by_columns(columns: np.ndarray, small: int, counts: np.ndarray) -> None:
    for column in range(len(columns)):
        for place, count in enumerate(_count_column(columns[column].astype(np.float64), small)):
            counts[place, column] += count


@kernel
def _count_column(values: np.ndarray, small: int) -> tuple[int, int, int, int]:
    own, before = values[1:], values[:-1]
    present = odd_steps = stale = are_small = 0
    for row in range(len(own)):
        a, b, c, d = _marks(own[row], before[row], small)
        present += a
        odd_steps += b
        stale += c
        are_small += d
    return present, odd_steps, stale, are_small
