"""Deal rows into folds, so that no model is tested on a row that it has as good as seen."""

from typing import NamedTuple

import numpy as np

from ironsieve.counting.factors import as_factor
from ironsieve.counting.partition import Partition
from ironsieve.counting.runs import places_in_runs
from ironsieve.errors import InputError
from ironsieve.table.data import Data
from ironsieve.table.features import Features
from ironsieve.table.split import HARMLESS, TESTS, TRAINS

MOST_FAMILIES = 50
_FEWEST_UNITS = 20
_RARE_SHARE = 0.01


class Fold(NamedTuple):
    """The positions of the rows that train a detector, and of those that test it."""

    train: np.ndarray
    test: np.ndarray
    repeats: int = 0
    """How many more rows would test it, were they not copies of training rows."""


def make_folds(
    data: Data,
    order: np.ndarray,
    copies: Partition | None,
    strata: Partition,
    weights: np.ndarray,
    count: int,
    seed: int,
) -> list[Fold]:
    """Deal the rows as their split and sources ask. Each fold lists its rows in this `order`."""
    singles = copies or Partition.of(order.argsort(), data.rows)

    def dealt(groups: Partition | None, count: int) -> np.ndarray:
        units = singles if groups is None else linked_groups(groups, singles)
        if (present := np.count_nonzero(units.sizes())) < count:
            what = "distinct rows" if groups is None else "group(s)"
            raise InputError(f"There are {present} {what}, too few for {count} folds.")
        return stratified_folds(units, strata, count, seed, weights)

    kind, keys, _ = data.split or ("stratified", order, None)
    masks = []
    if kind == "given":
        masks = [(roles == TRAINS, roles == TESTS) for roles in keys.T]
        masks = [(train, test) for train, test in masks if train.any() and test.any()]
    elif kind == "time":
        periods = _periods(keys, count + 1)
        masks = [(periods < period, periods == period) for period in range(1, count + 1)]
    if not masks:  # Given folds are of no use either among the training rows of the only one.
        if kind == "family":
            families, count = _families(keys)
            fold_of = np.where(keys == HARMLESS, dealt(data.sources, count), families)
        else:
            fold_of = dealt(Partition.of(keys, keys.max() + 1) if kind == "group" else data.sources, count)
        masks = [(fold_of != fold, fold_of == fold) for fold in range(count)]
    folds = []
    for train, test in masks:
        is_new = test & (singles.sizes(train)[singles.codes] == 0)
        if is_new.any():
            folds.append(Fold(order[train[order]], order[is_new[order]], int(test.sum() - is_new.sum())))
    if not folds:
        raise InputError("Every test row repeats a training row, so nothing is left to test on.")
    return folds


def _periods(times: np.ndarray, count: int) -> np.ndarray:
    """Give each row's period. Rows of one instant share one."""
    sizes = np.bincount(times)
    periods = ((sizes.cumsum() - sizes) * count // len(times))[times]
    if len(np.unique(periods)) < count:
        raise InputError(f"There are too few distinct times for {count - 1} folds.")
    return periods


def _families(keys: np.ndarray) -> tuple[np.ndarray, int]:
    """Number the families of attacks from 0, and count them."""
    families = np.unique(keys[keys != HARMLESS])
    if not 2 <= len(families) <= MOST_FAMILIES:
        raise InputError(
            f"Leaving one family out needs 2 to {MOST_FAMILIES} families of attacks; found {len(families):,}. "
            "Name their column with by=."
        )
    return families.searchsorted(keys), len(families)


def is_coarse(features: Features, distinct_rows: int) -> bool:
    """Whether rows repeat only because the columns allow so few, which makes them no copies of each other.

    Kept in one fold, such rows would hide from each model the very combinations on which it is tested.
    """
    combinations = 1
    for column in range(features.width if distinct_rows >= _FEWEST_UNITS else 0):
        combinations *= as_factor(features.column(column)).partition.levels
        if combinations > 2 * distinct_rows:
            return False
    return True


def linked_groups(groups: Partition, copies: Partition) -> Partition:
    """Join the groups that share a row, unless that would put most of the rows into one."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    if groups.codes.min() == groups.codes.max():
        raise InputError("Groups are kept together in folds, so there must be at least two of them.")
    nodes, equals = groups.levels + copies.levels, copies.codes.astype(np.intp)
    links = coo_array((np.ones(len(equals), bool), (groups.codes, groups.levels + equals)), (nodes, nodes))
    count, components = connected_components(links, directed=False)
    linked = Partition.of(components[groups.codes], count)
    return groups if 2 * linked.sizes().max() > len(equals) else linked


def stratified_draw(classes: np.ndarray, quotas: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Draw each class's quota of rows, and give their rising positions."""
    order = (classes + random.random(len(classes))).argsort()
    sizes = np.bincount(classes, minlength=len(quotas))
    return np.sort(order[places_in_runs(sizes) < quotas.repeat(sizes)])


def stratified_share(label: Partition, share: float, random: np.random.Generator) -> np.ndarray:
    """Draw that share of each class's rows, and at least one."""
    return stratified_draw(label.codes, np.maximum(1, np.rint(label.sizes() * share)), random)


def stratified_folds(
    units: Partition, label: Partition, folds: int, seed: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Give each row's fold. The units of each class are dealt out from light to heavy, and otherwise at random."""
    classes = np.zeros(units.levels, label.codes.dtype)
    np.maximum.at(classes, units.codes, label.codes)
    sizes = units.sizes(weights)
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(sizes))
    magnitudes = (np.frexp(sizes[shuffled])[1] // 2).astype(np.int16)
    fold_of = np.zeros(units.levels, np.intp)
    fold_of[shuffled[np.lexsort((magnitudes, classes[shuffled]))]] = np.arange(len(shuffled)) % folds
    return fold_of[units.codes]


def thinned(strata: np.ndarray, weights: np.ndarray, most: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Choose at most so many rows, with weights that make them stand for all. Rare strata stay whole."""
    if len(strata) <= most:
        return np.arange(len(strata)), weights
    # Equal quotas would shift what a forest predicts, whatever the weights, since its leaves are pure.
    sizes = np.bincount(strata)
    few = np.minimum(sizes, max(1, min(int(_RARE_SHARE * most), most // (2 * len(sizes)))))
    quotas = few + (sizes - few) * max(0, most - few.sum()) // max(1, (sizes - few).sum())
    kept = stratified_draw(strata, quotas, np.random.default_rng(seed))
    totals, kept_totals = np.bincount(strata, weights), np.bincount(strata[kept], weights[kept])
    return kept, weights[kept] * totals[strata[kept]] / kept_totals[strata[kept]]
