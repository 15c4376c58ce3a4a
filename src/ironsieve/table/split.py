"""The user's wish for how rows are dealt into folds, in a form that travels with the rows."""

from collections.abc import Hashable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.factors import Factor
from ironsieve.errors import InputError, unknown

SPLITS = ("stratified", "group", "time", "family")
UNUSED, TESTS, TRAINS = range(3)
HARMLESS = -1
_MOST_ROLES = 2**23
_FEWEST_ALLOWED = 50


class Split(NamedTuple):
    """Which rows belong together in folds.

    Attributes:
        kind: "group", "time", "family", or "given" for folds that the user made.
        keys: Each row's group, its rank in time, or its family (`HARMLESS` if it is no attack). For given
            folds, a matrix with each row's role in each fold: `UNUSED`, `TESTS` or `TRAINS`.
        column: The name of the column that gives the keys, if one does.
    """

    kind: str
    keys: np.ndarray
    column: Hashable = None

    def take(self, rows: np.ndarray) -> "Split":
        return self._replace(keys=self.keys[rows])

    def extended(self, rows: int) -> "Split":
        """Append rows, which come last in time, join the last group, or train."""
        return self._replace(keys=np.pad(self.keys, [(0, rows), (0, 0)][: self.keys.ndim], "maximum"))

    @staticmethod
    def of(
        split: Any, by: Factor | None, column: Hashable, label: Factor, benign: Hashable
    ) -> "Split | None":
        """Check the options `split` and `by`. The default split, which needs no keys, gives None."""
        if not isinstance(split, str):
            return Split("given", _roles(split, by, label), column)
        if split not in SPLITS:
            raise unknown("split", split, SPLITS)
        if split == "stratified":
            if by is not None:
                raise InputError("by= belongs to split='group' or split='time'.")
            return None
        if by is None and split == "time":
            return Split(split, np.arange(len(label.partition.codes)))
        if by is None:
            raise InputError(f"A split by {split} needs by=, the column that names each row's {split}.")
        if split == "time" and (by.has_missing or not by.ordered):
            raise InputError(
                "A split in time needs a number or a date in every row of by=. Without by=, rows are taken in order."
            )
        keys = by.partition.codes.astype(np.intp)
        if split == "family":
            if benign is None or len(label.values) != 2:
                raise InputError("Leaving one family out needs benign=, the harmless class.")
            keys[label.partition.codes == label.values.tolist().index(benign)] = HARMLESS
        return Split(split, keys, column)


def _roles(splitter: Any, groups: Factor | None, label: Factor) -> np.ndarray:
    """Ask a scikit-learn splitter for its folds."""
    if not hasattr(splitter, "split"):
        raise InputError(
            f"split must be one of {', '.join(SPLITS)}, or a scikit-learn splitter; got {splitter!r}."
        )
    classes = label.partition.codes
    most = max(_FEWEST_ALLOWED, _MOST_ROLES // len(classes))
    try:
        folds = list(
            islice(splitter.split(classes[:, None], classes, groups and groups.partition.codes), most + 1)
        )
    except ValueError as error:
        raise InputError(f"{type(splitter).__name__} cannot split these rows: {error}") from error
    if len(folds) > most:
        raise InputError(f"A splitter may give at most {most:,} folds for {len(classes):,} rows.")
    roles = np.full((len(classes), len(folds)), UNUSED, np.int8)
    for fold, (train, test) in enumerate(folds):
        roles[train, fold], roles[test, fold] = TRAINS, TESTS
    return roles
