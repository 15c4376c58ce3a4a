"""The largest budget that each column is proved to withstand."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from ironsieve.attacks.threat import Threat
from ironsieve.certificates.headroom import headroom
from ironsieve.certificates.limits import Limits
from ironsieve.certificates.ranges import Candidates, OutOfEffort, Ranges
from ironsieve.certificates.reach import Reach
from ironsieve.certificates.terms import Provable
from ironsieve.lazy import lazy
from ironsieve.preparation.problem import Problem
from ironsieve.progress import tracked
from ironsieve.selection.procedure import Procedure

_CUT_SHORT = "The search was cut short for some features, so more effort may prove larger radii."
_MOST_SETS = 6000
_MOST_GUESSES = 5
_GROWTH = 1.15  # Intervals widen a little more slowly than the poison grows.
_FEW_SOURCES = 0.02
_EFFORT = 6e10  # Roughly nanoseconds, but counted and not timed, so that results repeat.


class Prover:
    """Finds the radii of one selection. Sizes count rows or, if there are sources, those."""

    def __init__(self, problem: Problem, procedure: Procedure, threat: Threat, effort: float = 1) -> None:
        self.problem = problem
        self.procedure = procedure
        self.limits = Limits(problem, threat)
        self.candidates = Candidates(problem, effort * _EFFORT)
        self._most_sets = effort * _MOST_SETS
        self._cut_short: dict[int, bool] = {}
        self._at_limit = False
        self._last: tuple[int, Reach] | None = None
        sizes = range(1, self.limits.units + 1)
        self.most = bisect_left(sizes, True, key=lambda size: self.limits.obstacle(size) is not None)
        """The largest size that changes no decision of the pipeline."""

    def _reach(self, size: int) -> Reach:
        """The bounds for this size. Only the last are kept, since they can be large."""
        if self._last is None or self._last[0] != size:
            self._last = size, self._new_reach(size)
        return self._last[1]

    def _new_reach(self, size: int) -> Reach:
        provable = Provable.of(self.procedure.method, self.problem.sample.debias)
        assert provable
        ranges = Ranges(self.candidates, self.limits.budget(size), provable.pools_classes)
        return Reach(provable, ranges, self.procedure.count, self._most_sets)

    @lazy
    def _exact(self) -> Reach:
        return self._new_reach(0)

    def _slot(self, column: int) -> int:
        return int(self.candidates.columns.searchsorted(column))

    def is_safe(self, column: int, size: int) -> bool:
        """Whether a column is proved to withstand any poison of at most this size."""
        try:
            if size <= self.most and self._reach(size).is_safe(self._slot(column)):
                return True
            self._cut_short[column] = False
        except OutOfEffort:
            self._cut_short[column] = True
        return False

    def _guess(self, column: int) -> float | None:
        """Guess a column's radius from the last bounds."""
        if self._last is None:
            return None
        size, reach = self._last
        if reach.provable.criterion.combine == "min":
            return None
        with suppress(OutOfEffort):
            return size * headroom(reach, self._exact, self._slot(column)) ** _GROWTH
        return None

    def radii(self, columns: list[int], asked: int | None = None) -> list[int]:
        """Find each column's radius. The last picks come first, as what they withstand the others mostly do too."""
        free = [column for column in reversed(columns) if column not in self.problem.preparation.include]
        safe = {column: asked if asked and self.is_safe(column, asked) else 0 for column in free}
        for done, column in enumerate(tracked(free, "Proving", len(free))):
            # A column may spend up to twice its share of the effort that is left.
            kept_back = max(0.0, self.candidates.effort) * max(0.0, 1 - 2 / (len(free) - done))
            self.candidates.effort -= kept_back
            for size in self._safe_sizes(column, safe[column]):
                safe[column] = size
                # So that every column has a radius, should the effort run out.
                far_behind = [other for other in free[done:] if 2 * safe[other] < size]
                safe |= {other: size for other in far_behind if self.is_safe(other, size)}
            self.candidates.effort = max(0.0, self.candidates.effort) + kept_back
        self._at_limit = self.most in safe.values() and self.most < self.limits.units
        return [safe.get(column, self.limits.units) for column in columns]

    def _safe_sizes(self, column: int, safe: int) -> Iterator[int]:
        """Yield ever larger sizes that a column withstands, until a further step would gain little."""
        is_costly = self.candidates.refitted and getattr(self.procedure.method, "term", None)
        slack = 1.05 if is_costly else 1.01
        unproved = self.most + 1
        for trial in count():
            guess = self._guess(column) if trial < _MOST_GUESSES else None
            is_near_limit = unproved > self.most and safe * slack >= self.most
            is_foreseen = guess and self._last and self._last[0] == safe and safe <= guess <= safe * slack
            if unproved <= safe + 1 or (not is_near_limit and (unproved <= safe * slack or is_foreseen)):
                return
            size = (
                self.most if is_near_limit else _next_size(safe, unproved, guess and guess / math.sqrt(slack))
            )
            if self.is_safe(column, size):
                yield (safe := size)
            else:
                unproved = size

    def notes(self, unit: str) -> list[str]:
        """Say what kept the radii from being larger, if not the bounds themselves."""
        notes = [_CUT_SHORT] * any(self._cut_short.values())
        if self._at_limit:
            notes.append(
                f"No radius passes {self.most:,} {unit}, because {self.limits.obstacle(self.most + 1)}."
            )
        if self.problem.cap and self.problem.cap > _FEW_SOURCES * self.problem.sample.total:
            notes.append(
                f"There are too few sources ({self.limits.units:,}) for a useful radius: one more could hold "
                f"{self.problem.cap / (self.problem.cap + self.problem.sample.total):.0%} of the weight."
            )
        return notes


def _next_size(safe: int, unproved: int, guess: float | None) -> int:
    """Choose a size between the two. Large ones cost most, so without a good guess it rises slowly."""
    middle = min(math.sqrt(max(safe, 1) * unproved), 4 * max(safe, 2))
    if guess is None or guess < 0.9 * safe:
        guess = middle
    elif guess >= 0.99 * unproved:
        guess = max(middle, 0.95 * unproved)
    return min(max(safe + 1, math.floor(guess)), unproved - 1)
