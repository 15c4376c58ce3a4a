"""Attacks on the count tables themselves: evict a column, promote one, or scramble the set.

Poison also moves the bins, so it is made in rounds, and the bins are fitted again for each.
"""

import numpy as np

from ironsieve.poison.attacks.field import Field
from ironsieve.poison.attacks.rounds import Round
from ironsieve.poison.attacks.rows import PoisonRows
from ironsieve.poison.attacks.threat import Attacker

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
    free = attacker.clean_picks[len(attacker.procedure.preparation.include) :]
    return craft(attacker, free, False, count, random)


def harmful_rows(attacker: Attacker, count: int, random: np.random.Generator) -> np.ndarray:
    """Find the present rows whose removal does most to evict the target, the most harmful first."""
    field = Field.of(attacker, [attacker.target])  # type: ignore[list-item]
    kept, removed = np.arange(attacker.problem.data.rows), np.empty(0, int)
    for size in _round_sizes(_REMOVED_AFTER_ROUND, count):
        problem = field.attacker.rehearsal.changed(kept if len(removed) else None).problem
        worst = Round(field, problem, count, random).rows_to_remove(size)
        kept, removed = np.delete(kept, worst), np.concatenate([removed, kept[worst]])
    return removed


def craft(
    attacker: Attacker, attacked: list[int], promote: bool, count: int, random: np.random.Generator
) -> PoisonRows:
    """Make so many rows that keep the attacked columns out or, with `promote`, bring them in."""
    field = Field.of(attacker, attacked, promote)
    seen = max(1, round(count * attacker.scale))  # In the attacker's own data, this many rows weigh the same.
    poison, clean = field.no_rows(), field.attacker.rehearsal
    for size in _round_sizes(_ADDED_AFTER_ROUND if clean.problem.rule.is_fitted else (0, 1), seen):
        poison += Round(field, clean.changed(added=poison).problem, seen, random, poison).rows_to_add(size)
    return field.widened(poison.thinned(count))


def _round_sizes(shares: tuple[float, ...], count: int) -> list[int]:
    return np.diff(np.unique(np.ceil(np.array(shares) * count)).astype(int)).tolist()
