"""Arrow's own files and streams, which include Feather."""

from collections.abc import Collection, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import groupby
from operator import itemgetter

import pyarrow as pa

from ironsieve.io.chunk import Block, Chunk, ReadOptions
from ironsieve.io.cleaning import unique_names
from ironsieve.io.extensions import extension_of, without_extension
from ironsieve.io.files import InputFile
from ironsieve.io.unpacking import seekable

_BLOCK_BYTES = 2**24


def blocks(file: InputFile, _: ReadOptions) -> Iterator[Block]:
    # A writer may have made a batch of every few rows.
    for _number, batches in groupby(_batches(file), itemgetter(0)):
        table = pa.Table.from_batches(batch for _, batch in batches)
        yield Block(file.name, partial(as_chunk, table), table.nbytes)


def _batches(file: InputFile) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Yield each batch, after the number of its block."""
    size, is_stream = 0, not file.stream.peek().startswith(b"ARROW1")
    with nullcontext(file.stream) if is_stream else seekable(file.stream) as stream:
        reader = pa.ipc.open_stream(stream) if is_stream else pa.ipc.open_file(stream)
        for batch in reader if is_stream else map(reader.get_batch, range(reader.num_record_batches)):
            batch.validate(full=True)  # Arrow trusts the offsets in a file, and damaged ones would crash it.
            yield (size := size + batch.nbytes) // _BLOCK_BYTES, batch


def as_chunk(table: pa.Table, _: Collection[str] = ()) -> Chunk:
    """Take the columns of an Arrow table from a file, with what pandas noted of its index."""
    # An index without a name is no column of the user's, and only some of the files may store it.
    kept = [
        (field, column)
        for field, column in zip(table.schema, table.columns, strict=True)
        if not field.name.startswith("__index_level_")
    ]
    names = unique_names([field.name for field, _ in kept], len(kept))
    notes = [
        f"Column {field.name!r} holds intervals, which are read as their left ends."
        for field, _ in kept
        if extension_of(field.type, field.metadata)[0] == "pandas.interval"
    ]
    index = [name for name in (table.schema.pandas_metadata or {}).get("index_columns", ()) if name in names]
    columns = [without_extension(column, field.metadata) for field, column in kept]
    return Chunk(columns, names, notes=notes, index=index)
