"""Which rows of an audit are poisoned and selected from, and which test the detector."""

from functools import partial

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError
from ironsieve.heldout.engine import HeldOut
from ironsieve.heldout.folds import Fold
from ironsieve.poison.attacks.threat import stratified_share

_PARTS = 5
_DESIGNS = {
    "given": "{} given folds",
    "group": "{} folds that keep each group whole",
    "time": "{} periods, each tested after its training rows",
    "family": "{} families of attacks, each tested after training on the others",
}


def audit_folds(engine: HeldOut, repeats: int) -> tuple[list[Fold], str]:
    """Give a fold for each repeat, then one more that chooses the worst case; and describe the former."""
    split, random = engine.data.split, np.random.default_rng(engine.seed)
    if split is None:
        folds = [
            fold for deal in range(repeats // _PARTS + 1) for fold in engine.dealt(_PARTS, engine.seed + deal)
        ]
        return [folds[repeat % len(folds)] for repeat in range(repeats + 1)], f"{repeats} random 80:20 splits"

    most_of = partial(_share_of, engine.data.label.partition, random, 1 - 1 / _PARTS)
    folds = engine.dealt(repeats, engine.seed)
    train, test, _ = folds[-1]
    if len(folds) > 1:
        design = _DESIGNS[split.kind].format(len(folds))
    elif split.kind == "given":
        folds = [Fold(most_of(train), test) for _ in range(repeats)]
        design = f"{repeats} random samples of 80% of the rows, each tested on the test rows"
    else:
        raise InputError("Only one fold has rows to test on, and an interval needs two.")
    rest = np.setdiff1d(train, part := most_of(train))
    return [*folds, Fold(part, rest if len(rest) else part)], design


def sampled(engine: HeldOut, folds: list[Fold], design: str, most: int) -> tuple[list[Fold], str]:
    """Cut both sides of each fold down to about so many rows, and say so in the design. Budgets are shares of those."""
    share_of = partial(_share_of, engine.strata, np.random.default_rng(engine.seed))
    if all(len(rows) <= most for fold in folds for rows in fold[:2]):
        return folds, design
    folds = [Fold(*(share_of(min(1, most / len(rows)), rows) for rows in fold[:2])) for fold in folds]
    return folds, f"{design}, with samples of about {most:,} rows"


def _share_of(strata: Partition, random: np.random.Generator, share: float, rows: np.ndarray) -> np.ndarray:
    return rows[stratified_share(strata._replace(codes=strata.codes[rows]), share, random)]
