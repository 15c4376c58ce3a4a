"""Add the columns that saved picks lack, and give up a pick only where the rows show that it can go."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from ironsieve.heldout.judge import FEW_ROWS, Part
from ironsieve.production.bounds import shortfall
from ironsieve.production.closing import closed, with_its_bundle
from ironsieve.production.gate import Gate
from ironsieve.selection.basis import Change, Memory, Remembered, Revision
from ironsieve.selection.budget import Budget
from ironsieve.selection.memory import memory_of
from ironsieve.selection.together import Bundles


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
    room, saved = room or Room(default_max_picks(len(saved))), list(saved)
    evidence, kept = (
        _Evidence(gate, saved, earlier, names or {}),
        {*gate.problem.preparation.include, *(fresh or ())},
    )
    refused: dict[int, str] = {}

    def shortened(picks: list[int], has_to: Callable[[list[int]], object]) -> list[int]:
        """Give up the saved picks that are not asked for and that can go, the last first, while it `has_to`."""
        for group in room.grouped(column for column in reversed(saved) if column in picks):
            if kept.isdisjoint(group) and has_to(picks) and (trial := _without(picks, group)):
                why = evidence.objection(picks, trial)
                refused.update(dict.fromkeys(group, why) if why and fresh is not None else {})
                picks = picks if why else trial
        return picks

    def place(picks: list[int], new: list[int]) -> list[int] | None:
        if lack := room.lack(more := shortened(picks + new, room.lack)):
            refused.update(dict.fromkeys(new, f"it is needed, but {lack}"))
        return None if lack else more

    picks = enough = closed(gate, saved, place, room.bundles)
    if fresh:
        # The method's picks come in first, so that they can stand in for others. They stay as far as those made way.
        wanted = list(dict.fromkeys([*fresh, *_without(enough, saved)]))
        trial = shortened(wanted + _without(enough, wanted), len)
        for group in reversed(room.grouped(_without(wanted, enough))):
            refused = (
                dict.fromkeys(group, "the method now picks it, but no saved pick could make way") | refused
            )
            trial = _without(trial, group) if len(trial) > len(wanted) or room.lack(trial) else trial
        picks = enough if not trial or evidence.objection(enough, trial) else trial
    reasons: list[tuple[Iterable[int], Any, str]] = [
        (_without(enough, saved), "added", "the saved picks were not enough without it"),
        (_without(picks, enough + saved), "added", "the method now picks it"),
        (
            _without(saved, picks),
            "dropped",
            "the families that needed it came, and the honest rows do without it",
        ),
        *(
            ([each], "not dropped" if each in saved else "not added", why)
            for each, why in refused.items()
            if (each in picks) == (each in saved)
        ),
    ]
    name = gate.problem.data.features.name
    changes = tuple(Change(name(each), action, why) for columns, action, why in reasons for each in columns)
    is_enough = not gate.shortfalls(picks).failures and not gate.doubts(picks)
    loss = gate.shortfalls(picks, saved).overall[0].at_most
    return Revised(picks, Revision(changes, gate.hostile, gate.tolerance, loss, is_enough))


def _without(picks: list[int], columns: Sequence[int]) -> list[int]:
    return [column for column in picks if column not in columns]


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

    def objection(self, picks: list[int], trial: list[int]) -> str | None:
        """Say why the picks may not become the `trial`, if they may not."""
        return next(self._objections(picks, trial), None)

    def _objections(self, picks: list[int], trial: list[int]) -> Iterator[str]:
        """Those that need no new detector come first."""
        gate, judge, leaving = self._gate, self._gate.judge, _without(picks, trial)
        for doubt in gate.doubts(picks) if leaving else ():
            yield f"these rows are inconclusive, since {doubt.reason}"
        needing = []
        for then, column in product(self._served, leaving):
            if self._names.get(column) in then.needs:
                needing.append(Part(then.of, rows := self._rows.get(then.of, judge.order[:0])))
                if len(rows) < gate.hostile + FEW_ROWS:
                    yield f"{then.of} may need it, and only {len(rows):,} such row(s) came"
                # The class may hold several families. The one that needed it has come if rows still lean on it.
                may_hide = self._may_hide_families and len(then.needs) > 1
                if may_hide and judge.reliance(self._saved, rows)[column] * len(rows) <= gate.hostile:
                    yield "the kind of row that needed it does not seem to be among these"
        for reference in (each for each in (picks, *self._references) if leaving and set(each) - set(trial)):
            found, own, others = (
                gate.shortfalls(trial, reference),
                judge.losses(trial),
                judge.losses(reference),
            )
            lines = (
                shortfall(
                    part.of, part.among(own), part.among(others), gate.hostile, gate.class_tolerance, False
                )
                for part in needing
            )
            # A loss that chance could explain is still not proved to be small.
            unproved = (
                each for each in (*found.overall, *lines, *found.failures) if each.outcome != "passes"
            )
            yield from (f"without it {line._replace(passed=False)}" for line in unproved)
        if not gate.shortfalls(picks).failures:
            yield from (f"with that change {line}" for line in gate.shortfalls(trial).failures)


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
