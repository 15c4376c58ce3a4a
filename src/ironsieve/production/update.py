"""The verb `update`."""

import math
from dataclasses import dataclass, replace
from typing import Any

from ironsieve.errors import InputError, check_number
from ironsieve.parallel.threads import Workers
from ironsieve.production.bounds import CLASS_TOLERANCE, TOLERANCE
from ironsieve.production.findings import Shortfall
from ironsieve.production.gate import Gate
from ironsieve.production.guard import default_max_picks, revise
from ironsieve.production.loading import NewRows
from ironsieve.production.pages import update_page
from ironsieve.progress import working
from ironsieve.report.page import Reported
from ironsieve.selection.greedy import Step
from ironsieve.selection.method import Method
from ironsieve.selection.options import Options, gather_method_options
from ironsieve.selection.procedure import Size
from ironsieve.selection.result import Selection
from ironsieve.selection.settings import check_repeatable
from ironsieve.table.problem import Problem


@dataclass(frozen=True, eq=False, repr=False)
class UpdatedSelection(Selection, Reported):
    """A `Selection` that `update` made, which also has a report: `to_html`."""

    beside_saved: tuple[Shortfall, ...] = ()
    """How the picks do with the saved ones in the place of all columns."""

    def _page(self) -> str:
        return update_page(self, self.beside_saved)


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
    method: str | Method | None = None,
    k: Size = None,
    **shared: Any,
) -> UpdatedSelection:
    """Select again on new rows, but give up a pick only where the honest rows provably lose little by it.

    Columns that the saved picks need in order to pass `check` are added. A pick is dropped only if the rest stay
    within the tolerance of the saved picks, and of every set before them, whichever `hostile` rows are poison.

    Args:
        selection: From `select`, `update` or `load`. Its schema, method and options are used again.
        X, y: As for `select`.
        hostile, tolerance, class_tolerance, families: As for `check`.
        max_picks: Nothing is added beyond this many picks. By default half as many again as the first selection
            had, and at least two more.
        method, k, shared: Any argument of `select` takes the place of the saved one.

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
    new = NewRows.of(selection, X, y, families, given)
    basis, data = selection.basis, new.data
    notes = check_repeatable(basis.settings, given | {"method": method})
    procedure = new.procedure(method, k)
    earlier = list(map(new.find, basis.earlier))
    with Workers(new.options["jobs"]) as workers, working("Updating"):
        problem = Problem(data if procedure.picker.runs_on_sparse else data.dense(), new.preparation, workers)
        fresh = {step.column: step.score for step in procedure.steps(problem)}
        known = {*new.picks, *fresh}.union(*earlier)
        gate = Gate(problem, hostile, tolerance, class_tolerance, new.families, known)
        first_size = len((*basis.earlier, selection.names)[0])
        limit = max_picks or default_max_picks(first_size if k is None else max(first_size, len(fresh)))
        picks, revision = revise(gate, new.picks, list(fresh), earlier, limit, procedure.bundles)
        scores = dict(zip(new.picks, selection.scores, strict=True)) | fresh
        steps = [
            Step(each, scores.get(each, float(problem.entropies.relevance[each])), -math.inf)
            for each in picks
        ]
        beside_saved = gate.verdict(picks, new.picks).overall
        newer = procedure.with_steps(steps).selection(problem)
    sets = {frozenset(each): tuple(map(data.features.name, each)) for each in (*earlier, new.picks)}
    basis = replace(newer.basis, earlier=tuple(sets.values()))
    return UpdatedSelection(
        **vars(replace(newer, notes=(*newer.notes, *notes), revision=revision, basis=basis)),
        beside_saved=beside_saved,
    )
