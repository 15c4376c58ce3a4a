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
_KINDS = 1024
_LN_2 = math.log(2)


class Levels(NamedTuple):
    """The cells of every column in turn, and after each column's one for a new level."""

    sizes: np.ndarray
    """The distinct pairs of what a cell holds of the present rows for certain and at most, as two rows."""
    of_cell: np.ndarray
    starts: np.ndarray
    new: np.ndarray
    """For each column, how many levels added rows can open."""
    at_once: np.ndarray
    """For each column, how many of its cells can hold rows at once."""

    @staticmethod
    def of(
        least: np.ndarray, most: np.ndarray, cells: np.ndarray, new: np.ndarray, at_once: np.ndarray
    ) -> "Levels":
        sizes, of_cell = np.unique(np.insert(least + 1j * most, cells.cumsum(), 0), return_inverse=True)
        return Levels(
            np.array([sizes.real, sizes.imag]), of_cell, np.append(0, (cells + 1).cumsum()), new, at_once
        )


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
    odds, nats = np.empty(len(shares)), np.zeros(len(shares))
    for level in range(len(shares)):
        odds[level] = shares[level] / (1 - shares[level]) if shares[level] < 1 else _LARGEST_ODDS
    for block in range(len(sizes)):
        size, factor = max(1.0, sizes[block]), times[block] * min(1.0, sizes[block])
        if not factor:
            continue
        if rises:
            for level in range(len(shares)):
                nats[level] += factor * rising(size * odds[level])
        else:
            for level in range(len(shares)):
                nats[level] += factor * falling(size * odds[level])
    return nats


@kernel
def _terms(
    table: np.ndarray, change: float, new_blocks: int, new_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """List the sizes of cells and, counted negatively, of blocks, once every cell has changed by so much."""
    blocks, classes = table.shape[0] + new_blocks, table.shape[1] + new_classes
    sizes, times = np.empty(blocks * (classes + 1)), np.zeros(blocks * (classes + 1))
    # Where there are many cells, most are small and alike.
    last_like, found = np.full(_KINDS, -1), 0
    for block in range(blocks):
        total = 0.0
        for own in range(classes + 1):
            count = table[block, own] if block < table.shape[0] and own < table.shape[1] else 0.0
            size = max(0.0, count + change) if own < classes else total
            total += size
            if size > 0:
                kind = int(size) % _KINDS
                if last_like[kind] < 0 or sizes[last_like[kind]] != size:
                    last_like[kind], sizes[found] = found, size
                    found += 1
                times[last_like[kind]] += 1 if own < classes else -1
    return sizes[:found], times[:found]


@kernel
def _largest_sums(of_levels: np.ndarray, f: Levels) -> np.ndarray:
    """For each row and column, add up the levels that give most, as many as can exist at once, and the new ones."""
    sums = np.zeros((len(of_levels), len(f.new)))
    values = np.empty(len(f.of_cell))
    for row in range(len(of_levels)):
        for column in range(len(f.new)):
            first, new = f.starts[column], f.starts[column + 1] - 1
            for cell in range(first, new):
                values[cell] = of_levels[row, f.of_cell[cell]]
            while new - first > f.at_once[column]:
                least = first
                for cell in range(first, new):
                    least = cell if values[cell] < values[least] else least
                values[least] = values[first]
                first += 1
            for cell in range(first, new):
                sums[row, column] += values[cell]
            sums[row, column] += min(f.new[column], 1e100) * of_levels[row, f.of_cell[new]]
    return sums


def correction(f: Levels, table: BlockCounts, rows: float, budget: Dose, entropies: np.ndarray) -> Correction:
    """Bound the correction for every column f and one table. Each H(f) is at most its `entropies`, in bits."""
    added, removed = budget.added, budget.removed
    fewest, most = max(rows - removed, 1e-9), rows + added
    low = np.maximum(f.sizes[0] - removed, 0) / most
    high = np.minimum(f.sizes[1] / fewest, 1)
    filled = np.minimum(high + added / fewest, 1)

    emptied, fullest = _terms(table.least, -removed, 0, 0), _terms(table.most, 0.0, 0, 0)
    at_least = np.array([_of_levels(low, *emptied, rises) for rises in (True, False)]) * (1 - filled)
    least_rise, least_fall = np.add.reduceat(at_least[:, f.of_cell], f.starts[:-1], axis=1)

    falls = _of_levels(filled, *fullest, False)[None] * (1 - low)
    (most_fall,) = _largest_sums(falls, f._replace(new=np.zeros_like(f.new)))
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
    as_it_is, levels_filled, cells_filled = _largest_sums(np.array(tops) * (1 - low), f)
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
