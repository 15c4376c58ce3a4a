"""An attacker against one victim. Success is judged only by appending the rows and selecting again."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ironsieve.errors import InputError
from ironsieve.lazy import lazy
from ironsieve.poison.attacks.damage import held_out_share
from ironsieve.poison.attacks.direct import harmful_rows
from ironsieve.poison.attacks.distinct import distinct
from ironsieve.poison.attacks.export import exported
from ironsieve.poison.attacks.harm import worst_attempt
from ironsieve.poison.attacks.registry import ATTACKS
from ironsieve.poison.attacks.rehearsal import Rehearsal
from ironsieve.poison.attacks.replay import replayed
from ironsieve.poison.attacks.result import Poison
from ironsieve.poison.attacks.rows import Edit, KnownRows, PoisonRows, appended
from ironsieve.poison.attacks.threat import Attacker, Capability, view_of
from ironsieve.progress import working
from ironsieve.schema.set_aside import IDENTIFIER, ROW_NUMBER
from ironsieve.selection.procedure import Procedure
from ironsieve.selection.result import Selection
from ironsieve.table.data import Data
from ironsieve.table.problem import Problem

_MOST_JUDGED_ROWS = 60_000


@dataclass(frozen=True)
class Campaign:
    """Crafts poison, and tries it on the victim's rows."""

    rehearsal: Rehearsal
    """The victim's rows."""
    attacker: Attacker
    knowledge: str | float | Data
    view: PoisonRows | None
    """The victim's rows as the attacker sees them, unless those are all as they are, or the attacker's own."""
    clean_selections: dict[int, tuple[Procedure, Selection]] = field(default_factory=dict)
    """By the procedure's identity, and shared by all aims."""

    @staticmethod
    def of(
        victim: Problem,
        procedure: Procedure,
        capability: Capability,
        knowledge: str | float | Data = "perfect",
    ) -> "Campaign":
        origin, view = knowledge if isinstance(knowledge, Data) else victim.data, None
        if not isinstance(knowledge, Data):
            view = view_of(origin, knowledge, capability, np.random.default_rng(procedure.preparation.seed))
        seen = origin if view is None else view.data(origin)
        rehearsal = Rehearsal(victim)
        problem = victim if seen is victim.data else Problem(seen, procedure.preparation, victim.workers)
        if not problem.usable.any():
            raise InputError("There is nothing to attack: every column is set aside.")
        attacker = Attacker(
            rehearsal if problem is victim else Rehearsal(problem),
            procedure,
            capability,
            scale=seen.total_weight / victim.data.total_weight,
            disguise=procedure.preparation.robust,
            dedupe=bool(victim.data.schema and victim.data.schema.dedupe),
        )
        return Campaign(rehearsal, attacker, knowledge, view)

    @property
    def origin(self) -> Data:
        """What the poison's values are taken from: the victim's rows, or the attacker's own data."""
        return self.knowledge if isinstance(self.knowledge, Data) else self.victim.data

    @property
    def victim(self) -> Problem:
        return self.rehearsal.problem

    def aimed(self, **changes: Any) -> "Campaign":
        """The same, with another `target` or `procedure`."""
        return replace(self, attacker=replace(self.attacker, **changes))

    @lazy
    def clean_picks(self) -> list[int]:
        return (
            self.attacker.clean_picks if self._is_fully_known else self.attacker.procedure.picks(self.victim)
        )

    @property
    def _is_fully_known(self) -> bool:
        return self.attacker.rehearsal is self.rehearsal

    @property
    def _before(self) -> Selection:
        procedure = self.attacker.procedure
        if id(procedure) not in self.clean_selections:
            self.clean_selections[id(procedure)] = procedure, procedure.selection(self.victim)
        return self.clean_selections[id(procedure)][1]

    def craft(self, kind: str, count: int, attempt: int = 0) -> Edit:
        """Make an edit of this size. Each `attempt` draws other random numbers."""
        attacker, random = self.attacker, self._random(attempt)
        if attacker.capability.threat == "add":
            rows = self._added(kind, attacker, count, random)
            return Edit(rows if self.view is None else rows.through(self.view))
        removed = harmful_rows(attacker, count, random)
        if attacker.capability.threat == "remove":
            return Edit(PoisonRows.none(len(self.victim.usable)), removed)
        kept = np.delete(np.arange(attacker.problem.data.rows), removed)
        return Edit(self._added(kind, attacker.on_rows(kept), count, random).among(kept), removed)

    def outcome(self, kind: str, count: int, attempt: int = 0) -> tuple[Edit, list[int]]:
        """Craft an edit, and find the picks that the victim ends up with."""
        if kind == "harm" and self._is_fully_known:  # Then the attacker has already run the victim's method.
            worst = worst_attempt(self.attacker, count, self._random(attempt))
            return Edit(worst.rows), worst.picks
        edit = self.craft(kind, count, attempt)
        return edit, self.attacker.picks(self.poisoned(edit))

    def _random(self, attempt: int) -> np.random.Generator:
        return np.random.default_rng([self.attacker.procedure.preparation.seed, attempt])

    def _added(self, kind: str, attacker: Attacker, count: int, random: np.random.Generator) -> PoisonRows:
        rows = ATTACKS[kind](attacker, count, random)
        # The harm attack tests its rows as they will be sent, so it has made them distinct already.
        if not attacker.dedupe or kind in ("clean", "harm"):
            return rows
        return distinct(attacker.on_real_rows() if kind == "flip" else attacker, rows, random)

    def poisoned(self, edit: Edit) -> Problem:
        """Make the problem of the victim's rows after the edit, under the clean rows' schema."""
        return self.after(edit).problem

    def after(self, edit: Edit) -> Rehearsal:
        """Make the same, in a form that can be changed further."""
        victim, added = self.victim, edit.added
        kept = np.delete(np.arange(victim.data.rows), edit.removed) if len(edit.removed) else None
        if added and self.attacker.dedupe:
            known = self._known_rows if kept is None else KnownRows(victim.data.take(kept))
            added = added[~known.repeats(added.data(self.origin))]
        if self.origin is victim.data or not added:
            return self.rehearsal.changed(kept, added)
        rest = victim.data if kept is None else victim.data.take(kept)
        data = appended(rest, added.data(self.origin), victim.cap)
        return Rehearsal(Problem(data, victim.preparation, victim.workers))

    @property
    def _known_rows(self) -> KnownRows:
        if self._is_fully_known:
            return self.attacker.known_rows
        return self.attacker.remembered("the victim's known rows", lambda: KnownRows(self.victim.data))

    def met(self, kind: str, picks: list[int], before: list[int] | None = None) -> bool:
        target = self.attacker.target
        if target is None:
            return not set(self.clean_picks if before is None else before) <= set(picks)
        return (target in picks) == (kind == "promote")

    def wins(self, kind: str, rows: Edit) -> bool:
        return self.met(kind, self.attacker.picks(self.poisoned(rows)))

    def least(self, kind: str, most: int, fails_at: int = 0, guess: int | None = None) -> Edit | None:
        """The smallest winning poison found, to within 1%."""
        count = min(most, max(fails_at + 1, guess or self.victim.data.rows // 100))
        with working("Trying sizes") as task:

            def wins(rows: Edit) -> bool:
                task.done += 1
                return self.wins(kind, rows)

            while not wins(best := self.craft(kind, count)):
                if count >= most:
                    return None
                fails_at, count = count, min(most, 2 * count)
            while len(best) > (fails_at + 1) * 1.01:
                middle = round(math.sqrt(max(fails_at, len(best) / 16) * len(best)))
                count = min(len(best) - 1, max(fails_at + 1, middle))
                # Thinning a winner is cheap. Poison made for its size is better, but only worth it for a large step.
                is_large_step = len(best) > 1.04 * count or count < 30
                if wins(rows := best.thinned(count)) or (
                    is_large_step and wins(rows := self.craft(kind, count))
                ):
                    best = rows
                else:
                    fails_at = count
        return best

    def polished(self, best: Edit, fails_at: int) -> Edit:
        """Try to beat an eviction with attacks that weigh the steps otherwise, and so may find another path.

        One that is far above `fails_at` is often so because its rows were too few kinds.
        """
        for changes in ({"sharpness": 1.0}, {"sharpness": 12.0}, {"batches": 96}):
            if "batches" in changes and len(best) < max(50, 4 * fails_at):
                break
            other, count = self.aimed(**changes), int(0.92 * len(best))
            if count > fails_at and other.wins("evict", other.craft("evict", count)):
                best = other.least("evict", count, fails_at, count) or best
        return best

    def report(
        self,
        kind: str,
        rows: Edit,
        X: Any,
        y: Any,
        asked: Mapping[str, Any] | None = None,
        poisoned: Problem | None = None,
    ) -> Poison:
        """Export the rows, and judge them as `select` would with the arguments `asked`.

        X and y are the user's input that `origin` was made of. The `poisoned` problem is made unless it is given.
        """
        procedure, target = self.attacker.procedure, self.attacker.target
        data, cap = self.victim.data, self.victim.cap
        after = procedure.selection(poisoned or self.poisoned(rows))
        fresh = {
            name: 1 for name, why in self.victim.set_aside if why.kind in (IDENTIFIER.kind, ROW_NUMBER.kind)
        }
        if cap and data.source_column is not None:
            fresh[data.source_column] = cap
        poison = Poison(
            *exported(rows.added, self.origin, X, y, fresh),
            groups=None
            if cap is None
            else np.array([f"added source {row // cap}" for row in range(len(rows.added))], object),
            removed=rows.removed if data.positions is None else data.positions[rows.removed],
            kind=kind,
            target=None if target is None else self.victim.data.features.name(target),
            rows=len(rows),
            before=self._before,
            after=after,
            succeeded=False,
        )
        return self.judged(poison if asked is None else replace(poison, after=replayed(poison, data, asked)))

    def judged(self, poison: Poison) -> Poison:
        """Decide from its two selections whether the poison succeeded."""
        before, after = (self._among_clean_columns(each) for each in (poison.before, poison.after))
        if poison.kind != "harm":
            return replace(poison, succeeded=self.met(poison.kind, after, before))
        held_out = held_out_share(self.victim, _MOST_JUDGED_ROWS, stream=2)
        clean, poisoned = held_out.mistakes(before), held_out.mistakes(after)
        return replace(
            poison, succeeded=poisoned.loss > clean.loss, mistakes_before=clean, mistakes_after=poisoned
        )

    def _among_clean_columns(self, selection: Selection) -> list[int]:
        """Find the picks' positions in X. In a file they shift if the poison changes what is set aside."""
        table = self.victim.data.table
        if table is None:
            return selection.indices
        picked = {pick.file_column for pick in selection.features}
        return [index for index, position in enumerate(table.file_columns) if position in picked]


def rows_for(ratio: float, clean_rows: int) -> int:
    return max(1, round(ratio * clean_rows))
