"""The verb `attack`."""

import math
from collections.abc import Hashable
from dataclasses import replace
from typing import Any, Unpack

from ironsieve.errors import InputError, check_number
from ironsieve.io.frames import collected
from ironsieve.parallel.threads import Workers
from ironsieve.poison.attacks.against_update import updating
from ironsieve.poison.attacks.campaign import MOST_RATIO, Campaign, rows_for
from ironsieve.poison.attacks.outcome import judged, poison_of
from ironsieve.poison.attacks.registry import attack_name
from ironsieve.poison.attacks.replay import with_poison
from ironsieve.poison.attacks.result import Poison
from ironsieve.poison.attacks.threat import AttackOptions, Capability, knowledge_of, of_select
from ironsieve.production.loading import NewRows
from ironsieve.production.update import update as updated
from ironsieve.progress import working
from ironsieve.selection.greedy import Step
from ironsieve.selection.method import Method
from ironsieve.selection.options import takes_options
from ironsieve.selection.procedure import Procedure, prepare
from ironsieve.selection.result import Selection
from ironsieve.selection.size import Size
from ironsieve.table.loading import in_memory, label_apart
from ironsieve.table.problem import Problem
from ironsieve.table.table import Table


@takes_options(AttackOptions)
def attack(
    X: Any,
    y: Any = None,
    *,
    kind: str | None = None,
    rows: int | None = None,
    ratio: float | None = None,
    least: bool = False,
    update: Selection | None = None,
    hostile: int | float | None = None,
    method: str | Method | None = None,
    k: Size = None,
    **shared: Unpack[AttackOptions],
) -> Poison:
    """Make rows that, appended to X and y, change what `select` picks.

    Args:
        kind: "harm", "evict", "promote", "scramble", "lasso", "ridge", "elastic-net", or one of the controls
            "unoptimised", "flip", "noise" and "clean". By default "evict" with a target, else "scramble".
        rows, ratio: The budget, as a count or as added rows over clean rows. With neither, the fewest
            rows that succeed are searched for, up to as many as there are clean rows.
        least: Search for the fewest rows within the budget.
        update: A saved selection. The victim then runs `update` on it in the place of `select`, and expects
            `hostile` rows of poison, by default the budget. `before` holds the saved picks.
        method, k: As for `select`. With `update`, they are the saved ones by default.

    Returns:
        A `Poison`: the rows as `X` and `y`, the selections `before` and `after`, and whether it `succeeded`.

    >>> import ironsieve as iv
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> poison = iv.attack(X, y, target="flavanoids", method="mim", k=3)
    >>> poison.succeeded, "flavanoids" in poison.after.names
    (True, False)
    """
    target, selecting, (X, y) = (
        shared.get("target"),
        of_select(shared),
        label_apart(collected(X), collected(y)),
    )
    kind = attack_name(kind or ("scramble" if target is None else "evict"))
    searching = least or (rows is None and ratio is None)
    if kind == "harm" and (searching or target is not None):
        raise InputError("The harm attack spends a budget, so it needs rows or a ratio, and takes no target.")
    if update is not None and not isinstance(update, Selection):
        raise InputError("update must be a Selection. Open a saved one with iv.load(path).")
    if update is None and hostile is not None:
        raise InputError("hostile is what the victim's update expects, so it needs update=.")
    asked: dict[str, Any] = {"method": method, "k": k, **selecting}
    if update is None:
        # Loaded as for MIM, sparse rows stay sparse until the method is known.
        data, preparation, options = prepare(
            in_memory(X, "An attack"), y, selecting | {"options": None}, "mim"
        )
        asked["method"] = method or "residual"
        procedure = Procedure.of(data, preparation, asked["method"], k, options | selecting)
    else:
        new = NewRows.of(update, X, y, None, selecting)
        data, preparation, procedure = new.data, new.preparation, new.procedure(method, k)
    budget, knowledge = _budget(rows, ratio, data.rows), knowledge_of(data, shared)
    if not (procedure.picker.runs_on_sparse and knowledge == "perfect"):
        data = data.dense()
    if isinstance(own := shared.get("knowledge"), Table | tuple):
        X, y = (own, None) if isinstance(own, Table) else label_apart(*own)
    with Workers(shared.get("jobs")) as workers, working("Attacking"):
        problem = Problem(data, preparation, workers)
        if update is not None:
            asked["hostile"] = budget if hostile is None else hostile
            saved = [Step(*pick, -math.inf) for pick in zip(new.picks, update.scores, strict=True)]
            before, reselect = procedure.with_steps(saved).selection(problem), (method, k) != (None, None)
            procedure = updating(procedure, data.features.width, new.picks, asked["hostile"], reselect)
        campaign = Campaign.of(problem, procedure, Capability.of(data, shared), knowledge)
        campaign = campaign.aimed(target=_find_target(campaign, kind, target))
        edit = (searching and campaign.least(kind, budget)) or campaign.craft(kind, budget)
        poison = poison_of(campaign, kind, edit, X, y, asked if update is None else None)
        if update is not None:
            joined, fitted = with_poison(poison, data, asked)
            poison = replace(poison, before=before, after=updated(update, joined, **fitted))
        return judged(campaign, poison)


def _budget(rows: int | None, ratio: float | None, clean_rows: int) -> int:
    if rows is not None and ratio is not None:
        raise InputError("Give the budget as rows or as a ratio, not both.")
    if rows is not None:
        check_number("rows", rows, 1, MOST_RATIO * clean_rows, whole=True)
        return int(rows)
    check_number("ratio", 1 if ratio is None else ratio, 1e-12, MOST_RATIO)
    return rows_for(ratio or 1, clean_rows)


def _find_target(campaign: Campaign, kind: str, target: Hashable) -> int | None:
    """Find the target's position, and check that the attack can have it."""
    victim = campaign.victim.problem
    if target is None:
        if kind in ("evict", "promote"):
            raise InputError(f"The {kind} attack needs a target column.")
        return None
    (column,) = victim.data.find([target]) or victim.data.features.find([target])
    name = victim.data.features.name(column)
    if kind == "promote" and (column in campaign.clean_picks or not victim.eligible[column]):
        raise InputError(
            f"{name!r} cannot be promoted: it is {'already selected' if victim.usable[column] else 'set aside'}."
        )
    if kind != "promote" and (column not in campaign.clean_picks or column in victim.preparation.include):
        raise InputError(
            f"{name!r} cannot be evicted: it is {'forced in' if column in campaign.clean_picks else 'not selected'}."
        )
    return column
