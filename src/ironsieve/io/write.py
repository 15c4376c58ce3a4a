"""Write a table so that it appears whole or not at all."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ironsieve.errors import InputError
from ironsieve.io.arrow import ArrowColumn, decoded, from_codes, from_texts, to_dictionary
from ironsieve.io.escapes import escape, printable
from ironsieve.io.files import is_input, naming

TABLE_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet")


def check_output(
    path: Path | None, inputs: Iterable[Path], suffixes: tuple[str, ...] = TABLE_SUFFIXES
) -> None:
    """Refuse, before any work, a file that cannot or must not be written."""
    if path is None:
        return
    if path.exists() and any(is_input(path, each) for each in inputs):
        raise InputError(f"{path} is an input, and will not be replaced. Choose another name.")
    if not path.name.lower().endswith(suffixes):
        raise InputError(f"{path}: the name must end in {' or '.join(suffixes)}.")
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: cannot write a file there.")


@contextmanager
def whole_or_nothing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` if all goes well."""
    path = path.resolve()
    with naming(path), tempfile.TemporaryDirectory(dir=path.parent, prefix=".ironsieve-") as folder:
        draft = Path(folder) / path.name
        yield draft
        with draft.open("r+b") as written:  # Or a power cut could leave neither the old content nor the new.
            os.fsync(written.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)


def write_parts(parts: Iterable[pa.Table], path: Path) -> None:
    """Write Arrow tables of one schema as one file."""
    name = path.name.lower()
    with whole_or_nothing(path) as draft, ExitStack() as files:
        stream = files.enter_context(
            pa.output_stream(draft, compression="gzip" if name.endswith(".gz") else None)
        )
        if not name.endswith(".parquet"):
            write_delimited(parts, stream, "\t" if name.endswith((".tsv", ".tsv.gz")) else ",")
            return
        from pyarrow.parquet import ParquetWriter

        parquet = None
        for part in parts:
            parquet = parquet or files.enter_context(ParquetWriter(stream, part.schema))
            parquet.write_table(part)


def write_delimited(
    parts: Iterable[pa.Table], stream: pa.NativeFile | IO[bytes], delimiter: str = ","
) -> None:
    """Write Arrow tables of one schema to a binary stream, as text that no spreadsheet or terminal runs."""
    safe = (lambda text: printable(escape(text))) if stream.isatty() else escape
    for number, part in enumerate(parts):
        if nested := [field.name for field in part.schema if pa.types.is_nested(field.type)]:
            raise InputError(f"Column {nested[0]!r} holds lists or records. Write a .parquet file.")
        columns = [_as_safe_text(column, safe) for column in part.columns]
        if len(columns) == 1 and columns[0].null_count:  # An empty line is no row to most readers, but "" is.
            columns = [pc.coalesce(columns[0].cast(pa.large_string()), from_texts([""])[0])]
        options = pa.csv.WriteOptions(include_header=not number, delimiter=delimiter)
        pa.csv.write_csv(pa.Table.from_arrays(columns, list(map(safe, part.column_names))), stream, options)
    stream.flush()


def _as_safe_text(column: ArrowColumn, safe: Callable[[str], str]) -> ArrowColumn:
    column = decoded(column)
    if not ("binary" in str(column.type) or "string" in str(column.type)):
        return column
    codes, texts = to_dictionary(column.cast(pa.large_string()))
    return from_codes(codes, from_texts(list(map(safe, texts))))
