"""Find where the rows of delimited text end, and the line that an error is about.

Arrow counts rows, which blank lines and quoted line breaks shift.
"""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from ironsieve.errors import InputError
from ironsieve.io.formats.dialect import Dialect
from ironsieve.io.limits import MOST_LINE_BYTES, line_too_long

_QUOTED = rb'"[^"]*(?:""[^"]*)*(?:"|\Z)'


def count_lines(text: bytes) -> int:
    """Count the line ends."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(_line_end(text))))


def whole_lines(text: bytes) -> int:
    """Find how many bytes at the start are whole lines."""
    return text.rfind(_line_end(text)) + 1


def whole_rows(dialect: Dialect, text: bytes) -> int:
    """Find how many bytes at the start are whole rows, which may have line breaks between quotes."""
    end = whole_lines(text)
    if b'"' in text and text.count(b'"', 0, end) % 2:
        for field in _quoted_fields(dialect).finditer(text):
            if field.start() < end <= field.end():
                return whole_rows(dialect, text[: field.start()])
    return end


def is_blank(record: bytes, dialect: Dialect) -> bool:
    return not record.strip(b" \t\x1a" + dialect.delimiter.encode())


def line_of_row(text: bytes, first_line: int, dialect: Dialect, row: int) -> int:
    record, _ = next(islice(_records(text, dialect), row, None))
    return first_line + count_lines(text[: record.start()])


def check_rows(text: bytes, first_line: int, dialect: Dialect) -> None:
    """Refuse the first row that is too long, or has too few or too many fields."""
    for record, fields in _records(text, dialect):
        if len(record[0]) >= MOST_LINE_BYTES or fields != len(dialect.names):
            line = first_line + count_lines(text[: record.start()])
            if len(record[0]) >= MOST_LINE_BYTES:
                raise line_too_long(line)
            raise InputError(
                f"Line {line:,} has {fields} fields, but the table has {len(dialect.names)}: "
                f"{record[0].decode()[:60]!r}"
            )


def check_quotes(text: bytes, first_line: int, dialect: Dialect) -> None:
    """Refuse a quote that is not closed, since Arrow would take all later rows for one value."""
    if dialect.quoted and b'"' in text and text.count(b'"') % 2:
        for field in _quoted_fields(dialect).finditer(text):
            runs_on = b"\n" in field[0] and text[field.end() : field.end() + 1].isalnum()
            if field[0].count(b'"') % 2 or runs_on:
                line = first_line + count_lines(text[: field.start()])
                raise InputError(f"Line {line:,} opens a quote that is not closed.")


def _line_end(text: bytes) -> bytes:
    return b"\n" if b"\n" in text else b"\r"


def _quoted_fields(dialect: Dialect) -> re.Pattern[bytes]:
    return re.compile(rb"(?<![^%b\r\n])%b" % (dialect.delimiter.encode(), _QUOTED))


def _records(text: bytes, dialect: Dialect) -> Iterator[tuple[re.Match[bytes], int]]:
    """Yield each row that Arrow does not skip, and its number of fields."""
    quoted = _quoted_fields(dialect)
    pattern = rb'(?:[^"\r\n]+|%b|")+' % quoted.pattern if dialect.quoted else rb"[^\r\n]+"
    for record in re.compile(pattern).finditer(text):
        bare = quoted.sub(b"", record[0]) if dialect.quoted and b'"' in record[0] else record[0]
        fields = bare.count(dialect.delimiter.encode()) + 1
        if fields == len(dialect.names) or not is_blank(record[0], dialect):
            yield record, fields
