"""The attack that steers a selection to the columns that make the worst detector.

It makes poison by several plans, runs the victim's real method on each, and keeps the one whose picks do most harm.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from itertools import islice
from typing import NamedTuple

import numpy as np

from ironsieve.heldout.boosting.trees import Growth
from ironsieve.lazy import lazy
from ironsieve.poison.attacks.counted_once import counted_once
from ironsieve.poison.attacks.damage import Damage
from ironsieve.poison.attacks.decoys import decoy_rows, find_marks
from ironsieve.poison.attacks.direct import table_attack
from ironsieve.poison.attacks.distinct import distinct
from ironsieve.poison.attacks.poisoner import Poisoner
from ironsieve.poison.attacks.rows import Edit
from ironsieve.progress import tracked
from ironsieve.selection.criterion import Criterion

_MOST_ROWS = 8000
_MOST_GROUPS = 12
_FEW_TREES = Growth(trees=4, leaves=12, rate=0.8)
_BARRED_SHARES = (1 / 8, 1 / 4, 1 / 2, 3 / 4, 1, 3 / 2, 2)
"""Of the number of picks: how many columns are barred after each step of the plan."""


class HarmPlan(NamedTuple):
    """Columns to keep out, or else groups of decoys. It names no rows, so it also serves on other rows."""

    evicted: Sequence[int] = ()
    decoys: Sequence[Sequence[int]] = ()


class Attempt(NamedTuple):
    """A plan, its poison, and the picks that this leads to in the rows that the attacker sees."""

    plan: HarmPlan
    edit: Edit
    picks: list[int]


def harm(
    attacker: Poisoner, count: int, random: np.random.Generator, plans: Sequence[HarmPlan] = ()
) -> list[Attempt]:
    """Try these plans or, by default, as many as the attacker's pace allows. The most harmful attempt comes first."""
    scene, attempts = attacker.scene, list[Attempt]()
    planner = scene.remembered(("planner", id(attacker.procedure)), lambda: HarmPlanner(attacker))
    tries = len(plans) or attacker.pace.plans
    for plan in tracked(islice(plans or planner.plans(attempts), tries), "Trying plans", tries):
        if plan.decoys:
            edit = Edit(decoy_rows(attacker, plan.decoys, count, random))
        else:
            edit = table_attack(attacker, plan.evicted, count, random)
        edit = Edit(distinct(attacker, edit.added, random))
        seen = edit.thinned(max(1, round(count * attacker.scale)))
        attempts.append(Attempt(plan, edit, attacker.procedure.picks(scene.edited(seen))))
    return sorted(attempts, key=planner.loss, reverse=True) if tries > 1 else attempts


class HarmPlanner:
    """What an attacker works out about one method once, whatever the budget."""

    def __init__(self, attacker: Poisoner) -> None:
        self._attacker, self._problem = attacker, attacker.problem
        self._forced = attacker.problem.preparation.include

    @property
    def _picks(self) -> list[int]:
        return self._attacker.clean_picks

    def loss(self, attempt: Attempt) -> float:
        """Measure an attempt's harm on the attacker's own rows."""
        damage = self._attacker.scene.remembered(
            "damage", lambda: Damage.on_halves(self._problem, _MOST_ROWS, 1)
        )
        return damage.mistakes(attempt.picks).loss

    def _rough_loss(self, columns: list[int]) -> float:
        damage = self._attacker.scene.remembered(
            "rough damage", lambda: Damage.on_halves(self._problem, _MOST_ROWS, 1, _FEW_TREES)
        )
        return damage.unexplained(columns)

    def plans(self, attempts: list[Attempt]) -> Iterator[HarmPlan]:
        """Yield plans, the likeliest first. Some build on the `attempts`, which the caller adds to."""
        count, counts_tables = len(self._picks), isinstance(self._attacker.procedure.unstopped, Criterion)

        def refined() -> HarmPlan:
            """Keep out what the best attempt evicted of value, and go for the most valuable picks that are left."""
            picks = max(attempts, key=self.loss).picks
            valued = self._barred if counts_tables else self._most_valuable(self._picks, count)
            gone = [column for column in valued[: math.ceil(count / 2)] if column not in picks]
            return HarmPlan([*gone, *self._most_valuable(picks, 1 + count * (len(attempts) % 3 + 1) // 8)])

        if counts_tables:
            yield HarmPlan(self._picks)
            yield HarmPlan(self._barred[: math.ceil(count / 2)])
            yield refined()
            yield HarmPlan(self._barred)
            yield HarmPlan(self._all_but_the_worst(1.5))
            yield HarmPlan(self._barred[: math.ceil(count / 4)])
            yield refined()
            yield HarmPlan(self._all_but_the_worst(2.25))
            yield HarmPlan(self._barred[:count])
        else:
            decoys = self._decoy_plans()
            yield from (*decoys[:3], HarmPlan(self._picks), *decoys[3:])
        while True:
            yield refined()

    def _decoy_plans(self) -> list[HarmPlan]:
        marks, count = find_marks(self._attacker), len(self._picks)
        useless, rare = list(marks), sorted(marks, key=lambda column: len(marks[column].bearers))
        most, many, few = (max(1, round(share * count)) for share in (7 / 8, 5 / 8, 3 / 8))
        apart = (rare[:most], useless[:many], rare[:few], useless[:most], rare[:many], useless[:few])
        groups = [[[column] for column in columns] for columns in apart]
        groups.insert(3, [rare[: max(1, count)]])  # For methods that judge each column alone.
        return [HarmPlan(decoys=each) for each in groups] if marks else []

    def _most_valuable(
        self, picks: list[int], count: int, without: Callable[[list[int]], list[int]] | None = None
    ) -> list[int]:
        """Find the picks whose loss hurts most. `without` gives the set that remains. Many are judged in groups."""
        free = [column for column in picks if column not in self._forced]
        groups = [free[start::_MOST_GROUPS] for start in range(min(len(free), _MOST_GROUPS))]
        groups.sort(
            key=lambda group: -self._rough_loss(without(group) if without else list({*picks} - {*group}))
        )
        return [column for group in groups for column in group][:count]

    @lazy
    def _barred(self) -> list[int]:
        """Columns in the order in which barring them hurts most, once the method has found substitutes."""
        barred: list[int] = []
        shared = self._attacker.scene.remembered("counted once", lambda: counted_once(self._problem.defended))

        def without(group: list[int]) -> list[int]:
            problem = copy(shared)
            problem.usable = problem.usable.copy()
            problem.usable[barred + group] = False
            return self._attacker.procedure.picks(problem)

        for size in sorted({math.ceil(share * len(self._picks)) for share in _BARRED_SHARES}):
            barred += self._most_valuable(without([]), size - len(barred), without)
        return barred

    def _all_but_the_worst(self, reach: float) -> list[int]:
        """List what must go so that the worst set among the `reach` times k most relevant columns is picked."""
        problem, count = self._problem, len(self._picks)
        pool = problem.most_relevant(problem.usable, math.ceil(reach * count)).tolist()
        worst, step = list(self._forced), math.ceil(count / _MOST_GROUPS)
        while len(worst) < count and (rest := [column for column in pool if column not in worst]):
            groups = [rest[start : start + step] for start in range(0, len(rest), step)]
            worst += max(groups, key=lambda group: self._rough_loss([*worst, *group]))
        rivals = problem.most_relevant(problem.usable, 4 * count).tolist()
        return [column for column in dict.fromkeys([*self._picks, *rivals]) if column not in worst]
