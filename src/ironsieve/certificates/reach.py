"""Which sets the greedy search can reach when each score is known only to lie in an interval.

A candidate can be picked unless another is sure to beat it. A column is safe if no set of k without it can
be reached. The search is over sets, not orders: near ties swap the order at once, but seldom change the set.
"""

import numpy as np

from ironsieve.certificates.ranges import OutOfEffort, Ranges
from ironsieve.certificates.terms import Provable, Term
from ironsieve.lazy import lazy
from ironsieve.selection.greedy import TIE

_MOST_JUDGES = 16


class Reach:
    def __init__(self, provable: Provable, ranges: Ranges, k: int, most_sets: float) -> None:
        self.provable, self.ranges, self.k, self.most_sets = provable, ranges, k, most_sets
        candidates = ranges.candidates
        preparation = candidates.problem.preparation
        self.forced = tuple(candidates.columns.searchsorted(preparation.include).tolist())
        self.guarded = ~np.isin(candidates.columns, preparation.include + preparation.keep) & (
            not candidates.problem.rule.is_textbook
        )
        # Twice the tie rule's width: the second half is for rounding.
        self.margin = 2 * TIE * (candidates.problem.sample.total + ranges.budget.added)
        self._terms: dict[int, Term] = {}
        self._successors: dict[frozenset[int], list[int]] = {}
        self._equal: dict[tuple[int, int], bool] = {}

    def is_safe(self, target: int) -> bool:
        if target in self.forced:
            return True
        if self._may_be_set_aside(target, range(len(self.guarded))):
            return False
        if not self.provable.criterion.term:
            rivals = self._relevance.own.high >= self._relevance.own.low[target] - self.margin
            rivals[list(self.forced)] = True
            return int(rivals.sum()) <= self.k
        pending = [frozenset(self.forced)]
        seen = set(pending)
        while pending:
            selected = pending.pop()
            for column in self._can_follow(selected):
                if column != target and (grown := selected | {column}) not in seen:
                    if len(grown) == self.k:
                        return False
                    seen.add(grown)
                    pending.append(grown)
            if len(seen) > self.most_sets:
                raise OutOfEffort
        return True

    def _may_be_set_aside(self, column: int, originals: range | frozenset[int]) -> bool:
        """As a constant, or as a copy of one of these."""
        if not self.guarded[column]:
            return False
        earlier = (other for other in originals if other < column or other in self.forced)
        return self.ranges.own.low[column] <= self.margin or any(
            self._may_be_equal(other, column) for other in earlier
        )

    def _may_be_equal(self, a: int, b: int) -> bool:
        if (a, b) not in self._equal:
            self._equal[a, b] = self.ranges.may_be_equal(a, b)
        return self._equal[a, b]

    @lazy
    def _relevance(self) -> Term:
        return self.provable.relevance(self.ranges)

    def _term(self, s: int) -> Term:
        if s not in self._terms:
            self._terms[s] = self.provable.term(self.ranges, s)
        return self._terms[s]

    def _can_follow(self, selected: frozenset[int]) -> list[int]:
        """List the columns that can be picked next: the likeliest last, which a depth-first search tries first."""
        if selected not in self._successors:
            self.ranges.candidates.spend(50_000 + 20 * len(selected) * len(self.guarded))
            is_open = np.ones(len(self.guarded), bool)
            is_open[list(selected)] = False
            if selected and self.ranges.debias and self.provable.criterion.only_lowers_relevance:
                # A column that is not plausible waits for all that are, so it can beat only its like.
                surely, possibly = self.ranges.plausible
                unbeaten, promise = self._unbeaten(selected, is_open & surely)
                waits = bool(self._judges(promise, is_open & surely, selected, 1))
                unbeaten &= possibly | (not waits and self._unbeaten(selected, is_open)[0])
            else:
                unbeaten, promise = self._unbeaten(selected, is_open)
            self._successors[selected] = sorted(
                np.flatnonzero(is_open & unbeaten).tolist(), key=promise.__getitem__
            )
        return self._successors[selected]

    def _unbeaten(self, selected: frozenset[int], judging: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Find the columns that none of the `judging` ones is sure to beat, and a guess at each one's score."""
        criterion = self.provable.criterion
        terms = [self._term(s) for s in selected]
        margin = self.margin if self.provable.scales_with_rows or not selected else 2 * TIE
        if criterion.combine == "min" and selected:
            terms += [self._relevance] * criterion.with_relevance
            return self._unbeaten_minima(terms, judging, selected, margin)
        low, high = (
            criterion.score(
                self._relevance.own[end], sum((term.own[end] for term in terms), np.zeros(1)), len(terms)
            )
            for end in (0, 1)
        )
        return high >= max(low[self._judges(low, judging, selected, 1)], default=-np.inf) - margin, high

    def _judges(
        self, floors: np.ndarray, judging: np.ndarray, selected: frozenset[int], count: int
    ) -> list[int]:
        """The surest candidates that cannot be absent. A copy of an open column may judge: its original ties."""
        judges = []
        for column in np.argsort(-np.where(judging, floors, -np.inf))[: 2 * _MOST_JUDGES].tolist():
            if judging[column] and not self._may_be_set_aside(column, selected):
                judges.append(column)
                if len(judges) == count:
                    break
        return judges

    def _unbeaten_minima(
        self, terms: list[Term], judging: np.ndarray, selected: frozenset[int], margin: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """A column f is beaten if some g has every term above one of f's. Shared parts cancel only where equal."""
        low, high = (np.array([term.own[end] for term in terms]) for end in (0, 1))
        shared_low, shared_high = (np.array([term.selected[end] for term in terms]) for end in (0, 1))
        labels = np.array([term.label for term in terms])
        excess = labels[:, None] - labels
        gaps = shared_low[:, None] - shared_high + np.minimum(*(excess * end for end in self.ranges.label))
        np.fill_diagonal(gaps, 0)
        bars = (high - gaps[:, :, None]).min(axis=1)
        floors = (low + (shared_low + labels * self.ranges.label.low)[:, None]).min(axis=0)
        judges = self._judges(floors, judging, selected, _MOST_JUDGES)
        return ~(low[:, judges, None] > bars[:, None] + margin).all(axis=0).any(axis=0), floors
