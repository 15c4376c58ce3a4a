"""Let many selections from one problem share their counts."""

from collections.abc import Iterable
from copy import copy

import numpy as np

from ironsieve.info.entropies import Entropies
from ironsieve.table.problem import Problem


class _KeptEntropies(Entropies):
    """Keeps the entropies beside each column."""

    def __init__(self, entropies: Entropies) -> None:
        vars(self).update(vars(entropies))
        self._beside: dict[tuple[int, bool], np.ndarray] = {}

    def given_column(self, column: int, with_class: bool, likely: Iterable[int] = ()) -> np.ndarray:
        if (column, with_class) not in self._beside:
            self._beside[column, with_class] = super().given_column(column, with_class, likely)
        return self._beside[column, with_class]


def counted_once(problem: Problem) -> Problem:
    """Return the same problem, except that it counts each pair of columns only for the first selection that asks."""
    twin = copy(problem)
    twin.entropies = _KeptEntropies(problem.entropies)
    return twin
