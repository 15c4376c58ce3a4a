"""Excel workbooks. A sheet is as untidy as a CSV file, so it is read as one."""

import csv
import io
from collections.abc import Iterator
from functools import partial

from python_calamine import CalamineError, CalamineWorkbook

from ironsieve.errors import InputError, unknown
from ironsieve.io.chunk import Block, ReadOptions
from ironsieve.io.files import InputFile
from ironsieve.io.formats import delimited
from ironsieve.io.formats.csv_lines import count_lines


def blocks(file: InputFile, options: ReadOptions) -> Iterator[Block]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.read_all()))
        if options.sheet is not None and options.sheet not in book.sheet_names:
            raise unknown("sheet", options.sheet, book.sheet_names)
        wanted = book.sheet_names if options.sheet is None else [options.sheet]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in wanted)
        filled = [sheet for sheet in sheets if sheet.height]
    except CalamineError as error:
        raise InputError(f"Cannot be read as a workbook: {error}") from error
    if len(filled) > 1:
        names = ", ".join(repr(sheet.name) for sheet in filled)
        raise InputError(f"It has several sheets: {names}. Choose one with --sheet.")
    text = io.StringIO()
    for sheet in filled:
        text.write("\n" * (sheet.start or (0, 0))[0])  # So that lines are numbered as the rows are.
        csv.writer(text, delimiter="\t").writerows(map(_cell, row) for row in sheet.to_python())
    content = text.getvalue().encode()
    parse, start, _ = delimited.reader(content, options, "\t")
    yield Block(file.name, partial(parse, content[start:], 1 + count_lines(content[:start])), len(content))


def _cell(value: object) -> object:
    """A workbook holds every number as a float."""
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
