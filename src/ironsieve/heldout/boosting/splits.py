"""Histograms of residuals, and the best way to split one in two.

A row's *slopes* are its curvature, then its residual for each output, padded to whole quads. A histogram holds
the sum of the slopes at each level of each column. `starts` says where each column begins in it, and where it ends.
"""

import numpy as np

from ironsieve.counting.compiled import helper
from ironsieve.heldout.boosting.quads import (
    QUAD,
    Quad,
    add,
    lane,
    load,
    multiply,
    single,
    store,
    subtract,
    zeros,
)

NOTHING = single(0)
PENALTY = single(1)
"""The L2 penalty on a leaf's value."""

# Subtracting histograms leaves rounding errors, so a level or a side with less curvature counts as empty.
_EMPTY = single(1e-5)
_LEAST_CURVATURE = single(0.01)


@helper
def fill_histogram(
    codes: np.ndarray, starts: np.ndarray, slopes: np.ndarray, rows: np.ndarray, histogram: np.ndarray
) -> None:
    width, lanes = codes.shape[1], slopes.shape[1]
    for place in range(starts[width] * lanes):
        histogram[place] = 0
    paired = len(rows) // 2 * 2 if lanes == QUAD else 0
    for position in range(0, paired, 2):  # Two rows share the work of the loop.
        one, other = rows[np.uintp(position)], rows[np.uintp(position + 1)]
        slope, other_slope = load(slopes, one * QUAD), load(slopes, other * QUAD)
        for column in range(width):
            place = (starts[column] + codes[one, column]) * QUAD
            other_place = (starts[column] + codes[other, column]) * QUAD
            store(histogram, place, add(load(histogram, place), slope))
            store(histogram, other_place, add(load(histogram, other_place), other_slope))
    for row in rows[paired:]:
        for column in range(width):
            origin = (starts[column] + codes[row, column]) * lanes
            for first in range(0, lanes, QUAD):
                slope = load(slopes, row * lanes + first)
                store(histogram, origin + first, add(load(histogram, origin + first), slope))


@helper
def sum_levels(histogram: np.ndarray, levels: int, total: np.ndarray) -> None:
    lanes = len(total)
    for first in range(0, lanes, QUAD):
        running = zeros()
        for level in range(levels):
            running = add(running, load(histogram, level * lanes + first))
        store(total, first, running)


@helper
def worth(total: np.ndarray) -> float:
    """Twice the loss that one Newton step on these rows saves."""
    squares = NOTHING
    for output in range(1, len(total)):
        squares += total[output] * total[output]
    return squares / (total[0] + PENALTY)


@helper
def _add_to_left(histogram: np.ndarray, place: int, total: np.ndarray, left: np.ndarray) -> float:
    """Move one level to the left side, and return the worth of both sides."""
    own = add(load(left, 0), load(histogram, place))
    rest = subtract(load(total, 0), own)
    store(left, 0, own)
    own_squares, rest_squares = zeros(), zeros()
    for first in range(QUAD, len(total), QUAD):
        more = add(load(left, first), load(histogram, place + first))
        store(left, first, more)
        other = subtract(load(total, first), more)
        own_squares = add(own_squares, multiply(more, more))
        rest_squares = add(rest_squares, multiply(other, other))
    if min(lane(own, 0), lane(rest, 0)) < _LEAST_CURVATURE:
        return NOTHING
    return _side(own, own_squares) + _side(rest, rest_squares)


@helper
def _side(head: Quad, squares: Quad) -> float:
    both = add(squares, multiply(head, head))
    return (lane(squares, 0) + lane(both, 1) + (lane(both, 2) + lane(both, 3))) / (lane(head, 0) + PENALTY)


@helper
def _best_threshold(
    histogram: np.ndarray, start: int, levels: int, outputs: int, total: np.ndarray, left: np.ndarray
) -> tuple[float, int]:
    """The most that two sides are worth, and the last level of the left one."""
    best, cut, lanes = NOTHING, 0, len(total)
    if outputs == 1:
        whole, own = load(total, 0), zeros()
        for level in range(levels - 1):
            own = add(own, load(histogram, (start + level) * QUAD))
            rest = subtract(whole, own)
            a, b = lane(own, 0) + PENALTY, lane(rest, 0) + PENALTY
            value = (lane(own, 1) * lane(own, 1) * b + lane(rest, 1) * lane(rest, 1) * a) / (a * b)
            cut = level if value > best else cut
            best = value if value > best else best
        return best, cut
    for output in range(lanes):
        left[output] = 0
    for level in range(levels - 1):
        place = (start + level) * lanes
        if histogram[place] > _EMPTY:
            value = _add_to_left(histogram, place, total, left)
            if value > best:
                best, cut = value, level
    return best, cut


@helper
def is_above(histogram: np.ndarray, place: int, output: int, total: np.ndarray) -> bool:
    """Whether a level's mean residual is above that of all levels."""
    return (
        histogram[place] > _EMPTY and histogram[place + output] * total[0] > total[output] * histogram[place]
    )


@helper
def _best_grouping(
    histogram: np.ndarray, start: int, levels: int, outputs: int, total: np.ndarray, left: np.ndarray
) -> tuple[float, int]:
    """Split categories by `is_above`, for the output in which they differ most. Return the worth and that output."""
    lanes, widest, chosen = len(total), NOTHING, 1
    for output in range(1, outputs + 1 if outputs > 1 else 1):
        spread, mean = NOTHING, total[output] / (total[0] + PENALTY)
        for level in range(start, start + levels):
            curvature = histogram[level * lanes]
            excess = histogram[level * lanes + output] - mean * curvature
            spread += excess * excess / (curvature + PENALTY)
        if spread > widest:
            widest, chosen = spread, output
    for output in range(lanes):
        left[output] = 0
    value = NOTHING
    for level in range(start, start + levels):
        if is_above(histogram, level * lanes, chosen, total):
            value = _add_to_left(histogram, level * lanes, total, left)
    return value, chosen


@helper
def best_split(
    histogram: np.ndarray,
    starts: np.ndarray,
    named: np.ndarray,
    column: int,
    outputs: int,
    total: np.ndarray,
    left: np.ndarray,
) -> tuple[float, int]:
    """The worth and the rule of a column's best split. `left` is scratch space."""
    start, levels = starts[column], starts[column + 1] - starts[column]
    if named[column]:
        return _best_grouping(histogram, start, levels, outputs, total, left)
    return _best_threshold(histogram, start, levels, outputs, total, left)
