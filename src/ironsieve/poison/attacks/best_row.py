"""Find the row whose addition lowers an attacker's loss most.

The loss depends on count tables. `slopes[g, f]` holds its slopes along H(f, s) and H(f, s, class), where s is the
column `givens[g]`, or no column for -1. The lines of that table start at `offsets[g]` in `counts`.
"""

import math

import numpy as np

from ironsieve.counting.compiled import helper, kernel

_MOST_SWEEPS = 4


@helper
def _rough_log(value: float) -> float:
    """Find the natural logarithm to within 0.004, from a float's exponent and a parabola through its mantissa."""
    bits = np.float64(value).view(np.int64)
    fraction = (bits & (2**52 - 1)) / 2**52
    return ((bits >> 52) - 1023 + fraction * (1.3466 - 0.3466 * fraction)) * math.log(2)


@helper
def _cost(in_cell: float, of_class: float, along_cell: float, along_class: float, weight: float) -> float:
    """Find what the loss gains from `weight` rows in a cell, up to a constant. Rare cells raise entropy most."""
    return -along_cell * _rough_log(in_cell + 0.4 * weight) - along_class * _rough_log(
        of_class + 0.4 * weight
    )


@kernel
def row_costs(
    counts: np.ndarray, starts: np.ndarray, givens: np.ndarray, offsets: np.ndarray, slopes: np.ndarray,
    heeded: np.ndarray, rows: np.ndarray, label: int, weight: float,
) -> np.ndarray:  # fmt: skip
    """Find what each of these rows of levels costs, in the tables that `heeded` flags."""
    costs = np.zeros(len(rows))
    for table in range(len(givens)):
        for column in range(rows.shape[1]):
            for row in range(len(rows) * heeded[table, column]):
                line = offsets[table] + (rows[row, givens[table]] if givens[table] >= 0 else 0)
                cell = starts[column] + rows[row, column]
                costs[row] += _cost(
                    counts[line, -1, cell], counts[line, label, cell], slopes[table, column, 0],
                    slopes[table, column, 1], weight,
                )  # fmt: skip
    return costs


@kernel
def improve_row(
    counts: np.ndarray, starts: np.ndarray, givens: np.ndarray, offsets: np.ndarray, slopes: np.ndarray,
    heeded: np.ndarray, row: np.ndarray, label: int, weight: float, allowed: np.ndarray, columns: np.ndarray,
) -> None:  # fmt: skip
    """Move each of the `columns` in turn to its cheapest allowed level, until none moves."""
    costs = np.empty(starts[-1])
    for _ in range(_MOST_SWEEPS):
        moved = has_given = False
        for own in columns:
            first, levels, is_given = starts[own], starts[own + 1] - starts[own], False
            for level in range(levels):
                costs[level] = 0.0
            for table in range(len(givens)):
                is_own = givens[table] == own
                is_given |= is_own
                line = offsets[table] + (0 if is_own or givens[table] < 0 else row[givens[table]])
                # In its own table a column chooses the line, and in the others a cell of the line.
                for column in range(0 if is_own else own, len(row) if is_own else own + 1):
                    if heeded[table, column]:
                        cell = starts[column] + is_own * row[column]
                        along_cell, along_class = slopes[table, column, 0], slopes[table, column, 1]
                        for level in range(levels):
                            down, across = (
                                np.uintp(line + is_own * level),
                                np.uintp(cell + (not is_own) * level),
                            )
                            costs[level] += _cost(
                                counts[down, -1, across],
                                counts[down, label, across],
                                along_cell,
                                along_class,
                                weight,
                            )
            best, least = row[own], np.inf
            for level in range(levels):
                if allowed[first + level] and costs[level] < least:
                    best, least = level, costs[level]
            moved |= best != row[own]
            has_given |= is_given
            row[own] = best
        # Columns interact only through the given ones.
        if not (moved and has_given):
            return
