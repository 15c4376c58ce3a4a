"""Which rows train a detector, and which test it."""

from typing import NamedTuple

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError
from ironsieve.heldout.folds import stratified_folds
from ironsieve.validation.canonical import group_folds
from ironsieve.validation.cases import Cases, Split

MOST_FAMILIES = 50


class Fold(NamedTuple):
    train: np.ndarray
    test: np.ndarray


def make_folds(
    cases: Cases, equals: Partition, split: Split, count: int, seed: int
) -> tuple[list[Fold], int]:
    """The folds, and how many rows go untested because their training rows hold a copy of them."""
    if cases.given_for_test.any():
        masks = [(~cases.given_for_test, cases.given_for_test)]
    elif split == "time":
        periods = _periods(cases, count + 1)
        masks = [(periods < period, periods == period) for period in range(1, count + 1)]
    else:
        if split == "family":
            fold_of, count = _by_family(cases, equals, seed)
        elif split == "group":
            fold_of = _by_group(cases, count)
        elif equals.levels < count:
            raise InputError(f"There are {equals.levels} distinct rows, too few for {count} folds.")
        else:
            fold_of = stratified_folds(equals, cases.families.partition, count, seed)
        masks = [(fold_of != fold, fold_of == fold) for fold in range(count)]
    folds, repeats = [], 0
    for train, test in masks:
        repeated = np.isin(equals.codes, equals.codes[train]) & test
        repeats += int(np.count_nonzero(repeated))
        if (test & ~repeated).any():
            folds.append(Fold(np.flatnonzero(train), np.flatnonzero(test & ~repeated)))
    if not folds:
        raise InputError("Every test row repeats a training row, so nothing is left to test on.")
    for number, fold in enumerate(folds, 1):
        if np.ptp(cases.data.raw_label.partition.codes[fold.train]) == 0:
            raise InputError(
                f"The training rows of fold {number} hold one class only. Try another split, or other folds."
            )
    return folds, repeats


def _by_group(cases: Cases, count: int) -> np.ndarray:
    if cases.keys is None:
        raise InputError("A split by group needs by=, the column that names each row's group.")
    return group_folds(cases.keys.partition, count)


def _periods(cases: Cases, count: int) -> np.ndarray:
    """Rows of one instant share a period."""
    times = cases.keys
    assert times is not None
    if times.has_missing or not times.ordered:
        raise InputError(
            "A split in time needs a number or a date in every row of by=. Without by=, rows are taken in order."
        )
    sizes = times.partition.sizes()
    periods = (sizes.cumsum() - sizes) * count // cases.data.rows
    if len(np.unique(periods)) < count:
        raise InputError(f"There are too few distinct times for {count - 1} folds.")
    return periods[times.partition.codes]


def _by_family(cases: Cases, equals: Partition, seed: int) -> tuple[np.ndarray, int]:
    """Each fold is one family of attacks, and its share of the benign rows."""
    attack = cases.data.label.partition.codes != cases.benign_code
    families, family_of = np.unique(cases.families.partition.codes[attack], return_inverse=True)
    if not 2 <= len(families) <= MOST_FAMILIES:
        raise InputError(
            f"Leaving one family out needs 2 to {MOST_FAMILIES} families of attacks; found {len(families):,}. "
            "Name their column with families=."
        )
    fold_of = stratified_folds(equals, cases.data.label.partition, len(families), seed)
    fold_of[attack] = family_of
    return fold_of, len(families)
