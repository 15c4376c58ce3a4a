import os
from collections.abc import Hashable, Iterable
from functools import partial
from pathlib import Path

import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.results.selection import SetAside
from ironsieve.tables.arrow import from_numbers, is_text
from ironsieve.tables.delimited import read_delimited
from ironsieve.tables.label_column import clear_label, label_values
from ironsieve.tables.layouts import find_layout
from ironsieve.tables.names import Columns, find_column, find_columns
from ironsieve.tables.parquet import read_parquet
from ironsieve.tables.sheet import ReadOptions, Sheet
from ironsieve.tables.sources import contents, naming
from ironsieve.tables.table import Table
from ironsieve.tables.tidy import data_rows, typed, unique_names


def read(
    path: str | os.PathLike | Iterable[str | os.PathLike],
    label: Hashable = None,
    *,
    benign: object = None,
    categorical: Columns = (),
    drop: Columns = (),
    keep: Columns = (),
    header: bool | None = None,
    missing: Iterable[str] | str = (),
    encoding: str | None = None,
) -> Table:
    """Read a CSV or Parquet file, plain, gzipped or zipped. Columns are names or positions in the file.

    Args:
        label: The column to predict. Known layouts and clearly named labels need none.
        benign: The label of harmless rows. Every other class becomes "attack".
        categorical: Columns whose values are names even if they look like numbers.
        drop: Columns to set aside.
        keep: Columns not to set aside.
        header: Whether the first row holds names, if that cannot be told from the file.
        missing: More texts that mean "no value".
        encoding: For text that is not UTF-8, UTF-16 or Windows-1252.
    """
    options = ReadOptions(label, header, encoding, (missing,) if isinstance(missing, str) else tuple(missing))
    paths = [path] if isinstance(path, str | os.PathLike) else path
    members = [member for each in paths for member in contents(Path(each))]
    if len(members) != 1:
        raise InputError(f"Expected one table, but found {len(members)} files.")
    name, raw = members.pop()
    with naming(name):
        sheet = (read_parquet if raw.startswith(b"PAR1") else read_delimited)(raw, options)
        del raw
        return _as_table(sheet, options, benign, categorical, drop, keep)


def _as_table(
    sheet: Sheet, options: ReadOptions, benign: object, categorical: Columns, drop: Columns, keep: Columns
) -> Table:
    if not sheet.columns or not len(sheet.columns[0]):
        raise InputError("The table has no rows.")
    rows = data_rows(sheet) if sheet.untyped else None
    if rows is not None:
        sheet.columns = [column.take(from_numbers(rows)) for column in sheet.columns]
    layout = find_layout(sheet)
    names = unique_names(layout.names if layout else sheet.names, len(sheet.columns))
    categories, dropped, kept = (find_columns(references, names) for references in (categorical, drop, keep))
    if both := set(dropped) & set(kept):
        raise InputError(f"Column {names[min(both)]!r} is both dropped and kept.")

    def place(column: int, row: int) -> str:
        row = row if rows is None else int(rows[row])
        return f"Line {row + (sheet.first_line or 1):,}, column {names[column]!r}"

    columns = [
        typed(
            column,
            options.missing,
            sheet.decimal_comma,
            None if index in categories + dropped else partial(place, index),
        )
        if sheet.untyped and is_text(column)
        else column
        for index, column in enumerate(sheet.columns)
    ]
    label = options.label if options.label is not None or not layout else layout.label
    label_index = (
        clear_label(names, columns, sheet.names is not None) if label is None else find_column(label, names)
    )
    y = label_values(columns[label_index], layout.label_suffix if layout else "", benign, sheet.notes)

    reasons = {names.index(name): reason for name, reason in layout.leaks.items()} if layout else {}
    reasons = {index: reason for index, reason in reasons.items() if index not in kept}
    reasons |= dict.fromkeys(dropped, "dropped on request")
    blank = {
        index
        for index, column in enumerate(columns)
        if column.null_count == len(column) and sheet.names and not sheet.names[index]
    }
    features = [
        index
        for index in range(len(names))
        if index not in reasons and index not in blank and index != label_index
    ]
    if not features:
        raise InputError("No column is left beside the label.")
    return Table(
        X=pa.Table.from_arrays(
            [
                columns[index].dictionary_encode() if index in categories else columns[index]
                for index in features
            ],
            [names[index] for index in features],
        ),
        y=y,
        label=names[label_index],
        layout=layout.name if layout else None,
        set_aside=tuple(
            SetAside(names[index], why) for index, why in sorted(reasons.items()) if index != label_index
        ),
        notes=tuple(sheet.notes),
        source=pa.Table.from_arrays(columns, names),
        file_columns=tuple(features),
        kept=tuple(f"name:{names[index]}" for index in kept if index in features),
    )
