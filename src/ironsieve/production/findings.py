"""What a check found."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ironsieve.report.view import GAP, Grid, Result, Sentence, View, decimals, in_words, points

ERRORS = "errors"
MISSED_ATTACKS = "missed attacks"
FALSE_ALARMS = "false alarms"
SQUARED_ERROR = "unexplained variance"
_OVERALL = (ERRORS, MISSED_ATTACKS, FALSE_ALARMS, SQUARED_ERROR)


class Shortfall(NamedTuple):
    """How much worse the picks do than all columns, on one kind of row. All but `rows` are shares of those rows.

    Attributes:
        of: "errors", "missed attacks", "false alarms", "unexplained variance" for a numeric label, or a class.
        rows: How many rows it is counted on.
        with_picks, with_all: How often each detector is wrong on them.
        measured: The first less the second.
        at_most: The same on the honest rows alone, at worst.
        tolerance: The shortfall that passes.
        passed: Whether `at_most` is within the tolerance or, for a part of the rows, beyond it only by chance.
        excess: By how much the worst case exceeds the tolerance.
    """

    of: Hashable
    rows: int
    with_picks: float
    with_all: float
    measured: float
    at_most: float
    tolerance: float
    passed: bool
    excess: float

    @property
    def title(self) -> str:
        if self.of in _OVERALL:
            return str(self.of)
        return f"errors on {self.of}" if isinstance(self.of, str) else f"errors on class {self.of}"

    @property
    def outcome(self) -> str:
        is_within = self.at_most <= self.tolerance + 1e-12
        return "FAILS" if not self.passed else "passes" if is_within else "within chance"

    def __str__(self) -> str:
        return (
            f"the honest rows lose {'at most' if self.passed else 'up to'} {points(max(0, self.at_most))} points "
            f"in {self.title}, and the tolerance is {100 * self.tolerance:g}"
        )


class Drift(NamedTuple):
    """How one pick has changed since it was selected.

    Attributes:
        name: The column.
        shift: The share of the rows that would have to move to other bins for it to be spread as it was.
        p_value: The probability that resampling alone shifts it so far.
        drifted: Whether that is too unlikely, given the number of picks.
        relevance_before, relevance: Its mutual information with the label, then and now, in bits.
    """

    name: Hashable
    shift: float
    p_value: float
    drifted: bool
    relevance_before: float
    relevance: float


@dataclass(frozen=True)
class Findings(Result):
    """The figures of a check."""

    names: tuple[Hashable, ...]
    rows: int
    columns: int
    hostile: int
    overall: tuple[Shortfall, ...] = field(repr=False)
    classes: tuple[Shortfall, ...] = field(repr=False)
    would_close: tuple[Hashable, ...]
    passes_with_them: bool
    drift: tuple[Drift, ...] = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)
    wrong_with_picks: np.ndarray = field(repr=False, compare=False)
    wrong_with_all: np.ndarray = field(repr=False, compare=False)

    @property
    def failures(self) -> list[Shortfall]:
        return [each for each in (*self.overall, *self.classes) if not each.passed]

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def shortfall(self) -> float:
        return self.overall[0].measured

    @property
    def shortfall_at_most(self) -> float:
        return self.overall[0].at_most

    @property
    def drifted(self) -> list[Hashable]:
        return [each.name for each in self.drift if each.drifted]

    def __bool__(self) -> bool:
        return self.passed

    @property
    def answer(self) -> str:
        """Whether the picks are enough, in words."""

        def compared(line: Shortfall) -> str:
            return f"they give {line.with_picks:.1%} {line.title}, where all columns give {line.with_all:.1%}"

        errors = self.overall[0]
        if self.passed:
            at_worst = f" Whichever {self.hostile:,} rows are hostile, {errors}." if self.hostile else ""
            return f"Passed. The picks are still enough: {compared(errors)}.{at_worst}"
        if shown := next((each for each in self.failures if each.measured > each.tolerance), None):
            return f"Failed. The picks are no longer enough: {compared(shown)}."
        return (
            f"Failed. The picks cannot be shown to be enough: if {self.hostile:,} rows are hostile, "
            f"{self.failures[0]}."
        )

    @property
    def advice(self) -> list[str]:
        """What to do next, in sentences."""
        sentences = []
        if self.would_close:
            effect = "close the gap" if self.passes_with_them else "narrow the gap, but not close it"
            sentences.append(
                f"Adding {in_words(self.would_close)} would {effect}. `ironsieve update` adds such "
                "columns, as far as --max-picks allows."
            )
        elif not self.passed:
            sentences.append(
                "No single column narrows the gap. Select more columns, check on more rows or, if you can "
                "justify it, allow for fewer hostile rows or a larger tolerance."
            )
        if self.drifted:
            sentences.append(
                f"{len(self.drifted):,} of the picks drifted by more than resampling explains: "
                f"{in_words(self.drifted)}. Train the detector again."
            )
        return sentences or ["Keep the picks."]

    def shortfall_grid(self, most_classes: int | None = None) -> Grid:
        """Lay out the overall shortfalls and those of the classes, the worst first."""
        classes = sorted(self.classes, key=lambda each: (each.passed, -each.measured, -each.rows))
        shown = None if most_classes is None else max(most_classes, len(self.failures))
        rows = [
            (
                each.title,
                f"{each.rows:,}",
                *(f"{share:.2%}" for share in (each.with_picks, each.with_all)),
                *map(points, (each.measured, each.at_most)),
                f"{100 * each.tolerance:g}",
                each.outcome,
            )
            for each in (*self.overall, *classes[:shown])
        ]
        header = ("", "rows", "with picks", "with all", "shortfall", "at most", "tolerance", "result")
        return Grid(header, rows, left=(0, 7))

    def drift_grid(self) -> Grid:
        """Lay out how each pick has changed, the largest shift first."""
        rows = [
            (name, f"{shift:.1%}", "yes" if drifted else "no", decimals(before), decimals(now))
            for name, shift, _, drifted, before, now in sorted(self.drift, key=lambda each: -each.shift)
        ]
        return Grid(("pick", "shift", "drifted", "MI then", "MI now"), rows, left=(0,))

    def _view(self) -> View:
        grid = self.shortfall_grid(most_classes=8)
        unlisted = len(self.overall) + len(self.classes) - len(grid.rows)
        drift: View = [GAP, self.drift_grid()] if self.drifted else []
        return [
            Sentence(self.answer, wraps=True),
            GAP,
            grid,
            *[Sentence(f" The other {unlisted:,} classes do not fail.")] * bool(unlisted),
            Sentence(' The last three figures are percentage points. "At most" allows for the hostile rows.'),
            *drift,
            GAP,
            *(Sentence(each, wraps=True) for each in self.advice),
        ]

    def remarks(self) -> list[str]:
        return list(self.notes)

    def to_dict(self) -> dict[str, Any]:
        """Give everything but the arrays with an entry for each row, as plain values."""
        figures = "passed shortfall shortfall_at_most rows columns hostile passes_with_them".split()
        return {
            **{name: getattr(self, name) for name in figures},
            **{name: list(getattr(self, name)) for name in ("names", "would_close", "drifted", "notes")},
            **{
                name: [each._asdict() for each in getattr(self, name)]
                for name in ("overall", "classes", "drift")
            },
        }
