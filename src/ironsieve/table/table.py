"""A table's cells together with its schema."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from ironsieve.counting.factors import Factor, joined_factors
from ironsieve.errors import InputError
from ironsieve.io.arrow import as_type, decoded
from ironsieve.io.matrix import Matrix
from ironsieve.io.ranges import Ranges
from ironsieve.lazy import lazy
from ironsieve.parallel.chunks import LocalChunks
from ironsieve.parallel.memory import check_fits
from ironsieve.schema.apply import applied
from ironsieve.schema.cells import Cells
from ironsieve.schema.infer import infer_schema
from ironsieve.schema.labels import read_label, two_classes
from ironsieve.schema.matching import columns_of_x
from ironsieve.schema.names import Columns, find_column, listed_references, names_at, names_or_placeholders
from ironsieve.schema.schema import GIVEN_LABEL, Kind, Roles, Schema
from ironsieve.schema.set_aside import UNUSED, Reason, SetAside
from ironsieve.schema.survey import Survey
from ironsieve.table.binning.bins import SavedBins
from ironsieve.table.features import Features, features_of, typed_column
from ironsieve.table.written import written, written_type


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """What `read` returns: the cells of some files, and what was decided about them.

    Every verb takes it in the place of (X, y). A large table stays in scratch files, and asking for its `X`,
    `y` or `source` brings that into memory, if it fits.

    Attributes:
        X: The candidate columns, as a `pyarrow.Table` or, for wide and sparse formats, a NumPy or SciPy matrix.
        y: The labels, as a NumPy array.
        names: The names of the columns of X.
        label: The name of the label's column, or None.
        layout: The known data set whose columns these are, if any.
        set_aside: The columns that are not in X, each with its reason.
        notes: What was noticed while reading.
        schema: Every decision that was taken from the data.
        source: Every column of the files, with the labels as they were written.

    >>> import ironsieve as iv
    >>> _ = open("flows.csv", "w").write("src_ip,bytes,label\\n192.0.2.1,512,normal\\n192.0.2.2,40,scan\\n")
    >>> table = iv.read("flows.csv")
    >>> table.names, table.set_aside[0].reason.kind
    (['bytes'], 'address')
    """

    survey: Survey
    schema: Schema
    roles: Roles | None
    """None if the schema was given, and so is never judged again."""
    reading_notes: tuple[str, ...] = ()
    schema_notes: tuple[str, ...] = ()
    in_chunks: bool = False
    """Whether it is too large to work on as a whole."""
    given_columns: Sequence[int] | None = field(default=None)
    """The columns of X as the user knows it, if some were brought back since."""
    unmerged: Survey | None = None
    """The rows before equal ones were merged, on which the schema was judged."""
    bins: SavedBins | None = None
    """The bins of the selection that it was read like."""

    @staticmethod
    def judged(survey: Survey, roles: Roles, **others: Any) -> "Table":
        """Make a table whose schema is inferred from its own rows."""
        notes: list[str] = []
        return Table(survey, infer_schema(survey, roles, notes), roles, schema_notes=tuple(notes), **others)

    @staticmethod
    def under(survey: Survey, schema: Schema, notes: Iterable[str] = (), in_chunks: bool = False) -> "Table":
        """Make a table under a given schema, whose positions are the survey's. Cells that do not fit are noted."""
        schema = applied(schema, survey, notes := list(notes))
        return Table(survey, schema, None, tuple(dict.fromkeys(notes)), in_chunks=in_chunks)

    def revised(self, survey: Survey | None = None, **roles: Any) -> "Table":
        """Judge the table again, with other roles for its columns."""
        if self.roles is None:
            raise InputError("This table was read like another, so its columns and its task cannot change.")
        others = {"reading_notes": self.reading_notes, "in_chunks": self.in_chunks, "unmerged": self.unmerged}
        given = self.given_columns or self.file_columns
        table = Table.judged(
            survey or self.survey, self.roles._replace(**roles), given_columns=given, **others
        )
        return replace(table, schema=table.schema.after(self.schema)) if self.schema.dedupe else table

    def __repr__(self) -> str:
        return (
            f"Table({self.rows:,} rows, {len(self.file_columns):,} candidate columns, label={self.label!r})"
        )

    @property
    def rows(self) -> int:
        return self.survey.rows

    @property
    def notes(self) -> tuple[str, ...]:
        return self.reading_notes + self.schema_notes

    @property
    def label(self) -> Hashable:
        return self.schema.label.name if self.schema.label else None

    @property
    def layout(self) -> str | None:
        return self.schema.layout

    @property
    def benign(self) -> str | None:
        """The name of the harmless class, if the others were merged."""
        label = self.schema.label
        return two_classes(label.benign)[0] if label and label.benign else None

    @lazy
    def file_columns(self) -> Sequence[int]:
        """For each column of X, its position in the file. All columns of a frame stay in X."""
        return columns_of_x(self.schema)

    @lazy
    def names(self) -> list[Hashable]:
        return list(names_at(names_or_placeholders(self.survey.names, self.survey.width), self.file_columns))

    @lazy
    def set_aside(self) -> tuple[SetAside, ...]:
        reasons = self.schema.set_aside.items()
        return tuple(
            SetAside(self.survey.name(position), why) for position, why in reasons if why is not UNUSED
        )

    def cells(self, job: str = "This") -> list[Cells]:
        """Bring the chunks into memory, if they fit. `job` says what needs them."""
        if self.in_chunks:
            check_fits(2 * self.rows * self.schema.width, job)
        return list(self.survey.chunks)

    def take(self, rows: np.ndarray) -> "Table":
        """Keep the rows at these rising positions, and the schema."""
        chunks = self.cells()
        starts = np.cumsum([0, *(cells.rows for cells in chunks)])
        shares = zip(chunks, np.split(rows, rows.searchsorted(starts[1:-1])), starts, strict=False)
        taken = [cells.take(own - start) for cells, own, start in shares if len(own)]
        return replace(
            self, survey=replace(self.survey, chunks=LocalChunks.of(taken), rows=len(rows)), in_chunks=False
        )

    @lazy
    def features(self) -> Features:
        return features_of(self.cells(), self.schema, self.file_columns)

    def labels(self, merge_attacks: bool = True) -> Factor:
        """Give each row's class or quantity."""
        label = self.schema.label
        if label is None:
            raise self.survey.no_label()
        return joined_factors([read_label(label, cells, merge_attacks) for cells in self.cells()])

    @lazy
    def X(self) -> Any:
        chunks = self.cells()
        if isinstance(matrix := chunks[0].columns, Matrix):
            return matrix.at(self.file_columns, copy=True)
        return pa.Table.from_arrays([self._candidate(chunks, each) for each in self.file_columns], self.names)

    def _candidate(self, chunks: list[Cells], position: int) -> Any:
        column = typed_column(chunks, position, self.schema.column(position))
        summary = self.survey.summary(position)
        if (
            not summary.rows["declared"]
            and 2 * summary.rows["words"] > summary.present
            and self.schema.column(position).kind == Kind.NAME
        ):
            return decoded(column)  # Other names stay a dictionary, or they could pass for numbers.
        return as_type(column, pa.int64()) if pa.types.is_signed_integer(column.type) else column

    @lazy
    def y(self) -> np.ndarray:
        partition, values, _ = labels = self.labels()
        return (np.append(values.astype(object), [None]) if labels.has_missing else values)[partition.codes]

    @lazy
    def source(self) -> Any:
        return self.source_columns(self.survey.names or ())

    def source_columns(self, names: Iterable[object]) -> Any:
        """Give some columns of `source`, in the file's order, without making the rest of a sparse file dense."""
        self.cells()
        return pa.concat_tables(self.source_chunks(names))

    def source_chunks(self, names: Iterable[object]) -> Iterable[Any]:
        """Give the same as `source_columns`, in chunks that each fit in memory."""
        wanted, schema, own = set(names), self.schema, self.survey.names or ()
        if isinstance(own, Ranges):
            positions = sorted(own.index(name) for name in wanted if name in own)
        else:
            positions = [position for position, name in enumerate(own) if name in wanted]
        columns = {
            position: schema.label.column
            if schema.label and position == schema.label.position
            else schema.column(position)
            for position in positions
        }
        types = {
            position: written_type(self.survey.summary(position), column)
            for position, column in columns.items()
        }
        own_names = list(map(self.survey.name, columns))

        def write(cells: Cells) -> Any:
            if isinstance(cells.columns, Matrix):
                cells.columns.check_dense(len(columns))
            arrays = [written(cells.column(each), columns[each], types[each]) for each in columns]
            return pa.Table.from_arrays(arrays, own_names)

        return self.survey.chunks.map(write)

    def find(self, references: Columns) -> list[str]:
        """Turn names, or positions in the file, into references to the columns of X."""
        return [f"name:{self.survey.name(position)}" for position in self.survey.find(references)]

    def locate(self, references: Columns) -> list[int]:
        """Find the positions in the file of columns of X, and of set-aside ones that are given by name."""
        given = self.given_columns or self.file_columns
        if not (references := listed_references(references)):
            return []
        names = names_at(names_or_placeholders(self.survey.names, self.survey.width), given)
        outside = (*self.schema.columns, *self.survey.find(self.roles.keep if self.roles else ()))
        others = {self.survey.name(position): position for position in outside if position not in given}
        others |= {f"name:{name}": position for name, position in others.items()}
        others.pop(
            self.label if self.schema.label and self.schema.label.position != GIVEN_LABEL else None, None
        )
        found = (others[each] if each in others else given[find_column(each, names)] for each in references)
        return list(dict.fromkeys(found))


def set_aside_in_x(schema: Schema) -> dict[int, Reason]:
    """Give by index the reason for each column that is set aside but stays in X, as those of a frame do."""
    if not (reasons := schema.set_aside):
        return {}
    in_x = columns_of_x(schema)
    return {in_x.index(position): why for position, why in reasons.items() if position in in_x}
