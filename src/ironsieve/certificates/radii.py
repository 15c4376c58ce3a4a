"""The largest budget that each column is proved to withstand."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from ironsieve.attacks.threat import Threat
from ironsieve.binning import cuts
from ironsieve.certificates.atoms import Budget
from ironsieve.certificates.ranges import Candidates, OutOfEffort, Ranges
from ironsieve.certificates.reach import Reach
from ironsieve.certificates.terms import Provable
from ironsieve.counting.weights import are_whole
from ironsieve.preparation.problem import Problem
from ironsieve.preparation.source_caps import default_cap
from ironsieve.selection.procedure import Procedure

_CUT_SHORT = "The search was cut short for some features, so more effort may prove larger radii."
_JUMP = (
    "Some radii stop where the number of bins or classes, or the cap on sources, could change. "
    "Give bins or cap as a number to go further."
)
_MOST_SETS = 3000
_FEW_SOURCES = 0.02
_EFFORT = 4e10  # Roughly nanoseconds, but counted and not timed, so that results repeat.


def why_no_proof(problem: Problem, procedure: Procedure, threat: Threat) -> str | None:
    weights = problem.data.weights
    if Provable.of(procedure.unstopped, problem.sample.debias) is None:
        return f"{procedure.name} has no proof"
    if not procedure.fixed_size:
        return "poison can change where the selection stops; give k as a number for a proof"
    if problem.rule.proof is None:
        return f"one row can move {problem.rule.name} bins anywhere; freeze them with fit_bins for a proof"
    if problem.preparation.balance:
        return "poison changes the weights that balance the classes"
    if problem.preparation.robust:
        return "poison changes which rows are distrusted"
    if problem.data.regression:
        return "poison moves the bins of a numeric label; bin it beforehand for a proof"
    if weights is not None and not are_whole(weights):
        return "each row that comes or goes rescales fractional weights; give whole numbers for a proof"
    if weights is not None and problem.cap:
        return "a hostile source could choose its own weights; give groups or weights for a proof, not both"
    return None


class Prover:
    def __init__(self, problem: Problem, procedure: Procedure, threat: Threat, effort: float = 1) -> None:
        self.problem, self.procedure, self.threat = problem, procedure, threat
        self.candidates = Candidates(problem, effort * _EFFORT)
        self._most_sets = effort * _MOST_SETS
        self._obstacles: dict[int, str | None] = {}
        """What stopped each column's last failed proof, if not the bounds themselves."""
        sources, weights = problem.data.sources, problem.sample.row_weights
        # What each present row, or source, weighs.
        units = sources.sizes(weights) if sources else weights
        self.unit_weights = np.broadcast_to(1.0, problem.data.rows) if units is None else np.sort(units)
        self.most = len(self.unit_weights) if units is None else int(np.count_nonzero(units))

    def budget(self, units: int) -> Budget | None:
        """What so many hostile rows or sources amount to; None if a default of the pipeline could jump."""
        problem = self.problem
        entering, leaving = units * (self.threat != "remove"), units * (self.threat != "add")
        added, removed = float(entering * (problem.cap or 1)), float(self.unit_weights[::-1][:leaving].sum())
        sizes = np.sort(problem.sample.class_sizes)
        fewest_classes = int(np.count_nonzero(sizes.cumsum() > removed * (1 + 1e-9)))
        if fewest_classes < 2:
            return None
        if problem.rule.follows_size:
            total = problem.sample.total
            extremes = (
                cuts.auto_bins(total - removed, len(sizes)),
                cuts.auto_bins(total + added, fewest_classes),
            )
            if extremes[0] != extremes[1]:
                return None
        if problem.data.sources and problem.preparation.cap is None:
            sizes = np.sort(problem.data.sources.sizes(problem.data.weights))[-self.most :]
            smaller = np.append(sizes[: len(sizes) - leaving], [1e-9] * entering)
            if {default_cap(smaller), default_cap(np.append(sizes[leaving:], [1e300] * entering))} != {
                problem.cap
            }:
                return None
        return Budget(added, removed, np.inf if problem.cap and added else added)

    def checker(self, units: int) -> Callable[[int], bool]:
        """Whether a column is safe against any poison of at most this size."""
        provable = Provable.of(self.procedure.method, self.problem.sample.debias)
        budget = self.budget(units)

        @cache
        def reach() -> Reach:
            assert provable and budget
            ranges = Ranges(self.candidates, budget, provable.pools_classes)
            return Reach(provable, ranges, self.procedure.count, self._most_sets)

        def is_safe(column: int) -> bool:
            if column in self.problem.preparation.include:
                return True
            try:
                if budget and reach().is_safe(int(self.candidates.columns.searchsorted(column))):
                    return True
                self._obstacles[column] = None if budget else _JUMP
            except OutOfEffort:
                self._obstacles[column] = _CUT_SHORT
            return False

        return is_safe

    def radii(self, columns: list[int], asked: int | None = None) -> list[int]:
        """Bisects all columns in step, so that they share bounds, and all get their turn if effort runs out."""
        safe, unproved = dict.fromkeys(columns, 0), dict.fromkeys(columns, self.most + 1)
        slack = (
            1.025 if self.candidates.refitted else 1.005
        )  # Finer steps than the bounds are tight gain nothing.
        if asked:
            safe |= dict.fromkeys(filter(self.checker(asked), columns), asked)
        while trials := {
            column: units for column in columns if (units := _between(safe[column], unproved[column], slack))
        }:
            for units in sorted(set(trials.values())):
                is_safe = self.checker(units)
                for column in (column for column in trials if trials[column] == units):
                    (safe if is_safe(column) else unproved)[column] = units
        forced = self.problem.preparation.include
        return [max(self.most * (column in forced), safe[column]) for column in columns]

    def notes(self) -> list[str]:
        notes = [obstacle for obstacle in (_CUT_SHORT, _JUMP) if obstacle in self._obstacles.values()]
        if self.problem.cap and self.problem.cap > _FEW_SOURCES * self.problem.sample.total:
            notes.append(
                f"There are too few sources ({self.most:,}) for a useful radius: one more could hold "
                f"{self.problem.cap / (self.problem.cap + self.problem.sample.total):.0%} of the weight."
            )
        return notes


def _between(safe: int, unproved: int, slack: float) -> int | None:
    """The next budget to try, until the two are close. Large budgets cost most, so it rises slowly."""
    if unproved <= safe + 1 or unproved <= safe * slack:
        return None
    return min(max(safe + 1, round(math.sqrt(max(safe, 1) * unproved))), unproved - 1, 4 * max(safe, 2))
