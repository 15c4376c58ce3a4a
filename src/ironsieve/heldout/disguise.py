"""Disguise the attack rows of a table, so that columns are judged by what they still tell under attack."""

from copy import copy
from dataclasses import replace

import numpy as np

from ironsieve.errors import InputError
from ironsieve.heldout.detectors import BoostedTrees
from ironsieve.heldout.engine import HeldOut
from ironsieve.heldout.forgeable import Attacker
from ironsieve.table.floats import as_floats

_SPARED = 5
"""About how many forgeable cells are left alone for each `rewrites` that are disguised."""


def in_disguise(held_out: HeldOut, attacker: Attacker) -> HeldOut:
    """Give the same rows and folds, with harmless values in random cells of the attack rows, and boosted trees.

    The attacker will choose the cells that matter most, so many more than `rewrites` are disguised.
    """
    random, order, weights = np.random.default_rng(held_out.seed), held_out.order, held_out.weights
    is_harmless = held_out.truth[order] == held_out.benign
    if is_harmless.all() or not is_harmless.any():
        return held_out
    attacks, harmless = order[~is_harmless], order[is_harmless]
    donors = random.choice(harmless, len(attacks), p=weights[harmless] / weights[harmless].sum())
    table = held_out.table.learning_from(held_out.table.weights, range(len(held_out.columns)))
    places = [place for place, column in enumerate(held_out.columns) if attacker.can_set(column)]
    rewrites, share = attacker.rewrites or len(places), len(places) / len(held_out.columns)
    chance = 1 if rewrites >= len(places) else rewrites / (rewrites + _SPARED * share)
    codes = table.codes.copy()
    for place in places:
        column, sources = held_out.columns[place], donors
        if column in attacker.growing:
            sources = _grown(amounts(held_out, column), attacks, donors)
        elif chance == 1:  # Borrowed values would seem to tell, by not suiting the rest of the row.
            codes[:, place] = 0
            continue
        chosen = random.random(len(attacks)) < chance
        codes[attacks[chosen], place] = table.codes[sources[chosen], place]
    twin = copy(held_out)
    twin.table = replace(table, codes=codes, rare_names={})
    twin.detector = BoostedTrees(twin.table)
    return twin


def amounts(held_out: HeldOut, column: int) -> np.ndarray:
    """Give the values of a column that can only grow. A missing one is the lowest."""
    values = as_floats(held_out.data.features, column, ())
    if values is None or held_out.table.named[held_out.columns.index(column)]:
        raise InputError("Only an amount can grow, but a column that is marked with 'grow:' holds names.")
    return np.where(np.isnan(values), -np.inf, values)


def _grown(values: np.ndarray, attacks: np.ndarray, donors: np.ndarray) -> np.ndarray:
    """Raise each attack to the donor of the same rank. Random donors would make attacks stand out as large."""
    matched = np.empty_like(donors)
    matched[values[attacks].argsort(kind="stable")] = donors[values[donors].argsort(kind="stable")]
    return np.where(values[matched] > values[attacks], matched, attacks)
