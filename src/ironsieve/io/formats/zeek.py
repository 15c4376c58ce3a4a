"""Zeek's tab-separated logs. Their values are read as Zeek's JSON logs give them."""

import re
from collections.abc import Collection

import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.io.arrow import (
    ArrowColumn,
    blanked,
    from_codes,
    from_numbers,
    from_texts,
    is_among,
    is_text,
    matches,
    to_codes,
)
from ironsieve.io.chunk import NUMBER, Chunk, ReadOptions, TextReader
from ironsieve.io.cleaning import bracketed, unique_names
from ironsieve.io.formats.csv_lines import count_lines, whole_lines
from ironsieve.io.formats.delimited import parse
from ironsieve.io.formats.dialect import Dialect

_DIRECTIVE = re.compile(
    rb"#(?<![^\r\n]#)(separator|set_separator|empty_field|unset_field|path|open|close|fields|types)\b.?([^\r\n]*)"
)
_NUMERIC_TYPES = ("count", "counter", "int", "double", "time", "interval", "port")
# Zeek's JSON logs leave the rarer control codes as \xNN too.
_ESCAPE = re.compile(rb"\\(?:\\|x(0[89acd]|(?!7f)[2-9a-f][0-9a-f]))")


def reader(head: bytes, options: ReadOptions) -> TextReader:
    # Only the lines above the first row count, so that a later row cannot pass for a part of the header.
    top = re.split(rb"[\r\n][^#\r\n]", head, maxsplit=1)[0]
    header = {line[1].decode(): line[2].decode() for line in reversed(list(_DIRECTIVE.finditer(top)))}
    if "fields" not in header:
        raise EOFError("This Zeek log has no #fields line.")
    separator = _unescaped(header["separator"].strip())
    if len(separator.encode()) != 1:
        raise InputError("Line 1: the separator must be one character.")
    appended = header["fields"].count("   ")  # IoT-23 appends its labels after three spaces.
    fields, types = (
        header.get(key, "").replace("   ", separator).split(separator) for key in ("fields", "types")
    )
    names = unique_names(fields, len(fields))
    unset, empty = header.get("unset_field", "-").strip(), header.get("empty_field", "(empty)").strip()
    declared = dict(zip(names, map(str.strip, types), strict=True)) if len(types) == len(names) else {}
    texts = frozenset(name for name, kind in declared.items() if kind not in _NUMERIC_TYPES)
    missing = ["", unset, *options.missing]
    dialect = Dialect(separator, names, missing, texts, quoted=False, keeps_rows=options.keeps_rows)

    def read(text: bytes, first_line: int, as_text: Collection[str]) -> Chunk:
        for line in _DIRECTIVE.finditer(text):
            if line[1] == b"fields" and line[2].decode() != header["fields"]:
                number = first_line + count_lines(text[: line.start()])
                raise InputError(f"Line {number:,} starts a log with other fields.")
        text = _DIRECTIVE.sub(b"", text)
        if appended:
            text = b"\n".join(
                separator.encode().join(line.rsplit(b"   ", appended)) for line in text.splitlines()
            )
        chunk = parse(dialect, text, first_line, as_text)
        # Arrow may have taken a whole block of something else for dates.
        if dated := [
            name for name, own in zip(names, chunk.columns, strict=True) if pa.types.is_temporal(own.type)
        ]:
            chunk = parse(dialect, text, first_line, {*as_text, *dated})

        def as_declared(name: str, column: ArrowColumn) -> ArrowColumn:
            if not is_text(column):
                return column
            if (kind := declared.get(name, "")) in ("bool", *_NUMERIC_TYPES):
                is_odd = ~matches(column, r"\s*[TF]\s*" if kind == "bool" else rf"\s*{NUMBER}\s*")
                odd = int((is_odd & ~is_among(column, missing)).sum())
                chunk.skipped[f"non-{'boolean' if kind == 'bool' else 'numeric'} {name!r} value"] = odd
                return (
                    from_numbers(matches(column, r"\s*T\s*"), is_odd)
                    if kind == "bool"
                    else blanked(column, is_odd)
                )
            # An unset label is a class of its own: IoT-23's detailed label for harmless rows.
            column = _as_names(column, [empty] if "label" in name.lower() else [empty, unset], "[" in kind)
            return column.dictionary_encode() if kind else column

        chunk.columns = list(map(as_declared, names, chunk.columns))
        return chunk

    return TextReader(read, whole_rows=whole_lines)


def _as_names(column: ArrowColumn, gaps: list[str], is_list: bool) -> pa.Array:
    codes, texts = to_codes(column)
    texts = blanked(texts, is_among(texts, gaps))
    if matches(texts, r".*\\.*").any():
        texts = from_texts([text and _unescaped(text) for text in texts.to_pylist()])
    return from_codes(codes, bracketed(texts) if is_list else texts)


def _unescaped(text: str) -> str:
    raw = _ESCAPE.sub(lambda found: bytes.fromhex(found[1].decode()) if found[1] else b"\\", text.encode())
    return raw.decode(errors="backslashreplace")
