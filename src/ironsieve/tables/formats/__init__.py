"""One reader for each format, chosen by what a file holds rather than by its name."""

import re
from importlib import import_module

import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.tables.delimited import as_utf8, read_delimited
from ironsieve.tables.sheet import ReadOptions, Sheet

_BINARY = {b"PAR1": "parquet", b"MATLAB ": "matlab", b"PK\x03\x04": "workbook"}
_TEXT = {
    rb"(?i)(?:\s*%[^\r\n]*[\r\n])*\s*@relation\b": "arff",
    rb"#separator ": "zeek",
    rb'\s*\{\s*"': "json_lines",
    rb"(?:\s*(?:#[^\r\n]*|[-+]?[\d.]+[ \t]*)[\r\n]){0,100}?\s*[-+]?\d[\d.,e+-]*(?:[ \t]+qid:\d+)?"
    rb"(?:[ \t]+\d+:[-+\w.]+)+[ \t]*(?:[#\r\n]|\Z)": "libsvm",
}


def read_sheet(raw: bytes, options: ReadOptions) -> Sheet:
    name = next((name for magic, name in _BINARY.items() if raw.startswith(magic)), None)
    if name is None:
        raw = as_utf8(raw, options.encoding)
        name = next((name for start, name in _TEXT.items() if re.match(start, raw)), None)
    reader = getattr(import_module(f"{__name__}.{name}"), f"read_{name}") if name else read_delimited
    try:
        return reader(raw, options)
    except pa.ArrowInvalid as error:
        raise InputError(f"Cannot be read as a table: {error}") from error
