"""Zeek's tab-separated logs."""

import re
from collections.abc import Collection
from typing import Any

from pyarrow.types import is_temporal

from ironsieve.errors import InputError
from ironsieve.io.arrow import blanked, is_among, is_text, matches
from ironsieve.io.chunk import NUMBER, Chunk, ReadOptions, TextReader
from ironsieve.io.cleaning import unique_names
from ironsieve.io.formats.csv_lines import count_lines, whole_lines
from ironsieve.io.formats.delimited import parse
from ironsieve.io.formats.dialect import Dialect

_DIRECTIVE = re.compile(
    rb"#(?<![^\r\n]#)(separator|set_separator|empty_field|unset_field|path|open|close|fields|types)\b.?([^\r\n]*)"
)
_NUMERIC_TYPES = ("count", "counter", "int", "double", "time", "interval", "port")


def reader(head: bytes, options: ReadOptions) -> TextReader:
    # Only the lines above the first row count, so that a later row cannot pass for a part of the header.
    top = re.split(rb"[\r\n][^#\r\n]", head, maxsplit=1)[0]
    header = {line[1]: line[2] for line in reversed(list(_DIRECTIVE.finditer(top)))}
    if b"fields" not in header:
        raise EOFError("This Zeek log has no #fields line.")
    separator = re.sub(
        rb"\\x([0-7][0-9a-f])", lambda code: bytes([int(code[1], 16)]), header[b"separator"].strip()
    )
    if len(separator) != 1:
        raise InputError("Line 1: the separator must be one character.")
    appended = header[b"fields"].count(b"   ")  # IoT-23 appends its labels after three spaces.
    fields, types = (
        header.get(key, b"").replace(b"   ", separator).decode().split(separator.decode())
        for key in (b"fields", b"types")
    )
    names = unique_names(fields, len(fields))
    unset = header.get(b"unset_field", b"-").decode().strip()
    declared = dict(zip(names, types, strict=True)) if len(types) == len(names) else {}
    texts = frozenset(name for name, kind in declared.items() if kind.strip() not in _NUMERIC_TYPES)
    missing = ["", unset, *options.missing]
    dialect = Dialect(separator.decode(), names, missing, texts, quoted=False)

    def read(text: bytes, first_line: int, as_text: Collection[str]) -> Chunk:
        for line in _DIRECTIVE.finditer(text):
            if line[1] == b"fields" and line[2] != header[b"fields"]:
                number = first_line + count_lines(text[: line.start()])
                raise InputError(f"Line {number:,} starts a log with other fields.")
        text = _DIRECTIVE.sub(b"", text)
        if appended:
            text = b"\n".join(separator.join(line.rsplit(b"   ", appended)) for line in text.splitlines())
        chunk = parse(dialect, text, first_line, as_text)
        # Arrow may have taken a whole block of something else for dates.
        if dated := [name for name, own in zip(names, chunk.columns, strict=False) if is_temporal(own.type)]:
            chunk = parse(dialect, text, first_line, {*as_text, *dated})

        def as_declared(name: str, column: Any) -> Any:
            if not is_text(column):
                return column
            if name in declared and name not in texts:
                is_odd = ~matches(column, rf"\s*{NUMBER}\s*")
                chunk.skipped[f"non-numeric {name!r} value"] = int(
                    (is_odd & ~is_among(column, missing)).sum()
                )
                return blanked(column, is_odd)
            # An unset label is a class of its own: IoT-23's detailed label for harmless rows.
            column = column if "label" in name.lower() else blanked(column, is_among(column, [unset]))
            return column.dictionary_encode() if name in texts else column

        chunk.columns = list(map(as_declared, names, chunk.columns))
        return chunk

    return TextReader(read, whole_rows=whole_lines)
