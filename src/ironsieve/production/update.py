"""The verb `update`."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ironsieve.errors import InputError, check_number
from ironsieve.parallel.threads import Workers
from ironsieve.production.bounds import CLASS_TOLERANCE, TOLERANCE
from ironsieve.production.drift import recounted
from ironsieve.production.findings import Shortfall
from ironsieve.production.guard import Room, default_max_picks, next_memory, revise
from ironsieve.production.loading import NewRows, NothingToJudge
from ironsieve.progress import working
from ironsieve.report.charts import Bar
from ironsieve.report.page import Reported, render
from ironsieve.selection.basis import LazyMemory, ListedMeasures, Revision
from ironsieve.selection.greedy import Step
from ironsieve.selection.method import Method
from ironsieve.selection.options import Options, gather_method_options
from ironsieve.selection.result import Selection
from ironsieve.selection.settings import check_repeatable
from ironsieve.selection.size import Sizes
from ironsieve.table.problem import Problem

_ONLY_FOR_JUDGING = {"jobs", "seed", "scoring", "split", "by", "groups", "sample_weight", "trusted"}


@dataclass(frozen=True, eq=False, repr=False)
class UpdatedSelection(Selection, Reported):
    """A `Selection` that `update` made, which also has a report: `to_html`."""

    beside_saved: tuple[Shortfall, ...] = ()
    """How the picks do with the saved ones in the place of all columns."""

    def _page(self) -> str:
        chart = [
            bar
            for each in self.beside_saved
            for bar in (
                Bar("Saved picks", {"wrong": each.with_all}, each.title.capitalize()),
                Bar("New picks", {"wrong": each.with_picks}),
            )
        ]
        return render(
            "update.html", selection=self, revision=self.revision, chart=chart, about=self._summary().text
        )


def update(
    selection: Selection,
    X: Any,
    y: Any = None,
    *,
    hostile: int | float = 0,
    tolerance: float = TOLERANCE,
    class_tolerance: float = CLASS_TOLERANCE,
    max_picks: int | None = None,
    families: Any = None,
    reselect: bool = False,
    method: str | Method | None = None,
    k: Sizes = None,
    **shared: Any,
) -> UpdatedSelection:
    """Add the columns that a selection lacks on new rows, in a way that poison cannot use to take a pick away.

    Picks that pass `check` stay as they are, unless you ask for others. A pick is dropped only if the families that
    needed it are among the rows, and the honest rows provably lose little, beside the saved picks and every set
    before them.

    Args:
        selection: From `select`, `update` or `load`. Its schema, method and options are used again.
        X, y: As for `select`.
        hostile, tolerance, class_tolerance, families: As for `check`.
        max_picks: Nothing is added beyond this many picks. By default half as many again as the first selection
            had, and at least two more.
        reselect: Run the method again, and follow it as far as is safe.
        method, k, shared: Any argument of `select` takes the place of the saved one. One that asks for other
            picks, as `k` does, implies `reselect`.

    Returns:
        A `Selection`. Its `revision` says what changed, what was refused, and why.

    >>> import ironsieve as iv, numpy as np
    >>> X = np.random.default_rng(0).integers(0, 9, (2000, 6))
    >>> picked = iv.select(X, X[:, 2] > 4, k=1)
    >>> newer = iv.update(picked, X, (X[:, 2] > 4) | (X[:, 5] == 0), hostile=0.02)
    >>> newer.names, newer.revision.added
    (['x2', 'x5'], ['x5'])
    """
    given: Any = gather_method_options(shared, list(Options.__annotations__), "update")
    if given.get("like") is not None:
        raise InputError("update takes the schema from the selection, so it has no option 'like'.")
    if max_picks is not None:
        check_number("max_picks", max_picks, 1, whole=True)
    try:
        new = NewRows.of(selection, X, y, families, given)
        return _revised(new, (hostile, tolerance, class_tolerance), max_picks, reselect, method, k)
    except NothingToJudge as nothing:
        if nothing.table.schema.label is None:
            raise
        revision = Revision((), 0, tolerance, 0.0, False)
        return _updated(replace(selection, notes=(str(nothing),), revision=revision), ())


def _revised(
    new: NewRows,
    allowances: tuple[int | float, float, float],
    max_picks: int | None,
    reselect: bool,
    method: str | Method | None,
    k: Sizes,
) -> UpdatedSelection:
    selection, basis, data = new.saved, new.saved.basis, new.data
    given: Any = {**new.given, "method": method, "k": k}
    notes, procedure = check_repeatable(basis.settings, given), new.procedure(method, k)
    # Code that was not saved must be given again, which is no wish for other picks.
    asked = {name for name, value in given.items() if value is not None}
    reselect = reselect or bool(asked - _ONLY_FOR_JUDGING - set(basis.settings.unsaved))
    earlier, names = list(map(new.find, basis.earlier)), dict(zip(new.picks, selection.names, strict=True))
    with Workers(new.options["jobs"]) as workers, working("Updating"):
        problem = Problem(data if procedure.picker.runs_on_sparse else data.dense(), new.preparation, workers)
        fresh = {step.column: step.score for step in procedure.steps(problem)} if reselect else {}
        gate = new.gate(problem, *allowances, also=set(fresh).union(*earlier))
        first_size = len((*basis.earlier, selection.names)[0])
        most = max_picks or default_max_picks(first_size if k is None else max(first_size, len(fresh)))
        room = Room(most, procedure.bundles, procedure.budget)
        picks, revision = revise(gate, new.picks, list(fresh) if reselect else None, earlier, room, names)
        if len(picks) <= most and (lack := room.lack(picks)):
            raise InputError(
                f"Now {lack}, but these rows do not show that enough of them can go. Select again."
            )
        notes += [f"These rows are inconclusive: {each.reason}." for each in gate.doubts(picks)[:1]]
        newer, sets = replace(selection, notes=data.notes), basis.earlier
        if reselect or picks != new.picks:
            scores = dict(zip(new.picks, selection.scores, strict=True)) | fresh
            relevance = problem.entropies.relevance
            steps = [Step(each, scores.get(each, float(relevance[each])), -math.inf) for each in picks]
            newer = _with_saved_codes(procedure.with_steps(steps).selection(problem), new, problem)
            named = {frozenset(each): tuple(map(data.features.name, each)) for each in (*earlier, new.picks)}
            sets = tuple(named.values())
        memory = LazyMemory(next_memory(gate, names, dict(zip(picks, newer.names, strict=True))))
        basis = replace(newer.basis, earlier=sets, memory=memory)
        newer = replace(newer, notes=(*newer.notes, *notes), revision=revision, basis=basis)
        return _updated(newer, gate.shortfalls(picks, new.picks).overall)


def _with_saved_codes(newer: Selection, new: NewRows, problem: Problem) -> Selection:
    """Keep the categories of each pick that stays, since `transform(encode=True)` numbers them by that list."""
    saved = dict(zip(new.picks, new.saved.basis.measures.profiles, strict=True))
    profiles = [
        recounted(old, new.data.features, column, problem.sample.row_weights)
        if (old := saved.get(column)) and not old.cuts.ordered
        else own
        for column, own in zip(newer.indices, newer.basis.measures.profiles, strict=True)
    ]
    measures = ListedMeasures(newer.columns, np.arange(newer.columns), newer.basis.measures.scores, profiles)
    return replace(newer, basis=replace(newer.basis, measures=measures))


def _updated(selection: Selection, beside_saved: tuple[Shortfall, ...]) -> UpdatedSelection:
    own = {each.name: getattr(selection, each.name) for each in fields(Selection)}
    return UpdatedSelection(**own, beside_saved=beside_saved)
