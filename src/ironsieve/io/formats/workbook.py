"""Excel and OpenDocument workbooks. A sheet is as untidy as a CSV file, so it is read as one."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from datetime import timedelta
from functools import partial

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from ironsieve.errors import InputError, unknown
from ironsieve.io.chunk import Block, Chunk, ReadOptions
from ironsieve.io.files import InputFile
from ironsieve.io.formats.csv_lines import count_lines
from ironsieve.io.formats.delimited import parse
from ironsieve.io.formats.dialect import SAMPLE_LINES, Dialect, find_dialect, has_decimal_comma


def blocks(file: InputFile, options: ReadOptions) -> Iterator[Block]:
    rows, notes = _rows(file.stream.read(), options.sheet)
    sample = [row for row in rows[:SAMPLE_LINES] if row]
    comma = has_decimal_comma({cell.strip() for row in sample for cell in row if isinstance(cell, str)})
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows((_cell(value, comma) for value in row) for row in rows)
    content = text.getvalue().encode()
    dialect = find_dialect(content, options, "\t")
    if errors := sum(isinstance(value, CellError) for row in rows for value in row):
        notes.append(f"{errors:,} cell(s) hold an error, and are read as missing.")
    dialect.about.decimal_comma, dialect.about.notes = comma, [*notes, *dialect.about.notes]
    coded = {name for name, *cells in zip(dialect.names, *sample, strict=False) if _holds_codes(cells)}
    yield Block(file.name, partial(_parse, dialect, content, coded), len(content))


def _rows(raw: bytes, wanted: str | None) -> tuple[list[list[object]], list[str]]:
    """List the cells of the sheet that is wanted, or of the only one that shows a table, and note the others."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        if wanted is not None and wanted not in book.sheet_names:
            raise unknown("sheet", wanted, book.sheet_names)
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = (
            book.get_sheet_by_name(name, load_merged_cells=False) for name in ([wanted] if wanted else shown)
        )
        filled = [sheet for sheet in sheets if sheet.height]
    except CalamineError as error:
        raise InputError(f"Cannot be read as a workbook: {error}") from error
    if not (tables := [sheet for sheet in filled if min(sheet.height, sheet.width) > 1] or filled):
        raise InputError("The workbook is empty.")
    if len(tables) > 1:
        names = ", ".join(repr(sheet.name) for sheet in tables)
        raise InputError(f"It has several sheets: {names}. Choose one with --sheet.")
    top, _ = tables[0].start or (0, 0)  # The empty rows stay, so that lines are numbered as the rows are.
    notes = [f"Skipped the sheet {sheet.name!r}: not a table." for sheet in filled if sheet not in tables]
    return [*([] for _ in range(top)), *tables[0].to_python(preserve_errors=True)], notes


def _cell(value: object, decimal_comma: bool | None) -> object:
    """Spell a number as the sheet's text does. A workbook holds each as a float, and a duration is its seconds."""
    value = value.total_seconds() if isinstance(value, timedelta) else value
    if not isinstance(value, float):
        return "" if isinstance(value, CellError) else value
    if value.is_integer() and abs(value) < 2**53:
        return int(value)
    return str(value).replace(".", ",") if decimal_comma else value


def _holds_codes(cells: list[object]) -> bool:
    """Whether a column was made text to keep the zeros of codes such as 007. Other numerals in text are numbers."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    return 2 * len(texts) > len(cells) and any(re.fullmatch(r"0\d+", text) for text in texts)


def _parse(dialect: Dialect, content: bytes, coded: set[str], as_text: Collection[str]) -> Chunk:
    first_line = 1 + count_lines(content[: dialect.start])
    chunk = parse(dialect, content[dialect.start :], first_line, {*as_text, *coded})
    chunk.columns = [
        column.dictionary_encode() if name in coded else column
        for name, column in zip(dialect.names, chunk.columns, strict=True)
    ]
    return chunk
