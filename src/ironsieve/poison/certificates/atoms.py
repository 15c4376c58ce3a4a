"""Where a column's present rows can land once poison has moved its bins.

Every possible binning is described over one fixed list of cells, so that distinct bins are distinct cells.
The rows are grouped into atoms, each with the cells that it may fall in.
"""

from typing import NamedTuple

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.table.binning import cuts

_ROUNDING = 1e-9
_MOST_TIGHT = 16


class Dose(NamedTuple):
    """What a poison of some size can do, in weights and not in numbers of rows."""

    added: float
    removed: float
    new_values: float
    """How many distinct values the added rows can bring."""
    new_classes: float = 0.0
    """How many of those can be labels that no present row has."""


class Atoms(NamedTuple):
    """One column's groups of values, and the cells that each may fall in."""

    of_value: np.ndarray
    """The atom of each distinct value, and last that of missing."""
    options: np.ndarray
    """Atoms x cells: whether it may fall there."""
    loose: np.ndarray
    """Whether an atom's rows can part. The others move as one."""
    new_cells: float
    """How many more cells added rows can open."""
    most_levels: float
    """How many cells can hold rows at once."""


def fixed_atoms(levels: int, new_cells: float) -> Atoms:
    """Each level is an atom, and stays in its own cell."""
    options = np.eye(levels, dtype=bool)
    return Atoms(np.arange(levels + 1), options, np.zeros(levels, bool), new_cells, levels + new_cells)


def quantile_atoms(counts: np.ndarray, bins: int, budget: Dose) -> Atoms:
    """Group a column of numbers. Cells are the bin numbers, missing, and each heavy value whose number can change."""
    grouped = _quantile_atoms(counts, bins, budget.added, budget.removed, _MOST_TIGHT)
    return Atoms(*grouped, 0, bins + 1)


@helper
def _highest_cap(counts: np.ndarray, bins: int, added: float) -> float:
    """Find the most that the quantile rule can cap the counts at. Every round gives a bound, and the last the least."""
    cap = np.inf
    while True:
        light, shares = added, bins
        for count in counts:
            light, shares = (light, shares - 1) if count > cap else (light + count, shares)
        if shares < 1 or light / shares >= cap:
            return max(cap * (1 + _ROUNDING), _ROUNDING)
        cap = light / shares


@helper
def _note_largest(value: int, counts: np.ndarray, largest: np.ndarray) -> None:
    """Insert a value into a list of those with the largest counts, in which -1 is a free place."""
    for place in range(len(largest) - 1, -1, -1):
        if largest[place] >= 0 and counts[largest[place]] >= counts[value]:
            return
        if place + 1 < len(largest):
            largest[place + 1] = largest[place]
        largest[place] = value


