"""Attacks on the count tables themselves: evict a column, promote one, or scramble the set.

Poison also moves the bins, so it is made in rounds, and the bins are fitted again for each.
"""

from dataclasses import replace

import numpy as np

from ironsieve.attacks.rounds import Round
from ironsieve.attacks.rows import PoisonRows
from ironsieve.attacks.score_gaps import Goal
from ironsieve.attacks.threat import Attacker
from ironsieve.preparation.problem import Problem

_MOST_CELLS = 2**24
_MOST_RIVALS = 200
_ADDED_AFTER_ROUND = (0, 0.6, 0.9, 1)
_REMOVED_AFTER_ROUND = (0, 0.3, 0.55, 0.75, 0.9, 1)


def evict(attacker: Attacker, count: int, random: np.random.Generator) -> PoisonRows:
    """drive the target out of the selection"""
    return craft(attacker, [attacker.target], False, count, random)  # type: ignore[list-item]


def promote(attacker: Attacker, count: int, random: np.random.Generator) -> PoisonRows:
    """bring the target into the selection"""
    return craft(attacker, [attacker.target], True, count, random)  # type: ignore[list-item]


def scramble(attacker: Attacker, count: int, random: np.random.Generator) -> PoisonRows:
    """replace as many of the picks as possible"""
    picks = attacker.procedure.picks(attacker.problem)
    return craft(attacker, picks[len(attacker.procedure.preparation.include) :], False, count, random)


def harmful_rows(attacker: Attacker, count: int, random: np.random.Generator) -> np.ndarray:
    """The present rows whose removal does most to evict the target."""
    clean, columns, goal = field(attacker, [attacker.target], False)  # type: ignore[list-item]
    kept, removed = np.arange(clean.data.rows), np.empty(0, int)
    for size in _round_sizes(_REMOVED_AFTER_ROUND, count):
        problem = Problem(clean.data.take(kept), clean.preparation, clean.workers) if len(removed) else clean
        worst = Round(attacker, problem, columns, goal, count, random).rows_to_remove(size)
        kept, removed = np.delete(kept, worst), np.concatenate([removed, kept[worst]])
    return removed


def craft(
    attacker: Attacker, attacked: list[int], promote: bool, count: int, random: np.random.Generator
) -> PoisonRows:
    """Make so many rows that keep the attacked columns out or, with `promote`, bring them in."""
    clean, columns, goal = field(attacker, attacked, promote)
    seen = max(1, round(count * attacker.scale))  # In the attacker's own data, this many rows weigh the same.
    poison, problem = PoisonRows.copies(np.empty(0, int), clean.data.features.width), clean
    for size in _round_sizes(_ADDED_AFTER_ROUND if clean.rule.is_fitted else (0, 1), seen):
        if len(poison):
            problem = Problem(
                clean.data.followed_by(poison.data(clean.data), clean.cap), clean.preparation, clean.workers
            )
        poison += Round(attacker, problem, columns, goal, seen, random, poison).rows_to_add(size)
    return poison.thinned(count)


def _round_sizes(shares: tuple[float, ...], count: int) -> list[int]:
    return np.diff(np.unique(np.ceil(np.array(shares) * count)).astype(int)).tolist()


def field(attacker: Attacker, attacked: list[int], promote: bool) -> tuple[Problem, np.ndarray, Goal]:
    """Find the problem to plan on, the columns that take part, and the goal among those."""
    clean, k = attacker.problem, attacker.procedure.size(attacker.problem)
    forced = clean.preparation.include
    columns = np.union1d(
        clean.most_relevant(clean.eligible, max(_MOST_RIVALS, 3 * k)), [*attacked, *forced]
    ).astype(int)
    levels = clean.sample.codes.levels[columns]
    cells = k * levels.mean() * levels.sum() * clean.sample.label.levels
    if cells > _MOST_CELLS and clean.rule.is_textbook:
        clean = Problem(clean.data, replace(clean.preparation, bins="auto"), clean.workers)
    return (
        clean,
        columns,
        Goal(np.isin(columns, attacked), promote, tuple(columns.searchsorted(forced).tolist()), k),
    )
