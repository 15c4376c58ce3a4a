"""The rows of a validation: training and test rows together, with each one's family and place in a split."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ironsieve.counting.factors import Factor, from_dictionary, joined_factors
from ironsieve.errors import InputError
from ironsieve.preparation.data import Data
from ironsieve.preparation.loading import column_or_values, more_rows
from ironsieve.schema.labels import find_class, two_classes
from ironsieve.schema.names import listed_references

_BENIGN_NAMES = ("normal", "benign")


@dataclass(frozen=True)
class Cases:
    data: Data
    families: Factor
    keys: Factor | None
    """What a split by group or time goes by."""
    given_for_test: np.ndarray
    benign: Hashable

    def take(self, rows: np.ndarray) -> "Cases":
        return Cases(
            self.data.take(rows),
            self.families.take(rows),
            self.keys and self.keys.take(rows),
            self.given_for_test[rows],
            self.benign,
        )

    @property
    def benign_code(self) -> int | None:
        return None if self.benign is None else self.data.label.values.tolist().index(self.benign)

    def with_one_attack_class(self, also_benign: Sequence[Hashable] = ()) -> "Cases":
        label, harmless = self.data.label, {self.benign, *also_benign}
        is_attack = np.array([value not in harmless for value in label.values.tolist()], int)
        merged = from_dictionary(
            is_attack[label.partition.codes], [self.benign, two_classes([self.benign])[1]]
        )
        return replace(self, data=replace(self.data, raw_label=merged))


def gather(data: Data, test: Any, benign: object, families: Any, by: Any) -> tuple[Cases, list[Hashable]]:
    """Make the cases. Also return the names of the columns that describe them, which must not be features."""
    kinds, family_column = _column(data, families, "families")
    keys, key_column = (None, None) if by is None else _column(data, by, "by")
    classes = data.label.values.tolist()
    harmless = [find_class(each, classes, "benign label") for each in listed_references(benign)]
    cases = Cases(
        data, kinds, keys, np.zeros(data.rows, bool), harmless[0] if harmless else _usual_benign(data)
    )
    if test is not None:
        if families is not None and family_column is None:
            raise InputError("With test rows, families must name a column that both have.")
        cases = _with_test(cases, test, None if families is None else f"name:{family_column}")
    named = [name for name in (family_column, key_column) if name is not None]
    return cases.with_one_attack_class(harmless) if harmless else cases, named


def _column(data: Data, given: Any, option: str) -> tuple[Factor, Hashable]:
    """Read an option's values for the rows of `data`. By default they are the classes as the table names them."""
    assert data.origin
    values, name = (
        (data.origin.labels(merge_attacks=False), None)
        if given is None
        else column_or_values(data.origin, given, option)
    )
    return values if data.positions is None else values.take(data.positions), name


def _usual_benign(data: Data) -> Hashable:
    classes = data.label.values.tolist()
    if data.origin and data.origin.benign is not None:
        return data.origin.benign
    if set(classes) == {0, 1}:
        return classes[0]
    return next((name for name in classes if str(name).lower() in _BENIGN_NAMES), None)


def _with_test(cases: Cases, test: Any, family_column: str | None) -> Cases:
    data = cases.data
    more = more_rows(test, data, "test")
    if not set(more.label.values.tolist()) & set(data.label.values.tolist()):
        raise InputError("The test rows have no class in common with the training rows.")
    return Cases(
        data.followed_by(more),
        joined_factors([cases.families, _column(more, family_column, "families")[0]]),
        None,
        np.arange(data.rows + more.rows) >= data.rows,
        cases.benign,
    )
