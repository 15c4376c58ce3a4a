"""Deal rows into folds, so that no model is tested on a row that it has as good as seen."""

import math

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError

_FEWEST_UNITS = 20


def is_coarse(levels: np.ndarray, distinct_rows: int) -> bool:
    """Whether rows repeat only because the columns allow so few, which makes them no copies of each other.

    Kept in one fold, such rows would hide from each model the very combinations on which it is tested.
    """
    combinations = math.prod(levels.tolist())
    return distinct_rows <= combinations <= 2 * distinct_rows or distinct_rows < _FEWEST_UNITS


def units_of(hashes: np.ndarray, groups: Partition | None) -> Partition:
    """Find the sets of rows that must share a fold: equal rows, whole groups, and groups that equal rows link.

    If such links would join most of the rows into one set, only the groups are kept whole.
    """
    distinct, equals = np.unique(hashes, return_inverse=True)
    if groups is None:
        return Partition.of(equals, len(distinct))

    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    if groups.codes.min() == groups.codes.max():
        raise InputError("Groups are kept together in folds, so there must be at least two of them.")
    nodes = groups.levels + len(distinct)
    links = coo_array((np.ones(len(equals), bool), (groups.codes, groups.levels + equals)), (nodes, nodes))
    count, components = connected_components(links, directed=False)
    linked = Partition.of(components[groups.codes], count)
    return groups if 2 * linked.sizes().max() > len(equals) else linked


def stratified_draw(classes: np.ndarray, quotas: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Draw each class's quota of rows, and give their rising positions."""
    order = np.lexsort((random.random(len(classes)), classes))
    sizes = np.bincount(classes, minlength=len(quotas))
    places_in_class = np.arange(len(order)) - (sizes.cumsum() - sizes).repeat(sizes)
    return np.sort(order[places_in_class < quotas.repeat(sizes)])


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
