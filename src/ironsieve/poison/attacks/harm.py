"""The attack that steers a selection to the columns that make the worst detector.

It makes poison by several plans, runs the victim's real method on each, and keeps the one whose picks do most harm.
"""

import math
from collections.abc import Callable, Collection, Iterator
from copy import copy
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from ironsieve.lazy import lazy
from ironsieve.poison.attacks.counted_once import counted_once
from ironsieve.poison.attacks.damage import held_out_share
from ironsieve.poison.attacks.decoys import decoy_rows, find_marks
from ironsieve.poison.attacks.direct import craft
from ironsieve.poison.attacks.distinct import distinct
from ironsieve.poison.attacks.rows import PoisonRows
from ironsieve.poison.attacks.threat import Attacker
from ironsieve.progress import tracked
from ironsieve.selection.criterion import Criterion
from ironsieve.table.problem import Problem

_MOST_ROWS = 8000
_MOST_GROUPS = 12
_BARRED_SHARES = (1 / 8, 1 / 4, 1 / 2, 3 / 4, 1, 3 / 2, 2)
"""Of the number of picks: how many columns are barred after each step of the plan."""

Plan = Callable[[int, np.random.Generator], PoisonRows]


class Attempt(NamedTuple):
    """Some poison, the picks that it leads to, and the loss of a detector on those."""

    loss: float
    rows: PoisonRows
    picks: list[int]


def harm(attacker: Attacker, count: int, random: np.random.Generator) -> PoisonRows:
    """make the picks give the worst detector"""
    return worst_attempt(attacker, count, random).rows


def worst_attempt(attacker: Attacker, count: int, random: np.random.Generator) -> Attempt:
    """Make poison by as many plans as the attacker tries, and return the attempt that does most harm."""
    planner = attacker.remembered(("planner", id(attacker.procedure)), lambda: Planner(attacker))
    attempts: list[Attempt] = []
    for plan in tracked(
        islice(planner.plans(attacker, attempts), attacker.tries), "Trying plans", attacker.tries
    ):
        rows = plan(count, random)
        rows = distinct(attacker, rows, random) if attacker.dedupe else rows
        picks = attacker.picks(_poisoned(attacker, rows))
        attempts.append(Attempt(planner.held_out.loss(picks), rows, picks))
    return _worst(attempts)


def _worst(attempts: list[Attempt]) -> Attempt:
    return max(attempts, key=lambda attempt: attempt.loss)


def _poisoned(attacker: Attacker, rows: PoisonRows) -> Problem:
    """The rows that the attacker sees, with as much of the poison as weighs the same in them."""
    added = rows.thinned(max(1, round(len(rows) * attacker.scale)))
    if attacker.dedupe:
        added = added[~attacker.known_rows.repeats(added.data(attacker.problem.data))]
    return attacker.rehearsal.changed(added=added).problem


