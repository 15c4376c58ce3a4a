"""Where a column's present rows can land once poison has moved its bins.

Every possible binning is described over one fixed list of cells, so that distinct bins are distinct cells.
The rows are grouped into atoms, each with the cells that it may fall in.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ironsieve.binning import cuts

_ROUNDING = 1e-9
_MOST_TIGHT = 32


class Budget(NamedTuple):
    """Weights, not numbers of rows."""

    added: float
    removed: float
    new_values: float
    """How many distinct values the added rows can bring."""
    new_classes: float = 0.0
    """How many of those can be labels that no present row has."""


@dataclass(frozen=True)
class Atoms:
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


def quantile_atoms(counts: np.ndarray, bins: int, budget: Budget) -> Atoms:
    """Cells are the bin numbers, missing, and one for each heavy value whose number can change."""
    heaviest = -np.sort(-np.partition(counts, -bins)[-bins:] if len(counts) > bins else -counts)[: bins - 1]
    light = counts.sum() - np.concatenate([[0], heaviest.cumsum()])
    cap = max(((light + budget.added) / (bins - np.arange(len(light)))).min() * (1 + _ROUNDING), _ROUNDING)
    widths = np.minimum(counts / cap, 1)
    middles, slack = widths.cumsum() - widths / 2, budget.removed / cap + _ROUNDING * (1 + len(counts) / 1e6)
    first, last = (
        np.floor(position.clip(0, bins - 1)).astype(int)
        for position in (middles - slack, middles + bins - widths.sum() + slack)
    )
    heavy = counts - budget.removed >= cap
    anchors = np.flatnonzero(heavy & (first < last))
    # A light value can share a bin with the nearest such heavy value on either side.
    beside = np.zeros((2, len(counts)), int)
    for side, nearest in enumerate(
        anchors.searchsorted(np.arange(len(counts))) - [[1], [0]] if len(anchors) else ()
    ):
        anchor = anchors[nearest.clip(0, len(anchors) - 1)]
        near = (
            (np.abs(middles - middles[anchor]) < 1 + slack)
            & (first <= last[anchor])
            & (first[anchor] <= last)
        )
        beside[side] = np.where(near & ~heavy & (nearest >= 0) & (nearest < len(anchors)), nearest + 1, 0)

    uncertain = np.flatnonzero(first < last)
    tight = uncertain[np.argsort(-counts[uncertain], kind="stable")[:_MOST_TIGHT]]
    alone = np.zeros(len(counts), int)
    alone[tight], alone[anchors] = tight + 1, anchors + 1
    keys = np.ravel_multi_index((alone, first, last), (len(counts) + 1, bins, bins))
    _, example, of_value = np.unique(keys, return_index=True, return_inverse=True)

    options = np.zeros((len(example) + 1, bins + 1 + len(anchors)), bool)
    options[:-1, :bins] = (first[example, None] <= np.arange(bins)) & (np.arange(bins) <= last[example, None])
    may_join = ~np.isin(of_value, of_value[heavy])
    for neighbour in beside:
        joins = may_join & (neighbour > 0)
        options[of_value[joins], bins + neighbour[joins]] = True
    options[of_value[anchors]] = np.arange(options.shape[1]) == bins + 1 + np.arange(len(anchors))[:, None]
    options[-1, bins] = True
    loose = np.append((alone[example] == 0) & (first[example] < last[example]), False)
    return Atoms(np.append(of_value, len(example)), options, loose, 0, bins + 1)


def category_atoms(counts: np.ndarray, rows: float, bins: int, budget: Budget) -> Atoms:
    """Cells are the pool, missing, and one for each category that may stay out of the pool."""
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
