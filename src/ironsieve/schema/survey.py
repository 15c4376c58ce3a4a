"""A table's cells, and what the first pass over them showed."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from ironsieve.counting.factors import summed_by_value
from ironsieve.errors import InputError
from ironsieve.io.limits import MOST_CLASSES
from ironsieve.parallel.chunks import Chunks
from ironsieve.schema.cells import Cells
from ironsieve.schema.kinds import find_kind
from ironsieve.schema.names import Columns, find_columns, listed_references, name_at, names_or_placeholders
from ironsieve.schema.schema import GIVEN_LABEL, ColumnSchema
from ironsieve.schema.summary import ColumnSummary, Summaries, summarise

ValueCounts = tuple[np.ndarray, np.ndarray] | None
"""A column's sorted distinct values and the rows of each. None if there are more than there can be classes."""


@dataclass(frozen=True)
class Survey:
    """What a schema is inferred from, or applied to. A column is its position among all of the table's."""

    chunks: Chunks[Cells]
    rows: int
    width: int
    names: Sequence[Hashable] | None
    summaries: Summaries
    missing: tuple[str, ...] = ()
    is_file: bool = False
    label: Hashable = None
    """The label that the format declares."""
    has_y: bool = False
    """Whether a label was given beside the table."""
    y_name: Hashable = None
    index: Collection[int] = ()
    unnamed: Collection[int] = ()
    """The columns that may only come of spare delimiters."""
    guessed_from_rows: bool = False
    has_open_columns: bool = False
    """Whether a row can bring a column of its own, as in JSON."""
    is_indexed: bool = False
    """Whether the names only number the columns, as in LIBSVM. There can be millions, and they say nothing."""

    def name(self, position: int) -> Hashable:
        return self.y_name if position == GIVEN_LABEL else name_at(self.names, position)

    def find(self, references: Columns) -> list[int]:
        """Find the positions of columns that are given by name or position."""
        listed = listed_references(references)
        return listed and find_columns(listed, names_or_placeholders(self.names, self.width))

    def summary(self, position: int) -> ColumnSummary:
        """Give a column's summary. Plain numbers in a matrix have none until it is asked for."""
        if position not in self.summaries:
            own = self.chunks.map(lambda cells: summarise(cells.column(position)))
            self.summaries[position] = own.reduce(ColumnSummary.merged, "Checking types")
        return self.summaries[position]

    def no_label(self) -> InputError:
        """Make the error for a table whose label is asked for and not known."""
        if not self.is_file:
            return InputError("Selection requires y to be passed, but the target y is None.")
        likely = islice(filter(self.has_few_values, range(self.width)[::-1][:40]), 8)
        listed = ", ".join(repr(self.name(each)) for each in likely)
        hint = f" Columns with few values: {listed}." * bool(listed)
        return InputError(f"It is not clear which column is the label. Name it with --label.{hint}")

    def counts(self, position: int, column: ColumnSchema) -> ValueCounts:
        """Count the rows of each value."""
        return self.chunks.map(partial(_counts, position, column)).reduce(_merged, "Counting classes")

    def has_few_values(self, position: int) -> bool:
        """Whether more than one value, but at most thirty, make up nearly all of a column."""
        counts = self.counts(position, find_kind(None, self.summary(position), False).column)
        if counts is None:
            return False
        _, rows = counts
        return len(rows) > 1 and np.sort(rows)[::-1][: min(30, rows.sum() // 2)].sum() > 0.95 * rows.sum()


def _counts(position: int, column: ColumnSchema, cells: Cells) -> ValueCounts:
    partition, values, _ = cells.distinct(position, column)
    return (values, partition.sizes()[: len(values)]) if len(values) <= MOST_CLASSES else None


def _merged(first: ValueCounts, second: ValueCounts) -> ValueCounts:
    if first is None or second is None:
        return None
    values = [*first[0].tolist(), *second[0].tolist()]
    distinct, rows = summed_by_value(values, np.append(first[1], second[1]))
    return (distinct, rows) if len(distinct) <= MOST_CLASSES else None
