"""Which rows of an audit are poisoned and selected from, and which test the detector."""

from functools import partial

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError
from ironsieve.heldout.engine import HeldOut
from ironsieve.heldout.folds import Fold, stratified_share

_PARTS = 5
_LEAST_OTHERS = 1 / 8
"""A sample keeps this share of its usual size from outside the largest class."""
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
    """Cut both sides of each fold down to about so many rows, and say so in the design.

    Where one class holds nearly all rows, more are kept, so that the others stay enough to learn and to test.
    """
    random, classes = np.random.default_rng(engine.seed), engine.data.label.partition.codes

    def cut(rows: np.ndarray) -> np.ndarray:
        others = len(rows) - np.bincount(classes[rows]).max()
        share = most / max(1, min(len(rows), others / _LEAST_OTHERS))
        return rows if share >= 1 else _share_of(engine.strata, random, share, rows)

    fewer = [Fold(cut(fold.train), cut(fold.test)) for fold in folds]
    is_cut = len(fewer[0].train) < len(folds[0].train)
    return fewer, design + f", with samples of about {len(fewer[0].train):,} training rows" * is_cut


def _share_of(strata: Partition, random: np.random.Generator, share: float, rows: np.ndarray) -> np.ndarray:
    return rows[stratified_share(strata._replace(codes=strata.codes[rows]), share, random)]
