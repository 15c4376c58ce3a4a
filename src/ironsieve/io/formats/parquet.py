"""Parquet, a few row groups at a time."""

from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from ironsieve.io.chunk import Block, Chunk, ReadOptions
from ironsieve.io.extensions import in_seconds
from ironsieve.io.files import InputFile
from ironsieve.io.formats.ipc import as_chunk
from ironsieve.io.unpacking import seekable
from ironsieve.parallel.limits import cores

BLOCK_CELLS = 2**22
_SMALL_BYTES = 2**26
_THREADED_ROWS = 2**11  # A shorter column is decoded sooner than it is handed to a thread.
# In nanoseconds, the times that Spark and Hive write as INT96 would overflow after the year 2262.
_opened = partial(ParquetFile, buffer_size=2**18, coerce_int96_timestamp_unit="us", pre_buffer=False)


def blocks(file: InputFile, _: ReadOptions) -> Iterator[Block]:
    with seekable(file.stream) as stream:
        parquet = _opened(stream, pre_buffer=file.size <= _SMALL_BYTES)
        intervals = [column.path for column in parquet.schema if column.converted_type == "INTERVAL"]
        if file.path:
            for group in range(parquet.num_row_groups):
                yield Block(file.name, partial(_read_group, file.path, group, intervals))
        else:
            rows = max(256, BLOCK_CELLS // max(1, parquet.metadata.num_columns))
            use_threads = rows >= _THREADED_ROWS and pa.cpu_count() <= cores()
            for batch in parquet.iter_batches(rows, use_threads=use_threads):
                yield Block(file.name, partial(_as_chunk, batch, intervals), batch.nbytes)


def text_bytes(file: InputFile) -> float:
    """Estimate the size of the same table as text, at four bytes a value."""
    with seekable(file.stream) as stream:
        metadata = _opened(stream).metadata
    return max(file.size, 4 * metadata.num_rows * metadata.num_columns)


def _read_group(path: Path, group: int, intervals: list[str], _: Collection[str]) -> Chunk:
    return _as_chunk(_opened(path).read_row_group(group, use_threads=False), intervals, _)


def _as_chunk(table: pa.Table, intervals: list[str], _: Collection[str]) -> Chunk:
    """Arrow leaves the columns of Parquet's type INTERVAL as bytes."""
    for name in set(intervals).intersection(table.column_names if intervals else ()):
        table = table.set_column(
            table.column_names.index(name), name, in_seconds(table[name], "<u4,<u4,<u4", 1e3)
        )
    return as_chunk(table)
