"""Move from saved picks towards fresh ones, only as far as the honest rows provably allow."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ironsieve.production.closing import closing_steps, with_its_bundle
from ironsieve.production.findings import Shortfall
from ironsieve.production.gate import Gate
from ironsieve.selection.basis import Change, Revision
from ironsieve.selection.together import Bundles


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
    fresh: Sequence[int],
    earlier: Iterable[Sequence[int]] = (),
    max_picks: int | None = None,
    bundles: Bundles = (),
) -> Revised:
    """Add the columns that the saved picks lack, and then give up each pick that the fresh selection has not.

    A pick goes only if what remains is within the tolerance of the saved picks and of every `earlier` set, so that
    small losses cannot add up. The gate must know the columns of all these sets.
    """
    limit = default_max_picks(len(saved)) if max_picks is None else max_picks
    name = gate.problem.data.features.name
    leaving = [column for column in reversed(saved) if column not in fresh]
    room = max(0, limit - len(saved))
    # A column that has no room yet may take the place of one that leaves.
    needed = [step.column for step in closing_steps(gate, saved, room + max(1, len(leaving)), bundles)]
    wanted = list(dict.fromkeys([*fresh, *needed]))
    newcomers = [column for column in dict.fromkeys([*needed, *fresh]) if column not in saved]
    waiting = [
        [column for column in bundle if column in newcomers]
        for bundle in dict.fromkeys(with_its_bundle(column, bundles) for column in newcomers)
    ]
    picks = list(saved)
    while waiting and waiting[0][0] in needed and len(picks) + len(waiting[0]) <= limit:
        picks += waiting.pop(0)
    references = [*earlier, saved, picks]
    could_pass = not gate.verdict(picks).failures
    refusals: dict[int, Shortfall] = {}

    def objection(trial: list[int]) -> Shortfall | None:
        """Find a loss that the honest rows could suffer beside a set that has other columns, or a new failure."""
        for reference in reversed(references):
            if not set(reference) <= set(trial):
                verdict = gate.verdict(trial, reference)
                # Overall, a loss that chance could explain is still not proved to be small.
                unproved = (each for each in verdict.overall if each.outcome != "passes")
                if found := next(unproved, None) or next(iter(verdict.failures), None):
                    return found._replace(passed=False)
        return next(iter(gate.verdict(trial).failures), None) if could_pass else None

    if 0 < len(wanted) <= limit and not objection(wanted):
        picks, waiting, leaving = wanted, [], []
    for bundle in dict.fromkeys(with_its_bundle(column, bundles) for column in leaving):
        trial = [column for column in picks if column not in bundle]
        is_due = waiting and (waiting[0][0] in needed or len(trial) < len(fresh))
        arriving = waiting[0] if is_due and len(trial) + len(waiting[0]) <= limit else []
        if found := objection(trial + arriving):
            refusals |= dict.fromkeys(bundle, found)
        elif trial + arriving:
            picks, waiting = trial + arriving, waiting[bool(arriving) :]

    def why_added(column: int) -> str:
        return "the saved picks were not enough without it" if column in needed else "the method now picks it"

    def why_not_added(column: int) -> str:
        if column in needed:
            return f"it is needed, but the limit of {limit:,} picks is reached"
        return "the method now picks it, but no saved pick could make way"

    loss = gate.verdict(picks, saved).overall[0]
    unneeded = "the method no longer picks it, and the honest rows provably do without it"
    changes = (
        *(Change(name(each), "added", why_added(each)) for each in picks if each not in saved),
        *(Change(name(each), "dropped", unneeded) for each in saved if each not in picks),
        *(
            Change(name(each), "not dropped", f"without it {refusals[each]}")
            for each in saved
            if each in refusals
        ),
        *(Change(name(each), "not added", why_not_added(each)) for bundle in waiting for each in bundle),
    )
    is_enough = not gate.verdict(picks).failures
    return Revised(picks, Revision(changes, gate.hostile, gate.tolerance, loss.at_most, is_enough))
