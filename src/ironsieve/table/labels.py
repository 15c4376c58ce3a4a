"""Check the labels, and weigh the classes."""

import numpy as np

from ironsieve.counting.factors import Factor
from ironsieve.errors import InputError
from ironsieve.io.limits import MOST_CLASSES, too_many_classes
from ironsieve.schema.schema import Task

MOST_MISSING_SHARE = 0.05
DEFAULT_WEIGHT_CAP = 10.0
_FEW_ROWS = 20


def labelled_rows(label: Factor) -> np.ndarray:
    """Find the positions of the rows that have a label, which must be nearly all."""
    present = np.flatnonzero(label.partition.codes < len(label.values))
    check_unlabelled(len(label.partition.codes) - len(present), len(label.partition.codes))
    return present


def check_unlabelled(missing: int, rows: int) -> None:
    if missing > max(1, MOST_MISSING_SHARE * rows):
        raise InputError(
            f"{missing:,} of {rows:,} rows have no label, which is too many to leave out unasked "
            f"(over {MOST_MISSING_SHARE:.0%}). Remove those rows or label them."
        )


def check_classes(values: np.ndarray, rows: float, regression: bool, task: Task) -> None:
    """Refuse labels that nothing can be learnt about."""
    if len(values) < 2:
        found = f"only one class, {values.tolist()[0]!r}" if len(values) else "no values"
        raise InputError(f"The label has {found}, so no column can tell anything about it.")
    if not regression and task == "auto" and len(values) == rows > _FEW_ROWS:
        raise InputError(
            f"Each of the {len(values):,} rows has a label of its own. Is this the right column?"
        )
    if not regression and len(values) > MOST_CLASSES:
        raise too_many_classes()


def label_notes(rows: int, unlabelled: int, regression: bool) -> tuple[str, ...]:
    notes = [f"Left out {unlabelled:,} of {rows:,} rows: no label."] * bool(unlabelled)
    return (*notes, *["The label is numeric, so it is cut into quantile bins."] * regression)


def class_weights(sizes: np.ndarray, balance: bool | float) -> np.ndarray:
    """Give each class the same weight, but no row more than a cap of rows of the largest."""
    cap = DEFAULT_WEIGHT_CAP if isinstance(balance, bool | np.bool_) else balance
    if not isinstance(cap, int | float | np.number) or not cap >= 1:
        raise InputError(
            f"balance must be True, False or a cap on the weights of at least 1; got {balance!r}."
        )
    return np.minimum(sizes.max() / sizes, cap)
