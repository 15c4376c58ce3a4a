"""CSV, TSV and their relatives."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ironsieve.counting.compiled import kernel
from ironsieve.io.arrow import from_spans, matches
from ironsieve.io.chunk import Chunk, ReadOptions, TextReader
from ironsieve.io.cleaning import rounded_columns
from ironsieve.io.formats.csv_lines import count_lines, find_rows, whole_lines
from ironsieve.io.formats.dialect import Dialect, find_dialect, squeezed
from ironsieve.io.formats.odd_rows import NFDUMP_SUMMARY, are_all_data, only_data
from ironsieve.io.limits import MOST_LINE_BYTES, MOST_TEXT_COLUMNS, check_width


def reader(head: bytes, options: ReadOptions) -> TextReader:
    dialect = find_dialect(head, options)
    return TextReader(partial(parse, dialect), dialect.start, partial(whole_rows, dialect))


def whole_rows(dialect: Dialect, text: bytes) -> int:
    """Find how many bytes at the start are whole rows, which may have line breaks between quotes."""
    end = int(find_rows(text, dialect.delimiter, True)[0][-1]) if b'"' in text else whole_lines(text)
    # The three lines of nfdump's summary are only recognised together.
    summaries = NFDUMP_SUMMARY.finditer(text, max(0, end - 200), end)
    return next((summary.start() for summary in summaries if summary.end() == end), end)


def parse(dialect: Dialect, text: bytes, first_line: int, as_text: Collection[str]) -> Chunk:
    """Parse whole rows, without those that are no data. Numbers stay text if they would be written back otherwise."""
    names = dialect.names
    check_width(len(names), MOST_TEXT_COLUMNS)
    if dialect.escapes_quotes:
        text = re.sub(rb'\\"(?=[^%b\r\n])' % dialect.delimiter.encode(), b'""', text)
    text = squeezed(text, dialect.delimiter) if dialect.is_aligned else text
    texts, skipped, columns = {*dialect.texts, *as_text}.intersection(names), Counter[str](), None
    step = min(MOST_LINE_BYTES, max(2**20, 2**11 * len(names)))
    with suppress(pa.ArrowInvalid):
        columns = _read(dialect, text, step, texts)
    if not (columns and are_all_data(columns, text, dialect)):
        text = only_data(text + b"\n" * (not text.endswith(b"\r")), first_line, dialect, skipped)
        columns = _read(dialect, text, step := len(text), texts)  # A row may be longer than the usual step.
    is_padded = _has_padded_number(text, dialect)
    padded = [place for place, column in enumerate(columns) if is_padded and column.type == pa.int64()]
    if doubtful := {names[place]: place for place in (*padded, *rounded_columns(columns))}:
        again = _read(dialect, text, step, doubtful, include_columns=list(doubtful))
        columns = list(map(dict(zip(doubtful, again, strict=True)).get, names, columns))

    def line_of(row: int) -> int:
        edges, _ = find_rows(text, dialect.delimiter, dialect.quoted)
        return first_line + count_lines(text[: edges[row]])

    return replace(
        dialect.about, columns=columns, names=names, skipped=skipped, line_of=line_of, from_text=True
    )


def _read(
    dialect: Dialect, text: bytes, step: int, as_text: Collection[str], **converting: object
) -> pa.Table:
    is_quoted = dialect.quoted and b'"' in text
    parsing = pa.csv.ParseOptions(
        delimiter=dialect.delimiter, quote_char=is_quoted and '"', newlines_in_values=is_quoted
    )
    conversion = pa.csv.ConvertOptions(
        column_types=dict.fromkeys(as_text, pa.string()),
        null_values=dialect.missing,
        true_values=[],
        false_values=[],
        decimal_point="," if dialect.about.decimal_comma else ".",
        check_utf8=False,
        **converting,
    )
    reading = pa.csv.ReadOptions(column_names=dialect.names, block_size=step, use_threads=False)
    return pa.csv.read_csv(pa.py_buffer(text), reading, parsing, conversion).columns


def _has_padded_number(text: bytes, dialect: Dialect) -> bool:
    """Whether some field is like 007 or 0x1f, which Arrow reads as a plain integer."""
    edge = f"[{dialect.delimiter}\r\n]"
    pattern = rf'(?s)(.*{edge})?[ "]*0(\d+|[xX][[:xdigit:]]+)[ "]*({edge}.*)?'
    # The kernel rules most files out, far faster than the pattern can.
    return _has_leading_zero(np.frombuffer(text, np.uint8), ord(dialect.delimiter)) and bool(
        matches(from_spans(text, [0, len(text)]), pattern)[0]
    )


@kernel
def _has_leading_zero(text: np.ndarray, delimiter: int) -> bool:
    zero, comma, mark = np.uint8(ord("0")), np.uint8(ord(",")), np.uint8(delimiter)
    found = text[0] == zero
    before, own, after = text[:-2], text[1:-1], text[2:]
    for place in range(len(own)):
        starts = (before[place] <= comma) | (before[place] == mark)
        found |= starts & (own[place] == zero) & (after[place] >= zero) & (after[place] != mark)
    return found
