"""Select again from the input and the exported poison, where the poison could have changed the schema."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pyarrow as pa

from ironsieve.counting.factors import as_array, as_factor
from ironsieve.counting.weights import checked_weights
from ironsieve.io.matrix import Matrix
from ironsieve.parallel.chunks import LocalChunks
from ironsieve.poison.attacks.result import Poison
from ironsieve.schema.cells import Cells, prepared
from ironsieve.schema.summary import summarise_all
from ironsieve.selection.result import Selection
from ironsieve.selection.select import select
from ironsieve.table.data import Data
from ironsieve.table.duplicates import distinct_rows
from ironsieve.table.frame_survey import one_column, survey_frame
from ironsieve.table.table import Table


def replayed(poison: Poison, data: Data, asked: Mapping[str, Any]) -> Selection:
    """Find what `select`, with the arguments `asked`, makes of `data` and the poison.

    `poison.after` was made under the clean rows' schema. It stands wherever the poison leaves that as it is.
    """
    schema = data.schema
    assert schema
    # What is exported after a removal lacks the merged rows too, and the margins do not allow for those.
    moved = sys.maxsize if schema.dedupe and len(poison.removed) else poison.rows
    # A column that names the sources may have no room for new ones, or be picked itself.
    if moved < schema.margin.rows and data.source_column is None:
        return poison.after
    joined, options = with_poison(poison, data, asked)
    if data.sources is None and (dict(joined.schema.columns), joined.schema.label) == (
        dict(schema.columns),
        schema.label,
    ):
        return poison.after
    return select(joined, **options)


def with_poison(poison: Poison, data: Data, asked: Mapping[str, Any]) -> tuple[Table, dict[str, Any]]:
    """Make the table that the input and the exported poison are read as, and fit the arguments `asked` to it."""
    table = data.origin
    assert table
    kept = np.delete(np.arange(table.rows), poison.removed)
    joined = _appended(table.take(kept) if len(poison.removed) else table, poison)
    rows = np.append(kept, table.rows + np.arange(len(poison.y)))
    if table.schema.dedupe:
        distinct = distinct_rows(joined)
        rows = rows[: len(distinct)]  # The clean rows come first, and were merged before.
        joined = joined.take(distinct)
    return joined, {**asked, **_row_options(asked, data, poison, rows)}


def _appended(table: Table, poison: Poison) -> Table:
    """Append the poison's cells, and infer the schema from all rows unless it was given."""
    survey = table.survey if len(poison.removed) else table.unmerged or table.survey
    chunks = list(survey.chunks)
    if count := len(poison.y):
        if isinstance(poison.file_rows, Table) and poison.file_rows.schema is table.schema:
            chunks = [_stacked(chunks[0], poison.file_rows.cells()[0])]
        elif survey.is_file:
            chunks.append(_as_rows_of(table, poison))
        else:
            chunks += survey_frame(poison.X, poison.y, as_written=False, missing=survey.missing).chunks
    joined, rows = LocalChunks.of(chunks), survey.rows + count
    survey = replace(survey, chunks=joined, rows=rows, summaries=summarise_all(joined, rows, survey.width))
    return replace(table, survey=survey) if table.roles is None else table.revised(survey)


def _as_rows_of(table: Table, poison: Poison) -> Cells:
    """Put the poison in a file's columns. If it is made of the attacker's own data, it can have fewer or more."""
    survey, count, source = table.survey, len(poison.y), poison.source
    y = one_column(poison.y, count)
    if source is None:
        (cells,) = survey_frame(poison.X, None, as_written=False, missing=survey.missing).chunks
        given = {name: cells.column(index) for index, name in enumerate(table.names)}
    else:
        given = {name: prepared(source[name], missing=survey.missing) for name in source.column_names}
    given = given if survey.has_y else {table.label: y} | given
    columns = [given.get(name, pa.nulls(count)) for name in survey.names or ()]
    return Cells(columns, count, y if survey.has_y else None)


def _stacked(clean: Cells, added: Cells) -> Cells:
    """Join the cells of a sparse file and its poison in one piece, which is far quicker to judge than two."""
    from scipy.sparse import vstack

    first, second = cast("Matrix", clean.columns), cast("Matrix", added.columns)
    return Cells(
        Matrix(vstack([first.numbers, second.numbers], "csc"), second.levels), clean.rows + added.rows
    )


def _row_options(asked: Mapping[str, Any], data: Data, poison: Poison, rows: np.ndarray) -> dict[str, Any]:
    """Extend the options that hold a value for each row to the poison, and keep these `rows` of them."""
    count, options = len(poison.y), {}
    if (weights := asked.get("sample_weight")) is not None:
        scaled: Any = checked_weights(weights, len(weights))  # If they are fractions, 1 is now their mean.
        options["sample_weight"] = np.append(scaled, np.ones(count))[rows]
    if data.sources and data.source_column is None:
        options["groups"] = np.append(np.asarray(asked["groups"]).astype(str), poison.groups)[rows]
    if data.split and data.split.column is None and asked.get("by") is not None:
        options["by"] = np.pad(as_factor(as_array(asked["by"])).partition.codes, (0, count), "maximum")[rows]
    trusted = asked.get("trusted")
    if trusted is not None and not isinstance(trusted, Table | tuple):
        given = np.asarray(trusted)
        options["trusted"] = np.isin(rows, np.flatnonzero(given) if given.dtype == bool else given)
    return options
