"""Arrow's own files and streams, which include Feather."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from typing import Any

import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.io.chunk import Block, Chunk, ReadOptions
from ironsieve.io.cleaning import unique_names
from ironsieve.io.extensions import extension_of, without_extension
from ironsieve.io.files import InputFile
from ironsieve.io.unpacking import seekable

_BLOCK_BYTES = 2**24


def blocks(file: InputFile, _: ReadOptions) -> Iterator[Block]:
    held: list[Any] = []
    size = 0
    for batch in _batches(file):  # A writer may have made a batch of every few rows.
        if size >= _BLOCK_BYTES:
            yield Block(file.name, partial(as_chunk, pa.Table.from_batches(held)), size)
            held, size = [], 0
        held.append(batch)
        size += batch.nbytes
    if held:
        yield Block(file.name, partial(as_chunk, pa.Table.from_batches(held)), size)


def _batches(file: InputFile) -> Iterable[Any]:
    try:
        if not file.stream.peek().startswith(b"ARROW1"):
            yield from map(_checked, pa.ipc.open_stream(file.stream))
            return
        with seekable(file.stream) as stream:
            reader = pa.ipc.open_file(stream)
            yield from (_checked(reader.get_batch(number)) for number in range(reader.num_record_batches))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(f"Cannot be read as an Arrow file: {error}") from error


def _checked(batch: Any) -> Any:
    batch.validate(full=True)  # Arrow trusts the offsets in a file, and damaged ones would crash it.
    return batch


def as_chunk(table: Any, _: Collection[str] = ()) -> Chunk:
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
