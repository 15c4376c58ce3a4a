"""Let many selections from one problem share their counts."""

from copy import copy

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.info.entropies import Entropies
from ironsieve.preparation.problem import Problem


class _KeptEntropies(Entropies):
    """Keeps the entropies beside each column."""

    def __init__(self, entropies: Entropies) -> None:
        vars(self).update(vars(entropies))
        self._beside: dict[tuple[int, bool], np.ndarray] = {}

    def without(self, slot: int) -> Entropies:
        return self

    def given(self, given: Partition, with_class: bool = True, slot: int | None = None) -> np.ndarray:
        if slot is None:
            return super().given(given, with_class)
        if (slot, with_class) not in self._beside:
            self._beside[slot, with_class] = super().given(given, with_class, slot)
        return self._beside[slot, with_class]


def counted_once(problem: Problem) -> Problem:
    """Return the same problem, except that it counts each pair of columns only for the first selection that asks."""
    twin = copy(problem)
    twin.entropies = _KeptEntropies(problem.entropies)
    return twin
