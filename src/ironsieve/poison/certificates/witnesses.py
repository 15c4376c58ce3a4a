"""Search for a small poison that evicts each pick."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ironsieve.io.frames import as_container
from ironsieve.poison.attacks.campaign import Campaign
from ironsieve.poison.attacks.counted_once import counted_once
from ironsieve.poison.attacks.field import Field
from ironsieve.poison.attacks.result import Poison
from ironsieve.poison.attacks.rounds import Round
from ironsieve.poison.attacks.rows import Edit, can_have_new_labels
from ironsieve.poison.attacks.threat import Capability
from ironsieve.progress import tracked
from ironsieve.selection.criterion import Criterion
from ironsieve.selection.procedure import Procedure
from ironsieve.selection.result import Selection
from ironsieve.table.problem import Problem
from ironsieve.table.rows import can_be_blank

UserInput = tuple[Any, Any, Mapping[str, Any] | None]
"""X, y, and the arguments with which `select` would judge a witness."""

_SHARPNESSES = (3.0, 1.0, 12.0)
_SHARE_IN_ONE_ROUND = 0.7
_GROWTH = 1.7


class _Win(NamedTuple):
    """An edit that evicts a pick, with the problem and the picks that it leads to."""

    edit: Edit
    problem: Problem
    picks: list[int]


def find_witnesses(
    problem: Problem,
    procedure: Procedure,
    selection: Selection,
    capability: Capability,
    radii: dict[int, int | None],
    effort: float,
    user_input: UserInput,
) -> dict[int, Poison]:
    """Attack each pick of the clean `selection`, from the last to the first, with more rows than its radius."""
    table = problem.data.table
    blanks = can_be_blank(table.X if table else as_container(user_input[0]))
    capability = replace(capability, blanks=blanks, threat="add" if problem.cap else capability.threat)
    campaign = Campaign.of(problem, procedure, capability)
    campaign.clean_selections[id(procedure)] = procedure, selection
    rows = problem.data.rows
    most = rows if capability.threat == "add" else (rows - problem.sample.label.levels) // 2
    sizes: dict[int, int] = {}
    found: dict[int, Poison] = {}
    looseness = 2.0
    for column, radius in tracked(list(radii.items())[::-1], "Attacking", len(radii)):
        proved = (radius or 0) * (problem.cap or 1)
        if column in problem.preparation.include or proved >= most:
            continue
        guess = max(1, rows // 100) if radius is None else round(looseness * proved) + 1
        aimed = campaign.aimed(target=column)
        for win in _wins(aimed, proved, guess, sizes.get(column, most + 1) - 1, effort):
            # A poison often evicts more than its own target, and some of those cheaper than their own would.
            evicted = [
                each for each in radii if each not in win.picks and len(win.edit) < sizes.get(each, most + 1)
            ]
            sizes |= dict.fromkeys(evicted, len(win.edit))
            poison = aimed.report("evict", win.edit, *user_input, poisoned=win.problem)
            for each in evicted:
                own = campaign.aimed(target=each).judged(
                    replace(poison, target=problem.data.features.name(each))
                )
                found |= {each: own} if own.succeeded else {}
        if column in sizes and proved >= 10:
            looseness = sizes[column] / proved
    return found


def _wins(campaign: Campaign, proved: int, guess: int, most: int, effort: float) -> list[_Win]:
    """Find ever smaller poisons, of more rows than are `proved` harmless, that evict the campaign's target."""
    attacker = campaign.attacker
    method = attacker.procedure.method
    is_foreseeable = (
        isinstance(method, Criterion)
        and method.combine != "joint"
        and not (attacker.disguise or attacker.dedupe or campaign.victim.rule.is_textbook)
    )
    if most <= proved:
        return []
    if not is_foreseeable:
        edit = campaign.least("evict", most, proved, guess)
        if edit is not None and effort >= 1:
            edit = campaign.polished(edit, proved)
        return [win] if edit and (win := _tried(campaign, edit)) else []
    if attacker.capability.threat != "add":
        win = _grown_with_removals(campaign, proved, guess, most)
        return [] if win is None else [_polished(campaign, win, proved) if effort >= 1 else win]
    wins = []
    capability = attacker.capability
    if capability.labels is None and capability.columns.any() and can_have_new_labels(campaign.victim.data):
        campaign = campaign.aimed(capability=replace(capability, new_labels=True))
    for attempt in range(max(1, math.floor(effort))):
        other = campaign.aimed(sharpness=_SHARPNESSES[attempt % len(_SHARPNESSES)])
        if most > proved and (win := _grown(other, proved, min(guess, most), most, attempt)):
            wins.append(win)
            guess = most = len(win.edit) - 1
    return wins


