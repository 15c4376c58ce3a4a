"""Add the columns that saved picks lack, and give up a pick only where the rows show that it can go."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from ironsieve.heldout.judge import FEW_ROWS, Part
from ironsieve.production.bounds import shortfall
from ironsieve.production.closing import closed, with_its_bundle
from ironsieve.production.gate import Gate
from ironsieve.selection.basis import Change, Memory, Remembered, Revision
from ironsieve.selection.budget import Budget
from ironsieve.selection.memory import memory_of
from ironsieve.selection.together import Bundles

_MOST_SWAPS_TRIED = 4


class Room(NamedTuple):
    """What limits a list of picks."""

    most: int
    bundles: Bundles = ()
    budget: Budget | None = None

    def grouped(self, columns: Iterable[int]) -> list[list[int]]:
        """Gather the columns that go together."""
        groups: dict[tuple[int, ...], list[int]] = {}
        for column in columns:
            groups.setdefault(with_its_bundle(column, self.bundles), []).append(column)
        return list(groups.values())

    def lack(self, picks: list[int]) -> str | None:
        """Say why these picks do not fit, if they do not."""
        if self.budget and not self.budget.allows(sum(map(self.budget.cost, self.grouped(picks)))):
            return f"the picks may cost only {self.budget.most:g}"
        return f"the limit of {self.most:,} picks is reached" if len(picks) > self.most else None


class Revised(NamedTuple):
    """The new picks, by position, and how they came about."""

    picks: list[int]
    revision: Revision


def default_max_picks(first_size: int) -> int:
    """Allow half as many picks again as the first selection had, and at least two more."""
    return first_size + max(2, first_size // 2)


def revise(
    gate: Gate,
    saved: Sequence[int],
    fresh: Sequence[int] | None = None,
    earlier: Sequence[Sequence[int]] = (),
    room: Room | None = None,
    names: Mapping[int, Hashable] | None = None,
) -> Revised:
    """Add what the saved picks lack, and move towards the `fresh` ones, if there are any, as far as is safe.

    Args:
        earlier: Sets that the saved picks replaced. Losses are measured beside each, so that they cannot add up.
        names: The name by which the gate's memory knows each saved pick.
    """
    room = room or Room(default_max_picks(len(saved)))
    evidence = _Evidence(gate, list(saved), earlier, names or {})
    kept = {*gate.problem.preparation.include, *(fresh or ())}
    leaving = [group for group in room.grouped(reversed(saved)) if kept.isdisjoint(group)]
    added: dict[int, str] = {}
    refused: dict[int, str] = {}

    def without(picks: list[int], columns: Sequence[int]) -> list[int]:
        return [column for column in picks if column not in columns]

    def place(picks: list[int], new: list[int]) -> list[int] | None:
        added.update(dict.fromkeys(new, "the saved picks were not enough without it"))
        if not (lack := room.lack(more := picks + new)):
            return more
        trials = (without(more, group) for group in leaving if not evidence.lacking(more, group))
        for trial in [each for each in trials if not room.lack(each)][:_MOST_SWAPS_TRIED]:
            if not evidence.objection(more, trial):
                return trial
        refused.update(dict.fromkeys(new, f"it is needed, but {lack}"))
        return None

    picks = closed(gate, saved, place, room.bundles)
    if fresh is not None:
        wanted = list(dict.fromkeys([*fresh, *without(picks, saved)]))
        if wanted and not room.lack(wanted) and not evidence.objection(picks, wanted):
            picks = wanted
        waiting = room.grouped(without(wanted, picks))
        for group in (each for each in [[], *leaving] if set(each) <= set(picks)):
            trial, arrived = without(picks, group), 0
            while waiting[arrived:] and len(trial) < len(wanted) and not room.lack(trial + waiting[arrived]):
                trial, arrived = trial + waiting[arrived], arrived + 1
            if why := evidence.objection(picks, trial):
                refused |= dict.fromkeys(group, why)
            elif trial:
                picks, waiting = trial, waiting[arrived:]
        for group in waiting:
            refused = (
                dict.fromkeys(group, "the method now picks it, but no saved pick could make way") | refused
            )
    name = gate.problem.data.features.name
    changes = (
        *(
            Change(name(each), "added", added.get(each, "the method now picks it"))
            for each in without(picks, saved)
        ),
        *(
            Change(
                name(each), "dropped", "the families that needed it came, and the honest rows do without it"
            )
            for each in without(list(saved), picks)
        ),
        *(
            Change(name(each), "not dropped" if each in saved else "not added", why)
            for each, why in refused.items()
            if (each in picks) == (each in saved)
        ),
    )
    is_enough = not gate.shortfalls(picks).failures and not gate.doubts(picks)
    loss = gate.shortfalls(picks, saved).overall[0].at_most
    return Revised(picks, Revision(changes, gate.hostile, gate.tolerance, loss, is_enough))


class _Evidence:
    """Tells whether the rows show that some saved picks can go."""

    def __init__(
        self, gate: Gate, saved: list[int], earlier: Sequence[Sequence[int]], names: Mapping[int, Hashable]
    ) -> None:
        self._gate, self._saved, self._references, self._names = gate, saved, [saved, *earlier], names
        judge, memory = gate.judge, gate.memory
        rows, classes = judge.tested, [] if judge.scale else judge.data.label.values.tolist()
        self._rows = {name: rows[judge.truth[rows] == code] for code, name in enumerate(classes)}
        self._rows |= {part.of: part.rows for part in judge.families or judge.overall}
        known = {each.of: each for each in memory.classes or memory.overall} if memory else {}
        # Of a class that is not remembered, nothing says which picks it can do without.
        everything = tuple(map(names.get, saved))
        unknown = {name: Remembered(name, FEW_ROWS, 0, 0, 0, everything) for name in gate.label.classes or ()}
        self._served = [
            each for each in (unknown | known).values() if each.rows >= FEW_ROWS and each.with_picks < 0.9
        ]
        self._may_hide_families = 0 < len(known) <= 2

    def _needing(self, columns: Iterable[int]) -> list[tuple[Remembered, int]]:
        return [
            (each, column)
            for column in columns
            for each in self._served
            if self._names.get(column) in each.needs
        ]

    def lacking(self, picks: list[int], leaving: Iterable[int]) -> str | None:
        """Say why these rows cannot speak for the families that need the `leaving` columns, if they cannot."""
        gate, judge = self._gate, self._gate.judge
        if doubts := gate.doubts(picks):
            return f"these rows are inconclusive, since {doubts[0].reason}"
        for then, column in self._needing(leaving):
            rows = self._rows.get(then.of, judge.order[:0])
            if len(rows) < gate.hostile + FEW_ROWS:
                return f"{then.of} may need it, and only {len(rows):,} such row(s) came"
            # The class may hold several families. The one that needed it has come if rows still lean on it.
            may_hide = self._may_hide_families and len(then.needs) > 1
            if may_hide and judge.reliance(self._saved, rows)[column] * len(rows) <= gate.hostile:
                return "the kind of row that needed it does not seem to be among these"
        return None

    def objection(self, picks: list[int], trial: list[int]) -> str | None:
        """Say why the picks may not become the `trial`, if they may not."""
        gate, judge = self._gate, self._gate.judge
        leaving = [column for column in picks if column not in trial]
        if why := leaving and self.lacking(picks, leaving):
            return why
        for reference in (
            each for each in (picks, *self._references) if leaving and not set(each) <= set(trial)
        ):
            found, own, others = (
                gate.shortfalls(trial, reference),
                judge.losses(trial),
                judge.losses(reference),
            )
            needing = (Part(then.of, self._rows[then.of]) for then, _ in self._needing(leaving))
            lines = (
                shortfall(
                    part.of, part.among(own), part.among(others), gate.hostile, gate.class_tolerance, False
                )
                for part in needing
            )
            # A loss that chance could explain is still not proved to be small.
            for line in (*found.overall, *lines, *found.failures):
                if line.outcome != "passes":
                    return f"without it {line._replace(passed=False)}"
        before, after = gate.shortfalls(picks), gate.shortfalls(trial)
        return f"with that change {after.failures[0]}" if after.failures and not before.failures else None


def next_memory(gate: Gate, saved: Mapping[int, Hashable], picks: dict[int, Hashable]) -> Memory | None:
    """Add new families and new needs to the memory. Its figures never get worse, so poison cannot wear them down.

    `saved` and `picks` have the name of each pick before the update and after it.
    """
    old, new = gate.memory, None if gate.doubts(picks) else memory_of(gate.judge, picks)
    renamed = {name: picks[column] for column, name in saved.items() if column in picks}

    def merged(before: Sequence[Remembered], now: Sequence[Remembered]) -> tuple[Remembered, ...]:
        found = {each.of: each for each in now}
        for each in before:
            latest = found.get(each.of, each._replace(needs=()))
            needs = dict.fromkeys((*(renamed[name] for name in each.needs if name in renamed), *latest.needs))
            rows, with_picks = max(each.rows, latest.rows), min(each.with_picks, latest.with_picks)
            found[each.of] = each._replace(rows=rows, with_picks=with_picks, needs=tuple(needs))
        return tuple(found.values())

    if not old:
        return new
    overall, classes = new[:2] if new else ((), ())
    return old._replace(overall=merged(old.overall, overall), classes=merged(old.classes, classes))
