"""The file formats, which are told apart by what a file holds rather than by its name.

A new format is a module here and a line below. A binary format's module has `blocks(file, options)`, which
yields `Block`s. A text format's has `reader(head, options)`, which returns a `TextReader`, or raises EOFError
if the head is too short.
"""

import re
from collections.abc import Iterable
from importlib import import_module
from typing import Any, NamedTuple


class Format(NamedTuple):
    name: str
    start: bytes
    """A pattern for the first bytes of such a file."""
    knows_size: bool = False
    """Whether its module has `text_bytes(file)`, because the size of the file says too little."""

    @property
    def module(self) -> Any:
        return import_module(f"{__name__}.{self.name}")


BINARY_FORMATS = (
    Format("parquet", rb"PAR1", knows_size=True),
    Format("matlab", rb"MATLAB "),
    Format("workbook", rb"PK\x03\x04|\xd0\xcf\x11\xe0"),
)
TEXT_FORMATS = (
    Format("arff", rb"(?i)(?:\s*%[^\r\n]*[\r\n])*\s*@relation\b"),
    Format("zeek", rb"#separator "),
    Format("json_records", rb'(?:\s*(?://|#|```)[^\r\n]*+)*+\s*(?:\[\s*)?\{\s*"'),
    Format(
        "libsvm",
        rb"(?:\s*(?:#[^\r\n]*|[-+]?[\d.]+[ \t]*)[\r\n]){0,100}?\s*"
        rb"(?:(?:[-+]?\d[\d.,e+-]*(?:[ \t]+qid:\d+)?[ \t]+)?(?:\d+:[-+\w.]+[ \t]*)++|\d+(?: +\d+)++ *)"
        rb"(?:[#\r\n]|\Z)",
    ),
    Format("delimited", rb""),
)


def format_of(head: bytes, formats: Iterable[Format]) -> Format | None:
    """Find the first of these formats that a file with this start has."""
    return next((each for each in formats if re.match(each.start, head)), None)
