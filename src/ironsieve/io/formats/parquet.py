"""Parquet, a few row groups at a time."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from ironsieve.errors import InputError
from ironsieve.io.arrow import from_numbers, from_texts, to_numbers, whole
from ironsieve.io.chunk import Block, Chunk, ReadOptions
from ironsieve.io.cleaning import unique_names
from ironsieve.io.files import InputFile

BLOCK_CELLS = 2**22
_SMALL_BYTES = 2**26
_THREADED_ROWS = 2**11  # A shorter column is decoded sooner than it is handed to a thread.
_PERIODS = {"Y": "Y", "A": "Y", "Q": "3M", "M": "M", "W": "W", "D": "D", "h": "h", "min": "m", "s": "s"}
"""NumPy's unit for each frequency of pandas. Both count from 1970."""


def blocks(file: InputFile, _: ReadOptions) -> Iterator[Block]:
    with _opened(file.stream, file.size <= _SMALL_BYTES) as parquet:
        if file.path:
            for group in range(parquet.num_row_groups):
                yield Block(file.name, partial(_read_group, file.path, group))
        else:
            rows = max(256, BLOCK_CELLS // max(1, parquet.metadata.num_columns))
            for batch in parquet.iter_batches(rows, use_threads=rows >= _THREADED_ROWS):
                yield Block(file.name, partial(_as_chunk, batch), batch.nbytes)


def text_bytes(file: InputFile) -> float:
    """Estimate the size of the same table as text, at four bytes a value."""
    with _opened(file.stream) as parquet:
        return max(file.size, 4 * parquet.metadata.num_rows * parquet.metadata.num_columns)


@contextmanager
def _opened(source: Any, in_one_read: bool = False) -> Iterator[Any]:
    try:
        yield ParquetFile(source, buffer_size=2**18, pre_buffer=in_one_read)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(f"Cannot be read as Parquet: {error}") from error


def _read_group(path: Path, group: int, _: object) -> Chunk:
    with _opened(path) as parquet:
        return _as_chunk(parquet.read_row_group(group), _)


def _as_chunk(table: Any, _: object) -> Chunk:
    index = (table.schema.pandas_metadata or {}).get("index_columns", ())
    # An index without a name is no column of the user's, and only some of the files may store it.
    names = table.column_names
    if unnamed := [name for name in names if name.startswith("__index_level_")]:
        table = table.drop_columns(unnamed)
        names = table.column_names
    columns, notes = table.columns, []
    for position, field in enumerate(table.schema):
        if (extension := _extension(field))[0]:
            columns[position] = _extended(*extension, columns[position])
        if extension[0] == "pandas.interval":
            notes.append(f"Column {field.name!r} holds intervals, which are read as their left ends.")
    names = unique_names(names, len(names))
    return Chunk(columns, names, notes=notes, index=[name for name in index if name in names])


def _extension(field: Any) -> tuple[str, bytes]:
    """Find the name and settings of an extension type. Arrow only makes the types that are registered with it."""
    if isinstance(field.type, pa.BaseExtensionType):
        return field.type.extension_name, getattr(field.type, "__arrow_ext_serialize__", bytes)()
    metadata = field.metadata or {}
    return metadata.get(b"ARROW:extension:name", b"").decode(), metadata.get(b"ARROW:extension:metadata", b"")


def _extended(name: str, settings: bytes, column: Any) -> Any:
    """Give a column of an extension type the plain type that means the same."""
    column = getattr(whole(column), "storage", whole(column))
    if name == "arrow.uuid":
        return from_texts([each and str(uuid.UUID(bytes=each)) for each in column.to_pylist()])
    if name == "arrow.json":
        return pa.StructArray.from_arrays([column], ["json"], mask=column.is_null())
    if name == "pandas.interval":
        return pc.struct_field(column, "left")
    if name == "pandas.period" and (unit := _PERIODS.get(json.loads(settings)["freq"].split("-")[0])):
        ordinals, missing = to_numbers(column)
        instants = (ordinals - (unit == "W")).view(f"M8[{unit}]").astype("M8[s]")
        dates = from_numbers(instants.view(np.int64), missing).cast(pa.timestamp("s"))
        return dates if unit.islower() else dates.cast(pa.date32())
    return column
