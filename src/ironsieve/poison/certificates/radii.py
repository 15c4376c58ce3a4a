"""The largest budget that each column is proved to withstand."""

from bisect import bisect_left

from ironsieve.poison.attacks.threat import Threat
from ironsieve.poison.certificates.candidates import Candidates, OutOfEffort
from ironsieve.poison.certificates.envelope import Envelope
from ironsieve.poison.certificates.limits import Limits
from ironsieve.poison.certificates.ranges import Intervals
from ironsieve.poison.certificates.reach import Reach
from ironsieve.poison.certificates.terms import Provable
from ironsieve.progress import working
from ironsieve.selection.procedure import Procedure
from ironsieve.table.problem import Problem

_CUT_SHORT = "The search was cut short for some features, so more effort may prove larger radii."
_FEW_SOURCES = 0.02
_EFFORT = 3e10  # Roughly nanoseconds, but counted and not timed, so that results repeat.
_FIRST_SHARE = 4e-4  # Of the rows, for the first envelope.
_STRIDE = 4  # From one envelope to the next, until one fails.
_STEP = 1.3  # The same near a radius.
_FINE_STEP = 1.1  # The same where an envelope counts no pairs again.
_PRECISION = 1.015  # Of the bisection within one envelope.


class Prover:
    """Finds the radii of one selection. Sizes count rows or, if there are sources, those."""

    def __init__(self, problem: Problem, procedure: Procedure, threat: Threat, effort: float = 1) -> None:
        self.problem = problem
        self.procedure = procedure
        self.limits = Limits(problem, threat)
        self.candidates = Candidates(problem, effort * _EFFORT)
        provable = Provable.of(procedure.method, problem.sample.debias)
        assert provable
        self._provable = provable
        self._effort = effort
        self._step = (_STEP if provable.criterion.term and self.candidates.refitted else _FINE_STEP) ** (
            1 / max(effort, 1)
        )
        self._cut_short: dict[int, bool] = {}
        self._at_limit = False
        self._outer = -1
        self._envelope: Envelope | None = None
        self._last: tuple[int, Reach] | None = None
        sizes = range(1, self.limits.units + 1)
        self.most = bisect_left(sizes, True, key=lambda size: self.limits.obstacle(size) is not None)
        """The largest size that changes no decision of the pipeline."""

    def _reach(self, size: int, outer: int) -> Reach:
        """Read the bounds for one size off the envelope for another. Only the last are kept, as they can be large."""
        if outer != self._outer:
            self._outer, self._envelope, self._last = outer, None, None
            self._envelope = Envelope(
                self.candidates, self.limits.budget(outer), self._provable.sets_labels_apart
            )
        if self._envelope is None:
            raise OutOfEffort
        if self._last is None or self._last[0] != size:
            ranges = Intervals(self._envelope, self.limits.budget(size))
            self._last = size, Reach(self._provable, ranges, self.procedure.count, self._effort)
        return self._last[1]

    def is_safe(self, column: int, size: int, outer: int = 0) -> bool:
        """Whether a column is proved to withstand any poison of at most this size, by the envelope for `outer`."""
        outer, slot = max(size, outer), int(self.candidates.columns.searchsorted(column))
        try:
            if outer <= self.most and self._reach(size, outer).is_safe(slot):
                return True
            self._cut_short[column] = False
        except OutOfEffort:
            self._cut_short[column] = True
        return False

    def radii(self, columns: list[int], asked: int | None = None) -> list[int]:
        """Find each column's radius.

        Envelopes are costly, so all columns share a few. Each column's radius is read off one that is at most a
        step above it. The smallest come first, so that every column has a radius should the effort run out.
        """
        free = [column for column in columns if column not in self.problem.preparation.include]
        safe = {column: asked if asked and self.is_safe(column, asked) else 0 for column in free}
        unproved = dict.fromkeys(free, self.most + 1)
        with working("Proving", len(free)) as task:
            while outers := [each for column in free if (each := self._next(safe[column], unproved[column]))]:
                task.done, outer = max(task.done, len(free) - len(outers)), min(outers)
                waiting = [column for column in free if safe[column] < outer < unproved[column]]
                failed = [column for column in waiting if not self.is_safe(column, outer)]
                for column in waiting:
                    if column in failed:
                        safe[column], unproved[column] = self._largest(column, safe[column], outer), outer
                    else:
                        safe[column] = outer
        self._at_limit = self.most in safe.values() and self.most < self.limits.units
        return [safe.get(column, self.limits.units) for column in columns]

    def _next(self, safe: int, unproved: int) -> int | None:
        """Choose the envelope that a column needs next, if any."""
        if unproved > self.most:
            outer = max(_STRIDE * safe, int(self.limits.units * _FIRST_SHARE), 1)
            return min(self.most, outer) if safe < self.most else None
        outer = max(safe + 1, int(safe * self._step))
        return outer if outer < unproved / self._step**0.4 or outer == safe + 1 < unproved else None

    def _largest(self, column: int, safe: int, outer: int) -> int:
        """Bisect for the largest size below `outer` that its envelope proves."""
        unproved = outer
        while unproved > max(safe + 1, safe * _PRECISION):
            size = (safe + unproved) // 2
            safe, unproved = (size, unproved) if self.is_safe(column, size, outer) else (safe, size)
        return safe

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
