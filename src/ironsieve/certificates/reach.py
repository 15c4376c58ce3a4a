"""Which sets the greedy search can reach when each score is known only to lie in an interval.

A candidate can be picked unless another is sure to beat it. A column is safe if no set of k without it can
be reached. The search is over sets, not orders: near ties swap the order at once, but seldom change the set.
Sets of one size are handled together, as the rows of a matrix that flags their columns.
"""

from collections.abc import Iterable

import numpy as np

from ironsieve.certificates.ranges import OutOfEffort, Ranges
from ironsieve.certificates.terms import Provable, Term
from ironsieve.lazy import lazy
from ironsieve.selection.greedy import TIE

_MOST_JUDGES = 16
_MOST_CELLS_AT_ONCE = 2**16
_HUGE = 1e200  # For infinity, which a matrix product would turn into NaN.


class Reach:
    """The search for one budget. Columns are numbered as in `Candidates`."""

    def __init__(self, provable: Provable, ranges: Ranges, k: int, most_sets: float) -> None:
        self.provable = provable
        self.ranges = ranges
        self.k = k
        self.most_sets = most_sets
        candidates = ranges.candidates
        preparation = candidates.problem.preparation
        self.forced = np.isin(candidates.columns, preparation.include)
        self._guarded = ~np.isin(candidates.columns, preparation.include + preparation.keep) & (
            not candidates.problem.rule.is_textbook
        )
        # Twice the tie rule's width: the second half is for rounding.
        self._margin = 2 * TIE * (ranges.rows + ranges.budget.added)
        self._terms: dict[int, Term] = {}
        self._equal: dict[tuple[int, int], bool] = {}

    def is_safe(self, target: int) -> bool:
        """Whether the target is picked whatever the scores are within their intervals."""
        if self.forced[target]:
            return True
        if self._may_be_constant[target] or self._may_be_copy(target, range(len(self.forced))):
            return False
        if not self.provable.criterion.term:
            rivals = self._relevance.own.high >= self._relevance.own.low[target] - self._margin
            return int(np.count_nonzero(rivals | self.forced)) <= self.k
        # Depth first, and one set at a time until that meets a dead end: most failures are found in one dive.
        pending, at_once = [self.forced[None]], 1
        seen: set[bytes] = set()
        while pending:
            sets, rest = pending[-1][:at_once], pending.pop()[at_once:]
            pending += [rest] * bool(len(rest))
            can_follow, promise = self._can_follow(sets)
            can_follow[:, target] = False
            parents, columns = can_follow.nonzero()
            if len(parents) and np.count_nonzero(sets[0]) + 1 >= self.k:
                return False
            self.ranges.candidates.spend(10 * len(parents) * (30 + len(self.forced)))
            order = np.argsort(-promise[parents, columns], kind="stable")
            grown = new_sets(sets, parents[order], columns[order], seen)[0]
            if len(grown):
                pending.append(grown)
            else:
                at_once = min(4 * at_once, max(1, _MOST_CELLS_AT_ONCE // len(self.forced)))
            if len(seen) > self.most_sets:
                raise OutOfEffort
        return True

    @lazy
    def _may_be_constant(self) -> np.ndarray:
        return self._guarded & (self.ranges.own.low <= self._margin)

    def _may_be_copy(self, column: int, originals: Iterable[int]) -> bool:
        """Whether it may be set aside as a copy of one of these."""
        for other in originals if self._guarded[column] else ():
            if other < column or self.forced[other]:
                if (other, column) not in self._equal:
                    self._equal[other, column] = self.ranges.may_be_equal(other, column)
                if self._equal[other, column]:
                    return True
        return False

    @lazy
    def _relevance(self) -> Term:
        return self.provable.relevance(self.ranges)

    def _term(self, s: int) -> Term:
        if s not in self._terms:
            self._terms[s] = self.provable.term(self.ranges, s)
        return self._terms[s]

    def tiers(self, sets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Flag the open columns that are sure not to wait for others, and those that might not."""
        if sets.any() and self.ranges.debias and self.provable.criterion.only_lowers_relevance:
            surely, possibly = self.ranges.plausible
            return ~sets & surely, ~sets & possibly
        return ~sets, ~sets

    def _can_follow(self, sets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Flag the columns that can be picked after each set, and guess at their scores."""
        self.ranges.candidates.spend(100_000 + 20 * sets.size)
        surely, possibly = self.tiers(sets)
        unbeaten, promise, is_judged = self._unbeaten(sets, surely)
        # A column that is not plausible waits for all that are, so only without those can it beat its like.
        unbeaten[is_judged] &= possibly[is_judged]
        if not is_judged.all():
            unjudged = ~is_judged
            unbeaten[unjudged] &= possibly[unjudged] | self._unbeaten(sets[unjudged], ~sets[unjudged])[0]
        return unbeaten & ~sets, promise

    def scores(self, sets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Bound every column's score after each set, for terms that add up."""
        used = np.flatnonzero(sets.any(axis=0))
        ends = np.array([self._term(s).own for s in used.tolist()]).reshape(-1, 2, sets.shape[1])
        sums = sets[:, used].astype(float) @ ends.clip(-_HUGE, _HUGE).swapaxes(0, 1)
        size = int(np.count_nonzero(sets[0]))
        low, high = (
            self.provable.criterion.score(relevance + np.zeros(sets.shape), combined, size)
            for relevance, combined in zip(self._relevance.own, sums, strict=True)
        )
        return low, high

    def _unbeaten(self, sets: np.ndarray, judging: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Flag the columns that no `judging` one is sure to beat, guess at the scores, and say where one judged."""
        margin = self._margin if self.provable.scales_with_rows or not sets.any() else 2 * TIE
        if self.provable.criterion.combine == "min" and sets.any():
            found = (self._unbeaten_minima(*each, margin) for each in zip(sets, judging, strict=True))
            unbeaten, promise, is_judged = map(np.array, zip(*found, strict=True))
            return unbeaten, promise, is_judged
        low, high = self.scores(sets)
        bars = self._floors_of_judges(sets, low, judging).max(axis=1)
        return high >= bars[:, None] - margin, high, bars > -np.inf

    def _floors_of_judges(self, sets: np.ndarray, low: np.ndarray, judging: np.ndarray) -> np.ndarray:
        """Take out columns until the best one after each set is sure to be there.

        A copy of an open column may judge, since its original ties with it.
        """
        floors = np.where(judging & ~self._may_be_constant, low, -np.inf)
        used = np.flatnonzero(sets.any(axis=0)).tolist()
        for _ in range(2 * _MOST_JUDGES):
            best, all_there = floors.argmax(axis=1), True
            for judge in set(best.tolist()):
                if originals := [other for other in used if self._may_be_copy(judge, [other])]:
                    absent = sets[:, originals].any(axis=1) & (floors[:, judge] > -np.inf)
                    floors[absent, judge] = -np.inf
                    all_there &= not absent.any()
            if all_there:
                return floors
        return np.full_like(floors, -np.inf)

    def _unbeaten_minima(
        self, flags: np.ndarray, judging: np.ndarray, margin: float
    ) -> tuple[np.ndarray, np.ndarray, bool]:
        """A column f is beaten if some g has every term above one of f's. Shared parts cancel only where equal."""
        selected = np.flatnonzero(flags).tolist()
        self.ranges.candidates.spend(100_000 + 20 * len(selected) * len(flags))
        terms = [*map(self._term, selected), *[self._relevance] * self.provable.criterion.with_relevance]
        low, high = (np.array([term.own[end] for term in terms]) for end in (0, 1))
        shared_low, shared_high = (np.array([term.selected[end] for term in terms]) for end in (0, 1))
        labels = np.array([term.label for term in terms])
        excess = labels[:, None] - labels
        gaps = shared_low[:, None] - shared_high + np.minimum(*(excess * end for end in self.ranges.label))
        np.fill_diagonal(gaps, 0)
        bars = (high - gaps[:, :, None]).min(axis=1)
        floors = (low + (shared_low + labels * self.ranges.label.low)[:, None]).min(axis=0)
        judging = judging & ~self._may_be_constant
        surest = np.argsort(-np.where(judging, floors, -np.inf))[:_MOST_JUDGES].tolist()
        judges = [column for column in surest if judging[column] and not self._may_be_copy(column, selected)]
        return ~(low[:, judges, None] > bars[:, None] + margin).all(axis=0).any(axis=0), floors, bool(judges)


def new_sets(
    sets: np.ndarray, parents: np.ndarray, columns: np.ndarray, seen: set[bytes]
) -> tuple[np.ndarray, list[int]]:
    """Add each column to its parent set. Return the sets not `seen` before, with their places, and note them."""
    grown = sets[parents]
    grown[np.arange(len(grown)), columns] = True
    packed = np.packbits(grown, axis=1)
    places = []
    for place, key in enumerate(packed.view(f"V{packed.shape[1]}").ravel().tolist()):
        if key not in seen:
            seen.add(key)
            places.append(place)
    return grown[places], places