class Planner:
    """What an attacker works out about one method once, whatever the budget."""

    def __init__(self, attacker: Attacker) -> None:
        self._attacker = attacker
        self._picks = attacker.clean_picks
        self._forced = attacker.problem.preparation.include
        self.held_out = attacker.remembered(
            "held out", lambda: held_out_share(attacker.problem, _MOST_ROWS, stream=1)
        )
        self._loss = self.held_out.rough_loss

    def plans(self, attacker: Attacker, attempts: list[Attempt]) -> Iterator[Plan]:
        """Yield plans, the likeliest first. Some build on the `attempts`, which the caller adds to."""
        count = len(self._picks)
        decoys = self._decoy_plans(attacker)
        counts_tables = isinstance(attacker.procedure.unstopped, Criterion)

        def evicting(columns: Collection[int]) -> Plan:
            attacked = [each for each in columns if each not in self._forced]
            return partial(craft, attacker, attacked or self._picks[len(self._forced) :], False)

        def refined() -> Plan:
            """Keep out what the best attempt evicted of value, and go for the most valuable picks that are left."""
            picks = _worst(attempts).picks
            valued = self._barred if counts_tables else self._most_valuable(self._picks, count)
            gone = [column for column in valued[: math.ceil(count / 2)] if column not in picks]
            return evicting([*gone, *self._most_valuable(picks, 1 + count * (len(attempts) % 3 + 1) // 8)])

        if not counts_tables:
            yield from decoys[:3]
        yield evicting(self._picks)
        if counts_tables:
            yield evicting(self._barred[: math.ceil(count / 2)])
            yield from decoys[:1] if attacker.defence else ()
            yield refined()
            yield evicting(self._barred)
            yield evicting(self._all_but_the_worst(1.5))
            yield from decoys[1:3] if attacker.defence else ()
            yield evicting(self._barred[: math.ceil(count / 4)])
            yield refined()
            yield evicting(self._all_but_the_worst(2.25))
            yield evicting(self._barred[:count])
        else:
            yield from decoys[3:]
        while True:
            yield refined()

    def _decoy_plans(self, attacker: Attacker) -> list[Plan]:
        if isinstance(attacker.procedure.unstopped, Criterion) and not attacker.defence:
            return []
        useless, count = attacker.remembered("marks", lambda: find_marks(attacker)), len(self._picks)
        rare = sorted(useless, key=lambda mark: len(mark.bearers))
        most, many, few = (max(1, round(share * count)) for share in (7 / 8, 5 / 8, 3 / 8))
        apart = (rare[:most], useless[:many], rare[:few], useless[:most], rare[:many], useless[:few])
        groups = [[[mark] for mark in marks] for marks in apart]
        groups.insert(3, [rare[:count]])  # For methods that judge each column alone.
        return [partial(decoy_rows, attacker, each) for each in groups] if useless else []

    def _most_valuable(
        self, picks: list[int], count: int, loss_without: Callable[[list[int]], float] | None = None
    ) -> list[int]:
        """Find the picks whose loss hurts most. Many picks are judged in groups."""
        free = [column for column in picks if column not in self._forced]
        groups = [free[start::_MOST_GROUPS] for start in range(min(len(free), _MOST_GROUPS))]
        groups.sort(key=loss_without or (lambda group: self._loss(set(picks) - set(group))), reverse=True)
        return [column for group in groups for column in group][:count]

    @lazy
    def _barred(self) -> list[int]:
        """Columns in the order in which barring them hurts most, once the method has found substitutes."""
        barred: list[int] = []

        def loss_without(group: list[int]) -> float:
            return self._loss(self._picks_without([*barred, *group]))

        for size in sorted({math.ceil(share * len(self._picks)) for share in _BARRED_SHARES}):
            barred.extend(self._most_valuable(self._picks_without(barred), size - len(barred), loss_without))
        return barred

    def _picks_without(self, barred: list[int]) -> list[int]:
        problem = copy(
            self._attacker.remembered("counted once", lambda: counted_once(self._attacker.problem.defended))
        )
        problem.usable = problem.usable.copy()
        problem.usable[barred] = False
        return self._attacker.procedure.picks(problem)

    def _all_but_the_worst(self, reach: float) -> list[int]:
        """List what must go so that the worst set among the `reach` times k most relevant columns is picked."""
        problem, count = self._attacker.problem, len(self._picks)
        pool = problem.most_relevant(problem.usable, math.ceil(reach * count)).tolist()
        worst, step = list(self._forced), math.ceil(count / _MOST_GROUPS)
        while len(worst) < count and (rest := [column for column in pool if column not in worst]):
            groups = [rest[start : start + step] for start in range(0, len(rest), step)]
            worst += max(groups, key=lambda group: self._loss([*worst, *group]))
        rivals = problem.most_relevant(problem.usable, 4 * count).tolist()
        return [column for column in dict.fromkeys([*self._picks, *rivals]) if column not in worst]
