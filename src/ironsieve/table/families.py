"""Which class is harmless, and each row's kind of attack."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from ironsieve.counting.factors import Factor
from ironsieve.schema.labels import two_classes
from ironsieve.table.checking import column_or_values
from ironsieve.table.data import Data
from ironsieve.table.split import Split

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


def with_split(data: Data, split: Any, by: Any, groups: Any = None) -> Data:
    """Let the rows carry the options `split` and `by`."""
    by = groups if by is None and split not in ("stratified", "time", "family") else by
    if by is None and split == "stratified":
        return data
    keys, column = (None, None) if by is None and split != "family" else values_for_rows(data, by, "by")
    benign = None if data.regression else usual_benign(data)
    return replace(data, split=Split.of(split, keys, column, data.label, benign))


def usual_benign(data: Data) -> Hashable:
    """Find the harmless class: the one that the user named, 0 of 0 and 1, "normal" or "benign". None if none is.

    It follows from the schema, so rows with new labels cannot change it.
    """
    label = data.schema.label if data.schema else None
    if label and label.benign:
        return two_classes(label.benign)[0]
    classes = label.classes if label and label.classes else data.label.values.tolist()
    if set(classes) == {0, 1}:
        return classes[0]
    return next((name for name in classes if str(name).lower() in _BENIGN_NAMES), None)
