"""Find the rows of a block that may be no data, and take out those that are none. Most blocks have no such row."""

import re
from collections import Counter
from functools import cache, partial
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ironsieve.errors import InputError
from ironsieve.io.arrow import from_spans, is_among, is_text, matches, to_mask, to_numbers
from ironsieve.io.cleaning import clean_texts
from ironsieve.io.formats.csv_lines import count_lines, find_rows, whole_lines
from ironsieve.io.formats.dialect import Dialect
from ironsieve.io.formats.footers import COUNT, FOOTER, STRAY_QUOTE, kind_of_row
from ironsieve.io.formats.headers import is_numeral
from ironsieve.io.limits import MOST_LINE_BYTES, line_too_long

NFDUMP_SUMMARY = re.compile(rb"Summary(?<![^\r\n]Summary)[\r\n]+(?:flows,bytes,.*?[\r\n]+(?:[\d,.]+|\Z)|\Z)")


def are_all_data(columns: list[pa.ChunkedArray], text: bytes, dialect: Dialect) -> bool:
    """Whether the columns that Arrow made of a text show that `only_data` would leave it as it is."""
    if dialect.quoted and b'"' in text:  # A stray quote joins lines, or is still open in the last one.
        lines = text[:-1]
        if text.count(b'"', whole_lines(lines)) % 2 or len(columns[0]) <= count_lines(lines):
            return False
    starts = (
        rf'(?is)[\s"]*((# |{COUNT}|{_heads(dialect)}).*|#|[(\[]\d+)',
        r"(?is)(\d+ )?(row|record|line)s?\b.*",
    )
    for column, start in zip(columns, starts, strict=False):  # A delimiter can split "1,200 rows".
        if is_text(column) and matches(pc.unique(column), start).any():
            return False
    # Blank rows, remarks and the header leave a gap or a name in each later column that is not named by a number.
    names = ["", *dialect.missing, *dialect.header]
    named = [
        each for each, name in zip_longest(columns[1:], dialect.header[1:]) if not is_numeral(name or "")
    ]
    return any(
        not (is_among(clean_texts(pc.unique(column)), names).any() if is_text(column) else column.null_count)
        for column in sorted(named, key=is_text)
    )


def only_data(text: bytes, first_line: int, dialect: Dialect, skipped: Counter[str]) -> bytes:
    """Blank and count the rows that are no data, keeping their line ends. A damaged row is an error."""
    edges, cells = find_rows(text, dialect.delimiter, dialect.quoted)
    if len(too_long := edges[:-1][np.diff(edges) > MOST_LINE_BYTES]):
        raise line_too_long(first_line + count_lines(text[: too_long[0]]))
    suspects = (cells != len(dialect.names)) | _look_odd(from_spans(text, edges), dialect)
    kind_of = cache(partial(kind_of_row, dialect))  # A spreadsheet can end in a million blank rows.
    pieces, done = [], 0
    try:
        for start, stop in zip(edges[:-1][suspects].tolist(), edges[1:][suspects].tolist(), strict=True):
            summary = NFDUMP_SUMMARY.match(text, start)
            if start >= done and (kind := FOOTER if summary else kind_of(text[start:stop])):
                row = summary[0] if summary else text[start:stop]
                skipped[kind] += len(row.split()) if summary else 1
                pieces += [text[done:start], re.sub(rb"[^\r\n]+", b"", row)]
                done = start + len(row)
        if (start := edges[-1]) < len(text):
            raise InputError(STRAY_QUOTE)
    except InputError as error:
        raise InputError(f"Line {first_line + count_lines(text[:start]):,} {error}") from None
    return b"".join([*pieces, text[done:]])


def _look_odd(rows: pa.Array, dialect: Dialect) -> np.ndarray:
    """Find the few rows that `kind_of_row` has to look at, without a step of Python for each row.

    They start oddly, have one sentence or nothing, go on after a quote, have cells for two rows, or hold a name.
    """
    mark, missing = rf"\x{ord(dialect.delimiter):02x}", "|".join(map(re.escape, dialect.missing))
    gap = rf'{mark}[\s"]*({missing})[\s"]*({mark}|$)' if dialect.unsummed else ""
    starts = rf"# |{COUNT}|{_heads(dialect)}.*{gap}"
    sentence = r'"[^"]*"' if dialect.delimiter == " " else rf'"[^"]*"|[^{mark}]* [^{mark}]*'
    alone = rf'({sentence})?[\s"\x00\x1a\xc2\xa0{mark}]*'
    open_quote = rf'.*[\r\n].*"[^\s"{mark}].*'
    name = max(re.findall(r"[^\W\d]+", " ".join(dialect.header)), key=len, default="")
    return (
        matches(rows, rf'(?is)[\s"]*(({starts}).*|{alone}|{open_quote})')
        | (to_numbers(pc.count_substring(rows, dialect.delimiter))[0] >= 2 * len(dialect.names) - 2)
        | (bool(dialect.header) and to_mask(pc.match_substring(rows, name)))
    )


def _heads(dialect: Dialect) -> str:
    """Make a pattern for the first cells of totals."""
    return rf"({'|'.join(dialect.totals or ['total'])})\b"
