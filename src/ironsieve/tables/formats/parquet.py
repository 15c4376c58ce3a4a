import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.tables.sheet import ReadOptions, Sheet


def read_parquet(raw: bytes, _: ReadOptions) -> Sheet:
    from pyarrow.parquet import ParquetFile

    try:
        table = ParquetFile(pa.BufferReader(raw)).read()
    except pa.ArrowException as error:
        raise InputError(f"Cannot be read as Parquet: {error}") from error
    # pandas stores a frame's unnamed index as one more column.
    table = table.drop_columns([name for name in table.column_names if name.startswith("__index_level_")])
    return Sheet(table.columns, table.column_names)
