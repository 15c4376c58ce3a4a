"""Take some columns of a saved schema out of other rows, which need no label and no other column."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from ironsieve.io.chunk import ReadOptions
from ironsieve.io.files import Inputs
from ironsieve.io.frames import as_container, column_names, family_of, take_columns
from ironsieve.io.matrix import Matrix
from ironsieve.schema.cells import Cells
from ironsieve.schema.infer import Survey
from ironsieve.schema.kinds import misfits
from ironsieve.schema.matching import for_files, places_of
from ironsieve.schema.names import are_placeholders
from ironsieve.schema.schema import Kind, Schema
from ironsieve.table.file_survey import survey_files
from ironsieve.table.read import first_names, open_blocks
from ironsieve.table.table import Table
from ironsieve.table.written import written, written_type


def take_picked(X: Any, schema: Schema, positions: Sequence[int]) -> Any:
    """Take the columns at these positions of the schema from any container, in that order."""
    if isinstance(X, Table):
        X.cells()
        schema = for_files(schema)
        places = places_of(schema, X.survey.names, X.survey.width, positions)
        return pa.concat_tables(_picked_chunks(X.survey, places, schema, positions))
    X = X if family_of(X) == "dask" else as_container(X)
    return take_columns(X, places_of(schema, column_names(X), X.shape[1], positions))


def _picked_chunks(
    survey: Survey, places: list[int], schema: Schema, positions: Sequence[int]
) -> Iterator[Any]:
    """Give the columns at these places as Arrow tables that each fit in memory. Numbers are always numbers."""
    columns = dict(zip(places, map(schema.column, positions), strict=True))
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
    paths: Iterable[str | os.PathLike],
    schema: Schema,
    positions: Sequence[int],
    stream: bool | None = None,
    missing: Iterable[str] = (),
    **reading: Any,
) -> tuple[Iterator[Any], list[str]]:
    """Read those columns from files of any size. Returns the chunks, and notes on the cells that did not fit."""
    inputs, schema = Inputs(paths), for_files(schema)
    names, label, missing = schema.names or [], schema.label, (*schema.missing, *missing)
    options = ReadOptions(missing=missing, **reading)
    source, _ = open_blocks(inputs, options, stream)
    known, places = names, list(positions)
    # In a file without a header, the columns after an absent label have moved up by one.
    if label and label.position < schema.width - 1 and are_placeholders(names):
        own = first_names(inputs, options)
        if own and names[-1] not in own:
            known, places = names[:-1], [place - (place > label.position) for place in places]
    as_text: set[Any] = {
        known[place] for place, own in zip(places, positions, strict=True) if schema.column(own).is_text
    }
    notes: list[str] = []
    survey = survey_files(source, missing, as_text, known, places, notes)
    empty = []
    for place, position in sorted(zip(places, positions, strict=True)):
        summary = survey.summary(place)
        notes += filter(None, [misfits(names[position], summary, schema.column(position))])
        empty += [f"Column {names[position]!r} has no value in any row."] * (not summary.present)
    return _picked_chunks(survey, places, schema, positions), [*inputs.notes, *notes, *empty]
