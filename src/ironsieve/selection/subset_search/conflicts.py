"""The smallest subset that reaches a goal, without trying them all.

Where more columns never score less, a set that falls short rules out all its subsets: every answer holds a
column outside it. Those outside columns are a conflict, and the search branches on conflicts alone.
"""

from collections.abc import Iterator

from ironsieve.selection.subset_search.measures import Subset
from ironsieve.selection.subset_search.space import Space


class _GaveUp(Exception):
    pass


def smallest_reaching(space: Space, known: Subset, seconds: float) -> tuple[Subset, bool]:
    """Shrink a subset that reaches the goal, for about so long. Also say whether the result is proved smallest."""
    search = _Search(space, seconds)
    try:
        while len(known) > len(space.start) and (smaller := search.extend(space.start, 0, 0, len(known) - 1)):
            known = smaller
    except (_GaveUp, RecursionError):
        return known, False
    return known, True


class _Search:
    """Branches on the conflicts found so far. Sets of columns are the bits of an integer."""

    def __init__(self, space: Space, seconds: float) -> None:
        self._space = space
        self._seconds_left = seconds + space.measure.seconds_spent()
        self._weakest_first = space.with_start(space.candidates)[len(space.start) :][::-1]
        self._conflicts: list[int] = []

    def extend(self, subset: Subset, chosen: int, banned: int, most: int) -> Subset | None:
        self._spend(1e-5 + 1e-7 * len(self._conflicts))
        unmet = sorted((each & ~banned for each in self._conflicts if not each & chosen), key=int.bit_count)
        if not unmet:
            if self._reaches(subset):
                return subset
            self._conflicts.append(self._conflict(subset))
            unmet = [self._conflicts[-1] & ~banned]
        if len(subset) + _count_disjoint(unmet) > most:
            return None
        for column in _members(unmet[0]):
            if found := self.extend((*subset, column), chosen | 1 << column, banned, most):
                return found
            banned |= 1 << column
        return None

    def _conflict(self, subset: Subset) -> int:
        conflict = 0
        for column in self._weakest_first:
            if column not in subset:
                if self._reaches((*subset, column)):
                    conflict |= 1 << column
                else:
                    subset += (column,)
        return conflict

    def _reaches(self, subset: Subset) -> bool:
        self._spend(2e-5 + 1e-7 * len(subset))
        return self._space.reached(self._space.score(subset))

    def _spend(self, seconds: float) -> None:
        """Count the search's own time, beside that of the measure."""
        self._seconds_left -= seconds
        if self._seconds_left < self._space.measure.seconds_spent():
            raise _GaveUp


def _count_disjoint(conflicts: list[int]) -> int:
    """Count conflicts that share no column, since each of them needs a column of its own."""
    used = count = 0
    for conflict in conflicts:
        if not conflict & used:
            used, count = used | conflict, count + 1
    return count


def _members(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1
