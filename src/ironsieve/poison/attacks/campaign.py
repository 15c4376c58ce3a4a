"""An attacker against one victim. Success is judged only by editing the rows and selecting again."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ironsieve.errors import InputError
from ironsieve.poison.attacks.distinct import distinct
from ironsieve.poison.attacks.harm import harm
from ironsieve.poison.attacks.poisoner import Poisoner
from ironsieve.poison.attacks.registry import UNAIMED
from ironsieve.poison.attacks.rows import Edit, PoisonRows
from ironsieve.poison.attacks.scene import Scene
from ironsieve.poison.attacks.steer import steer
from ironsieve.poison.attacks.threat import Capability, Knowledge, view_of
from ironsieve.progress import working
from ironsieve.selection.procedure import Procedure
from ironsieve.table.data import Data
from ironsieve.table.problem import Problem

MOST_RATIO = 10
_SHARPNESSES = (3.0, 12.0, 1.0)
_RENEWALS = 3
_GROWTH = 1.6
_PRECISION = 0.02


@dataclass(frozen=True)
class Campaign:
    """Crafts poison, and tries it on the victim's rows. An edit refers to the rows that the attacker sees."""

    victim: Scene
    attacker: Poisoner
    origin: Data
    """What the poison's values are taken from: the victim's rows, or the attacker's own data."""
    view: PoisonRows | None
    """The rows of `origin` as the attacker sees them, unless those are all as they are."""

    @staticmethod
    def of(
        problem: Problem, procedure: Procedure, capability: Capability, knowledge: Knowledge = "perfect"
    ) -> "Campaign":
        data, preparation = problem.data, problem.preparation
        origin = knowledge if isinstance(knowledge, Data) else data
        view = view_of(data, knowledge, capability, np.random.default_rng(preparation.seed))
        seen, victim = origin if view is None else view.data(origin), Scene(problem)
        scene = victim if seen is data else Scene(Problem(seen, preparation, problem.workers))
        if not scene.problem.usable.any():
            raise InputError("There is nothing to attack: every column is set aside.")
        attacker = Poisoner(scene, procedure, capability, seen.total_weight / data.total_weight)
        return Campaign(victim, attacker, origin, view)

    def aimed(self, **changes: Any) -> "Campaign":
        """Give the attacker another `target`, `procedure` or other field."""
        return replace(self, attacker=replace(self.attacker, **changes))

    @property
    def clean_picks(self) -> list[int]:
        return self.victim.result_of(Procedure.picks, self.attacker.procedure)

    def random(self, attempt: int) -> np.random.Generator:
        return np.random.default_rng([self.attacker.procedure.preparation.seed, attempt])

    def craft(
        self, kind: str, count: int, attempt: int = 0, head: Edit | None = None, enough: float = math.inf
    ) -> Edit:
        """Make an edit of this size. Each `attempt` draws other random numbers. The last two are as for `steer`."""
        attacker, random = self.attacker, self.random(attempt)
        if kind == "harm":
            return harm(attacker, count, random)[0].edit
        if kind in UNAIMED:
            edit = Edit(UNAIMED[kind](attacker, count, random))
        else:
            attacked = (
                attacker.clean_picks if kind == "scramble" or attacker.target is None else [attacker.target]
            )
            edit = steer(attacker, attacked, count, random, head, enough, kind == "promote")
        if kind == "flip":  # These must stay real rows.
            fixed = replace(attacker.capability, columns=np.zeros_like(attacker.capability.columns))
            attacker = replace(attacker, capability=fixed)
        return edit if kind == "clean" else Edit(distinct(attacker, edit.added, random), edit.removed)

    def sent(self, edit: Edit) -> Edit:
        """Make an edit refer to the rows of `origin`."""
        return edit if self.view is None else Edit(edit.added.through(self.view))

    def poisoned(self, edit: Edit) -> Problem:
        """Make the problem of the victim's rows after the edit."""
        return self.victim.edited(self.sent(edit), self.origin)

    def met(self, kind: str, picks: list[int]) -> bool:
        """Whether these picks are what the attacker wants."""
        if self.attacker.target is None:
            return not set(self.clean_picks) <= set(picks)
        return (self.attacker.target in picks) == (kind == "promote")

    def least(
        self, kind: str, most: int, fails_at: int = 0, guess: int = 0, effort: float = 1
    ) -> Edit | None:
        """Find a small edit that wins, of more rows than `fails_at` and at most `most`.

        An aimed attack chose its first rows without knowing the rest. So it then makes the older half anew, a few
        times, and keeps any smaller edit that wins too.
        """
        with working("Trying sizes"):
            nothing = Edit.none(len(self.attacker.capability.columns))
            edit, wins = self._grown(kind, nothing, fails_at, guess or self.origin.rows // 100, most, 0)
            best = edit if wins else None
            for attempt in range(1, 1 + int(_RENEWALS * effort) * (kind not in UNAIMED)):
                if best and (most := len(best) - 1) > fails_at:
                    other = self.aimed(sharpness=_SHARPNESSES[attempt % len(_SHARPNESSES)])
                    edit, wins = other._grown(kind, edit.last(most // 2), fails_at, most, most, attempt)
                    best = edit if wins else best
        return best

    def _grown(
        self, kind: str, edit: Edit, fails_at: int, planned: int, most: int, attempt: int
    ) -> tuple[Edit, bool]:
        """Grow an edit until it wins, and then thin it out to within 2%. Also tell whether it won."""
        margin = _PRECISION
        while True:
            planned = min(most, max(planned, fails_at + 1, math.ceil(_GROWTH * len(edit))))
            # Where the tables promised more than new bins kept, aim further past the mark each time.
            edit = self.craft(kind, planned, attempt, edit, max(fails_at, int((1 + margin) * len(edit))) + 1)
            if self._wins(kind, edit):
                break
            if len(edit) >= most:
                return edit, False
            fails_at, margin = len(edit), 2 * margin
        cut = math.ceil(_PRECISION * len(edit))
        while len(edit) > (1 + _PRECISION) * (fails_at + 1):
            part = edit.thinned(max(len(edit) - cut, (fails_at + len(edit)) // 2))
            if self._wins(kind, part):
                edit, cut = part, 3 * cut
            else:
                fails_at = len(part)
        return edit, True

    def _wins(self, kind: str, edit: Edit) -> bool:
        return self.met(kind, self.attacker.procedure.picks(self.poisoned(edit)))


def rows_for(ratio: float, clean_rows: int) -> int:
    return max(1, round(ratio * clean_rows))
