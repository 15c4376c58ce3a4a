"""Turn y into classes."""

import math
from typing import Any, Literal, get_args

import numpy as np

from ironsieve.binning.bins import binned
from ironsieve.binning.cuts import auto_bins, quantile_starts
from ironsieve.counting.factors import Factor, as_array
from ironsieve.errors import InputError, unknown
from ironsieve.io.limits import MOST_CLASSES, too_many_classes
from ironsieve.tables.columns import as_column, as_factor, library_of

Task = Literal["auto", "classification", "regression"]

MOST_MISSING_SHARE = 0.05
DEFAULT_WEIGHT_CAP = 10.0
_ALWAYS_CLASSES = 20


def as_label(y: Any, rows: int) -> Factor:
    if y is None:
        raise InputError("Selection requires y to be passed, but the target y is None.")
    if isinstance(y, Factor):
        return y
    y = y.compute() if library_of(y) == "dask" else y
    library = library_of(y)
    if library == "numpy" or len(getattr(y, "shape", ())) == 2:
        y = as_array(y.toarray() if library == "scipy" else y)
        if y.ndim == 0 or y.size != len(y):
            raise InputError(f"y must hold one label for each row, but its shape is {y.shape}.")
        y = y.reshape(-1)
    if len(y) != rows:
        raise InputError(f"X has {rows:,} rows but y has {len(y):,}.")
    return as_factor(as_column(y))


def labelled_rows(label: Factor) -> np.ndarray:
    present = label.partition.codes < len(label.values)
    check_unlabelled(len(present) - int(np.count_nonzero(present)), len(present))
    return present


def check_unlabelled(missing: int, rows: int) -> None:
    if missing > max(1, MOST_MISSING_SHARE * rows):
        raise InputError(
            f"{missing:,} of {rows:,} rows have no label, which is too many to leave out unasked "
            f"(over {MOST_MISSING_SHARE:.0%}). Remove those rows or label them."
        )


def is_regression(label: Factor, rows: float, task: Task) -> bool:
    """Also refuses labels that nothing can be learnt about."""
    if task not in get_args(Task):
        raise unknown("task", task, get_args(Task))
    distinct = len(label.values)
    if distinct < 2:
        found = f"only one class, {label.values.tolist()[0]!r}" if distinct else "no values"
        raise InputError(f"The label has {found}, so no column can tell anything about it.")
    if task == "regression" and not label.ordered:
        raise InputError("Regression needs a label that is numbers.")
    if task == "regression" or (task == "auto" and _is_quantity(label, rows)):
        return True
    if task == "auto" and distinct == rows > _ALWAYS_CLASSES:
        raise InputError(f"Each of the {distinct:,} rows has a label of its own. Is this the right column?")
    if distinct > MOST_CLASSES:
        raise too_many_classes()
    return False


def target_bins(rows: float) -> int:
    return auto_bins(rows, classes=4)


def binned_target(label: Factor, weights: np.ndarray | None) -> Factor:
    """Each bin is named by its lowest value."""
    sizes = label.partition.sizes(weights)
    starts = quantile_starts(sizes, target_bins(sizes.sum()))
    return Factor(binned(label, label.values[starts].tolist()), label.values[[0, *starts]], True)


def _is_quantity(label: Factor, rows: float) -> bool:
    values = label.values
    if not label.ordered or len(values) <= _ALWAYS_CLASSES:
        return False
    if not np.array_equal(numbers := values.astype(float), np.rint(numbers)):
        return True
    numbered_classes = numbers[-1] - numbers[0] == len(values) - 1 and 3 * len(values) <= rows
    return not numbered_classes and len(values) > 2 * math.sqrt(rows)


def class_weights(sizes: np.ndarray, balance: bool | float) -> np.ndarray:
    """Equal weight for each class, but no row counts for more than `cap` rows of the largest."""
    cap = DEFAULT_WEIGHT_CAP if isinstance(balance, bool | np.bool_) else balance
    if not isinstance(cap, int | float | np.number) or not cap >= 1:
        raise InputError(
            f"balance must be True, False or a cap on the weights of at least 1; got {balance!r}."
        )
    return np.minimum(sizes.max() / sizes, cap)
