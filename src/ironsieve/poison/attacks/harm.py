"""The attack that steers a selection to the columns that make the worst detector.

It makes poison by several plans, runs the victim's real method on each, and keeps the one whose picks do most harm.
"""

import math
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import islice
from typing import NamedTuple

import numpy as np

from ironsieve.heldout.boosting.trees import Growth
from ironsieve.heldout.engine import BOOSTED
from ironsieve.poison.attacks.damage import Damage
from ironsieve.poison.attacks.decoys import Groups, decoy_choices, decoy_rows
from ironsieve.poison.attacks.distinct import distinct
from ironsieve.poison.attacks.poisoner import Poisoner
from ironsieve.poison.attacks.rows import Edit
from ironsieve.poison.attacks.steer import steer
from ironsieve.progress import tracked
from ironsieve.selection.criterion import Criterion

_MOST_ROWS = 8000
_MOST_GROUPS = 12
_FEW_TREES = Growth(trees=4, leaves=12, rate=0.8)
_BARRED_SHARES = (1 / 8, 1 / 4, 1 / 2, 3 / 4, 1, 3 / 2, 2)
"""Of the number of picks: how many columns are barred after each step."""


class HarmPlan(NamedTuple):
    """Columns to keep out, or else decoys. It names no rows, so it also serves on other rows."""

    evicted: Sequence[int] = ()
    decoys: Groups = ()


class Attempt(NamedTuple):
    """A plan, its poison, and the picks that this leads to in the rows that the attacker sees."""

    plan: HarmPlan
    edit: Edit
    picks: list[int]


def harm(
    attacker: Poisoner, count: int, random: np.random.Generator, plans: Sequence[HarmPlan] = ()
) -> list[Attempt]:
    """Try these plans or, by default, as many as the attacker's pace allows. The most harmful attempt comes first."""
    attempts, tries = list[Attempt](), len(plans) or attacker.pace.plans
    for plan in tracked(islice(plans or _plans(attacker, attempts), tries), "Trying plans", tries):
        if plan.decoys:
            rows = decoy_rows(attacker, plan.decoys, count, random)
        else:
            rows = steer(attacker, plan.evicted, count, random).added
        edit = Edit(distinct(attacker, rows, random))
        seen = attacker.scene.edited(edit.thinned(max(1, round(count * attacker.scale))))
        attempts.append(Attempt(plan, edit, attacker.procedure.picks(seen)))
        if len(attempts) > 1:
            attempts.sort(key=lambda each: -_damage(attacker, BOOSTED).mistakes(each.picks).loss)
    return attempts


def _plans(attacker: Poisoner, attempts: list[Attempt]) -> Iterator[HarmPlan]:
    """Yield plans, the likeliest first. Some build on the best of the `attempts`, which the caller adds to."""
    picks, count = attacker.clean_picks, len(attacker.clean_picks)

    def refined(valued: list[int]) -> HarmPlan:
        """Keep out what the best attempt evicted of value, and go for the most valuable picks that are left."""
        gone = [column for column in valued[: math.ceil(count / 2)] if column not in attempts[0].picks]
        return HarmPlan(
            gone + _by_value(attacker, attempts[0].picks)[: 1 + count * (len(attempts) % 3 + 1) // 8]
        )

    if isinstance(attacker.procedure.unstopped, Criterion):
        valued = attacker.scene.remembered(("barred", id(attacker.procedure)), lambda: _barred(attacker))
        yield HarmPlan(picks)
        for shares in (1 / 2,), (2, 1), (1 / 4, 3 / 2):
            yield from (HarmPlan(valued[: math.ceil(share * count)]) for share in shares)
            yield refined(valued)
    else:
        decoys = [HarmPlan(decoys=groups) for groups in decoy_choices(attacker)]
        yield from (*decoys[:3], HarmPlan(picks), *decoys[3:])
        valued = _by_value(attacker, picks)
    while True:
        yield refined(valued)


def _damage(attacker: Poisoner, trees: Growth | str) -> Damage:
    return attacker.scene.remembered(trees, lambda: Damage.on_halves(attacker.problem, _MOST_ROWS, 1, trees))


def _by_value(attacker: Poisoner, picks: list[int]) -> list[int]:
    """Rank the picks that can be evicted by how much a detector misses them. Many are judged in groups."""
    free = [column for column in picks if column not in attacker.problem.preparation.include]
    groups = [free[start::_MOST_GROUPS] for start in range(min(len(free), _MOST_GROUPS))]
    groups.sort(key=lambda group: -_damage(attacker, _FEW_TREES).unexplained({*picks} - {*group}))
    return [column for group in groups for column in group]


def _barred(attacker: Poisoner) -> list[int]:
    """List columns to keep out: the most valuable picks, then the most valuable once the method has replaced those."""
    problem, barred = copy(attacker.problem.defended), list[int]()
    problem.usable = problem.usable.copy()
    for size in sorted({math.ceil(share * len(attacker.clean_picks)) for share in _BARRED_SHARES}):
        barred += _by_value(attacker, attacker.procedure.picks(problem))[: size - len(barred)]
        problem.usable[barred] = False
    return barred
