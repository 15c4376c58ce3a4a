"""An order of the rows that depends on their values alone, and folds that keep equal rows together."""

from collections.abc import Iterable

import numpy as np

from ironsieve.counting.factors import as_factor
from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError
from ironsieve.table.features import Features


def equal_rows(features: Features, columns: Iterable[int]) -> Partition:
    """One block for each distinct row, numbered in sorted order."""
    blocks = Partition.whole(features.rows)
    for column in columns:
        if blocks.levels == features.rows:
            break
        blocks = blocks.join(as_factor(features.column(column)).partition)
    return blocks


def canonical_order(equals: Partition, label: Partition, weights: np.ndarray | None) -> np.ndarray:
    """Sort the rows by their values, then by label and weight."""
    return np.lexsort(
        (label.codes, equals.codes) if weights is None else (weights, label.codes, equals.codes)
    )


def group_folds(groups: Partition, folds: int) -> np.ndarray:
    """Find each row's fold, keeping groups whole. The largest go first, each to the fold with the fewest rows."""
    sizes = groups.sizes()
    if (count := np.count_nonzero(sizes)) < folds:
        raise InputError(f"There are {count} group(s), too few for {folds} folds.")
    loads = np.zeros(folds)
    fold_of = np.empty(groups.levels, int)
    for group in (-sizes).argsort(kind="stable"):
        fold_of[group] = loads.argmin()
        loads[fold_of[group]] += sizes[group]
    return fold_of[groups.codes]
