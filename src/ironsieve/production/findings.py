"""What a check found."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from ironsieve.report.charts import Bar
from ironsieve.report.page import Reported, render
from ironsieve.report.view import GAP, Grid, Result, Sentence, View, decimals, in_words, points

_MOST_CHARTED_CLASSES = 4
SCORE_LOST = "loss of "
_OVERALL = "errors,missed attacks,false alarms,missed positives,false positives,unexplained variance".split(
    ","
)


class Shortfall(NamedTuple):
    """How much worse the picks do than all columns, on one kind of row. All but `rows` are shares of those rows.

    Attributes:
        of: "errors", "missed attacks", "false alarms", "unexplained variance" for a numeric label, "loss of" a
            score, or a class. Data that is not traffic has "missed positives" and "false positives".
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
        if self.of in _OVERALL or str(self.of).startswith(SCORE_LOST):
            return str(self.of)
        return f"errors on {self.of}" if isinstance(self.of, str) else f"errors on class {self.of}"

    @property
    def outcome(self) -> str:
        if not self.passed:
            return "FAILS" if self.measured > self.tolerance else "not shown"
        return "passes" if self.at_most <= self.tolerance + 1e-12 else "within chance"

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
        drifted: Whether a tenth of the rows or more have moved, and chance does not explain it.
        relevance_before, relevance: Its mutual information with the label, then and now, in bits. Without labels
            the second is None.
    """

    name: Hashable
    shift: float
    p_value: float
    drifted: bool
    relevance_before: float
    relevance: float | None


def _no_rows() -> np.ndarray:
    return np.empty(0, int)


@dataclass(frozen=True)
class Check(Result, Reported):
    """What `check` returns. Print it for a table, or call `to_dict` or `to_html`. It is true if it passed.

    Attributes:
        verdict: "passed", "failed", or "inconclusive" if the rows cannot show that the picks are enough. Only the
            first sets `passed`. `reason` says why, and `doubts` lists all that makes the rows inconclusive.
        suspects: The positions of the rows whose labels look planted, with the rows that they contradict.
        shortfall: The share of errors with the picks less that with all columns or, for a numeric label, the R²
            that the picks lose.
        shortfall_at_most: The same on the honest rows, at worst.
        hostile: How many rows were allowed to be hostile.
        overall: A `Shortfall` for errors and, if a class is harmless, for missed attacks and false alarms.
        classes: A `Shortfall` for each class, as the labels were written. `failures` lists all that fail.
        running: The same for `predictions`, with a detector trained again on the picks in the place of all columns.
        would_close: Columns that narrow the gap. `passes_with_them` tells whether they close it.
        drift: A `Drift` for each pick, the largest first. `drifted` names those that moved far.
        wrong_with_picks, wrong_with_all: A flag for each row of X, from which anyone can recompute the bound. For a
            numeric label they hold each row's squared error, as a share of the label's variance. A row that has no
            label, that `dedupe` merges into an earlier one, or that no fold tests has 0 in both.

    >>> import ironsieve as iv
    >>> X = np.random.default_rng(0).integers(0, 9, (2000, 6))
    >>> gate = iv.check(iv.select(X, X[:, 2] > 4, k=1), X, X[:, 2] > 4)
    >>> gate.passed, int(gate.wrong_with_picks.sum())
    (True, 0)
    """

    names: tuple[Hashable, ...]
    rows: int
    columns: int
    drift: tuple[Drift, ...] = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)
    doubts: tuple[str, ...]
    hostile: int = 0
    overall: tuple[Shortfall, ...] = field(default=(), repr=False)
    classes: tuple[Shortfall, ...] = field(default=(), repr=False)
    running: tuple[Shortfall, ...] = field(default=(), repr=False)
    would_close: tuple[Hashable, ...] = ()
    passes_with_them: bool = False
    suspects: np.ndarray = field(default_factory=_no_rows, repr=False, compare=False)
    wrong_with_picks: np.ndarray = field(default_factory=_no_rows, repr=False, compare=False)
    wrong_with_all: np.ndarray = field(default_factory=_no_rows, repr=False, compare=False)

    @property
    def failures(self) -> list[Shortfall]:
        return [each for each in (*self.overall, *self.classes, *self.running) if not each.passed]

    @property
    def _shown(self) -> Shortfall | None:
        """The first failure that needs no hostile rows to explain it."""
        return next((each for each in self.failures if each.outcome == "FAILS"), None)

    @property
    def verdict(self) -> Literal["passed", "failed", "inconclusive"]:
        return "failed" if self._shown else "inconclusive" if self.failures or self.doubts else "passed"

    @property
    def passed(self) -> bool:
        return self.verdict == "passed"

    @property
    def shortfall(self) -> float:
        return self.overall[0].measured if self.overall else math.nan

    @property
    def shortfall_at_most(self) -> float:
        return self.overall[0].at_most if self.overall else math.nan

    @property
    def drifted(self) -> list[Hashable]:
        return [each.name for each in self.drift if each.drifted]

    def __bool__(self) -> bool:
        return self.passed

    @property
    def reason(self) -> str:
        """Why the verdict is what it is, as a clause."""
        if not self._shown and self.doubts:
            return self.doubts[0]
        line = self._shown or (*self.failures, self.overall[0])[0]
        if not self._shown and not line.passed:
            whose = " with the running detector" * (line in self.running)
            return f"if {self.hostile:,} rows are hostile, {line}{whose}"
        own, other = f"{line.with_picks:.1%} {line.title}", f"{line.with_all:.1%}"
        if line in self.running:
            return f"the running detector gives {own}, and one trained again on these rows gives {other}"
        return f"trained again on these rows, a detector on the picks gives {own}, and one on all columns {other}"

    @property
    def answer(self) -> str:
        """The verdict and its reason, in words."""
        if self.passed:
            at_worst = (
                f" Both learned from any poison. Whichever {self.hostile:,} rows are hostile, with these two "
                f"detectors {self.overall[0]}."
            ) * bool(self.hostile)
            running = "keeps up too" if self.running else "was not tested"
            return f"Passed. The picks are still enough: {self.reason}.{at_worst} The running detector {running}."
        if not self._shown:
            return f"Inconclusive. These rows cannot show that the picks are enough: {self.reason}."
        what = (
            "The detector is out of date" if self._shown in self.running else "The picks are no longer enough"
        )
        return f"Failed. {what}: {self.reason}."

    @property
    def advice(self) -> list[str]:
        """What to do next, in sentences."""
        effect = "close the gap" if self.passes_with_them else "narrow the gap, but not close it"
        picks_fail = not all(each.passed for each in (*self.overall, *self.classes))
        sentences = {
            f"Adding {in_words(self.would_close)} would {effect}. `ironsieve update` adds such columns, as far as "
            "--max-picks allows.": self.would_close,
            "Select more columns, check on more rows or, if you can justify it, allow for fewer hostile rows or a "
            "larger tolerance.": picks_fail and not self.would_close,
            f"Look at the labels of the {len(self.suspects):,} suspect rows, which --suspects writes out. If they are "
            "right, the data has changed: select again.": self.doubts and len(self.suspects),
            "Check again on more labelled rows.": self.doubts and not (len(self.suspects) or self._shown),
            f"{len(self.drifted):,} of the picks drifted: {in_words(self.drifted)}.": self.drifted,
            "No pick drifted.": self.drift and not self.drifted and not self.overall,
            "Train the detector again.": self.drifted or not all(each.passed for each in self.running),
        }
        return [sentence for sentence, applies in sentences.items() if applies] or ["Keep the picks."]

    def shortfall_grid(self, most_classes: int | None = None) -> Grid:
        """Lay out the overall shortfalls and those of the classes, the worst first."""
        classes = sorted(self.classes, key=lambda each: (each.passed, -each.measured, -each.rows))
        shown = None if most_classes is None else max(most_classes, len(self.failures))
        return _grid((*self.overall, *classes[:shown]), "with picks", "with all")

    def running_grid(self) -> Grid:
        """Lay out the running detector's overall shortfalls, and any class that it fails."""
        lines = (each for each in self.running if each.of in _OVERALL or not each.passed)
        return _grid(tuple(lines), "running", "trained again")

    def drift_grid(self) -> Grid:
        """Lay out how each pick has changed, the largest shift first."""
        rows = [
            (name, f"{shift:.1%}", "yes" if drifted else "no", decimals(before), decimals(now))
            for name, shift, _, drifted, before, now in self.drift
        ]
        return Grid(("pick", "shift", "drifted", "MI then", "MI now"), rows, left=(0,))

    def _view(self) -> View:
        view: View = [Sentence(self.answer, wraps=True), GAP]
        if self.overall:
            view += [grid := self.shortfall_grid(most_classes=8)]
            unlisted = len(self.overall) + len(self.classes) - len(grid.rows)
            view += [Sentence(f" The other {unlisted:,} classes do not fail.")] * bool(unlisted)
            view += [
                Sentence(
                    ' The last three figures are percentage points. "At most" allows for the hostile rows.'
                ),
                GAP,
            ]
        if self.running:
            view += [self.running_grid(), GAP]
        if self.drifted or (self.drift and not self.overall):
            view += [self.drift_grid(), GAP]
        return [*view, *(Sentence(each, wraps=True) for each in self.advice)]

    def _page(self) -> str:
        """The chart has the overall rates, and the classes that fail worst."""
        failing = sorted((each for each in self.classes if not each.passed), key=lambda each: -each.excess)
        chart = [
            Bar(
                each.title,
                {
                    "only with the picks": max(0, each.measured),
                    "with all columns too": min(each.with_all, each.with_picks),
                },
            )
            for each in (*self.overall, *failing[:_MOST_CHARTED_CLASSES])
        ]
        about = f"{self.rows:,} rows, of which {self.hostile:,} may be hostile, and {self.columns:,} columns."
        return render("check.html", gate=self, chart=chart, about=about)

    def remarks(self) -> list[str]:
        return list(self.notes)

    def to_dict(self) -> dict[str, Any]:
        """Give everything but the arrays with an entry for each row, as plain values."""
        figures = "verdict passed reason rows columns hostile passes_with_them".split()
        return {
            **{name: getattr(self, name) for name in figures},
            **{
                name: getattr(self, name) if self.overall else None
                for name in ("shortfall", "shortfall_at_most")
            },
            **{
                name: list(getattr(self, name))
                for name in ("names", "would_close", "drifted", "doubts", "notes")
            },
            **{
                name: [each._asdict() for each in getattr(self, name)]
                for name in ("overall", "classes", "running", "drift")
            },
            "suspects": self.suspects.tolist(),
        }


def _grid(lines: tuple[Shortfall, ...], own: str, other: str) -> Grid:
    rows = [
        (
            each.title,
            f"{each.rows:,}",
            *(f"{share:.2%}" for share in (each.with_picks, each.with_all)),
            *map(points, (each.measured, each.at_most)),
            f"{100 * each.tolerance:g}",
            each.outcome,
        )
        for each in lines
    ]
    return Grid(("", "rows", own, other, "shortfall", "at most", "tolerance", "result"), rows, left=(0, 7))
