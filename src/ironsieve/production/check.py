"""The verb `check`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ironsieve.parallel.threads import Workers
from ironsieve.production.bounds import CLASS_TOLERANCE, TOLERANCE
from ironsieve.production.closing import closing_steps
from ironsieve.production.drift import drift_of
from ironsieve.production.findings import Findings
from ironsieve.production.gate import MOST_COLUMNS, Gate, Verdict
from ironsieve.production.loading import NewRows
from ironsieve.production.pages import check_page
from ironsieve.progress import working
from ironsieve.report.page import Reported
from ironsieve.report.view import in_words
from ironsieve.selection.options import Options
from ironsieve.selection.result import Selection
from ironsieve.table.data import Data
from ironsieve.table.problem import Problem

_MOST_SUGGESTED = 5


@dataclass(frozen=True)
class Check(Findings, Reported):
    """What `check` returns. Print it for a table, or call `to_dict` or `to_html`. It is true if it passed.

    Attributes:
        passed: Whether the picks are still enough.
        shortfall: The share of errors with the picks less that with all columns or, for a numeric label, the R²
            that the picks lose.
        shortfall_at_most: The same on the honest rows, at worst.
        hostile: How many rows were allowed to be hostile.
        overall: A `Shortfall` for errors and, if a class is harmless, for missed attacks and false alarms.
        classes: A `Shortfall` for each class, as the labels were written. `failures` lists all that fail.
        would_close: Columns that narrow the gap. `passes_with_them` tells whether they close it.
        drift: A `Drift` for each pick. `drifted` names those that moved by more than resampling explains.
        wrong_with_picks, wrong_with_all: A flag for each row of X, from which anyone can recompute the bound. For a
            numeric label they hold each row's squared error, as a share of the label's variance. A row that has no
            label, or that `dedupe` merges into an earlier one, is not judged and has 0 in both.

    >>> import ironsieve as iv
    >>> X = np.random.default_rng(0).integers(0, 9, (2000, 6))
    >>> gate = iv.check(iv.select(X, X[:, 2] > 4, k=1), X, X[:, 2] > 4)
    >>> gate.passed, int(gate.wrong_with_picks.sum())
    (True, 0)
    """

    def _page(self) -> str:
        return check_page(self)


def check(
    selection: Selection,
    X: Any,
    y: Any = None,
    *,
    hostile: int | float = 0,
    tolerance: float = TOLERANCE,
    class_tolerance: float = CLASS_TOLERANCE,
    families: Any = None,
    suggest: bool = True,
    seed: int | None = None,
    jobs: int | None = None,
) -> Check:
    """Ask whether a selection's picks are still enough on new, labelled rows, of which some may be hostile.

    One detector is fitted to the picks and one to all columns, and each row is predicted by models that have not
    seen it. The bound is exact for these rows and detectors, however the picks were made.

    Args:
        selection: From `select`, `update` or `load`. Its schema is applied to the rows, by column name.
        X, y: As for `select`.
        hostile: How many of the rows (an int), or what share of them (a float), may be poison.
        tolerance: The shortfall that passes in errors, missed attacks and false alarms, or in R².
        class_tolerance: The shortfall that passes within one class.
        families: The column, or the values, that give each row's kind of attack. By default the label as written.
        suggest: If the gate fails, look for the columns that would close the gap.
        seed: For the folds. By default the selection's.
        jobs: Threads. By default one for each core.

    Returns:
        A `Check`, which says whether it `passed`, the `shortfall`, and what to do.

    >>> import ironsieve as iv
    >>> X = np.random.default_rng(0).integers(0, 9, (2000, 6))
    >>> picked = iv.select(X, X[:, 2] > 4, k=1)
    >>> gate = iv.check(picked, X, (X[:, 2] > 4) | (X[:, 5] == 0), hostile=0.02)
    >>> gate.passed, gate.would_close
    (False, ('x5',))
    """
    new = NewRows.of(selection, X, y, families, Options() if seed is None else Options(seed=seed))
    data, picks = new.data, new.picks
    with Workers(jobs) as workers, working("Checking"):
        problem = Problem(data, new.preparation, workers)
        gate = Gate(problem, hostile, tolerance, class_tolerance, new.families, also=picks)
        verdict = gate.verdict(picks)
        closing = [step.column for step in closing_steps(gate, picks, _MOST_SUGGESTED * suggest)]
        drift = drift_of(selection, problem, picks)
        return Check(
            names=tuple(selection.names),
            rows=data.rows,
            columns=len(gate.all_columns),
            hostile=gate.hostile,
            overall=verdict.overall,
            classes=verdict.classes,
            would_close=tuple(map(data.features.name, closing)),
            passes_with_them=not gate.verdict([*picks, *closing]).failures,
            drift=drift,
            notes=(*data.notes, *_notes(problem, verdict, len(picks) - len(drift))),
            wrong_with_picks=_for_each_row_of_x(gate.losses(picks), data),
            wrong_with_all=_for_each_row_of_x(gate.losses(gate.all_columns), data),
        )


def _for_each_row_of_x(losses: np.ndarray, data: Data) -> np.ndarray:
    if data.positions is None or data.origin is None:
        return losses
    every = np.zeros(data.origin.rows, losses.dtype)
    every[data.positions] = losses
    return every


def _notes(problem: Problem, verdict: Verdict, without_bins: int) -> list[str]:
    notes = []
    if (candidates := np.count_nonzero(problem.eligible)) > MOST_COLUMNS:
        notes.append(
            f'"All columns" are the {MOST_COLUMNS:,} most relevant of the {candidates:,}, and the picks.'
        )
    if unseen := [each.of for each in verdict.classes if each.with_all > 0.5]:
        notes.append(
            f"Even all columns miss most rows of {in_words(unseen)}, so the gate says little about those rows."
        )
    if without_bins:
        notes.append(
            f"Drift is not tested for {without_bins:,} of the picks, since a selection from exact values or a sparse X "
            "keeps no bins."
        )
    return notes
