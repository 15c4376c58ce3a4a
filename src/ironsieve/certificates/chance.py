"""Bounds on the correction for chance, times the rows and in bits, over every poison within a budget.

The correction of G(class | block, f) sums, over the levels of f and the blocks, what `excess` gives the block's
classes less what it gives the whole block. `excess` is a rising curve less a small falling one, both concave. With
either in its place that sum grows with every count, so the least and the most counts bound it.
"""

import math
from typing import NamedTuple

import numpy as np

from ironsieve.certificates.atoms import Budget
from ironsieve.counting.compiled import helper, kernel
from ironsieve.info.chance import excess
from ironsieve.info.sums import n_log_n

TURN = 2.170537324964124
"""`excess` is concave up to this mean, and convex beyond."""
STEEPEST_FALL = 0.01944887760084245
_AT_TURN = 0.5676341616581729 + STEEPEST_FALL * TURN
_LARGEST_ODDS = 1e15
_FEW_NEW = 100


class Margins(NamedTuple):
    """What each cell of a table holds of the present rows, for certain and at most."""

    least: np.ndarray
    most: np.ndarray
    new_blocks: float
    """How many more levels of a column, or lines of a table, added rows can open."""
    new_classes: float = 0.0
    most_levels: float = math.inf
    """How many of a column's cells can hold rows at once."""


@helper
def rising(mean: float) -> float:
    return excess(mean) + STEEPEST_FALL * mean if mean < TURN else _AT_TURN


@helper
def falling(mean: float) -> float:
    return STEEPEST_FALL * mean if mean < TURN else _AT_TURN - excess(mean)


@helper
def _in_block(size: float, odds: float, rises: bool) -> float:
    if size <= 0:
        return 0.0
    mean = max(1.0, size) * odds
    return min(1.0, size) * (rising(mean) if rises else falling(mean))


@helper
def _of_level(
    share: float, table: np.ndarray, change: float, new_blocks: float, new_classes: float, rises: bool
) -> float:
    """The sum for a level with this share of the rows, once every cell, new ones too, has changed by so much."""
    if share <= 0:
        return 0.0
    odds = share / (1 - share) if share < 1 else _LARGEST_ODDS
    in_empty = _in_block(change, odds, rises)
    classes = table.shape[1] + new_classes
    nats = new_blocks * (classes * in_empty - _in_block(classes * change, odds, rises))
    for block in range(len(table)):
        size = new_classes * change
        nats += new_classes * in_empty
        for count in table[block]:
            size += max(0.0, count + change)
            nats += _in_block(count + change, odds, rises) if count else in_empty
        nats -= _in_block(size, odds, rises)
    return nats


@kernel
def _unexplained(table: np.ndarray) -> float:
    """G(class | block), in nats."""
    bits = 0.0
    for block in range(len(table)):
        bits += n_log_n(table[block].sum())
        for count in table[block]:
            bits -= n_log_n(count)
    return bits * math.log(2)


@kernel
def _largest_sum(of_levels: np.ndarray, f: Margins) -> float:
    """Add up the levels that give most, as many as can exist at once, and the last entry for each new level."""
    at_once = int(min(f.most_levels, len(of_levels) - 1))
    return np.sort(of_levels[:-1])[::-1][:at_once].sum() + min(f.new_blocks, 1e100) * of_levels[-1]


@kernel
def correction(
    f: Margins, table: Margins, rows: float, budget: Budget, entropy: float
) -> tuple[float, float]:
    """Bound the correction for a column f and a table of blocks by classes. H(f) is at most `entropy` bits."""
    added, removed = budget.added, budget.removed
    fewest, most = max(rows - removed, 1e-9), rows + added
    few_cells = added > 0 and f.new_blocks + table.new_blocks + table.new_classes < _FEW_NEW
    least_rise = least_fall = 0.0
    # For each level, and last for a new one: the falling sum at most, and the rising sum with the present rows
    # alone, with all added rows in the level, and with them in each cell as well.
    tops = np.zeros((4, len(f.least) + 1))
    for level in range(len(f.least) + (f.new_blocks > 0)):
        is_new = level == len(f.least)
        low = 0.0 if is_new else max(0.0, f.least[level, 0] - removed) / most
        high = 0.0 if is_new else min(1.0, f.most[level, 0] / fewest)
        filled = min(1.0, high + added / fewest)
        least_rise += (1 - filled) * _of_level(low, table.least, -removed, 0.0, 0.0, True)
        least_fall += (1 - filled) * _of_level(low, table.least, -removed, 0.0, 0.0, False)
        tops[0, level] = 0.0 if is_new else _of_level(filled, table.most, 0.0, 0.0, 0.0, False)
        tops[1, level] = _of_level(high, table.most, 0.0, 0.0, 0.0, True)
        tops[2, level] = _of_level(filled, table.most, 0.0, 0.0, 0.0, True)
        if few_cells:
            tops[3, level] = _of_level(filled, table.most, added, table.new_blocks, table.new_classes, True)
        tops[:, level] *= 1 - low
    most_fall, as_it_is, levels_filled, cells_filled = [_largest_sum(each, f) for each in tops]
    # Otherwise each added row pays the steepest slope: along its level, and along its block and class.
    most_rise = min(levels_filled, as_it_is + added * _unexplained(table.most) / fewest)
    most_rise += added * (entropy * math.log(2) + STEEPEST_FALL)
    most_rise = min(most_rise, cells_filled) if few_cells else most_rise
    most_fall += added * STEEPEST_FALL * (1 + (f.new_blocks > 0) * table.most.sum() / fewest)
    return (least_rise - most_fall) / math.log(2), (most_rise - least_fall) / math.log(2)
