"""The largest budget that each column is proved to withstand."""

from bisect import bisect_left
from typing import NamedTuple

from ironsieve.attacks.threat import Threat
from ironsieve.certificates.candidates import Candidates, OutOfEffort
from ironsieve.certificates.envelope import Envelope
from ironsieve.certificates.limits import Limits
from ironsieve.certificates.ranges import Ranges
from ironsieve.certificates.reach import Reach
from ironsieve.certificates.terms import Provable
from ironsieve.preparation.problem import Problem
from ironsieve.progress import working
from ironsieve.selection.procedure import Procedure

_CUT_SHORT = "The search was cut short for some features, so more effort may prove larger radii."
_MOST_SETS = 30_000
_FEW_SOURCES = 0.02
_EFFORT = 3e10  # Roughly nanoseconds, but counted and not timed, so that results repeat.
_FIRST_SHARE = 4e-4  # Of the rows, for the first envelope.
_STRIDE = 4  # From one envelope to the next, until one fails.
_STEP = 1.3  # The same near a radius.
_FINE_STEP = 1.1  # The same where there are no pairs to count.
_PRECISION = 1.015


class _Progress(NamedTuple):
    """How far the search for one radius has come."""

    safe: int
    unproved: int
    """The least size whose own envelope failed."""
    is_read_off: bool
    """Whether that envelope proved `safe`. If not, the bounds may jump between the two."""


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
        self._most_sets = int(min(effort, 100) * _MOST_SETS)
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
            ranges = Ranges(self._envelope, self.limits.budget(size))
            self._last = size, Reach(self._provable, ranges, self.procedure.count, self._most_sets)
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

        Envelopes are costly, so all columns share a few. The smallest come first, so that every column has a radius
        should the effort run out.
        """
        free = [column for column in columns if column not in self.problem.preparation.include]
        found = {
            column: _Progress(asked if asked and self.is_safe(column, asked) else 0, self.most + 1, False)
            for column in free
        }
        with working("Proving", len(free)) as task:
            while outers := list(filter(None, map(self._next_outer, found.values()))):
                task.done, outer = len(free) - len(outers), min(outers)
                waiting = [column for column, each in found.items() if each.safe < outer < each.unproved]
                verdicts = [self.is_safe(column, outer) for column in waiting]
                for column, is_safe in zip(waiting, verdicts, strict=True):
                    safe, unproved, _ = found[column]
                    size = outer if is_safe else self._largest(column, safe, outer)
                    found[column] = _Progress(size, unproved if is_safe else outer, safe < size < outer)
        radii = {column: each.safe for column, each in found.items()}
        self._at_limit = self.most in radii.values() and self.most < self.limits.units
        return [radii.get(column, self.limits.units) for column in columns]

    def _next_outer(self, progress: _Progress) -> int | None:
        """Choose the envelope that a column needs next, unless another would gain little."""
        safe, unproved, is_read_off = progress
        if unproved > self.most:
            outer = max(_STRIDE * safe, int(self.limits.units * _FIRST_SHARE), 1)
            return min(self.most, outer) if safe < self.most else None
        step = _STEP if self._provable.criterion.term else _FINE_STEP
        if unproved <= max(safe + 1, safe * _FINE_STEP * (step if is_read_off else 1.05)):
            return None
        return max(safe + 1, min(int(safe * step), (safe + unproved) // 2 if not is_read_off else unproved))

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
