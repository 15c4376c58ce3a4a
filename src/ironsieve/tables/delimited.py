"""CSV, TSV and their relatives."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ironsieve.errors import InputError
from ironsieve.io.arrow import to_numbers
from ironsieve.io.limits import MOST_LINE_BYTES, MOST_TEXT_COLUMNS, check_width
from ironsieve.tables.dialect import MISSING, Dialect, find_dialect
from ironsieve.tables.records import check_quotes, check_records, is_blank, line_of_row, whole_records
from ironsieve.tables.sheet import ReadOptions, Sheet

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # By preference: almost any bytes are valid in the last.
_SCAN_BYTES = 2**17
_TYPED_BYTES = 2**26


class NoRows(InputError):
    """Bad in a file, but not in a piece of one."""


@contextmanager
def decoding(encoding: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, UnicodeError) as error:
        raise InputError(f"Cannot read it as {encoding}: {error}") from error


def as_utf8(raw: bytes, encoding: str | None) -> bytes:
    if encoding:
        with decoding(encoding):
            raw = raw.decode(encoding).encode()
    elif not raw.isascii():
        from charset_normalizer import from_bytes

        # Tables do not look like prose, so neither its "mess" nor its language may judge an encoding.
        matches = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
        match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
        if match is None:
            raise InputError(
                "This is not UTF-8, UTF-16 or Windows-1252 text. Name its encoding with --encoding."
            )
        raw = match.output()
    return raw.removeprefix(codecs.BOM_UTF8)


def read_delimited(text: bytes, options: ReadOptions, delimiter: str | None = None) -> Sheet:
    dialect = options.dialect or find_dialect(text, options.header, options.label, delimiter)
    sheet = parse(text, dialect, options.missing, options.texts)
    floats = {index for index, column in enumerate(sheet.columns) if column.type == pa.float64()}
    if dialect.decimal_comma and floats:
        # Beside 2,5 a point marks thousands, but Arrow has read 1.234 as a fraction.
        sheet = parse(text, dialect, options.missing, options.texts | floats)
    sheet.decimal_comma, sheet.dialect, sheet.preamble = dialect.decimal_comma, dialect, b""
    if dialect.skipped_lines:
        sheet.notes.append(f"Skipped {dialect.skipped_lines} line(s) above the header.")
    return sheet


def parse(text: bytes, dialect: Dialect, missing: Iterable[str], texts: Iterable[int] = ()) -> Sheet:
    """The columns in `texts` stay text, as do those whose numbers would not be written back the same."""
    check_width(dialect.width, MOST_TEXT_COLUMNS)
    if not re.compile(rb"\S").search(text, dialect.start):
        raise NoRows("The file has a header but no rows.")
    check_quotes(text, dialect)
    table = _parse(text, dialect, texts, null_values=[*MISSING, *missing])
    columns = table.columns
    padded = _has_padded_number(text, dialect)
    doubtful = [
        index
        for index, column in enumerate(columns)
        if (padded and column.type == pa.int64()) or (column.type == pa.float64() and _may_be_rounded(column))
    ]
    if doubtful:
        again = _parse(text, dialect, doubtful, include_columns=list(map(str, doubtful)))
        for index, column in zip(doubtful, again.columns, strict=True):
            columns[index] = column
    return Sheet(columns, dialect.names, line_of=partial(line_of_row, text, dialect), untyped=True)


def _parse(text: bytes, dialect: Dialect, texts: Iterable[int], **converting: Any) -> Any:
    def on_ragged(row: Any) -> str:
        return "skip" if is_blank(row.text.encode(), dialect) else "error"

    parsing = pa.csv.ParseOptions(
        delimiter=dialect.delimiter,
        quote_char=dialect.quoted and '"',
        newlines_in_values=dialect.quoted and b'"' in text,
        invalid_row_handler=on_ragged,
    )
    names, types = list(map(str, range(dialect.width))), dict.fromkeys(map(str, texts), pa.string())
    block = min(MOST_LINE_BYTES, max(2**22, 2**11 * dialect.width))

    def in_blocks(size: int, types: dict[str, Any], end: int = len(text)) -> Any:
        reading = pa.csv.ReadOptions(column_names=names, block_size=size)
        conversion = pa.csv.ConvertOptions(column_types=types, true_values=[], false_values=[], **converting)
        return pa.csv.read_csv(pa.py_buffer(text)[dialect.start : end], reading, parsing, conversion)

    if len(text) > _TYPED_BYTES:
        # While it may have to change a type, Arrow keeps five times the text. Mostly the start shows the types.
        with suppress(pa.ArrowInvalid):
            start = in_blocks(
                block, types, whole_records(text[: dialect.start + _TYPED_BYTES // 16], dialect)
            )
            return in_blocks(block, dict(zip(start.column_names, start.schema.types, strict=True)))
    try:
        return in_blocks(block, types)
    except pa.ArrowInvalid:
        check_records(text, dialect)
        return in_blocks(MOST_LINE_BYTES, types)  # The rows are sound, so one was longer than a block.


def _has_padded_number(text: bytes, dialect: Dialect) -> bool:
    """Whether some field is like 007 or 0x1f, which Arrow reads as a plain integer."""
    octets, delimiter = np.frombuffer(text, np.uint8), ord(dialect.delimiter)
    for start in range(max(0, dialect.start - 1), len(text), _SCAN_BYTES):
        block = octets[start : start + _SCAN_BYTES + 2]
        before, after = block[:-2], block[2:]
        zero_first = (block[1:-1] == ord("0")) & ((before <= ord(",")) | (before == delimiter))
        if (zero_first & (after >= ord("0")) & (after != delimiter)).any():
            break
    else:  # That rules most files out, far faster than the pattern can.
        return text[dialect.start : dialect.start + 2].isalnum() and text[dialect.start] == ord("0")
    edge = f"[{dialect.delimiter}\r\n]"
    offsets = pa.py_buffer(np.array([dialect.start, len(text)], np.int64))
    body = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(text)])
    pattern = rf'(^|{edge})[ "]*0(\d+|[xX][[:xdigit:]]+)[ "]*({edge}|$)'
    return pc.match_substring_regex(body, pattern)[0].as_py()


def _may_be_rounded(column: Any) -> bool:
    """Arrow reads integers past 64 bits as floats."""
    sizes = (np.abs(to_numbers(chunk)[0]) for chunk in column.chunks)
    return any(((size >= 2.0**63) & (size < np.inf)).any() for size in sizes)
