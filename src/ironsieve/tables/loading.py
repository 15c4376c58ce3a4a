"""From paths to named, typed columns."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ironsieve.errors import InputError
from ironsieve.tables.arrow import blanked, is_among, is_text, whole
from ironsieve.tables.formats import read_sheet
from ironsieve.tables.joining import joined
from ironsieve.tables.layouts import known_names
from ironsieve.tables.leaks import may_hold_text
from ironsieve.tables.matrix import Matrix
from ironsieve.tables.names import is_placeholder
from ironsieve.tables.numerals import typed
from ironsieve.tables.sheet import ReadOptions, Sheet
from ironsieve.tables.sources import contents, naming
from ironsieve.tables.tidy import clean_texts, drop_filler_rows, unique_names


def load_sheets(paths: Iterable[str | os.PathLike], options: ReadOptions, notes: list[str]) -> list[Sheet]:
    sheets = []
    for file, raw in contents(paths, notes):
        with naming(file):
            sheet = replace(read_sheet(raw, options), file=file)
            if sheet.untyped:
                drop_filler_rows(sheet)
            if not sheet.rows:
                raise InputError("The table has no rows.")
        if not isinstance(sheet.columns, Matrix):
            sheet.names = unique_names(sheet.names or known_names(sheet.columns), len(sheet.columns))
        sheets.append(sheet)
    if not sheets:
        raise InputError("Found no file to read.")
    notes += [
        f"{sheet.file}: {note}" if len(sheets) > 1 else note for sheet in sheets for note in sheet.notes
    ]
    notes += [f"Read {len(sheets):,} files as one table."] if len(sheets) > 1 else []
    return sheets


def typed_columns(
    sheets: list[Sheet],
    names: list[str],
    missing: tuple[str, ...],
    lenient: set[str],
    texts: set[str],
    notes: list[str],
) -> Sequence[Any]:
    """Columns in `lenient` may mix text and numbers. Those in `texts` stay text."""

    def convert(name: str, column: Any, among: list[Sheet]) -> Any:
        if name in texts:
            cleaned = clean_texts(whole(column))
            return blanked(cleaned, is_among(cleaned, ["", *missing]))
        place = None if name in lenient or may_hold_text(name) else partial(_place, among, name)
        return typed(column, missing, len(among) == 1 and among[0].decimal_comma, place)

    def retype(index: int, column: Any) -> Any:
        column = convert(names[index], column, sheets)
        if is_text(column) and not may_hold_text(names[index]) and names[index] not in lenient:
            notes.append(f"Column {names[index]!r} is text in some files only, and is read as text.")
        return column

    for sheet in sheets:
        if sheet.untyped:
            sheet.columns = [
                convert(name, column, [sheet]) if is_text(column) else column
                for name, column in zip(sheet.names or (), sheet.columns, strict=True)
            ]
    return joined(sheets, names, retype)


def is_filler(name: str, column: Any) -> bool:
    """A column with neither a name nor a value, as trailing delimiters make."""
    return is_placeholder(name) and column.null_count == len(column)


def _place(sheets: list[Sheet], name: str, row: int) -> str:
    for sheet in sheets:
        if row < sheet.rows:
            break
        row -= sheet.rows
    return f"{sheet.file}: {'Line' if sheet.untyped else 'Row'} {sheet.line_of(row):,}, column {name!r}"
