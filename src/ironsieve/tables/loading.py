"""From paths to named, typed columns."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.io.arrow import blanked, in_threads, is_among, is_number, is_text, whole
from ironsieve.io.files import Inputs, naming
from ironsieve.schema.names import is_placeholder
from ironsieve.tables.formats import read_sheet
from ironsieve.tables.joining import joined
from ironsieve.tables.layouts import known_names
from ironsieve.tables.leaks import may_hold_text
from ironsieve.tables.matrix import Matrix
from ironsieve.tables.numerals import typed
from ironsieve.tables.sheet import ReadOptions, Sheet
from ironsieve.tables.tidy import clean_texts, drop_filler_rows, unique_names


def load_sheets(inputs: Inputs, options: ReadOptions, notes: list[str]) -> list[Sheet]:
    sheets = []
    for source in inputs:
        with naming(source.name):
            read = partial(_read, source.read_all(), options)
            sheet = read(frozenset())
            sheet.file, sheet.again = source.name, read if sheet.untyped else None
            if not sheet.rows:
                raise InputError("The table has no rows.")
        sheets.append(sheet)
    notes += inputs.notes
    if not sheets:
        raise InputError("Found no file to read.")
    notes += file_notes([(sheet.file, sheet.notes, sheet.skipped) for sheet in sheets])
    return sheets


def _read(raw: bytes, options: ReadOptions, texts: frozenset[int]) -> Sheet:
    return tidied(read_sheet(raw, replace(options, texts=texts)))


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
        place = None if name in lenient or may_hold_text(name) else partial(_place, among, name)
        return typed(column, missing, len(among) == 1 and among[0].decimal_comma, place)

    def settle(sheet: Sheet, as_written: set[str]) -> None:
        def settled(index: int) -> Any:
            name, column = (sheet.names or [])[index], sheet.columns[index]
            return convert(name, column, [sheet]) if is_text(column) and name not in as_written else column

        sheet.columns = in_threads(settled, range(len(sheet.columns)), sheet.rows)

    def retype(index: int, column: Any) -> Any:
        name, column = names[index], convert(names[index], column, sheets)
        if is_text(column) and name in numeric and not may_hold_text(name) and name not in lenient:
            notes.append(f"Column {name!r} is text in some files only, and is read as text.")
        return column

    for sheet in sheets:
        if sheet.untyped:
            settle(sheet, set())
    # Alone, a file takes 1.50 for a number and "-" for no value. Beside another's text, both are names.
    numeric, doubtful, texty = _holding(sheets, is_number), set(), texts | _holding(sheets, is_text)
    for sheet in sheets:
        if sheet.again and (lost := texty & _holding([sheet], lambda column: not is_text(column))):
            again = sheet.again(
                frozenset(index for index, name in enumerate(sheet.names or ()) if name in lost)
            )
            sheet.columns, sheet.line_of = again.columns, again.line_of
            settle(sheet, lost - texts)
            doubtful |= lost
    return joined(sheets, names, retype, doubtful)


def _holding(sheets: list[Sheet], test: Callable[[Any], bool]) -> set[str]:
    """The names of the columns that pass the test in some sheet."""
    return {
        name
        for sheet in sheets
        if not isinstance(sheet.columns, Matrix)
        for name, column in zip(sheet.names or (), sheet.columns, strict=True)
        if test(column)
    }


def is_filler(name: str, column: Any) -> bool:
    """A column with neither a name nor a value, as trailing delimiters make."""
    return is_placeholder(name) and pa.types.is_null(column.type)


def _place(sheets: list[Sheet], name: str, row: int) -> str:
    for sheet in sheets:
        if row < sheet.rows:
            break
        row -= sheet.rows
    return f"{sheet.file}: {'Line' if sheet.untyped else 'Row'} {sheet.line_of(row):,}, column {name!r}"
