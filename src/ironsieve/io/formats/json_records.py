"""JSON objects as rows: one on each line, one after another, or in an array."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from ironsieve.errors import InputError
from ironsieve.io.arrow import ArrowColumn, blanked, from_numbers, from_texts, to_numbers, whole
from ironsieve.io.chunk import Chunk, ReadOptions, TextReader
from ironsieve.io.cleaning import bracketed, rounded_columns, unique_names
from ironsieve.io.formats.csv_lines import whole_lines
from ironsieve.io.limits import MOST_TEXT_COLUMNS, check_width

_BETWEEN = re.compile(r"(?:[\s,\[\]]+|(?://|#|```)[^\r\n]*)*")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
_MOST_INNER_FIELDS = 20
_PLAIN = (pa.string(), pa.int64(), pa.bool_(), pa.null())


def reader(head: bytes, options: ReadOptions) -> TextReader:
    is_lines = re.match(rb"[^\[{]*\{[^\r\n]*\}[ \t]*([\r\n]|\Z)", head)
    return TextReader(
        partial(_parse, head.lstrip()[:1] == b"["), whole_rows=whole_lines if is_lines else None
    )


def _parse(is_array: bool, text: bytes, first_line: int, as_text: Collection[str]) -> Chunk:
    first = list(islice(_records(text.decode(), 1), 2)) if first_line == 1 and not is_array else []
    text = (len(first) == 1 and _as_rows(first[0])) or text
    fields = _typed_fields(text, is_array, as_text) or _written_fields(text.decode(), first_line)
    names = list(dict.fromkeys(name for name, _ in fields))
    unique = dict(zip(names, unique_names(names, len(names)), strict=True))
    columns = [_joined(_dated(column)) for _, column in fields]
    return Chunk(columns, [unique[name] for name, _ in fields], from_text=True, omitted="missing")


def _as_rows(record: dict[str, Any]) -> bytes | None:
    """Rewrite as rows an object that has a field for each column, as pandas' `to_json()` writes it by default.

    Other ways to write a whole table as one object are refused. Anything else is one row, and gives None.
    """
    inner = [own for own in record.values() if isinstance(own, dict)]
    lengths = Counter(len(own) for own in record.values() if isinstance(own, list))
    keys = dict.fromkeys(chain.from_iterable(inner))
    is_grid = len(inner) > max(1, len(record) / 2)
    fields_are_rows = all(map(str.isdecimal, record))
    if is_grid and keys and all(map(str.isdecimal, keys)) and not fields_are_rows:
        rows = (
            {name: own.get(key) if isinstance(own, dict) else own for name, own in record.items()}
            for key in keys
        )
        return "\n".join(map(json.dumps, rows)).encode()
    if (
        (is_grid and (fields_are_rows or min(map(len, inner)) > max(len(keys) / 2, _MOST_INNER_FIELDS)))
        or any(length > 1 and count == len(record) > 1 for length, count in lengths.items())
        or (isinstance(record.get("data"), list) and {"columns", "schema"} & record.keys())
    ):
        raise InputError(
            "It is one JSON object, and does not show which of its fields are rows and which are columns. Save one "
            'object for each row, as pandas does with to_json(orient="records", lines=True).'
        )
    return None


def _typed_fields(text: bytes, is_array: bool, as_text: Collection[str]) -> list[tuple[str, ArrowColumn]]:
    """Parse with Arrow, which is fast. Gives nothing where Arrow refuses the text or would change a value."""
    with suppress(pa.ArrowException):
        table = pa.json.read_json(
            pa.BufferReader(b'{"":%b}' % text if is_array else text),
            pa.json.ReadOptions(use_threads=False, block_size=min(len(text) + 8, 2**31 - 1)),
            pa.json.ParseOptions(newlines_in_values=True),
        )
        table = pa.Table.from_struct_array(pc.list_flatten(table[0])) if is_array else table
        while any(pa.types.is_struct(field.type) for field in table.schema):
            table = table.flatten()
        fields = list(zip(table.column_names, table.columns, strict=True))
        is_exact = all(_is_exact(own, name in as_text) for name, own in fields) and not rounded_columns(
            table.columns
        )
        if is_exact and len(dict(fields)) == len(fields):
            return fields
    return []


def _is_exact(column: ArrowColumn, as_text: bool) -> bool:
    if pa.types.is_list(column.type):
        return column.type.value_type in _PLAIN or pa.types.is_struct(column.type.value_type)
    return column.type in _PLAIN or not as_text


def _written_fields(text: str, first_line: int) -> list[tuple[str, pa.Array]]:
    """Parse with Python, and keep each value as it is written, so that a field may change its type."""
    cells: dict[str, dict[int, object]] = defaultdict(dict)
    rows = 0
    for rows, record in enumerate(_records(text, first_line), 1):
        for name, value in _flattened(record):
            cells[name][rows - 1] = value
    check_width(len(cells), MOST_TEXT_COLUMNS)
    fields = []
    for name, own in cells.items():
        nested = {row: json.dumps(value) for row, value in own.items() if _is_nested(value)}
        texts = {row: _as_text(value) for row, value in own.items() if row not in nested}
        is_flag = {type(value) for value in own.values()} - {type(None)} == {bool}
        if any(texts.values()) or not nested:
            fields.append((name, _spread(texts, rows).cast(pa.bool_() if is_flag else pa.large_string())))
        if nested:
            column = _spread(nested, rows)
            fields.append((name, pa.StructArray.from_arrays([column], ["json"], mask=column.is_null())))
    return fields


def _records(text: str, first_line: int) -> Iterator[dict[str, object]]:
    end = 0
    while (start := _BETWEEN.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        record = None
        with suppress(ValueError, RecursionError):
            record, end = _DECODER.raw_decode(text, start)
        if not isinstance(record, dict):
            line = first_line + text.count("\n", 0, start)
            raise InputError(f"Line {line:,} is not one whole JSON object: {text[start : start + 60]!r}")
        yield record


def _flattened(record: dict[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in record.items():
        path = prefix + name.encode(errors="replace").decode()
        yield from _flattened(value, f"{path}.") if isinstance(value, dict) else [(path, value)]


def _is_nested(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(each, list | dict) for each in value)


def _as_text(value: Any) -> str | None:
    if isinstance(value, list):
        joined = None if None in value or not value else ",".join(map(str, map(_as_text, value)))
        return joined and (joined if re.search("[A-Za-z]", joined) else f"[{joined}]")
    if isinstance(value, bool):
        return str(value).lower()
    return value and value.encode(errors="replace").decode()  # JSON can hold half of a surrogate pair.


def _spread(texts: Mapping[int, str | None], rows: int) -> pa.Array:
    """Make a column that has these texts in these rows."""
    positions = np.full(rows, -1)
    positions[list(texts)] = range(len(texts))
    return from_texts(list(texts.values())).take(from_numbers(positions, positions < 0))


def _dated(column: ArrowColumn) -> ArrowColumn:
    """Arrow reads a date as a time at midnight."""
    is_dates = column.type == pa.timestamp("s") and not (to_numbers(column)[0] % 86_400).any()
    return column.cast(pa.date32()) if is_dates else column


def _joined(column: ArrowColumn) -> ArrowColumn:
    """Write a list of plain values as one name, as Zeek's log does."""
    if not pa.types.is_list(column.type):
        return column
    column = blanked(whole(column), to_numbers(pc.list_value_length(column))[0] == 0)
    if pa.types.is_nested(column.type.value_type):
        return column
    return bracketed(
        pc.binary_join(column.cast(pa.list_(pa.string())), from_texts([","]).cast(pa.string())[0])
    )
