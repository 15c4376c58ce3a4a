"""Parquet, a few row groups at a time."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from ironsieve.errors import InputError
from ironsieve.io.chunk import Block, Chunk, ReadOptions
from ironsieve.io.cleaning import unique_names
from ironsieve.io.files import InputFile

BLOCK_CELLS = 2**22


def blocks(file: InputFile, _: ReadOptions) -> Iterator[Block]:
    with _opened(file.stream) as parquet:
        if file.path:
            for group in range(parquet.num_row_groups):
                yield Block(file.name, partial(_read_group, file.path, group, file.partition))
        else:
            for batch in parquet.iter_batches(max(256, BLOCK_CELLS // max(1, parquet.metadata.num_columns))):
                yield Block(file.name, partial(_as_chunk, batch, file.partition), batch.nbytes)


def text_bytes(file: InputFile) -> float:
    """Estimate the size of the same table as text, at four bytes a value."""
    with _opened(file.stream) as parquet:
        return max(file.size, 4 * parquet.metadata.num_rows * parquet.metadata.num_columns)


@contextmanager
def _opened(source: Any) -> Iterator[Any]:
    try:
        yield ParquetFile(source, buffer_size=2**18, pre_buffer=False)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(f"Cannot be read as Parquet: {error}") from error


def _read_group(path: Path, group: int, partition: Mapping[str, Any], _: object) -> Chunk:
    with _opened(path) as parquet:
        return _as_chunk(parquet.read_row_group(group), partition, _)


def _as_chunk(table: Any, partition: Mapping[str, Any], _: object) -> Chunk:
    index = (table.schema.pandas_metadata or {}).get("index_columns", ())
    # An index without a name is no column of the user's, and only some of the files may store it.
    table = table.drop_columns([name for name in table.column_names if name.startswith("__index_level_")])
    for name, value in partition.items():
        if name not in table.column_names:
            table = table.append_column(name, pa.repeat(value, len(table)))
    names = unique_names(table.column_names, table.num_columns)
    return Chunk(table.columns, names, index=[name for name in index if name in names])
