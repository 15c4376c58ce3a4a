"""The part of a table on which a direct attack is planned: the attacked columns and their likeliest rivals."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ironsieve.poison.attacks.rehearsal import Rehearsal
from ironsieve.poison.attacks.rows import PoisonRows
from ironsieve.poison.attacks.score_gaps import Goal
from ironsieve.poison.attacks.threat import Attacker
from ironsieve.table.binning.coding import frozen_cuts
from ironsieve.table.binning.rules import Frozen
from ironsieve.table.features import only_columns
from ironsieve.table.problem import Problem

_MOST_CELLS = 2**24
_MOST_RIVALS = 200


@dataclass(frozen=True)
class Field:
    """Where an attack is planned.

    Attributes:
        attacker: One who sees a table that has the columns which take part, and perhaps no others.
        columns: Their positions in that table.
        goal: What to achieve among them.
        places: Their positions in the whole table.
        width: The whole table's number of columns.
    """

    attacker: Attacker
    columns: np.ndarray
    goal: Goal
    places: np.ndarray
    width: int

    @staticmethod
    def of(attacker: Attacker, attacked: list[int], promote: bool = False) -> "Field":
        """Plan to keep the attacked columns out or, with `promote`, to bring them in."""
        clean, k = attacker.problem, attacker.size
        forced, width = clean.preparation.include, len(clean.usable)
        rivals = clean.most_relevant(clean.eligible, max(_MOST_RIVALS, 3 * k))
        places = np.union1d(rivals, [*attacked, *forced]).astype(int)
        goal = Goal(np.isin(places, attacked), promote, tuple(places.searchsorted(forced).tolist()), k)
        levels = clean.sample.codes.levels[places]
        cells = k * levels.mean() * levels.sum() * clean.sample.label.levels
        needs_bins = bool(cells > _MOST_CELLS and clean.rule.is_textbook)
        if width <= 2 * len(places) and clean.data.features.sparse is None and not needs_bins:
            return Field(attacker, places, goal, places, width)
        rehearsal, memory = attacker.remembered(
            ("field", places.tobytes(), needs_bins),
            lambda: (Rehearsal(_narrowed(clean, places, needs_bins)), dict[Hashable, Any]()),
        )
        able = attacker.capability
        able = replace(
            able, columns=able.columns[places], blanks=None if able.blanks is None else able.blanks[places]
        )
        narrow = replace(attacker, rehearsal=rehearsal, capability=able, memory=memory)
        return Field(narrow, np.arange(len(places)), goal, places, width)

    @property
    def is_whole(self) -> bool:
        """Whether the attacker's table has every column."""
        return self.columns is self.places

    def no_rows(self) -> PoisonRows:
        return PoisonRows.none(len(self.attacker.problem.usable))

    def widened(self, poison: PoisonRows) -> PoisonRows:
        """Give poison that was planned here the other columns too, from each row's base."""
        if self.is_whole:
            return poison
        cells = PoisonRows.copies(poison.bases, self.width).cells
        cells[:, self.places] = poison.cells
        return replace(poison, cells=cells)


def _narrowed(problem: Problem, places: np.ndarray, needs_bins: bool) -> Problem:
    """Make the problem of these columns alone."""
    data, preparation = problem.data, problem.preparation
    bins = "auto" if needs_bins else preparation.bins
    if isinstance(problem.rule, Frozen):
        cuts = frozen_cuts(data.features, problem.rule.bins)
        bins = replace(problem.rule.bins, names=None, cuts=tuple(cuts[place] for place in places))

    def renumbered(columns: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(int(places.searchsorted(column)) for column in columns if column in places)

    features = only_columns(data.features, places.tolist()).dense()
    return Problem(
        replace(data, features=features, origin=None, schema=None, source_column=None),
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
