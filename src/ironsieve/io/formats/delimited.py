"""CSV, TSV and their relatives."""

import re
from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ironsieve.counting.compiled import kernel
from ironsieve.io.arrow import matches, to_numbers
from ironsieve.io.chunk import Chunk, ReadOptions, TextReader
from ironsieve.io.cleaning import drop_filler_rows
from ironsieve.io.formats.csv_lines import check_quotes, check_rows, is_blank, line_of_row, whole_rows
from ironsieve.io.formats.dialect import Dialect, find_dialect
from ironsieve.io.limits import MOST_LINE_BYTES, MOST_TEXT_COLUMNS, check_width


def reader(head: bytes, options: ReadOptions, delimiter: str | None = None) -> TextReader:
    dialect = find_dialect(head, options, delimiter)
    return TextReader(partial(parse, dialect), dialect.start, partial(whole_rows, dialect))


def parse(dialect: Dialect, text: bytes, first_line: int, as_text: Collection[str]) -> Chunk:
    """Parse whole rows. A column also stays text if its numbers would not be written back the same."""
    names = dialect.names
    check_width(len(names), MOST_TEXT_COLUMNS)
    if not re.search(rb"\S", text):
        return Chunk([], names)
    check_quotes(text, first_line, dialect)
    read = partial(_read, dialect, text, first_line)
    columns = read({*dialect.texts, *as_text}.intersection(names)).columns
    padded = _has_padded_number(text, dialect)
    doubtful = {
        name: position
        for position, (name, column) in enumerate(zip(names, columns, strict=True))
        if (padded and column.type == pa.int64()) or (column.type == pa.float64() and _may_be_rounded(column))
    }
    again = read(doubtful, include_columns=list(doubtful)).columns if doubtful else []
    for position, column in zip(doubtful.values(), again, strict=True):
        columns[position] = column
    chunk = Chunk(
        columns,
        names,
        notes=[f"Skipped {dialect.skipped_lines} line(s) above the header."] * bool(dialect.skipped_lines),
        line_of=partial(line_of_row, text, first_line, dialect),
        from_text=True,
        decimal_comma=dialect.decimal_comma,
        index=names[:1] if dialect.has_index else (),
        guessed_from_rows=dialect.is_short,
    )
    drop_filler_rows(chunk, dialect.header)
    return chunk


def _read(dialect: Dialect, text: bytes, first_line: int, as_text: Collection[str], **converting: Any) -> Any:
    parsing = pa.csv.ParseOptions(
        delimiter=dialect.delimiter,
        quote_char=dialect.quoted and b'"' in text and '"',
        newlines_in_values=dialect.quoted and b'"' in text,
        invalid_row_handler=lambda row: "skip" if is_blank(row.text.encode(), dialect) else "error",
    )
    conversion = pa.csv.ConvertOptions(
        column_types=dict.fromkeys(as_text, pa.string()),
        null_values=dialect.missing,
        true_values=[],
        false_values=[],
        decimal_point="," if dialect.decimal_comma else ".",
        check_utf8=False,
        **converting,
    )

    def in_steps(size: int) -> Any:
        reading = pa.csv.ReadOptions(column_names=dialect.names, block_size=size, use_threads=False)
        return pa.csv.read_csv(pa.py_buffer(text), reading, parsing, conversion)

    try:
        return in_steps(min(MOST_LINE_BYTES, max(2**20, 2**11 * len(dialect.names))))
    except pa.ArrowInvalid:
        check_rows(text, first_line, dialect)
        return in_steps(MOST_LINE_BYTES)  # The rows are sound, so one was longer than a step.


def _has_padded_number(text: bytes, dialect: Dialect) -> bool:
    """Whether some field is like 007 or 0x1f, which Arrow reads as a plain integer."""
    if not _has_leading_zero(np.frombuffer(text, np.uint8), ord(dialect.delimiter)):
        return False  # That rules most files out, far faster than the pattern can.
    edge = f"[{dialect.delimiter}\r\n]"
    offsets = pa.py_buffer(np.array([0, len(text)], np.int64))
    body = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(text)])
    return bool(matches(body, rf'(?s)(.*{edge})?[ "]*0(\d+|[xX][[:xdigit:]]+)[ "]*({edge}.*)?')[0])


@kernel
def _has_leading_zero(text: np.ndarray, delimiter: int) -> bool:
    zero, comma, mark = np.uint8(ord("0")), np.uint8(ord(",")), np.uint8(delimiter)
    found = np.uint8(text[0] == zero)
    before, own, after = text[:-2], text[1:-1], text[2:]
    for place in range(len(own)):
        starts = (before[place] <= comma) | (before[place] == mark)
        found |= np.uint8(starts & (own[place] == zero) & (after[place] >= zero) & (after[place] != mark))
    return found != 0


def _may_be_rounded(column: Any) -> bool:
    """Whether a float is so large that it may have been a whole number with more digits."""
    sizes = (np.abs(to_numbers(chunk)[0]) for chunk in column.chunks)
    return any(((size >= 2.0**53) & (size < np.inf)).any() for size in sizes)
