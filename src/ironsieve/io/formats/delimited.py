"""CSV, TSV and their relatives."""

import re
from collections import Counter
from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ironsieve.counting.compiled import kernel
from ironsieve.io.arrow import matches
from ironsieve.io.chunk import Chunk, ReadOptions, TextReader
from ironsieve.io.cleaning import rounded_columns
from ironsieve.io.formats.csv_lines import (
    check_quotes,
    line_of_row,
    whole_rows,
    without_fillers,
    without_misfits,
)
from ironsieve.io.formats.dialect import Dialect, find_dialect, squeezed
from ironsieve.io.formats.footers import suspect_rows
from ironsieve.io.limits import MOST_LINE_BYTES, MOST_TEXT_COLUMNS, check_width


def reader(head: bytes, options: ReadOptions, delimiter: str | None = None) -> TextReader:
    dialect = find_dialect(head, options, delimiter)
    return TextReader(partial(parse, dialect), dialect.start, partial(whole_rows, dialect))


def parse(dialect: Dialect, text: bytes, first_line: int, as_text: Collection[str]) -> Chunk:
    """Parse whole rows, without those that are no data. Numbers stay text if they would be written back otherwise."""
    names, skipped = dialect.names, Counter[str]()
    check_width(len(names), MOST_TEXT_COLUMNS)
    if dialect.escapes_quotes:
        text = re.sub(rb'\\"(?=[^%b\r\n])' % dialect.delimiter.encode(), b'""', text)
    text = squeezed(text, dialect.delimiter) if dialect.is_aligned else text
    texts = {*dialect.texts, *as_text}.intersection(names)
    step = min(MOST_LINE_BYTES, max(2**22, 2**11 * len(names)))
    try:
        columns = _read(dialect, text, step, texts)
        check_quotes(text, first_line, dialect, len(columns[0]))
    except pa.ArrowInvalid:
        check_quotes(text, first_line, dialect, 0)
        text = without_misfits(text, first_line, dialect, skipped) + b"\n"  # Arrow refuses an empty text.
        step = MOST_LINE_BYTES  # The rows are sound now, but one may be longer than a step.
        columns = _read(dialect, text, step, texts)
    if (suspects := suspect_rows(columns, dialect)).any():
        kept = without_fillers(suspects, text, first_line, dialect, skipped)
        if len(kept) < len(text):
            columns = _read(dialect, text := kept + b"\n", step, texts)
    is_padded = _has_padded_number(text, dialect)
    padded = [place for place, column in enumerate(columns) if column.type == pa.int64()] if is_padded else []
    doubtful = {names[place]: place for place in (*padded, *rounded_columns(columns))}
    again = _read(dialect, text, step, doubtful, include_columns=list(doubtful)) if doubtful else []
    for position, column in zip(doubtful.values(), again, strict=True):
        columns[position] = column
    return Chunk(
        columns,
        names,
        notes=list(dialect.notes),
        skipped=skipped,
        line_of=partial(line_of_row, text, first_line, dialect),
        from_text=True,
        decimal_comma=dialect.decimal_comma,
        index=names[:1] if dialect.has_index else (),
        unnamed=dialect.unnamed,
        guessed_from_rows=dialect.is_short,
    )


def _read(dialect: Dialect, text: bytes, step: int, as_text: Collection[str], **converting: Any) -> Any:
    is_quoted = dialect.quoted and b'"' in text
    parsing = pa.csv.ParseOptions(
        delimiter=dialect.delimiter, quote_char=is_quoted and '"', newlines_in_values=is_quoted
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
    reading = pa.csv.ReadOptions(column_names=dialect.names, block_size=step, use_threads=False)
    return pa.csv.read_csv(pa.py_buffer(text), reading, parsing, conversion).columns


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
    found = text[0] == zero
    before, own, after = text[:-2], text[1:-1], text[2:]
    for place in range(len(own)):
        starts = (before[place] <= comma) | (before[place] == mark)
        found |= starts & (own[place] == zero) & (after[place] >= zero) & (after[place] != mark)
    return found
