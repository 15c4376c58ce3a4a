"""CSV, TSV and their relatives."""

import codecs
import re
from typing import Any

import pyarrow as pa
import pyarrow.csv

from ironsieve.errors import InputError
from ironsieve.tables.dialect import MISSING, Dialect, find_dialect
from ironsieve.tables.sheet import ReadOptions, Sheet

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # By preference: almost any bytes are valid in the last.


def as_utf8(raw: bytes, encoding: str | None) -> bytes:
    if encoding:
        try:
            raw = raw.decode(encoding).encode()
        except (LookupError, UnicodeError) as error:
            raise InputError(f"Cannot read it as {encoding}: {error}") from error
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


def read_delimited(raw: bytes, options: ReadOptions) -> Sheet:
    text = as_utf8(raw, options.encoding)
    dialect = find_dialect(text, options.header, options.label)
    notes = [f"Skipped {dialect.skipped_lines} line(s) above the header."] if dialect.skipped_lines else []
    first_line = len(text[: dialect.start].splitlines()) + 1
    columns = parse(text, dialect, options).columns
    return Sheet(
        columns, dialect.names, notes, first_line, untyped=True, decimal_comma=dialect.delimiter != ","
    )


def parse(text: bytes, dialect: Dialect, options: ReadOptions) -> Any:
    ragged = []

    def on_ragged(row: Any) -> str:
        if row.text.replace(dialect.delimiter, "").strip(" \t\x1a"):
            ragged.append(row)
            return "error"
        return "skip"

    if not re.compile(rb"\S").search(text, dialect.start):
        raise InputError("The file has a header but no rows.")
    try:
        return pa.csv.read_csv(
            pa.py_buffer(text)[dialect.start :],
            pa.csv.ReadOptions(
                column_names=[str(index) for index in range(dialect.width)],
                block_size=min(2**30, max(2**22, 256 * dialect.longest_line)),
            ),
            pa.csv.ParseOptions(
                delimiter=dialect.delimiter, newlines_in_values=b'"' in text, invalid_row_handler=on_ragged
            ),
            pa.csv.ConvertOptions(null_values=[*MISSING, *options.missing], true_values=[], false_values=[]),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"Cannot be read as a table: {error}") from error
        row = min(ragged, key=lambda row: _line_of(row.text, text))
        raise InputError(
            f"Line {_line_of(row.text, text):,} has {row.actual_columns} fields, but the table has "
            f"{row.expected_columns}: {row.text[:60]!r}"
        ) from error


def _line_of(row: str, text: bytes) -> int:
    found = re.search(rb"(?<![^\r\n])" + re.escape(row.encode()) + rb"(?![^\r\n])", text)
    return len(text[: found.start() if found else 0].splitlines()) + 1
