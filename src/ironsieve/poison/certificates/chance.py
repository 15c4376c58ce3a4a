"""Bounds on the correction for chance, times the rows and in bits, over every poison within a budget.

The correction of G(class | block, f) sums, over the levels of f and the blocks, what `excess` gives the block's
classes less what it gives the whole block. `excess` is a rising curve less a small falling one, both concave. With
either in its place that sum grows with every count, so the least and the most counts bound it.
"""

import math
from typing import NamedTuple

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.info.chance import excess
from ironsieve.info.sums import n_log_n_of
from ironsieve.poison.certificates.atoms import Dose

TURN = 2.170537324964124
"""`excess` is concave up to this mean, and convex beyond."""
STEEPEST_FALL = 0.01944887760084245
_AT_TURN = 0.5676341616581729 + STEEPEST_FALL * TURN
_LARGEST_ODDS = 1e15
_FEW_NEW = 100
_LN_2 = math.log(2)


class Levels(NamedTuple):
    """The cells of every column in turn, and after each column's one for a new level."""

    sizes: np.ndarray
    """The distinct pairs of what a cell holds of the present rows for certain and at most, as two rows."""
    of_cell: np.ndarray
    starts: np.ndarray
    new: np.ndarray
    """For each column, how many levels added rows can open."""

    @staticmethod
    def of(least: np.ndarray, most: np.ndarray, cells: np.ndarray, new: np.ndarray) -> "Levels":
        sizes, of_cell = np.unique(np.insert(least + 1j * most, cells.cumsum(), 0), return_inverse=True)
        return Levels(np.array([sizes.real, sizes.imag]), of_cell, np.append(0, (cells + 1).cumsum()), new)

    def sums(self, of_sizes: np.ndarray, with_new: bool) -> np.ndarray:
        """For each column, add up a value of each of its cells and, if asked, of each new level."""
        times = np.ones(len(self.of_cell))
        times[self.starts[1:] - 1] = self.new.clip(max=1e100) * with_new
        return np.add.reduceat(of_sizes[..., self.of_cell] * times, self.starts[:-1], axis=-1)


class BlockCounts(NamedTuple):
    """What a table of blocks by classes holds of the present rows, for certain and at most."""

    least: np.ndarray
    most: np.ndarray
    new_blocks: float
    new_classes: float


class Correction(NamedTuple):
    """The correction of each column lies between `low` and ceiling + added * rise."""

    low: np.ndarray
    ceiling: np.ndarray
    rise: np.ndarray
    steepest: np.ndarray
    """The most that it grows by for a row in a block or class that the table left out."""


@helper
def rising(mean: float) -> float:
    return excess(min(mean, TURN)) + STEEPEST_FALL * min(mean, TURN)


@helper
def falling(mean: float) -> float:
    return STEEPEST_FALL * mean if mean < TURN else _AT_TURN - excess(mean)


@kernel
def _of_levels(shares: np.ndarray, sizes: np.ndarray, times: np.ndarray, rises: bool) -> np.ndarray:
    """For a level with each share of the rows, add up one curve over blocks of these sizes, each so many times."""
    nats = np.zeros(len(shares))
    for level in range(len(shares)):
        odds = shares[level] / (1 - shares[level]) if shares[level] < 1 else _LARGEST_ODDS
        for block in range(len(sizes)):
            mean = max(1.0, sizes[block]) * odds
            nats[level] += times[block] * min(1.0, sizes[block]) * (rising(mean) if rises else falling(mean))
    return nats


def _terms(
    table: np.ndarray, change: float, new_blocks: int = 0, new_classes: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """List the sizes of cells and, counted negatively, of blocks, once every cell has changed by so much."""
    cells = (np.pad(table, [(0, new_blocks), (0, new_classes)]) + change).clip(0)
    # Where there are many cells, most are small and alike.
    sizes, kinds = np.unique(np.append(cells, cells.sum(axis=1)), return_inverse=True)
    return sizes, np.bincount(kinds, np.repeat([1.0, -1.0], [cells.size, len(cells)]))


def correction(f: Levels, table: BlockCounts, rows: float, budget: Dose, entropies: np.ndarray) -> Correction:
    """Bound the correction for every column f and one table. Each H(f) is at most its `entropies`, in bits."""
    added, removed = budget.added, budget.removed
    fewest, most = max(rows - removed, 1e-9), rows + added
    low = np.maximum(f.sizes[0] - removed, 0) / most
    high = np.minimum(f.sizes[1] / fewest, 1)
    filled = np.minimum(high + added / fewest, 1)

    emptied, fullest = _terms(table.least, -removed), _terms(table.most, 0.0)
    at_least = np.array([_of_levels(low, *emptied, rises) for rises in (True, False)]) * (1 - filled)
    least_rise, least_fall = f.sums(at_least, with_new=False)

    most_fall = f.sums(_of_levels(filled, *fullest, False) * (1 - low), with_new=False)
    most_fall += added * STEEPEST_FALL * (1 + (f.new > 0) * table.most.sum() / fewest)

    # The rising sum with the present rows alone, with all added rows in the level, and with them in each cell too.
    has_few_cells = table.new_blocks + table.new_classes < _FEW_NEW
    crowded = fullest
    if has_few_cells:
        crowded = _terms(table.most, added, math.ceil(table.new_blocks), math.ceil(table.new_classes))
    tops = [
        _of_levels(high, *fullest, True),
        _of_levels(filled, *fullest, True),
        _of_levels(filled, *crowded, True),
    ]
    as_it_is, levels_filled, cells_filled = f.sums(np.array(tops) * (1 - low), with_new=True)
    # Otherwise each added row pays the steepest slope: along its level, and along its block and class.
    unexplained = (n_log_n_of(table.most.sum(axis=1)).sum() - n_log_n_of(table.most).sum()) * _LN_2
    sloped = np.minimum(levels_filled, as_it_is + added * unexplained / fewest)
    steepest = entropies * _LN_2 + STEEPEST_FALL
    is_filled = has_few_cells & (cells_filled < sloped + added * steepest)
    return Correction(
        (least_rise - most_fall) / _LN_2,
        (np.where(is_filled, cells_filled, sloped) - least_fall) / _LN_2,
        np.where(is_filled, 0, steepest) / _LN_2,
        steepest / _LN_2,
    )
