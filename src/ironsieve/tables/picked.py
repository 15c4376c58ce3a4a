"""Take some columns of a saved schema out of other rows, which need no label and no other column."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from ironsieve.io.files import Inputs
from ironsieve.io.frames import as_container, column_names, family_of, take_columns
from ironsieve.io.matrix import Matrix
from ironsieve.schema.cells import Cells
from ironsieve.schema.infer import UNUSED
from ironsieve.schema.matching import for_files, matched
from ironsieve.schema.names import is_placeholder
from ironsieve.schema.schema import ColumnSchema, Kind, Schema
from ironsieve.tables.read import read
from ironsieve.tables.table import Table
from ironsieve.tables.written import written, written_type


def take_picked(X: Any, schema: Schema, positions: Sequence[int]) -> Any:
    """Take the columns at these positions of the schema from any container, in that order."""
    if isinstance(X, Table):
        X.cells()
        return pa.concat_tables(picked_chunks(X, schema, positions))
    X = X if family_of(X) == "dask" else as_container(X)
    places = matched(schema, column_names(X), X.shape[1], positions)
    return take_columns(X, [places[position] for position in positions])


def picked_chunks(table: Table, schema: Schema, positions: Sequence[int]) -> Iterator[Any]:
    """Give those columns of a table as Arrow tables that each fit in memory. Numbers are always numbers."""
    survey, schema = table.survey, for_files(schema)
    places = matched(schema, survey.names, survey.width, positions)
    columns = {places[position]: schema.column(position) for position in positions}
    types = {place: written_type(survey.summary(place), column) for place, column in columns.items()}
    for place, column in columns.items():
        summary = survey.summary(place)
        is_text = types[place] == pa.large_string()
        if not summary.present or (is_text and column.kind == Kind.NUMBER and not summary.rows["huge"]):
            types[place] = pa.float64() if column.kind == Kind.NUMBER else pa.large_string()
    names = [str((schema.names or ())[position]) for position in positions]

    def take(cells: Cells) -> Any:
        if isinstance(cells.columns, Matrix):
            cells.columns.check_dense(len(columns))
        arrays = [written(cells.column(place), column, types[place]) for place, column in columns.items()]
        return pa.Table.from_arrays(arrays, names)

    return iter(survey.chunks.map(take))


def read_picked(
    paths: Iterable[str | os.PathLike], schema: Schema, positions: Sequence[int], **reading: Any
) -> tuple[Iterator[Any], list[str]]:
    """Read those columns from files of any size. Returns the chunks, and notes on the cells that did not fit."""
    inputs, schema = Inputs(paths), for_files(schema)
    names, label = list(schema.names or ()), schema.label

    def only(columns: dict[int, ColumnSchema], width: int) -> Schema:
        unused = dict.fromkeys(range(width), ColumnSchema(set_aside=UNUSED))
        return replace(schema, names=names[:width], width=width, columns=unused | columns, label=None)

    width, places = schema.width, list(positions)
    if label and label.position < width - 1 and all(map(is_placeholder, names)):
        # In a file without a header, the columns after an absent label have moved up by one.
        last = read(inputs, like=only({}, width), **reading).survey.summary(width - 1)
        if not last.rows.total():
            width, places = width - 1, [place - (place > label.position) for place in places]
    columns = [schema.column(position)._replace(set_aside=None) for position in positions]
    narrow = only(dict(zip(places, columns, strict=True)), width)
    table = read(inputs, like=narrow, **reading)
    saved_names = [names[position] for position in positions]
    chunks = (chunk.rename_columns(saved_names) for chunk in picked_chunks(table, narrow, places))
    # Which rows repeat, and which other columns there are, does not bear on the output.
    notes = [note for note in table.notes if "--dedupe" not in note and "training table" not in note]
    empty = (
        name
        for name, place in zip(saved_names, places, strict=True)
        if not table.survey.summary(place).present
    )
    return chunks, [*notes, *(f"Column {name!r} has no value in any row." for name in empty)]
