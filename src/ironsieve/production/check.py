"""The verb `check`."""

from typing import Any, cast

import numpy as np

from ironsieve.parallel.threads import Workers
from ironsieve.production.bounds import CLASS_TOLERANCE, TOLERANCE
from ironsieve.production.closing import closed
from ironsieve.production.drift import drift_of
from ironsieve.production.findings import Check as Check
from ironsieve.production.findings import Drift
from ironsieve.production.gate import Gate
from ironsieve.production.loading import NewRows, NothingToJudge, picks_in
from ironsieve.production.running import running_beside_retrained
from ironsieve.progress import working
from ironsieve.report.view import in_words
from ironsieve.selection.memory import MOST_COLUMNS
from ironsieve.selection.options import Options
from ironsieve.selection.result import Selection
from ironsieve.table.data import Data
from ironsieve.table.problem import Problem

_MOST_SUGGESTED = 5
_OF_FOLDS = ("scoring", "split", "by", "groups")


def check(
    selection: Selection,
    X: Any,
    y: Any = None,
    *,
    hostile: int | float = 0,
    tolerance: float = TOLERANCE,
    class_tolerance: float = CLASS_TOLERANCE,
    families: Any = None,
    predictions: Any = None,
    scoring: Any = None,
    split: Any = None,
    by: Any = None,
    groups: Any = None,
    suggest: bool = True,
    seed: int | None = None,
    jobs: int | None = None,
) -> Check:
    """Ask whether a selection's picks are still enough on new, labelled rows, of which some may be hostile.

    One detector is fitted to the picks and one to all columns, and each row is predicted by models that have not
    seen it. Both learn from any poison too. The check passes only if, whichever `hostile` rows are poison, the
    first does about as well on the other rows as the second, and not far worse than all columns did when the picks
    were made.

    Args:
        selection: From `select`, `update` or `load`. Its schema is applied to the rows, by column name.
        X, y: As for `select`. Without labels, only drift is measured, and the verdict is inconclusive.
        hostile: How many of the rows (an int), or what share of them (a float), may be poison.
        tolerance: The shortfall that passes in errors, missed attacks and false alarms, in R², or in `scoring`.
        class_tolerance: The shortfall that passes within one class.
        families: The column, or the values, that give each row's kind of attack. By default the label as written.
        predictions: The column, or the values, that give what your running detector said of each row: a class, a
            flag or a number. It must then keep up with a detector that is trained again.
        scoring, split, by, groups: As for `select`, and by default as saved.
        suggest: If the gate fails, look for the columns that would close the gap.
        seed: For the folds. By default the selection's.
        jobs: Threads. By default one for each core.

    Returns:
        A `Check`, with the `verdict`, the `shortfall`, and what to do.

    >>> import ironsieve as iv
    >>> X = np.random.default_rng(0).integers(0, 9, (2000, 6))
    >>> picked = iv.select(X, X[:, 2] > 4, k=1)
    >>> gate = iv.check(picked, X, (X[:, 2] > 4) | (X[:, 5] == 0), hostile=0.02)
    >>> gate.passed, gate.would_close
    (False, ('x5',))
    """
    asked = {"scoring": scoring, "split": split, "by": by, "groups": groups, "seed": seed}
    given = cast(Options, {name: value for name, value in asked.items() if value is not None})
    try:
        new = NewRows.of(selection, X, y, families, given)
        with Workers(jobs) as workers, working("Checking"):
            gate = new.gate(Problem(new.data, new.preparation, workers), hostile, tolerance, class_tolerance)
            return _checked(new, gate, predictions, suggest)
    except NothingToJudge as nothing:
        table = nothing.table
        drift = drift_of(selection, table.features, picks_in(table, selection), None)
        notes = (*table.notes, *_on_drift(selection, drift))
        return Check(tuple(selection.names), table.rows, selection.columns, drift, notes, (nothing.reason,))


def _checked(new: NewRows, gate: Gate, predictions: Any, suggest: bool) -> Check:
    def place(picked: list[int], more: list[int]) -> list[int] | None:
        return picked + more if len(picked + more) <= len(picks) + _MOST_SUGGESTED else None

    data, picks, found, doubts = new.data, new.picks, gate.shortfalls(new.picks), gate.doubts(new.picks)
    running = () if predictions is None else sum(running_beside_retrained(gate, picks, predictions), ())
    wider = closed(gate, picks, place) if suggest else picks
    drift, suspects = drift_of(new.saved, data.features, picks, gate.problem), gate.suspects(doubts)
    return Check(
        names=tuple(new.saved.names),
        rows=data.rows,
        columns=len(gate.judge.columns),
        drift=drift,
        notes=(*data.notes, *_notes(new, gate), *_on_drift(new.saved, drift)),
        doubts=tuple(each.reason for each in doubts),
        hostile=gate.hostile,
        overall=found.overall,
        classes=found.classes,
        running=running,
        would_close=tuple(map(data.features.name, wider[len(picks) :])),
        passes_with_them=not gate.shortfalls(wider).failures,
        suspects=data.in_x(suspects),
        wrong_with_picks=_for_each_row_of_x(gate.judge.losses(picks).wrong, data),
        wrong_with_all=_for_each_row_of_x(gate.judge.losses(gate.judge.columns).wrong, data),
    )


def _for_each_row_of_x(losses: np.ndarray, data: Data) -> np.ndarray:
    if data.positions is None or data.origin is None:
        return losses
    every = np.zeros(data.origin.rows, losses.dtype)
    every[data.positions] = losses
    return every


def _notes(new: NewRows, gate: Gate) -> list[str]:
    came = {part.of for part in gate.judge.families}
    absent = [each for each in gate.label.classes or () if each not in came and not new.has_own_families]
    unsaved = [
        f"{name}=" for name in new.saved.basis.settings.unsaved if name in _OF_FOLDS and name not in new.given
    ]
    untested = new.data.rows - len(gate.judge.tested)
    notes = {
        f'"All columns" are the picks and the {MOST_COLUMNS:,} others that were most relevant when the picks were '
        "made.": new.saved.columns > MOST_COLUMNS + len(new.picks),
        f"No row of {in_words(absent)} was tested, so the verdict does not cover that.": absent,
        f"The split tests all but {untested:,} of the rows.": untested,
        f"The selection was made with your own {in_words(unsaved)}, and this check without.": unsaved,
        "The selection does not remember how well its rows were told, so nothing is compared with that. `update` "
        "adds it.": not gate.memory,
        "The picks were made for an attacker, so the detectors learn from disguised attacks, and are tested on "
        "them.": new.options["rewrites"] or new.options["forgeable"],
    }
    return [note for note, applies in notes.items() if applies]


def _on_drift(selection: Selection, drift: tuple[Drift, ...]) -> list[str]:
    untested = len(selection) - len(drift)
    return [f"Drift is not tested for {untested:,} of the picks, which were saved without bins."] * bool(
        untested
    )
