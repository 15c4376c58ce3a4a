"""One JSON object on each line, as Zeek writes them."""

import json
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from ironsieve.errors import InputError
from ironsieve.io.arrow import from_texts
from ironsieve.io.limits import MOST_LINE_BYTES, line_too_long
from ironsieve.tables.sheet import ReadOptions, Sheet


def read_json_lines(text: bytes, _: ReadOptions) -> Sheet:
    try:
        table = pa.json.read_json(pa.BufferReader(text), pa.json.ReadOptions(block_size=MOST_LINE_BYTES))
    except pa.ArrowInvalid:
        _check_lines(text)
        raise
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()

    def line_of(row: int) -> int:
        return [number for number, line in enumerate(text.splitlines(), 1) if line.strip()][row]

    columns = list(map(_joined, table.columns))
    return Sheet(columns, table.column_names, line_of=line_of, untyped=True, omitted="missing", preamble=b"")


def _joined(column: Any) -> Any:
    """Sets and vectors as in the tab-separated log."""
    if not pa.types.is_list(column.type) or pa.types.is_nested(column.type.value_type):
        return column
    return pc.binary_join(column.cast(pa.list_(pa.string())), from_texts([","]).cast(pa.string())[0])


def _check_lines(text: bytes) -> None:
    kinds: dict[str, type] = {}
    for number, line in enumerate(text.splitlines(), 1):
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
