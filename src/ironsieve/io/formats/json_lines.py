"""One JSON object on each line, as Zeek writes them."""

import json
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from ironsieve.errors import InputError
from ironsieve.io.arrow import from_texts
from ironsieve.io.chunk import Chunk, ReadOptions, TextReader
from ironsieve.io.cleaning import unique_names
from ironsieve.io.formats.csv_lines import whole_lines
from ironsieve.io.limits import MOST_LINE_BYTES, line_too_long


def reader(head: bytes, options: ReadOptions) -> TextReader:
    return TextReader(_parse, whole_rows=whole_lines)


def _parse(text: bytes, first_line: int, _: object) -> Chunk:
    if not text.strip():
        return Chunk([], [], omitted="missing")
    try:
        table = pa.json.read_json(pa.BufferReader(text), pa.json.ReadOptions(block_size=MOST_LINE_BYTES))
    except pa.ArrowInvalid:
        _check_lines(text, first_line)
        raise
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()

    def line_of(row: int) -> int:
        return [number for number, line in enumerate(text.splitlines(), first_line) if line.strip()][row]

    columns = list(map(_joined, table.columns))
    names = unique_names(table.column_names, len(columns))
    return Chunk(columns, names, line_of=line_of, from_text=True, omitted="missing")


def _joined(column: Any) -> Any:
    """Write a list of plain values as one name, as Zeek's tab-separated log does."""
    if not pa.types.is_list(column.type) or pa.types.is_nested(column.type.value_type):
        return column
    return pc.binary_join(
        column.cast(pa.list_(pa.string())), from_texts([","]).cast(pa.string())[0]
    ).dictionary_encode()


def _check_lines(text: bytes, first_line: int) -> None:
    kinds: dict[str, type] = {}
    for number, line in enumerate(text.splitlines(), first_line):
        if len(line) >= MOST_LINE_BYTES:
            raise line_too_long(number)
        try:
            record = json.loads(line.strip() or "{}", parse_int=float)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(f"Line {number:,} is not one whole JSON object: {line.decode()[:60]!r}")
        for name, value in record.items():
            if value is not None and kinds.setdefault(name, type(value)) is not type(value):
                raise InputError(
                    f"Line {number:,}, column {name!r}: {value!r} is of another type than above."
                )
