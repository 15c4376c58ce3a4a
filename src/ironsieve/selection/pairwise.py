"""Information that each column shares with one other."""

import numpy as np

from ironsieve.info.entropies import Entropies
from ironsieve.selection.criterion import Pair, ratio
from ironsieve.table.problem import Problem


def pair_with(entropies: Entropies, column: int, with_class: bool = True) -> Pair:
    """Count every column against this one. `entropies` must cover it too."""
    sample, (h_f, h_fy) = entropies.sample, entropies.alone
    h_fs, h_fsy = entropies.given_column(int(column), with_class)
    slot = entropies.columns.searchsorted(column)
    return Pair(h_f, h_f[slot], sample.label_entropy, h_fs, h_fy, h_fy[slot], h_fsy)


def uncertainty_with_class(problem: Problem) -> np.ndarray:
    """Find each column's symmetrical uncertainty with the class: 2 I / (H + H), from 0 to 1."""
    entropies = problem.entropies
    return ratio(2 * np.maximum(entropies.relevance, 0), entropies.alone[0] + problem.sample.label_entropy)


def uncertainty_with(problem: Problem, column: int) -> np.ndarray:
    """Find each column's symmetrical uncertainty with this one."""
    pair = pair_with(problem.entropies, column, with_class=False)
    return ratio(2 * np.maximum(pair.redundancy, 0), pair.h_f + pair.h_s)
