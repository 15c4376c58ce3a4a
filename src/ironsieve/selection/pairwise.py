"""Information that each column shares with one other."""

import numpy as np

from ironsieve.info.entropies import Entropies
from ironsieve.preparation.problem import Problem
from ironsieve.selection.criterion import Pair, ratio


def pair_with(entropies: Entropies, column: int, with_class: bool = True) -> Pair:
    """`entropies` must cover every column."""
    sample, (h_f, h_fy) = entropies.sample, entropies.alone
    h_fs, h_fsy = entropies.given(sample.codes.column(column), with_class)
    return Pair(h_f, h_f[column], sample.label_entropy, h_fs, h_fy, h_fy[column], h_fsy)


def uncertainty_with_class(problem: Problem) -> np.ndarray:
    """Symmetrical uncertainty, 2 I / (H + H)."""
    return ratio(2 * problem.entropies.relevance, problem.entropies.alone[0] + problem.sample.label_entropy)


def uncertainty_with(problem: Problem, column: int) -> np.ndarray:
    pair = pair_with(problem.entropies, column, with_class=False)
    return ratio(2 * pair.redundancy, pair.h_f + pair.h_s)
