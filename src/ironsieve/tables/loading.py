"""From paths to named, typed columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.tables.arrow import blanked, in_threads, is_among, is_text, whole
from ironsieve.tables.formats import read_sheet
from ironsieve.tables.joining import joined
from ironsieve.tables.layouts import known_names
from ironsieve.tables.leaks import may_hold_text
from ironsieve.tables.matrix import Matrix
from ironsieve.tables.names import is_placeholder
from ironsieve.tables.numerals import typed
from ironsieve.tables.sheet import ReadOptions, Sheet
from ironsieve.tables.sources import Inputs, naming
from ironsieve.tables.tidy import clean_texts, drop_filler_rows, unique_names


def load_sheets(inputs: Inputs, options: ReadOptions, notes: list[str]) -> list[Sheet]:
    sheets = []
    for source in inputs:
        with naming(source.name):
            sheet = tidied(replace(read_sheet(source.read_all(), options), file=source.name))
            if not sheet.rows:
                raise InputError("The table has no rows.")
        sheets.append(sheet)
    notes += inputs.notes
    if not sheets:
        raise InputError("Found no file to read.")
    notes += file_notes([(sheet.file, sheet.notes, sheet.skipped) for sheet in sheets])
    return sheets


def tidied(sheet: Sheet, names: list[str] | None = None) -> Sheet:
    """With only its rows of data, and a name of its own for each column."""
    if sheet.untyped:
        drop_filler_rows(sheet)
    if sheet.rows and not isinstance(sheet.columns, Matrix):
        sheet.names = unique_names(sheet.names or names or known_names(sheet.columns), len(sheet.columns))
    return sheet


def file_notes(files: list[tuple[str, list[str], Counter[str]]]) -> list[str]:
    """From each file's name, notes and skipped rows."""
    several = len(files) > 1
    return [
        f"{file}: {note}" if several else note
        for file, notes, skipped in files
        for note in (*notes, *(f"Skipped {count:,} {kind}(s)." for kind, count in skipped.items() if count))
    ] + [f"Read {len(files):,} files as one table."] * several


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
        place = None if name in lenient or may_hold_text(name) else partial(place_of, among, name)
        return typed(column, missing, len(among) == 1 and among[0].decimal_comma, place)

    def settled(sheet: Sheet, index: int) -> Any:
        column = sheet.columns[index]
        return convert((sheet.names or [])[index], column, [sheet]) if is_text(column) else column

    def retype(index: int, column: Any) -> Any:
        column = convert(names[index], column, sheets)
        if is_text(column) and not may_hold_text(names[index]) and names[index] not in lenient:
            notes.append(f"Column {names[index]!r} is text in some files only, and is read as text.")
        return column

    for sheet in sheets:
        if sheet.untyped:
            sheet.columns = in_threads(partial(settled, sheet), range(len(sheet.columns)), sheet.rows)
    return joined(sheets, names, retype)


def is_filler(name: str, column: Any) -> bool:
    """A column with neither a name nor a value, as trailing delimiters make."""
    return is_placeholder(name) and pa.types.is_null(column.type)


def place_of(sheets: list[Sheet], name: str, row: int) -> str:
    for sheet in sheets:
        if row < sheet.rows:
            break
        row -= sheet.rows
    return f"{sheet.file}: {'Line' if sheet.untyped else 'Row'} {sheet.line_of(row):,}, column {name!r}"
