"""Take the picks of a selection out of other rows, which need no label and no other column."""

import os
import zlib
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ironsieve.counting.factors import as_factor
from ironsieve.io.arrow import from_numbers, to_floats
from ironsieve.io.chunk import ReadOptions
from ironsieve.io.files import Inputs
from ironsieve.io.frames import as_container, column_names, family_of, like_container, take_columns
from ironsieve.io.matrix import Matrix
from ironsieve.schema.cells import Cells, Prepared, as_numbers, in_fixed_type, read_column
from ironsieve.schema.kinds import misfits
from ironsieve.schema.matching import for_files, places_of
from ironsieve.schema.names import are_placeholders, name_at
from ironsieve.schema.schema import ColumnSchema, Kind, Schema
from ironsieve.schema.summary import ColumnSummary
from ironsieve.selection.basis import Profile
from ironsieve.table.file_survey import survey_files
from ironsieve.table.frame_survey import survey_frame
from ironsieve.table.read import first_names, open_blocks
from ironsieve.table.table import Table

_LARGEST = float(np.finfo(np.float32).max)  # scikit-learn's trees refuse anything beyond.
_OTHER_CODES = 2**16

Profiles = Sequence[Profile | None] | None
"""The saved spread of each pick, if the picks are to be encoded as numbers."""


def take_picked(X: Any, schema: Schema, positions: Sequence[int], profiles: Profiles = None) -> Any:
    """Take the columns at these positions of the schema from any container, in that order."""
    picked = partial(_picked, schema, positions, profiles)
    if isinstance(X, Table):
        places = places_of(for_files(schema), X.survey.names, X.survey.width, positions)
        return pa.concat_tables(picked(places, cells) for cells in X.cells())
    X = X if family_of(X) == "dask" and profiles is None else as_container(X)
    taken, family = take_columns(X, places_of(schema, column_names(X), X.shape[1], positions)), family_of(X)
    if not profiles or (
        family == "scipy" and all(schema.column(each).kind == Kind.NUMBER for each in positions)
    ):
        return taken
    table = picked(range(len(positions)), *survey_frame(taken, None, False, schema.missing).chunks)
    if family == "arrow":
        return like_container(X, table)
    matrix, names = (
        np.column_stack(list(map(to_floats, table.columns))),
        [name_at(schema.names, each) for each in positions],
    )
    return type(X)(matrix, index=X.index, columns=names) if family == "pandas" else matrix


def read_picked(
    paths: Iterable[str | os.PathLike],
    schema: Schema,
    positions: Sequence[int],
    profiles: Profiles = None,
    stream: bool | None = None,
    missing: Iterable[str] = (),
    **reading: Any,
) -> tuple[Iterator[pa.Table], list[str]]:
    """Read those columns from files of any size. Returns Arrow tables, and notes on the cells that did not fit."""
    inputs, schema = Inputs(paths), for_files(schema)
    known, places, label = schema.names or [], list(positions), schema.label
    options = ReadOptions(missing=(*schema.missing, *missing), keeps_rows=True, **reading)
    source, _ = open_blocks(inputs, options, stream)
    # In a file without a header, the columns after an absent label have moved up by one.
    if label and label.position < schema.width - 1 and are_placeholders(known):
        own = first_names(inputs, options)
        if own and known[-1] not in own:
            known, places = known[:-1], [place - (place > label.position) for place in places]
    columns = dict(zip(places, map(schema.column, positions), strict=True))
    as_text: set[Any] = {
        known[place] for place, column in columns.items() if column.is_text or column.is_category
    }
    notes: list[str] = []
    survey = survey_files(source, options.missing, as_text, known, places, notes)
    for position, place in zip(positions, places, strict=True):
        notes += _losses(name_at(schema.names, position), survey.summary(place), columns[place])
    return iter(survey.chunks.map(partial(_picked, schema, positions, profiles, places))), [
        *inputs.notes,
        *notes,
    ]


def _losses(name: Hashable, summary: ColumnSummary, column: ColumnSchema) -> Iterator[str]:
    """Word what was lost of a column, and whether it is empty."""
    huge = 0 if column.is_text else summary.rows["huge"]
    return filter(
        None,
        [
            misfits(name, summary, column),
            f"Column {name!r}: {huge:,} long whole number(s) are rounded to 16 digits." * bool(huge),
            f"Column {name!r} has no value in any row." * (not summary.present),
        ],
    )


def _picked(
    schema: Schema, positions: Sequence[int], profiles: Profiles, places: Sequence[int], cells: Cells
) -> pa.Table:
    """Give the picks, which stand at these places, as an Arrow table whose types no row can change."""
    if isinstance(cells.columns, Matrix):
        cells.columns.check_dense(len(places))
    given = map(cells.column, places), map(schema.column, positions)
    arrays = map(in_fixed_type, *given) if profiles is None else map(_encoded, *given, profiles)
    return pa.Table.from_arrays(list(arrays), [str(name_at(schema.names, each)) for each in positions])


def _encoded(cells: Prepared, column: ColumnSchema, profile: Profile | None) -> pa.Array:
    """Give a float for each of a prepared column's cells, from that cell alone."""
    if column.is_category:
        partition, values, _ = as_factor(read_column(cells, column))
        saved = profile.cuts.values if profile else ()
        known = {_text(category): code for code, category in enumerate(saved)}
        # Only common categories are saved. A hash keeps the others apart, of which a column may wholly consist.
        codes = [
            known.get(text, len(saved) + zlib.crc32(text.encode()) % _OTHER_CODES)
            for text in map(_text, values.tolist())
        ]
        numbers = np.array([*codes, np.nan])[partition.codes]
    else:
        numbers = as_numbers(cells, column.kind, column.second_reading)
        numbers = numbers / 1e6 if column.kind == Kind.DATE else numbers.clip(-_LARGEST, _LARGEST)
    return from_numbers(numbers, np.isnan(numbers))


def _text(category: object) -> str:
    """Spell a category alike whether it comes as text, a whole number, a float or a truth value."""
    return str(int(category) if isinstance(category, bool) else category).removesuffix(".0")
