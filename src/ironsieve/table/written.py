"""A column as it is written out again: typed where that loses nothing, and otherwise as the text that it was."""

import json
from contextlib import suppress
from typing import Any

import pyarrow as pa

from ironsieve.io.arrow import as_type, common_type, from_numbers, from_texts
from ironsieve.schema.cells import typed
from ironsieve.schema.schema import ColumnSchema, Kind
from ironsieve.schema.summary import ColumnSummary
from ironsieve.schema.texts import Texts


def written_type(summary: ColumnSummary, column: ColumnSchema) -> Any:
    """Find the one Arrow type in which all of a column's chunks keep their values."""
    rows, types = summary.rows, set(summary.types)
    if rows["texts"] and summary.present:
        has_fractions = rows["fractions"] or (column.second_reading and rows["either mark"])
        types.add(pa.float64() if has_fractions else pa.int64())
        is_padded = rows["padded"] and pa.float64() not in types
        is_spelled = is_padded or any(rows[sort] for sort in ("words", "dates", "measures", "huge"))
        if is_spelled or column.kind not in (Kind.NUMBER, Kind.CODE):
            return pa.large_string()
    with suppress(pa.ArrowException):
        kind = common_type(types or [pa.null()])
        if not (pa.types.is_floating(kind) and rows["huge"]):
            return pa.int64() if pa.types.is_signed_integer(kind) else kind
    return pa.large_string()


def written(cells: Any, column: ColumnSchema, kind: Any) -> Any:
    """Convert one chunk of a prepared column to the type that `written_type` found."""
    if isinstance(cells, Texts):
        if kind == pa.large_string():
            return cells.texts.take(from_numbers(cells.rows.codes))
        cells = typed(cells, column._replace(kind=Kind.NUMBER))
    elif pa.types.is_nested(cells.type) and not pa.types.is_nested(kind):
        cells = from_texts(
            [value if value is None else json.dumps(value, default=str) for value in cells.to_pylist()]
        )
    return as_type(cells, kind)
