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
    if name := binary_format(raw):
        return read_as(name, raw, options)
    text = as_utf8(raw, options.encoding)
    return read_as(text_format(text), text, options)


def binary_format(raw: bytes) -> str | None:
    return next((name for magic, name in _BINARY.items() if raw.startswith(magic)), None)


def text_format(text: bytes) -> str:
    return next((name for start, name in _TEXT.items() if re.match(start, text)), "delimited")


def read_as(name: str, content: bytes, options: ReadOptions) -> Sheet:
    reader = (
        read_delimited
        if name == "delimited"
        else getattr(import_module(f"{__name__}.{name}"), f"read_{name}")
    )
    try:
        return reader(content, options)
    except pa.ArrowInvalid as error:
        raise InputError(f"Cannot be read as a table: {error}") from error
