"""A table's cells, and what the first pass over them showed."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from itertools import islice

from ironsieve.errors import InputError
from ironsieve.parallel.chunks import Chunks
from ironsieve.schema.cells import Cells
from ironsieve.schema.kinds import find_kind
from ironsieve.schema.labels import count_values, has_few_values
from ironsieve.schema.names import Columns, find_columns, listed_references, name_at, names_or_placeholders
from ironsieve.schema.schema import GIVEN_LABEL
from ironsieve.schema.summary import ColumnSummary, Summaries, summarise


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

    def has_few_values(self, position: int) -> bool:
        column = find_kind(None, self.summary(position), False).column
        return has_few_values(count_values(self.chunks, position, column))
