from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.tables.sheet import ReadOptions, Sheet


def read_parquet(raw: bytes, _: ReadOptions) -> Sheet:
    with opened(pa.BufferReader(raw)) as file:
        return as_sheet(file.read())


@contextmanager
def opened(source: Any) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    try:
        yield ParquetFile(source, buffer_size=2**18, pre_buffer=False)
    except pa.ArrowException as error:
        raise InputError(f"Cannot be read as Parquet: {error}") from error


def as_sheet(table: Any) -> Sheet:
    # pandas stores a frame's unnamed index as one more column.
    table = table.drop_columns([name for name in table.column_names if name.startswith("__index_level_")])
    return Sheet(table.columns, table.column_names)
