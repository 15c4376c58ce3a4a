"""Which rows of an audit are poisoned and selected from, and which test the detector."""

import numpy as np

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
    split, label, random = engine.data.split, engine.data.label.partition, np.random.default_rng(engine.seed)
    if split is None:
        folds = [
            fold for deal in range(repeats // _PARTS + 1) for fold in engine.dealt(_PARTS, engine.seed + deal)
        ]
        return [folds[repeat % len(folds)] for repeat in range(repeats + 1)], f"{repeats} random 80:20 splits"

    def most_of(rows: np.ndarray) -> np.ndarray:
        return rows[stratified_share(label._replace(codes=label.codes[rows]), 1 - 1 / _PARTS, random)]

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
