"""Which rows of an audit are poisoned and selected from, and which test the detector."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ironsieve.errors import InputError
from ironsieve.parallel.threads import Workers
from ironsieve.poison.attacks.threat import stratified_share
from ironsieve.table.data import Data
from ironsieve.table.options import Preparation
from ironsieve.table.problem import Problem
from ironsieve.validation.canonical import equal_rows
from ironsieve.validation.cases import Split, cases_for
from ironsieve.validation.splits import Fold, make_folds

TRAINING_SHARE = 0.8
_DESIGNS = {
    "stratified": "{} random 80:20 splits",
    "test": "{} random samples of 80% of the rows, each tested on the test rows",
    "group": "{} folds that keep each group whole",
    "time": "{} periods, each tested after its training rows",
    "family": "{} families of attacks, each tested after training on the others",
}


@dataclass(frozen=True)
class Splits:
    """All rows, with any test rows after the user's, and how each repeat divides them."""

    data: Data
    own_rows: int
    benign: Hashable
    kind: str
    repeats: int
    equals: np.ndarray
    """A number for each row, which equal rows share."""
    folds: list[Fold]
    """Any further split is a random one."""

    @property
    def design(self) -> str:
        return _DESIGNS[self.kind].format(self.repeats)

    def fold(self, repeat: int, random: np.random.Generator) -> Fold:
        """Divide the rows. Test rows that repeat a training row are left out, unless all do."""
        if repeat < len(self.folds):
            return self.folds[repeat]
        label = self.data.label.partition
        train = stratified_share(label._replace(codes=label.codes[: self.own_rows]), TRAINING_SHARE, random)
        test = np.arange(self.own_rows, self.data.rows)
        test = test if len(test) else np.setdiff1d(np.arange(self.own_rows), train)
        unseen = test[~np.isin(self.equals[test], self.equals[train])]
        return Fold(train, unseen if len(unseen) else test)


def splits_of(
    data: Data,
    preparation: Preparation,
    repeats: int,
    test: Any,
    split: Split,
    by: Any,
    benign: object,
    families: Any,
) -> tuple[Data, Preparation, Splits]:
    """Plan the splits. The rows and the preparation come back with attacks merged and describing columns dropped."""
    cases, preparation = cases_for(data, preparation, split, test, by, benign, families)
    data = replace(data, raw_label=cases.data.raw_label.take(np.arange(data.rows)), schema=cases.data.schema)
    candidates = np.flatnonzero(Problem(data, preparation, Workers(1)).eligible).tolist()
    equals = equal_rows(cases.data.features, candidates)
    folds = [] if split == "stratified" else make_folds(cases, equals, split, repeats, preparation.seed)[0]
    if len(folds) == 1:
        raise InputError("Only one fold has rows to test on, and an interval needs two.")
    splits = Splits(
        replace(cases.data, origin=None),
        data.rows,
        None if data.regression else cases.benign,
        split if test is None else "test",
        len(folds) or repeats,
        equals.codes,
        folds,
    )
    return data, preparation, splits
