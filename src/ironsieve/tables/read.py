import os
from collections.abc import Hashable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from ironsieve.errors import InputError
from ironsieve.io.files import Inputs
from ironsieve.parallel.memory import check_fits, most_bytes
from ironsieve.schema.names import Columns
from ironsieve.tables.draft import Choices, draft_like, drafted, finished
from ironsieve.tables.joining import shared_names
from ironsieve.tables.loading import load_sheets, typed_columns
from ironsieve.tables.pieces import NotInPieces, table_bytes
from ironsieve.tables.sheet import ReadOptions
from ironsieve.tables.table import Stream, Table


def read(
    path: str | os.PathLike | Iterable[str | os.PathLike] | Inputs,
    label: Hashable = None,
    *,
    benign: object = None,
    categorical: Columns = (),
    drop: Columns = (),
    keep: Columns = (),
    dedupe: bool = False,
    like: Table | None = None,
    header: bool | None = None,
    missing: Iterable[str] | str = (),
    encoding: str | None = None,
    sheet: str | None = None,
    stream: bool | None = None,
    scheduler: str | None = None,
) -> Table:
    """Read files or folders as one table. Columns are names or positions in the file.

    Args:
        path: CSV, Parquet, ARFF, LIBSVM, Zeek, Argus, .xlsx or .mat; plain, gzipped or zipped. "-" is
            standard input.
        label: The column to predict. Known layouts and clearly named labels need none.
        benign: The label of harmless rows. Every other class becomes "attack".
        categorical: Columns whose values are names even if they look like numbers.
        drop: Columns to set aside.
        keep: Columns not to set aside.
        dedupe: Keep one of each set of rows with the same features and label.
        like: A training table, whose choices take the place of `label` to `keep`.
        header: Whether the first row holds names, if that cannot be told from the file.
        missing: More texts that mean "no value".
        encoding: For text that is not UTF-8, UTF-16 or Windows-1252.
        sheet: Which sheet of a workbook with several.
        stream: Whether to work on the files in parts. By default, if they might not fit in memory.
        scheduler: The address of a Dask cluster to do that on. Its workers must see the files at the same paths.
    """
    missing = (missing,) if isinstance(missing, str) else tuple(missing)
    if like:
        if any(given not in (None, (), []) for given in (label, benign, categorical, drop, keep)):
            raise InputError("With like=, the label and the columns come from that table.")
        label, missing = like.label, (*like.missing, *missing)
    inputs = (
        path if isinstance(path, Inputs) else Inputs([path] if isinstance(path, str | os.PathLike) else path)
    )
    options, choices = (
        ReadOptions(label, header, encoding, missing, sheet),
        Choices(label, benign, categorical, drop, keep),
    )
    in_memory = partial(
        _read_whole, inputs, options, choices, dedupe, like.sample if isinstance(like, Stream) else like
    )
    if scheduler and stream is False:
        raise InputError("A cluster works on parts, so --scheduler and --no-stream exclude each other.")
    size = 0 if stream is False else table_bytes(inputs)
    if not (stream or scheduler or size > most_bytes()):
        return in_memory()

    def load(job: str) -> Table:
        check_fits(size, job)
        return in_memory()

    if dedupe or like:
        return load("--dedupe" if dedupe else "A table read like another")
    from ironsieve.tables.streaming import read_in_parts

    with suppress(NotInPieces):
        return read_in_parts(inputs, options, choices, scheduler, load)
    return in_memory()


def read_for(
    job: str, paths: Iterable[str | os.PathLike], stream: bool | None, scheduler: str | None, **options: Any
) -> Table:
    """Into memory, for a job that needs it there. Files that may not fit are refused before they are read."""
    inputs = Inputs(paths)
    if stream or scheduler:
        raise InputError(
            f"{job} needs all the rows in memory, so it cannot {'stream' if stream else 'run on a cluster'}."
        )
    if stream is None:
        check_fits(table_bytes(inputs), job)
    return read(inputs, stream=False, **options)


def _read_whole(
    inputs: Inputs, options: ReadOptions, choices: Choices, dedupe: bool, like: Table | None
) -> Table:
    notes: list[str] = []
    sheets = load_sheets(inputs, options, notes)
    if like:
        draft = draft_like(like, sheets, options.missing, notes)
    else:
        names = shared_names(sheets)
        cells = typed_columns(sheets, names, options.missing, choices.lenient(names, sheets), set(), notes)
        draft = drafted(names, cells, sheets, choices, sum(sheet.rows for sheet in sheets), notes)
    del sheets  # They hold the files' text.
    return finished(draft, dedupe, options.missing, notes)
