"""Search for a small poison that evicts each pick."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ironsieve.attacks.campaign import Campaign
from ironsieve.attacks.direct import field
from ironsieve.attacks.rehearsal import Rehearsals
from ironsieve.attacks.rounds import Round
from ironsieve.attacks.rows import Edit, PoisonRows, can_have_new_labels
from ironsieve.attacks.threat import Attacker, Capability
from ironsieve.io.frames import as_container
from ironsieve.preparation.problem import Problem
from ironsieve.progress import tracked
from ironsieve.results.poison import Poison
from ironsieve.selection.criterion import Criterion
from ironsieve.selection.procedure import Procedure
from ironsieve.tables.rows import can_be_blank

UserInput = tuple[Any, Any, Mapping[str, Any] | None]
"""X, y, and the arguments with which `select` would judge a witness."""

_Poisoning = Callable[[PoisonRows], Problem]
_SHARPNESSES = (3.0, 1.0, 12.0)
_SHARE_IN_ONE_ROUND = 0.7


class _Win(NamedTuple):
    edit: Edit
    picks: list[int]
    """Those that are made after the edit."""


def find_witnesses(
    problem: Problem,
    procedure: Procedure,
    capability: Capability,
    radii: dict[int, int | None],
    effort: float,
    user_input: UserInput,
) -> dict[int, Poison]:
    """Attack each pick, from the last to the first, with more rows than its radius."""
    table = problem.data.table
    blanks = can_be_blank(table.X if table else as_container(user_input[0]))
    capability = replace(capability, blanks=blanks, threat="add" if problem.cap else capability.threat)
    campaign = Campaign.of(problem, procedure, capability)
    poisoned = (
        Rehearsals(problem).poisoned
        if Rehearsals.suit(problem)
        else lambda rows: campaign.poisoned(Edit(rows))
    )
    rows = problem.data.rows
    most = rows if capability.threat == "add" else (rows - problem.sample.label.levels) // 2
    edits: dict[int, Edit] = {}
    looseness = 2.0
    for column, radius in tracked(list(radii.items())[::-1], "Attacking", len(radii)):
        proved = (radius or 0) * (problem.cap or 1)
        if column in problem.preparation.include or proved >= most:
            continue
        guess = max(1, rows // 100) if radius is None else round(looseness * proved) + 1
        limit = len(edits[column]) - 1 if column in edits else most
        for win in _wins(campaign.aimed(target=column), poisoned, proved, guess, limit, effort):
            # A poison often evicts more than its own target, and some of those cheaper than their own would.
            for evicted in radii.keys() - win.picks:
                edits[evicted] = min(edits.get(evicted, win.edit), win.edit, key=len)
        if column in edits and proved >= 10:
            looseness = len(edits[column]) / proved
    poisons = (
        (column, campaign.aimed(target=column).report("evict", edit, *user_input))
        for column, edit in tracked(edits.items(), "Replaying", len(edits))
    )
    return {column: poison for column, poison in poisons if poison.succeeded}


def _wins(
    campaign: Campaign, poisoned: _Poisoning, proved: int, guess: int, most: int, effort: float
) -> list[_Win]:
    """Find ever smaller poisons, of more rows than are `proved` harmless, that evict the campaign's target."""
    attacker = campaign.attacker
    method = attacker.procedure.method
    is_foreseeable = (
        isinstance(method, Criterion)
        and method.combine != "joint"
        and attacker.capability.threat == "add"
        and not (attacker.disguise or attacker.dedupe or campaign.victim.rule.is_textbook)
    )
    if most <= proved:
        return []
    if not is_foreseeable:
        edit = campaign.least("evict", most, proved, guess)
        if edit is not None and effort >= 1:
            edit = campaign.polished(edit, proved)
        return [] if edit is None else [_Win(edit, attacker.procedure.picks(campaign.poisoned(edit)))]
    wins = []
    capability = attacker.capability
    if capability.labels is None and capability.columns.any() and can_have_new_labels(campaign.victim.data):
        attacker = replace(attacker, capability=replace(capability, new_labels=True))
    for attempt in range(max(1, math.floor(effort))):
        other = replace(attacker, sharpness=_SHARPNESSES[attempt % len(_SHARPNESSES)])
        if most > proved and (win := _grown(other, poisoned, proved, min(guess, most), most, attempt)):
            wins.append(win)
            guess = most = len(win.edit) - 1
    return wins


def _grown(
    attacker: Attacker, poisoned: _Poisoning, proved: int, guess: int, most: int, attempt: int
) -> _Win | None:
    """Add rows until the count tables show the target out, and fit the bins again every so often."""
    random = np.random.default_rng([attacker.procedure.preparation.seed, attempt])
    problem, columns, goal = field(attacker, [attacker.target], False)  # type: ignore[list-item]
    poison = PoisonRows.copies(np.empty(0, int), problem.data.features.width)
    fails_at, misses = proved, 0
    while len(poison) < most:
        planned = max(guess, round(1.3 * len(poison)))
        # Where the tables promised more than new bins kept, aim further past the mark each time.
        fewest = max(1, proved + 1 - len(poison), math.ceil(len(poison) * 0.01 * (2**misses - 1)))
        count = min(most - len(poison), max(fewest, math.ceil(_SHARE_IN_ONE_ROUND * planned)))
        round_ = Round(attacker, problem, columns, goal, planned, random, poison)
        if len(poison) > fails_at and round_.gaps.keeps_out:
            picks = attacker.procedure.picks(problem)
            if attacker.target not in picks:
                return _trimmed(attacker, poisoned, _Win(Edit(poison), picks), fails_at)
        fails_at = max(fails_at, len(poison))
        poison += round_.rows_to_add(count, fewest)
        problem = poisoned(poison)
        if round_.gaps.keeps_out or len(poison) >= most:
            picks = attacker.procedure.picks(problem)
            if attacker.target not in picks:
                return _trimmed(attacker, poisoned, _Win(Edit(poison), picks), fails_at)
            fails_at, misses = len(poison), misses + 1
    return None


def _trimmed(attacker: Attacker, poisoned: _Poisoning, win: _Win, fails_at: int) -> _Win:
    """Leave out the last rows, in steps that double for as long as the poison still wins."""
    cut = max(1, round(0.03 * len(win.edit)))
    while len(win.edit) - cut > fails_at:
        edit = Edit(win.edit.added[:-cut])
        picks = attacker.procedure.picks(poisoned(edit.added))
        if attacker.target in picks:
            break
        win, cut = _Win(edit, picks), min(2 * cut, max(1, (len(edit) - fails_at) // 2))
    return win