@kernel
def _quantile_atoms(
    counts: np.ndarray, bins: int, added: float, removed: float, most_tight: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    values, cap = len(counts), _highest_cap(counts, bins, added)
    middles, filled = np.empty(values), 0.0
    for value in range(values):
        width = min(counts[value] / cap, 1.0)
        middles[value] = filled + width / 2
        filled += width
    slack = removed / cap + _ROUNDING * (1 + values / 1e6)

    # Each value's first and last possible bin. An anchor is a heavy value for which they differ.
    first, last = np.empty(values, np.int64), np.empty(values, np.int64)
    anchors, anchored = np.empty(bins, np.int64), 0
    tight = np.full(most_tight, -1)
    for value in range(values):
        first[value] = int(min(max(middles[value] - slack, 0.0), bins - 1))
        last[value] = int(min(max(middles[value] + bins - filled + slack, 0.0), bins - 1))
        if first[value] < last[value]:
            _note_largest(value, counts, tight)
            if counts[value] - removed >= cap:
                anchors[anchored] = value
                anchored += 1

    # Anchors and the largest uncertain values are atoms of their own. The rest are grouped by their range of bins.
    of_value, atoms = np.full(values + 1, -1), anchored
    for anchor in range(anchored):
        of_value[anchors[anchor]] = anchor
    for value in tight:
        if value >= 0 and of_value[value] < 0:
            of_value[value] = atoms
            atoms += 1
    most_atoms = atoms + 2 * bins + 1
    loose, has_heavy = np.zeros(most_atoms, np.bool_), np.zeros(most_atoms, np.bool_)
    previous = -1
    for value in range(values):
        if of_value[value] < 0:
            if previous < 0 or first[value] != first[previous] or last[value] != last[previous]:
                loose[atoms] = first[value] < last[value]
                atoms += 1
            of_value[value] = atoms - 1
            previous = value
        has_heavy[of_value[value]] |= counts[value] - removed >= cap

    options = np.zeros((atoms + 1, bins + 1 + anchored), np.bool_)
    passed = 0
    for value in range(values):
        atom = of_value[value]
        if atom < anchored:
            options[atom, bins + 1 + atom] = True
            passed += 1
            continue
        for cell in range(first[value], last[value] + 1):
            options[atom, cell] = True
        # A light value can share a bin with the nearest anchor on either side.
        for side in range(max(0, passed - 1), 0 if has_heavy[atom] else min(anchored, passed + 1)):
            anchor = anchors[side]
            is_near = abs(middles[value] - middles[anchor]) < 1 + slack
            if is_near and first[value] <= last[anchor] and first[anchor] <= last[value]:
                options[atom, bins + 1 + side] = True
    of_value[values], options[atoms, bins] = atoms, True
    return of_value, options, loose[: atoms + 1]


def category_atoms(counts: np.ndarray, rows: float, bins: int, budget: Dose) -> Atoms:
    """Group a column of names. Cells are the pool, missing, and one for each category that may stay out of the pool."""
    lowest, highest = (
        cuts.least_category_rows(max(0, rows + change))
        for change in (-budget.removed - 1e-6, budget.added + 1e-6)
    )
    may_be_few = bool(
        len(counts) - np.count_nonzero(np.sort(counts).cumsum() <= budget.removed + _ROUNDING) <= bins
    )
    may_stay = (counts + budget.added >= lowest - 1e-6) | may_be_few
    new_cells = min(
        budget.new_values, max(budget.added // (lowest - 1e-6), bins * may_be_few), cuts.MOST_CATEGORIES
    )
    must_stay = counts - budget.removed >= highest
    if np.count_nonzero(may_stay) + new_cells > cuts.MOST_CATEGORIES:
        # Too many may compete for the places, so only a clear lead over the last place is safe.
        lowest_counts = np.sort(counts)[::-1][int(cuts.MOST_CATEGORIES - new_cells) :]
        must_stay &= counts - budget.removed > lowest_counts.max(initial=0) + budget.added + 1e-5
    must_stay |= len(counts) + budget.new_values <= bins
    own = int(may_stay.sum())
    affordable = int(np.sort((lowest - 1e-6 - counts).clip(0)).cumsum().searchsorted(budget.added, "right"))
    options = np.eye(own + 2, dtype=bool)
    options[:own, own] = ~must_stay[may_stay]
    return Atoms(
        np.append(np.where(may_stay, may_stay.cumsum() - 1, own), own + 1),
        options,
        np.zeros(own + 2, bool),
        new_cells,
        min(own, max(affordable, bins * may_be_few)) + 2 + new_cells,
    )


class Placing(NamedTuple):
    """The options of one column in the form that kernels read: atom a may fall in cells[starts[a] : starts[a + 1]]."""

    starts: np.ndarray
    cells: np.ndarray
    loose: np.ndarray
    size: int
    """How many cells the column has."""


class Placings(NamedTuple):
    """The `Placing` of every column, end to end. Column c has the atoms firsts[c] : firsts[c + 1]."""

    firsts: np.ndarray
    starts: np.ndarray
    cells: np.ndarray
    loose: np.ndarray
    sizes: np.ndarray

    @staticmethod
    def of(columns: list[Atoms]) -> "Placings":
        firsts = _starts(np.array([len(each.loose) for each in columns]))
        atoms, cells = zip(*(each.options.nonzero() for each in columns), strict=True)
        choices = np.bincount(np.concatenate(atoms) + firsts[:-1].repeat(list(map(len, atoms))))
        return Placings(
            firsts,
            _starts(choices),
            np.concatenate(cells),
            np.concatenate([each.loose for each in columns]),
            np.array([each.options.shape[1] for each in columns]),
        )

    def margins(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From weights by (atom, class), find what each (cell, class) of every column holds for certain and at most."""
        choices = np.diff(self.starts)
        cells = self.cells + _starts(self.sizes)[:-1].repeat(np.diff(self.starts[self.firsts]))
        least, most = np.zeros((2, self.sizes.sum(), weights.shape[1]))
        np.add.at(least, cells[self.starts[:-1]], weights * (choices == 1)[:, None])
        np.add.at(most, cells, weights.repeat(choices, axis=0))
        return least, most


@kernel
def placing(columns: Placings, column: int) -> Placing:
    """Take one column out of them all."""
    first, stop = columns.firsts[column], columns.firsts[column + 1]
    return Placing(
        columns.starts[first : stop + 1], columns.cells, columns.loose[first:stop], columns.sizes[column]
    )


def _starts(lengths: np.ndarray) -> np.ndarray:
    return np.append(0, lengths.cumsum())
