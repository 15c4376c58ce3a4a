"""Which class is harmless, and each row's kind of attack."""

from collections.abc import Hashable
from typing import Any

from ironsieve.counting.factors import Factor
from ironsieve.table.data import Data
from ironsieve.table.loading import column_or_values

_BENIGN_NAMES = ("normal", "benign")


def values_for_rows(data: Data, given: Any, option: str) -> tuple[Factor, Hashable]:
    """Read an option's values for the rows of `data`, and any column's name. By default the labels as written."""
    assert data.origin
    values, name = (
        (data.origin.labels(merge_attacks=False), None)
        if given is None
        else column_or_values(data.origin, given, option)
    )
    return values if data.positions is None else values.take(data.positions), name


def usual_benign(data: Data) -> Hashable:
    """Find the harmless class: the one that the user named, 0 of 0 and 1, "normal" or "benign". None if none is."""
    classes = data.label.values.tolist()
    if data.origin and data.origin.benign is not None:
        return data.origin.benign
    if set(classes) == {0, 1}:
        return classes[0]
    return next((name for name in classes if str(name).lower() in _BENIGN_NAMES), None)
