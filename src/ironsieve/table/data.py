"""The checked rows that every method works from."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ironsieve.counting.factors import Factor, joined_factors
from ironsieve.counting.partition import Partition
from ironsieve.lazy import lazy
from ironsieve.parallel.chunks import Chunks, LocalChunks
from ironsieve.schema.cells import Cells, Column
from ironsieve.schema.labels import read_label
from ironsieve.schema.names import Columns
from ironsieve.schema.schema import Schema
from ironsieve.schema.set_aside import DROPPED, SOURCES, Reason
from ironsieve.table.binning.bins import Cuts, binned
from ironsieve.table.binning.cuts import auto_bins, quantile_starts
from ironsieve.table.features import Features, features_of, join_features, only_columns
from ironsieve.table.split import Split
from ironsieve.table.table import Table, set_aside_in_x


@dataclass(frozen=True)
class Data:
    """Rows that each have a label and a weight above zero. A column is known by its index in X.

    Rows in memory are their own only chunk. Rows that stay `apart` are reached only through `chunks_of`:
    their `features` have just names and sizes, and their `raw_label` has each value once.
    """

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
    label_bins: int | None = None
    """How many classes a numeric label is cut into. By default that follows from the number of rows."""
    apart: Chunks[Cells] | None = field(default=None, repr=False)
    """The cells, if they stay in scratch files or on a cluster."""
    label_rows: np.ndarray | None = None
    """How many of those rows have each value of the label."""

    @property
    def rows(self) -> int:
        return self.features.rows

    @property
    def total_weight(self) -> float:
        return self.rows if self.weights is None else float(self.weights.sum())

    @lazy
    def label(self) -> Factor:
        """The classes. Those of a numeric label are quantile bins, each named by its lowest value."""
        label = self.raw_label
        if not self.regression:
            return label
        sizes = label.partition.sizes(self.label_rows if self.apart else self.weights)
        starts = quantile_starts(sizes, self.label_bins or bins_of_label(sizes.sum()))
        return Factor(binned(label, label.values[starts].tolist()), label.values[[0, *starts]], True)

    @property
    def label_cuts(self) -> Cuts:
        """What turns the labels of any of these rows into the classes of them all."""
        return Cuts(self.regression, tuple(self.label.values[self.regression :].tolist()))

    @lazy
    def class_sizes(self) -> np.ndarray:
        """The weight of each class."""
        return self.label.partition.sizes(self.label_rows if self.apart else self.weights)

    @property
    def label_name(self) -> Hashable:
        return self.schema.label.name if self.schema and self.schema.label else None

    @property
    def table(self) -> Table | None:
        """The table that they came from, if it was read from files."""
        return self.origin if self.origin and self.origin.survey.is_file else None

    @property
    def set_aside(self) -> dict[int, Reason]:
        """The columns of X that the schema rules out, or that describe the rows, each with its reason."""
        reasons = set_aside_in_x(self.schema) if self.schema else {}
        for name, why in ((self.split and self.split.column, DROPPED), (self.source_column, SOURCES)):
            if name is not None and name in self.features.names:
                reasons[self.features.names.index(name)] = why
        return reasons

    def find(self, references: Columns) -> list[int]:
        """Find the indices of the columns that a user names."""
        if isinstance(references, tuple) and not references:
            return []
        if not self.table:
            return self.features.find(references)
        in_x = self.table.file_columns
        return [in_x.index(position) for position in self.table.locate(references) if position in in_x]

    @property
    def in_chunks(self) -> bool:
        return self.apart is not None

    def chunks_of(self, columns: Sequence[int]) -> "Chunks[Data]":
        """Give the rows in pieces that each fit in memory, with these columns alone, so that a pass reads no others."""
        if self.apart and self.origin:
            return labelled_chunks(self.apart, self.origin, columns)
        return LocalChunks.of([replace(self, features=only_columns(self.features, columns))])

    def values_of(self, columns: Sequence[int]) -> Chunks[list[Column]]:
        """Give the values of these columns, chunk by chunk."""
        return self.chunks_of(columns).map(lambda rows: list(rows.features))

    def in_x(self, rows: np.ndarray) -> np.ndarray:
        """Find where some of these rows stand in the user's X."""
        return rows if self.positions is None else self.positions[rows]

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
            positions=self.in_x(rows),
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


def labelled_chunks(chunks: Chunks[Cells], table: Table, columns: Sequence[int]) -> Chunks[Data]:
    """Read some columns of X from each of a table's chunks, without the rows that lack a label."""
    schema, positions = table.schema, [table.file_columns[column] for column in columns]

    def read(cells: Cells) -> Data:
        assert schema.label
        label = read_label(schema.label, cells)
        rows = Data(features_of([cells], schema, positions).dense(), label, None, schema.label.regression)
        return (
            rows.take(np.flatnonzero(label.partition.codes < len(label.values)))
            if label.has_missing
            else rows
        )

    return chunks.map(read)


def bins_of_label(rows: float) -> int:
    """Find how many classes a numeric label is cut into."""
    return auto_bins(rows, classes=4)
