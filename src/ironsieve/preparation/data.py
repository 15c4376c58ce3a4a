"""From a user's X, y and weights to checked rows."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ironsieve.counting.factors import Factor
from ironsieve.counting.partition import Partition
from ironsieve.counting.weights import checked_weights
from ironsieve.errors import InputError
from ironsieve.lazy import lazy
from ironsieve.preparation.labels import Task, as_label, binned_target, is_regression, labelled_rows
from ironsieve.preparation.source_caps import as_sources
from ironsieve.tables.columns import as_factor
from ironsieve.tables.features import Features, as_features, as_stored, in_memory
from ironsieve.tables.rows import join_columns, join_features
from ironsieve.tables.table import Table


@dataclass(frozen=True)
class Data:
    """Rows that each have a label and a weight above zero."""

    features: Features
    raw_label: Factor
    weights: np.ndarray | None
    regression: bool = False
    positions: np.ndarray | None = None
    """Where these rows stand in the user's X, if some were left out."""
    label_name: Hashable = None
    table: Table | None = None
    notes: tuple[str, ...] = ()
    sources: Partition | None = None
    source_column: Hashable = None
    """The name of the column that gives the sources, if one does."""

    @lazy
    def label(self) -> Factor:
        """The classes."""
        return binned_target(self.raw_label, self.weights) if self.regression else self.raw_label

    @property
    def rows(self) -> int:
        return self.features.rows

    @property
    def total_weight(self) -> float:
        return self.rows if self.weights is None else float(self.weights.sum())

    def dense(self) -> "Data":
        return self if self.features.sparse is None else replace(self, features=self.features.dense())

    def take(self, rows: np.ndarray) -> "Data":
        return replace(
            self,
            features=self.features.take(rows),
            raw_label=self.raw_label.take(rows),
            weights=None if self.weights is None else self.weights[rows],
            sources=self.sources and Partition.of(self.sources.codes[rows], self.sources.levels),
            positions=rows if self.positions is None else self.positions[rows],
        )

    def followed_by(self, more: "Data", rows_per_source: int | None = None) -> "Data":
        """Each added row has a weight of 1 and, if there are sources, comes from a new one."""
        sources = self.sources
        if sources:
            new = sources.levels + np.arange(more.rows) // (rows_per_source or more.rows)
            sources = Partition.of(np.concatenate([sources.codes, new]), int(new[-1]) + 1)
        return replace(
            self,
            features=join_features(self.features, more.features),
            raw_label=as_factor(join_columns(self.raw_label, more.raw_label)),
            weights=None if self.weights is None else np.concatenate([self.weights, np.ones(more.rows)]),
            positions=None,
            sources=sources,
        )


def as_data(X: Any, y: Any, sample_weight: Any = None, task: Task = "auto", groups: Any = None) -> Data:
    return as_stored_data(X, y, sample_weight, task, groups).dense()


def as_stored_data(X: Any, y: Any, sample_weight: Any, task: Task, groups: Any) -> Data:
    """A sparse X may stay sparse."""
    X = in_memory(X, "This")
    table = X if isinstance(X, Table) else None
    y = table.label_column() if table and y is None else y
    features = as_stored(X)
    name = table.label if table else getattr(y, "name", None)
    data = Data(features, as_label(y, features.rows), checked_weights(sample_weight, features.rows))
    if groups is not None:
        sources, column = as_sources(groups, features, table)
        data = replace(data, sources=sources, source_column=column)
    if data.raw_label.has_missing:
        data = data.take(np.flatnonzero(labelled_rows(data.raw_label)))
    unlabelled = features.rows - data.rows
    if data.weights is not None and not data.weights.all():
        data = data.take(np.flatnonzero(data.weights))
    regression = is_regression(data.raw_label, data.total_weight, task)
    notes = label_notes(
        table, features.rows, unlabelled, f"{len(data.raw_label.values):,}" if regression else None
    )
    name = name.item() if isinstance(name, np.generic) else name
    return replace(data, regression=regression, label_name=name, table=table, notes=notes)


def label_notes(
    table: Table | None, rows: int, unlabelled: int, numeric_values: str | None
) -> tuple[str, ...]:
    notes = table.notes if table else ()
    if unlabelled:
        notes += (f"Left out {unlabelled:,} of {rows:,} rows: no label.",)
    if numeric_values:
        notes += (f"The label is numeric, with {numeric_values} values: cut into quantile bins.",)
    return notes


def same_kind(other: Any, data: Data, whose: str) -> Data:
    """More rows with the columns of `data`, given as (X, y) or by `read`."""
    X, y = (other, None) if isinstance(other, Table) else other
    features = as_features(X)
    if features.names != data.features.names:
        raise InputError(f"The {whose} rows must have the columns of X, in the same order.")
    more = Data(
        features,
        as_label(X.y if y is None and isinstance(X, Table) else y, features.rows),
        None,
        data.regression,
    )
    return more.take(np.flatnonzero(labelled_rows(more.raw_label))) if more.raw_label.has_missing else more


def trusted_rows(trusted: Any, data: Data) -> Data:
    if isinstance(trusted, Table) or (
        isinstance(trusted, tuple) and len(trusted) == 2 and np.ndim(trusted[1])
    ):
        return same_kind(trusted, data, "trusted")
    given = np.asarray(trusted)
    known = np.arange(data.rows) if data.positions is None else data.positions
    positions = np.flatnonzero(given) if given.dtype == bool else given
    too_short = given.dtype == bool and len(given) <= known[-1]
    if (
        given.ndim != 1
        or too_short
        or positions.dtype.kind not in "iu"
        or not np.isin(positions, known).any()
    ):
        raise InputError(
            "trusted must be a mask or positions of some rows of X, or other data as (X, y) or from read."
        )
    return data.take(np.flatnonzero(np.isin(known, positions)))
