"""The attack on the count tables, which keeps some columns out of a selection or brings one in.

Poison also moves the bins, so it is made in rounds, and the bins are fitted again for each.
"""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ironsieve.poison.attacks.poisoner import Poisoner
from ironsieve.poison.attacks.rounds import Round
from ironsieve.poison.attacks.rows import Edit, PoisonRows
from ironsieve.poison.attacks.scene import Scene
from ironsieve.poison.attacks.score_gaps import Goal
from ironsieve.table.binning.coding import frozen_cuts
from ironsieve.table.features import only_columns
from ironsieve.table.problem import Problem

_MOST_CELLS = 2**24
_MOST_RIVALS = 200
_RECOUNTS = (0.3, 0.55, 0.75, 0.9)
"""After what shares of the rows that it takes out an attack counts again."""


class Head(NamedTuple):
    """An edit to build on, and the size from which it may stop growing once the tables show that it wins."""

    edit: Edit
    enough: int


def table_attack(
    attacker: Poisoner,
    attacked: Collection[int],
    count: int,
    random: np.random.Generator,
    head: Head | None = None,
    promote: bool = False,
) -> Edit:
    """Grow an edit to this size, so that it keeps the attacked columns out or, with `promote`, brings them in."""
    clean, able = attacker.problem, attacker.capability
    forced, width = clean.preparation.include, len(clean.usable)
    rivals = clean.most_relevant(clean.eligible, max(_MOST_RIVALS, 3 * attacker.size))
    places = np.union1d(rivals, [*attacked, *forced]).astype(int)
    is_attacked = np.isin(places, list(set(attacked) - set(forced)))
    goal = Goal(is_attacked, promote, tuple(places.searchsorted(forced).tolist()), attacker.size)
    levels = clean.sample.codes.levels[places]
    cells = goal.k * levels.mean() * levels.sum() * clean.sample.label.levels
    needs_bins = bool(cells > _MOST_CELLS and clean.rule.is_textbook)
    scene = attacker.scene.remembered(
        (places.tobytes(), needs_bins), lambda: Scene(_narrowed(clean, places, needs_bins))
    )
    able = replace(able, columns=able.columns[places], blanks=able.blanks[places])
    narrow = replace(attacker, scene=scene, capability=able)

    seen = max(1, round(count * attacker.scale))  # In the attacker's own data, this many rows weigh the same.
    edit = head.edit.thinned(math.floor(len(head.edit) * attacker.scale)) if head else Edit.none(width)
    is_foreseeable = attacker.scale == 1 and able.threat == "add" and len(attacked) == 1
    enough = head.enough if head and is_foreseeable else seen
    edit = Edit(replace(edit.added, cells=edit.added.cells[:, places]), edit.removed)
    shares = _RECOUNTS if able.threat != "add" else attacker.pace.refits * scene.problem.rule.is_fitted
    for size in (math.ceil(share * seen) for share in (*shares, 1)):
        if size > len(edit):
            edit = Round(narrow, goal, edit, seen, random).extended(size - len(edit), enough - len(edit))
        if len(edit) < size:
            break
    added = edit.added if attacker.scale == 1 else edit.added.thinned(count)
    wide = PoisonRows.copies(added.bases, width).cells
    wide[:, places] = added.cells
    return Edit(replace(added, cells=wide), edit.removed)


def _narrowed(problem: Problem, places: np.ndarray, needs_bins: bool) -> Problem:
    """Make the problem of these columns alone: the attacked ones and their likeliest rivals."""
    data, preparation = problem.data, problem.preparation
    bins = "auto" if needs_bins else preparation.bins
    if problem.rule.bins:
        cuts = frozen_cuts(data.features, problem.rule.bins)
        bins = replace(problem.rule.bins, names=None, cuts=tuple(cuts[place] for place in places))

    def renumbered(columns: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(int(places.searchsorted(column)) for column in columns if column in places)

    features = only_columns(data.features, places.tolist()).dense()
    return Problem(
        replace(data, features=features, origin=None, schema=None, source_column=None, split=None),
        replace(
            preparation,
            bins=bins,
            include=renumbered(preparation.include),
            keep=renumbered(preparation.keep),
            categorical=renumbered(preparation.categorical),
            drop=(),
        ),
        problem.workers,
    )
