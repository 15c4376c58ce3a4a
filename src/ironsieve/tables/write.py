"""Write a table so that it appears whole or not at all."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ironsieve.errors import InputError
from ironsieve.tables.arrow import decoded, from_codes, from_texts, is_text, to_dictionary
from ironsieve.tables.escapes import escape
from ironsieve.tables.sources import is_input, naming

TABLE_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet")


def check_output(path: Path, inputs: Iterable[Path], suffixes: tuple[str, ...] = TABLE_SUFFIXES) -> None:
    """Fail before the work, not after it."""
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
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)


def write_table(table: Any, path: Path) -> None:
    name = path.name.lower()
    with whole_or_nothing(path) as draft:
        if name.endswith(".parquet"):
            from pyarrow.parquet import write_table as write_parquet

            write_parquet(table, draft)
            return
        if nested := [field.name for field in table.schema if pa.types.is_nested(field.type)]:
            raise InputError(f"Column {nested[0]!r} holds lists or records. Write a .parquet file.")
        safe = pa.Table.from_arrays(
            list(map(_as_safe_text, table.columns)), list(map(escape, table.column_names))
        )
        options = pa.csv.WriteOptions(delimiter="\t" if name.endswith((".tsv", ".tsv.gz")) else ",")
        with pa.output_stream(draft, compression="gzip" if name.endswith(".gz") else None) as stream:
            pa.csv.write_csv(safe, stream, options)


def _as_safe_text(column: Any) -> Any:
    column = decoded(column)
    if pa.types.is_floating(column.type) and not pc.any(pc.not_equal(column, pc.floor(column))).as_py():
        # Arrow writes 2.0 as 2, which would read back as an integer.
        return pc.replace_substring_regex(column.cast(pa.string()), r"^(-?\d+)$", r"\1.0")
    if not (is_text(column) or "binary" in str(column.type) or "string" in str(column.type)):
        return column
    codes, texts = to_dictionary(column.cast(pa.large_string()))
    return from_codes(codes, from_texts(list(map(escape, texts))))
