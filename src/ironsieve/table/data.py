"""The checked rows that every method works from."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np

from ironsieve.counting.factors import Factor, joined_factors
from ironsieve.counting.partition import Partition
from ironsieve.lazy import lazy
from ironsieve.parallel.chunks import Chunks, LocalChunks
from ironsieve.schema.names import Columns
from ironsieve.schema.schema import Schema
from ironsieve.table.features import Features, join_features
from ironsieve.table.labels import binned_target
from ironsieve.table.split import Split
from ironsieve.table.table import Table


@dataclass(frozen=True)
class Data:
    """Rows that each have a label and a weight above zero."""

    features: Features
    raw_label: Factor
    weights: np.ndarray | None
    regression: bool = False
    positions: np.ndarray | None = None
    """Where these rows stand in the user's X, if some were left out."""
    origin: Table | None = field(default=None, repr=False)
    """The table that they came from."""
    schema: Schema | None = None
    """It stays as it is when rows are resampled or added."""
    notes: tuple[str, ...] = ()
    sources: Partition | None = None
    source_column: Hashable = None
    """The name of the column that gives the sources, if one does."""
    split: Split | None = None
    """Which rows belong together in folds, if the user said so."""

    @lazy
    def label(self) -> Factor:
        """The classes."""
        return binned_target(self.raw_label, self.weights) if self.regression else self.raw_label

    @property
    def table(self) -> Table | None:
        """The table that they came from, if it was read from files."""
        return self.origin if self.origin and self.origin.survey.is_file else None

    @property
    def label_name(self) -> Hashable:
        return self.schema.label.name if self.schema and self.schema.label else None

    @property
    def chunks(self) -> "Chunks[Data]":
        """The rows in pieces that each fit in memory."""
        return LocalChunks.of([self])

    def find(self, references: Columns) -> list[int]:
        """Find the positions among the features of the columns that a user names."""
        if not self.table:
            return self.features.find(references)
        columns = self.table.file_columns
        return [columns.index(position) for position in self.table.locate(references) if position in columns]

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
            split=self.split and self.split.take(rows),
            positions=rows if self.positions is None else self.positions[rows],
        )

    def followed_by(self, more: "Data", rows_per_source: int | None = None) -> "Data":
        """Append rows. Each has a weight of 1 and, if there are sources, comes from a new one."""
        sources = self.sources
        if sources:
            new = sources.levels + np.arange(more.rows) // (rows_per_source or more.rows)
            sources = Partition.of(np.concatenate([sources.codes, new]), int(new[-1]) + 1)
        return replace(
            self,
            features=join_features(self.features, more.features),
            raw_label=joined_factors([self.raw_label, more.raw_label]),
            weights=None if self.weights is None else np.concatenate([self.weights, np.ones(more.rows)]),
            positions=None,
            sources=sources,
            split=self.split and self.split.extended(more.rows),
        )
