"""The verb `attack`."""

import math
from collections.abc import Hashable
from dataclasses import replace
from typing import Any, Unpack

from ironsieve.errors import InputError, check_number
from ironsieve.parallel.threads import Workers
from ironsieve.poison.attacks.against_update import Guard
from ironsieve.poison.attacks.campaign import Campaign, rows_for
from ironsieve.poison.attacks.registry import attack_name
from ironsieve.poison.attacks.replay import with_poison
from ironsieve.poison.attacks.result import Poison
from ironsieve.poison.attacks.threat import Capability
from ironsieve.production.loading import NewRows
from ironsieve.production.update import update as updated
from ironsieve.progress import working
from ironsieve.schema.names import Columns
from ironsieve.selection.greedy import Step
from ironsieve.selection.method import Method
from ironsieve.selection.options import Options, takes_options
from ironsieve.selection.procedure import Procedure, Size, prepare
from ironsieve.selection.result import Selection
from ironsieve.table.loading import in_memory, is_in_chunks, more_rows
from ironsieve.table.problem import Problem
from ironsieve.table.table import Table

MOST_RATIO = 10


@takes_options(Options)
def attack(
    X: Any,
    y: Any = None,
    *,
    kind: str | None = None,
    rows: int | None = None,
    ratio: float | None = None,
    least: bool = False,
    target: Hashable = None,
    knowledge: Any = "perfect",
    columns: Columns = None,
    labels: Any = None,
    box: float | None = None,
    real_rows: bool = False,
    update: Selection | None = None,
    hostile: int | float | None = None,
    method: str | Method | None = None,
    k: Size = None,
    **shared: Unpack[Options],
) -> Poison:
    """Make rows that, appended to X and y, change what `select` picks.

    Args:
        kind: "harm", "evict", "promote", "scramble", "lasso", "ridge", "elastic-net", or one of the controls
            "unoptimised", "flip", "noise" and "clean". By default "evict" with a target, else "scramble".
        rows, ratio: The budget, as a count or as added rows over clean rows. With neither, the fewest
            rows that succeed are searched for, up to as many as there are clean rows.
        least: Search for the fewest rows within the budget.
        target: The column to promote or, for any other kind, to evict.
        knowledge: "perfect"; a share of the rows; the attacker's own data, as (X, y) or from `read`; or
            "none", which leaves only each column's values. Poison made from own data comes in that data's container.
        columns: Those that the attacker can set. The others keep the values of a real row.
        labels: Those that the poison can carry.
        box: How far from its mean a continuous column may be set, in standard deviations. By default
            direct attacks are free, and the others have 0.5.
        real_rows: The attacker sets no value, and only chooses which real rows to send, and their labels.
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
    kind = attack_name(kind or ("scramble" if target is None else "evict"))
    searching = least or (rows is None and ratio is None)
    if kind == "harm" and (searching or target is not None):
        raise InputError("The harm attack spends a budget, so it needs rows or a ratio, and takes no target.")
    if update is not None and not isinstance(update, Selection):
        raise InputError("update must be a Selection. Open a saved one with iv.load(path).")
    if update is None and hostile is not None:
        raise InputError("hostile is what the victim's update expects, so it needs update=.")
    asked: dict[str, Any] = {
        "method": method or ("residual" if update is None else update.method),
        "k": k,
        **shared,
    }
    if update is None:
        # Loaded as for MIM, sparse rows stay sparse until the method is known.
        data, preparation, options = prepare(
            in_memory(X, "An attack") if is_in_chunks(X) else X, y, shared, "mim"
        )
        procedure = Procedure.of(data, preparation, asked["method"], k, options)
    else:
        new = NewRows.of(update, X, y, None, shared)
        data, preparation, options = new.data, new.preparation, new.options
        procedure = new.procedure(method, k)
    capability, budget = Capability.of(data, columns, labels, box, real_rows), _budget(rows, ratio, data.rows)
    donors = X, y
    if isinstance(knowledge, Table | tuple):
        donors = (knowledge, None) if isinstance(knowledge, Table) else knowledge
        knowledge = more_rows(knowledge, data, "attacker's")
    if not (procedure.picker.runs_on_sparse and isinstance(knowledge, str) and knowledge == "perfect"):
        data = data.dense()
    with Workers(options["jobs"]) as workers, working("Attacking"):
        campaign = Campaign.of(Problem(data, preparation, workers), procedure, capability, knowledge)
        campaign = campaign.aimed(target=_find_target(campaign, kind, target))
        if update is not None:
            asked["hostile"] = budget if hostile is None else hostile
            campaign = campaign.aimed(defence=Guard(new.picks, asked["hostile"]))
        edit = campaign.least(kind, budget) if searching else None
        poison = campaign.report(
            kind, edit or campaign.craft(kind, budget), *donors, asked if update is None else None
        )
        if update is None:
            return poison
        joined, fitted = with_poison(poison, data, asked)
        saved = [
            Step(column, score, -math.inf) for column, score in zip(new.picks, update.scores, strict=True)
        ]
        before = procedure.with_steps(saved).selection(campaign.victim)
        return campaign.judged(replace(poison, before=before, after=updated(update, joined, **fitted)))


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
    victim = campaign.victim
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
