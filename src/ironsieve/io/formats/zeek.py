"""Zeek's tab-separated logs."""

import re
from collections.abc import Collection

from ironsieve.errors import InputError
from ironsieve.io.arrow import blanked, is_among, is_text
from ironsieve.io.chunk import Chunk, ReadOptions, TextReader
from ironsieve.io.cleaning import unique_names
from ironsieve.io.formats.csv_lines import count_lines, whole_lines
from ironsieve.io.formats.delimited import parse
from ironsieve.io.formats.dialect import Dialect

_DIRECTIVE = re.compile(
    rb"#(?<![^\r\n]#)(separator|set_separator|empty_field|unset_field|path|open|close|fields|types)\b.?([^\r\n]*)"
)


def reader(head: bytes, options: ReadOptions) -> TextReader:
    header = {line[1]: line[2] for line in reversed(list(_DIRECTIVE.finditer(head)))}
    if b"fields" not in header:
        raise EOFError("This Zeek log has no #fields line.")
    separator = re.sub(
        rb"\\x([0-7][0-9a-f])", lambda code: bytes([int(code[1], 16)]), header[b"separator"].strip()
    )
    if len(separator) != 1:
        raise InputError("Line 1: the separator must be one character.")
    appended = header[b"fields"].count(b"   ")  # IoT-23 appends its labels after three spaces.
    fields = header[b"fields"].replace(b"   ", separator).decode().split(separator.decode())
    names = unique_names(fields, len(fields))
    unset = header.get(b"unset_field", b"-").decode().strip()
    dialect = Dialect(separator.decode(), names, ["", unset, *options.missing], quoted=False)

    def read(text: bytes, first_line: int, as_text: Collection[str]) -> Chunk:
        for line in _DIRECTIVE.finditer(text):
            if line[1] == b"fields" and line[2] != header[b"fields"]:
                number = first_line + count_lines(text[: line.start()])
                raise InputError(f"Line {number:,} starts a log with other fields.")
        text = _DIRECTIVE.sub(b"", text)
        if appended:
            text = b"\n".join(separator.join(line.rsplit(b"   ", appended)) for line in text.splitlines())
        chunk = parse(dialect, text, first_line, as_text)
        # An unset label is a class of its own: IoT-23's detailed label for harmless rows.
        chunk.columns = [
            blanked(column, is_among(column, [unset]))
            if is_text(column) and "label" not in name.lower()
            else column
            for name, column in zip(names, chunk.columns, strict=False)
        ]
        return chunk

    return TextReader(read, whole_rows=whole_lines)
