"""The file formats, which are told apart by what a file holds rather than by its name.

A new format is a module here and a line below. A binary format's module has `blocks(file, options)`, which
yields `Block`s, and may have `text_bytes(file)` if the size of the file says too little. A text format's has
`reader(head, options)`, which returns a `TextReader`, or raises EOFError if the head is too short.
"""

import re
from collections.abc import Mapping
from importlib import import_module
from typing import Any

BINARY_FORMATS = {
    "parquet": rb"PAR1",
    "ipc": rb"ARROW1\0\0|\xff\xff\xff\xff",
    "matlab": rb"MATLAB ",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
}
"""Each module, and a pattern for the first bytes of its files."""
TEXT_FORMATS = {
    "arff": rb"(?i)(?:\s*%[^\r\n]*[\r\n])*\s*@relation\b",
    "zeek": rb"#separator ",
    "json_records": rb'(?:\s*(?://|#|```)[^\r\n]*+)*+\s*(?:\[\s*)?\{\s*"',
    "libsvm": (
        rb"(?:\s*(?:#[^\r\n]*|[-+]?[\d.]+[ \t]*)[\r\n]){0,100}?\s*"
        rb"(?:(?:[-+]?\d[\d.,e+-]*(?:[ \t]+qid:\d+)?[ \t]+)?(?:\d+:[-+\w.]+[ \t]*)++|\d+(?: +\d+)++ *)"
        rb"(?:[#\r\n]|\Z)"
    ),
    "delimited": rb"",
}


def format_of(head: bytes, formats: Mapping[str, bytes]) -> Any:
    """Import the module of the first of these formats that a file with this start has. None if there is none."""
    found = next((name for name, start in formats.items() if re.match(start, head)), None)
    return found and import_module(f"{__name__}.{found}")
