"""Find the line that an error is about. Arrow counts rows, which blank lines and quoted breaks shift."""

import re
from collections.abc import Iterator
from itertools import islice

from ironsieve.errors import InputError
from ironsieve.io.limits import MOST_LINE_BYTES, line_too_long
from ironsieve.tables.dialect import Dialect

_QUOTED = rb'"[^"]*(?:""[^"]*)*(?:"|\Z)'


def line_at(text: bytes, offset: int) -> int:
    returns = text.count(b"\r", 0, offset) - text.count(b"\r\n", 0, offset) if b"\r" in text else 0
    return text.count(b"\n", 0, offset) + returns + 1


def is_blank(record: bytes, dialect: Dialect) -> bool:
    return not record.strip(b" \t\x1a" + dialect.delimiter.encode())


def line_of_row(text: bytes, dialect: Dialect, row: int) -> int:
    record, _ = next(islice(_records(text, dialect), row, None))
    return line_at(text, record.start())


def check_records(text: bytes, dialect: Dialect) -> None:
    for record, fields in _records(text, dialect):
        if len(record[0]) >= MOST_LINE_BYTES:
            raise line_too_long(line_at(text, record.start()))
        if fields != dialect.width:
            raise InputError(
                f"Line {line_at(text, record.start()):,} has {fields} fields, but the table has "
                f"{dialect.width}: {record[0].decode()[:60]!r}"
            )


def check_quotes(text: bytes, dialect: Dialect) -> None:
    """Arrow takes all the rows after an open quote for one value."""
    if dialect.quoted and b'"' in text and text.count(b'"') % 2:
        for field in _quoted_fields(dialect).finditer(text, dialect.start):
            if field[0].count(b'"') % 2 or (
                b"\n" in field[0] and text[field.end() : field.end() + 1].isalnum()
            ):
                raise InputError(f"Line {line_at(text, field.start()):,} opens a quote that is not closed.")


def whole_records(text: bytes, dialect: Dialect | None) -> int:
    """How many bytes from the start are sure to be whole rows."""
    end = (text.rfind(b"\n") if b"\n" in text else text.rfind(b"\r")) + 1
    if dialect and b'"' in text and text.count(b'"', 0, end) % 2:
        for field in _quoted_fields(dialect).finditer(text):
            if field.start() < end <= field.end():
                return whole_records(text[: field.start()], dialect)
    return end


def _quoted_fields(dialect: Dialect) -> re.Pattern[bytes]:
    return re.compile(rb"(?<![^%b\r\n])%b" % (dialect.delimiter.encode(), _QUOTED))


def _records(text: bytes, dialect: Dialect) -> Iterator[tuple[re.Match[bytes], int]]:
    """Each row that Arrow does not skip, and its number of fields."""
    delimiter, quoted = dialect.delimiter.encode(), _quoted_fields(dialect)
    pattern = rb'(?:[^"\r\n]+|%b|")+' % quoted.pattern if dialect.quoted else rb"[^\r\n]+"
    for record in re.compile(pattern).finditer(text, dialect.start):
        bare = quoted.sub(b"", record[0]) if dialect.quoted and b'"' in record[0] else record[0]
        fields = bare.count(delimiter) + 1
        if fields == dialect.width or not is_blank(record[0], dialect):
            yield record, fields
