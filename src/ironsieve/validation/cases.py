"""The rows of a validation: training and test rows together, with each one's family and place in a split."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np

from ironsieve.counting.factors import Factor, factorise, from_dictionary, joined_factors
from ironsieve.errors import InputError, unknown
from ironsieve.schema.labels import find_class, two_classes
from ironsieve.schema.names import listed_references
from ironsieve.table.data import Data
from ironsieve.table.describing import without_describing
from ironsieve.table.families import usual_benign, values_for_rows
from ironsieve.table.loading import more_rows
from ironsieve.table.options import Preparation

Split = Literal["stratified", "group", "time", "family"]


@dataclass(frozen=True)
class Cases:
    """Rows, each with its family of attack, and whether the user gave it as a test row."""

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
        """Merge the attacks, in the schema too, so that a selection from these rows merges later ones alike."""
        label, schema = self.data.label, self.data.schema
        harmless = list(dict.fromkeys([self.benign, *also_benign]))
        if schema and schema.label and not schema.label.benign:
            benign = tuple(find_class(each, schema.label.classes or harmless) for each in harmless)
            schema = replace(schema, label=schema.label._replace(benign=benign, closed=True))
        is_attack = np.array([value not in harmless for value in label.values.tolist()], int)
        merged = from_dictionary(
            is_attack[label.partition.codes], [self.benign, two_classes([self.benign])[1]]
        )
        return replace(self, data=replace(self.data, raw_label=merged, schema=schema))


def listed(name: str, values: Any) -> list[Any]:
    """Turn an option that takes one value or several into a list."""
    values = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    if not values:
        raise InputError(f"{name} is empty.")
    return values


def cases_for(
    data: Data, preparation: Preparation, split: Split, test: Any, by: Any, benign: object, families: Any
) -> tuple[Cases, Preparation]:
    """Check how the rows are to be split, and gather them. The columns that describe the split are dropped."""
    if split not in get_args(Split):
        raise unknown("split", split, get_args(Split))
    if test is not None and split != "stratified":
        raise InputError("Give test rows or a split, not both.")
    if by is not None and split not in ("group", "time"):
        raise InputError("by= belongs to split='group' or split='time'.")
    if data.regression and (benign is not None or families is not None or split == "family"):
        raise InputError("benign and families belong to classes, and this label is numeric.")
    cases, describing = _gather(data, None if data.regression else test, benign, families, by)
    if data.regression:
        cases = _for_regression(cases, test)
    if split == "time" and by is None:
        cases = replace(cases, keys=factorise(np.arange(data.rows)))
    if split == "family":
        if cases.benign is None:
            raise InputError("Leaving one family out needs benign=, the harmless class.")
        cases = cases.with_one_attack_class()
    return cases, without_describing(preparation, data, describing)


def _followed_by(data: Data, test: Data) -> Data:
    """Append the test rows. The others keep their positions in X, by which a selection lists distrusted rows."""
    joined = data.followed_by(test)
    if data.positions is None:
        return joined
    return replace(joined, positions=np.concatenate([data.positions, np.full(test.rows, -1)]))


def _for_regression(cases: Cases, test: Any) -> Cases:
    """Add any test rows, and let the label's bins stand for families, so that each fold spans its range."""
    data = cases.data
    if test is not None:
        data = _followed_by(data, more_rows(test, data, "test"))
        if not data.raw_label.ordered:
            raise InputError("The label of the test rows must be numbers, as that of the training rows is.")
    return Cases(data, data.label, cases.keys, np.arange(data.rows) >= cases.data.rows, None)


def _gather(data: Data, test: Any, benign: object, families: Any, by: Any) -> tuple[Cases, list[Hashable]]:
    """Make the cases. Also return the names of the columns that describe them, which must not be features."""
    kinds, family_column = values_for_rows(data, families, "families")
    keys, key_column = (None, None) if by is None else values_for_rows(data, by, "by")
    classes = data.label.values.tolist()
    harmless = [find_class(each, classes, "benign label") for each in listed_references(benign)]
    cases = Cases(
        data, kinds, keys, np.zeros(data.rows, bool), harmless[0] if harmless else usual_benign(data)
    )
    if test is not None:
        if families is not None and family_column is None:
            raise InputError("With test rows, families must name a column that both have.")
        cases = _with_test(cases, test, None if families is None else f"name:{family_column}")
    return cases.with_one_attack_class(harmless) if harmless else cases, [family_column, key_column]


def _with_test(cases: Cases, test: Any, family_column: str | None) -> Cases:
    data = cases.data
    more = more_rows(test, data, "test")
    if not set(more.label.values.tolist()) & set(data.label.values.tolist()):
        raise InputError("The test rows have no class in common with the training rows.")
    return Cases(
        _followed_by(data, more),
        joined_factors([cases.families, values_for_rows(more, family_column, "families")[0]]),
        None,
        np.arange(data.rows + more.rows) >= data.rows,
        cases.benign,
    )
