"""The largest budget that each column is proved to withstand."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import cache

from ironsieve.attacks.threat import Threat
from ironsieve.certificates.limits import Limits
from ironsieve.certificates.ranges import Candidates, OutOfEffort, Ranges
from ironsieve.certificates.reach import Reach
from ironsieve.certificates.terms import Provable
from ironsieve.preparation.problem import Problem
from ironsieve.selection.procedure import Procedure

_CUT_SHORT = "The search was cut short for some features, so more effort may prove larger radii."
_MOST_SETS = 3000
_FEW_SOURCES = 0.02
_EFFORT = 4e10  # Roughly nanoseconds, but counted and not timed, so that results repeat.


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
        sizes = range(1, self.limits.units + 1)
        self.most = bisect_left(sizes, True, key=lambda size: self.limits.obstacle(size) is not None)
        """The largest size that changes no decision of the pipeline."""

    def checker(self, size: int) -> Callable[[int], bool]:
        """Make a test of whether a column is safe against any poison of at most this size."""
        provable = Provable.of(self.procedure.method, self.problem.sample.debias)

        @cache
        def reach() -> Reach:
            assert provable
            ranges = Ranges(self.candidates, self.limits.budget(size), provable.pools_classes)
            return Reach(provable, ranges, self.procedure.count, self._most_sets)

        def is_safe(column: int) -> bool:
            try:
                if size <= self.most and reach().is_safe(int(self.candidates.columns.searchsorted(column))):
                    return True
                self._cut_short[column] = False
            except OutOfEffort:
                self._cut_short[column] = True
            return False

        return is_safe

    def radii(self, columns: list[int], asked: int | None = None) -> list[int]:
        """Bisects all columns in step, so that they share bounds, and all get their turn if effort runs out."""
        safe, unproved = dict.fromkeys(columns, 0), dict.fromkeys(columns, self.most + 1)
        slack = (
            1.025 if self.candidates.refitted else 1.005
        )  # Finer steps than the bounds are tight gain nothing.
        for size in filter(None, [self.most]):
            safe |= dict.fromkeys(filter(self.checker(size), columns), size)
        if asked:
            safe |= {column: max(safe[column], asked) for column in filter(self.checker(asked), columns)}
        while trials := {
            column: units for column in columns if (units := _between(safe[column], unproved[column], slack))
        }:
            for units in sorted(set(trials.values())):
                is_safe = self.checker(units)
                for column in (column for column in trials if trials[column] == units):
                    (safe if is_safe(column) else unproved)[column] = units
        self._at_limit = self.most in safe.values() and self.most < self.limits.units
        forced = self.problem.preparation.include
        return [self.limits.units if column in forced else safe[column] for column in columns]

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


def _between(safe: int, unproved: int, slack: float) -> int | None:
    """The next budget to try, until the two are close. Large budgets cost most, so it rises slowly."""
    if unproved <= safe + 1 or unproved <= safe * slack:
        return None
    return min(max(safe + 1, round(math.sqrt(max(safe, 1) * unproved))), unproved - 1, 4 * max(safe, 2))
