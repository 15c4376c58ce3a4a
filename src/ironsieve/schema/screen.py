"""Show quickly that columns of numbers are no counters or identifiers, so that few need a closer look.

The counts here are lower bounds that add over chunks. A column that passes is one on which the rules in
`leaks` fail by more than `reach`, so screening never changes a decision.
"""

from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.compiled import helper, kernel, read_only

SMALL_STEP = 8
BLOCK = 16
"""Numbers that are handed out crowd into few blocks of this many whole numbers."""


class Screen(NamedTuple):
    """At least so many rows, in one column or as arrays for several."""

    present: Any = 0
    odd_steps: Any = 0
    """Rows that are not a whole number, a little above the row before."""
    stale: Any = 0
    """Rows that bring no new whole number."""
    blocks: Any = 0

    def merged(self, other: "Screen") -> "Screen":
        sums = (mine + theirs for mine, theirs in zip(self[:3], other, strict=False))
        return Screen(*sums, np.maximum(self.blocks, other.blocks))  # type: ignore[call-arg]

    def rules_out_counter(self, rows: int) -> Any:
        return self.odd_steps >= 0.41 * rows

    def rules_out_numbering(self, rows: int) -> Any:
        return (self.stale >= 0.18 * rows) | (self.blocks >= 0.33 * rows) | (rows < 175)

    def passes(self, rows: int) -> Any:
        return (self.present >= 0.26 * rows) & self.rules_out_counter(rows) & self.rules_out_numbering(rows)


def screen(matrix: Any, share: float = 1) -> Screen:
    """Count in each column of a NumPy or SciPy matrix. `share` of the rows may be enough."""
    rows = matrix.shape[0]
    if not isinstance(matrix, np.ndarray):
        entries = np.diff(matrix.indptr)
        counts = np.array([rows - entries, rows - 1 - 2 * entries, rows - 1 - entries, 0 * entries]).clip(0)
        doubtful = np.flatnonzero(~Screen(*counts).passes(rows))
        for batch in np.array_split(doubtful, 1 + rows * len(doubtful) // 2**22) if len(doubtful) else ():
            counts[:, batch] = screen(matrix[:, batch].toarray())
        return Screen(*counts)
    counts = np.zeros((4, matrix.shape[1]), np.int64)
    head = read_only(matrix[: int(share * rows) + 8])
    head = head.view(np.uint8) if head.dtype == bool else head
    if abs(head.strides[0]) > abs(head.strides[1]) and head.shape[1] > 1:
        _count_by_rows(np.ascontiguousarray(head), rows / 8, counts)
    else:
        _count_by_columns(head.T, rows / 8, counts)
    # Small whole numbers are few, so most rows that have one repeat it.
    counts[2] += (counts[3] - rows // 8 - 1).clip(0)
    counts[3] = 0
    doubtful = np.flatnonzero(~Screen(*counts).rules_out_numbering(rows))
    for batch in (
        np.array_split(doubtful, min(len(doubtful), 1 + rows * len(doubtful) // 2**20))
        if len(doubtful)
        else ()
    ):
        counts[2:, batch] = _count_sorted(np.sort(matrix.T[batch].astype(np.float64)))
    return Screen(*counts)


@helper
def _marks(value: float, before: float, small: float) -> tuple[bool, bool, bool, bool]:
    """Whether a value is present, an odd step, stale for sure, and otherwise small."""
    is_whole = value == np.floor(value)
    is_fresh = is_whole & (value != before)
    is_step = is_whole & (value > before) & (value <= before + SMALL_STEP)
    return value == value, not is_step, not is_fresh, is_fresh & (value >= 0) & (value < small)


@kernel
def _count_by_rows(matrix: np.ndarray, small: float, counts: np.ndarray) -> None:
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
def _count_by_columns(columns: np.ndarray, small: float, counts: np.ndarray) -> None:
    for column in range(len(columns)):
        values = np.ascontiguousarray(columns[column])
        own, before = values[1:], values[:-1]
        present = odd_steps = stale = are_small = 0
        for row in range(len(own)):
            a, b, c, d = _marks(np.float64(own[row]), np.float64(before[row]), small)
            present += a
            odd_steps += b
            stale += c
            are_small += d
        counts[0, column], counts[1, column], counts[2, column] = present, odd_steps, stale
        counts[3, column] = are_small


def _count_sorted(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Count the stale rows and the blocks of each sorted row of this matrix."""
    is_whole, blocks = (columns == np.floor(columns))[:, 1:], np.floor(columns / BLOCK)
    fresh = (is_whole & (columns[:, 1:] != columns[:, :-1])).sum(axis=1)
    return is_whole.shape[1] - fresh, (is_whole & (blocks[:, 1:] != blocks[:, :-1])).sum(axis=1)
