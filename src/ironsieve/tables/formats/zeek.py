"""Zeek's tab-separated logs."""

import re

from ironsieve.errors import InputError
from ironsieve.io.arrow import blanked, is_among, is_text
from ironsieve.tables.delimited import parse
from ironsieve.tables.dialect import Dialect
from ironsieve.tables.records import line_at
from ironsieve.tables.sheet import ReadOptions, Sheet

_DIRECTIVE = re.compile(
    rb"#(?<![^\r\n]#)(separator|set_separator|empty_field|unset_field|path|open|close|fields|types)\b.?([^\r\n]*)"
)


def read_zeek(text: bytes, options: ReadOptions) -> Sheet:
    header: dict[bytes, bytes] = {}
    for line in _DIRECTIVE.finditer(text):
        if header.setdefault(line[1], line[2]) != line[2] and line[1] == b"fields":
            raise InputError(f"Line {line_at(text, line.start()):,} starts a log with other fields.")
    if b"fields" not in header:
        raise InputError("This Zeek log has no #fields line.")
    separator = re.sub(
        rb"\\x([0-7][0-9a-f])", lambda code: bytes([int(code[1], 16)]), header[b"separator"].strip()
    )
    if len(separator) != 1:
        raise InputError("Line 1: the separator must be one character.")
    text, fields = _DIRECTIVE.sub(b"", text), header[b"fields"]
    if b"   " in fields:  # IoT-23 appends its labels after three spaces.
        appended = fields.count(b"   ")
        fields = fields.replace(b"   ", separator)
        text = b"\n".join(separator.join(line.rsplit(b"   ", appended)) for line in text.splitlines())
    names = fields.decode().split(separator.decode())
    unset = header.get(b"unset_field", b"-").decode().strip()
    dialect = Dialect(separator.decode(), names, len(names), 0, 0, quoted=False)
    sheet = parse(text, dialect, [unset, *options.missing], options.texts)
    sheet.preamble = b"".join(b"#%b %b\n" % directive for directive in header.items())
    # An unset label is a class of its own: IoT-23's detailed label for harmless rows.
    sheet.columns = [
        blanked(column, is_among(column, [unset]))
        if is_text(column) and "label" not in name.lower()
        else column
        for name, column in zip(names, sheet.columns, strict=True)
    ]
    return sheet