def _tried(campaign: Campaign, edit: Edit, problem: Problem | None = None) -> _Win | None:
    """Select from the edited rows, whose `problem` may be known, and see whether the target is out."""
    problem = counted_once(problem or campaign.poisoned(edit))  # A winner is selected from again, in full.
    picks = campaign.attacker.procedure.picks(problem)
    return None if campaign.attacker.target in picks else _Win(edit, problem, picks)


def _grown(campaign: Campaign, proved: int, guess: int, most: int, attempt: int) -> _Win | None:
    """Add rows until the count tables show the target out, and fit the bins again every so often."""
    attacker = campaign.attacker
    random = np.random.default_rng([attacker.procedure.preparation.seed, attempt])
    field = Field.of(attacker, [attacker.target])  # type: ignore[list-item]
    poison, problem = field.no_rows(), field.attacker.problem
    fails_at, misses = proved, 0

    def tried() -> _Win | None:
        return _tried(campaign, Edit(field.widened(poison)), problem if field.is_whole else None)

    while len(poison) < most:
        planned = max(guess, round(1.3 * len(poison)))
        # Where the tables promised more than new bins kept, aim further past the mark each time.
        fewest = max(1, proved + 1 - len(poison), math.ceil(len(poison) * 0.01 * (2**misses - 1)))
        count = min(most - len(poison), max(fewest, math.ceil(_SHARE_IN_ONE_ROUND * planned)))
        round_ = Round(field, problem, planned, random, poison)
        if len(poison) > fails_at and round_.gaps.keeps_out and (win := tried()):
            return _trimmed(campaign, win, fails_at)
        fails_at = max(fails_at, len(poison))
        poison += round_.rows_to_add(count, fewest)
        problem = field.attacker.rehearsal.changed(added=poison).problem
        if round_.gaps.keeps_out or len(poison) >= most:
            if win := tried():
                return _trimmed(campaign, win, fails_at)
            fails_at, misses = len(poison), misses + 1
    return None


def _grown_with_removals(campaign: Campaign, proved: int, guess: int, most: int) -> _Win | None:
    """Take out ever more rows until the target is out. Under the threat "change", add as many."""
    attacker = campaign.attacker
    random = np.random.default_rng([attacker.procedure.preparation.seed, 0])
    field = Field.of(attacker, [attacker.target])  # type: ignore[list-item]
    clean, adds = field.attacker.rehearsal, attacker.capability.threat == "change"
    edit, kept, rest = Edit(field.no_rows()), np.arange(clean.problem.data.rows), field
    problem, fails_at = clean.problem, proved
    while True:
        size = min(most, max(math.ceil(guess / 2), math.ceil(_GROWTH * len(edit))))
        round_ = Round(rest, problem, max(guess, size), random, edit.added)
        if len(edit) > proved and (round_.gaps.keeps_out or len(edit) == most):
            whole = Edit(field.widened(edit.added), edit.removed)
            if win := _tried(campaign, whole, problem if field.is_whole else None):
                return _bisected(campaign, win, fails_at, Edit.first)
        if len(edit) == most:
            return None
        fails_at = max(proved, len(edit))
        worst = round_.rows_to_remove(size - len(edit))
        added = edit.added + round_.rows_to_add(len(worst)).among(kept) if adds else edit.added
        edit, kept = Edit(added, np.append(edit.removed, kept[worst])), np.delete(kept, worst)
        problem = clean.changed(kept, added).problem
        rest = replace(field, attacker=field.attacker.on_rows(kept)) if adds else field


def _bisected(campaign: Campaign, win: _Win, fails_at: int, part: Callable[[Edit, int], Edit]) -> _Win:
    """Find the smallest part of an edit that still wins, to within 2%."""
    while len(win.edit) > 1.02 * (fails_at + 1):
        count = (fails_at + len(win.edit)) // 2
        if smaller := _tried(campaign, part(win.edit, count)):
            win = smaller
        else:
            fails_at = count
    return win


def _polished(campaign: Campaign, win: _Win, proved: int) -> _Win:
    """Try to beat an edit with smaller ones that are planned for their size, and weigh the steps otherwise."""
    for sharpness in _SHARPNESSES[1:]:
        other = campaign.aimed(sharpness=sharpness)
        while (count := int(0.92 * len(win.edit))) > proved and (
            smaller := _tried(other, other.craft("evict", count))
        ):
            win = _bisected(other, smaller, max(proved, int(0.7 * count)), Edit.thinned)
    return win


def _trimmed(campaign: Campaign, win: _Win, fails_at: int) -> _Win:
    """Leave out the last rows, in steps that double for as long as the poison still wins."""
    cut = max(1, round(0.03 * len(win.edit)))
    while len(win.edit) - cut > fails_at and (
        smaller := _tried(campaign, win.edit.first(len(win.edit) - cut))
    ):
        win, cut = smaller, min(2 * cut, max(1, (len(smaller.edit) - fails_at) // 2))
    return win
