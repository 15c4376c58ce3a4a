"""The rows of a validation: training and test rows together, with each one's family and place in a split."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ironsieve.counting.factors import Factor, from_dictionary
from ironsieve.errors import InputError
from ironsieve.preparation.data import Data
from ironsieve.preparation.labels import as_label, labelled_rows
from ironsieve.schema.names import find_column
from ironsieve.tables.columns import as_column, as_factor
from ironsieve.tables.features import Features, as_features
from ironsieve.tables.label_column import Labels, as_labels
from ironsieve.tables.layouts import find_layout
from ironsieve.tables.rows import join_columns
from ironsieve.tables.table import Table

_BENIGN_NAMES = ("normal", "benign")


@dataclass(frozen=True)
class GivenRows:
    """X and y as the user gave them, before any row was left out."""

    features: Features
    label: Factor
    table: Table | None

    @staticmethod
    def of(X: Any, y: Any) -> "GivenRows":
        table, features = X if isinstance(X, Table) else None, as_features(X)
        return GivenRows(
            features,
            as_label(table.y if table and y is None else y, features.rows),
            table if y is None else None,
        )

    def column(self, option: str, given: Any) -> tuple[Factor, Hashable]:
        """The values that an option gives, and the name of their column if it names one."""
        if not isinstance(given, str | int | np.integer):
            if np.ndim(given) != 1 or len(given) != self.features.rows:
                raise InputError(
                    f"{option} must name a column, or hold a value for each of {self.features.rows:,} rows."
                )
            return as_factor(as_column(given)), None
        names: Any = self.table.file_names if self.table else self.features.names
        position = find_column(given, names)
        values = as_column(self.table.cells[position]) if self.table else self.features.column(position)
        return as_factor(values), names[position]

    @property
    def written_label(self) -> Factor:
        """The classes before `read` merged the attacks."""
        if not self.table or self.table.benign is None:
            return self.label
        names, cells = self.table.file_names, self.table.cells
        layout = find_layout(names, cells)
        labels = as_labels(cells[names.index(self.table.label)], layout.label_suffix if layout else "", [])
        return from_dictionary(labels.codes, labels.values)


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

    def with_one_attack_class(self) -> "Cases":
        label = self.data.label
        other = "other" if self.benign == "attack" else "attack"
        merged = from_dictionary(
            (label.partition.codes != self.benign_code).astype(int), [self.benign, other]
        )
        return replace(self, data=replace(self.data, raw_label=merged))


def gather(
    data: Data, source: GivenRows, test: Any, benign: object, families: Any, by: Any
) -> tuple[Cases, list[Hashable]]:
    """The cases, and the names of the columns that describe them, which must not be features."""
    kept = np.arange(data.rows) if data.positions is None else data.positions
    kinds, family_column = (
        (source.written_label, None) if families is None else source.column("families", families)
    )
    keys, key_column = (None, None) if by is None else source.column("by", by)
    cases = Cases(
        data,
        kinds.take(kept),
        keys and keys.take(kept),
        np.zeros(data.rows, bool),
        _find_benign(data, benign),
    )
    if test is not None:
        if families is not None and family_column is None:
            raise InputError("With test rows, families must name a column that both have.")
        cases = _with_test(cases, test, None if families is None else f"name:{family_column}")
    named = [name for name in (family_column, key_column) if name is not None]
    return cases if benign is None else cases.with_one_attack_class(), named


def _find_benign(data: Data, benign: object) -> Hashable:
    classes = data.label.values.tolist()
    benign = data.table.benign if benign is None and data.table else benign
    if benign is not None:
        spelling = Labels(np.empty(0, int), classes).find_benign(benign, "")
        return next(name for name in classes if str(name) == spelling or name == benign)
    if set(classes) == {0, 1}:
        return classes[0]
    return next((name for name in classes if str(name).lower() in _BENIGN_NAMES), None)


def _with_test(cases: Cases, test: Any, family_column: str | None) -> Cases:
    if not isinstance(test, Table) and not (isinstance(test, tuple) and len(test) == 2):
        raise InputError("test must be (X, y), or what read(path, like=table) returned.")
    source, data = GivenRows.of(test, None) if isinstance(test, Table) else GivenRows.of(*test), cases.data
    if source.features.names != data.features.names:
        raise InputError("The test rows must have the columns of X, in the same order.")
    kept = np.flatnonzero(labelled_rows(source.label))
    more = Data(source.features, source.label, None).take(kept)
    if not set(more.label.values.tolist()) & set(data.label.values.tolist()):
        raise InputError("The test rows have no class in common with the training rows.")
    for index in range(data.features.width):
        if _holds_text(more.features.column(index)) and not _holds_names(data.features.column(index)):
            raise InputError(
                f"Column {data.features.name(index)!r} holds names in the test rows, but numbers in X."
            )
    kinds = source.written_label if family_column is None else source.column("families", family_column)[0]
    return Cases(
        data.followed_by(more),
        as_factor(join_columns(cases.families, kinds.take(kept))),
        None,
        np.arange(data.rows + more.rows) >= data.rows,
        cases.benign,
    )


def _holds_names(column: np.ndarray | Factor) -> bool:
    return isinstance(column, Factor) and not column.ordered


def _holds_text(column: np.ndarray | Factor) -> bool:
    return isinstance(column, Factor) and not column.ordered and len(column.values) > 0
