"""Recognise what tools and people write among the rows of a table: blank rows, headers, comments and totals.

Each line is judged by itself, so rows that follow a footer are read, and it does not matter where a block ends.
"""

import re
from collections import Counter
from functools import cache, partial
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ironsieve.errors import InputError
from ironsieve.io.arrow import from_spans, is_among, is_text, matches, to_mask
from ironsieve.io.chunk import MISSING
from ironsieve.io.cleaning import clean_text, clean_texts
from ironsieve.io.formats.csv_lines import count_lines, find_rows, whole_lines
from ironsieve.io.formats.dialect import RULER, WORD, Dialect, as_head
from ironsieve.io.formats.headers import is_numeral
from ironsieve.io.limits import MOST_LINE_BYTES, line_too_long

NFDUMP_SUMMARY = re.compile(rb"Summary(?<![^\r\n]Summary)[\r\n]+(?:flows,bytes,.*?[\r\n]+(?:[\d,.]+|\Z)|\Z)")
_FOOTER = "comment or footer line"
_STRAY_QUOTE = "opens a quote that is not closed in that row."
_QUOTED = r'"(?:[^"]++|"")*+"'
_COUNT = r"\W?\d[\d,]*\s(?:rows?|records?|lines?)\b"
_TOOLS_COUNT = rf"(?i)(?=[(\[]){_COUNT}( x \d+ columns)?[)\]]|{_COUNT} (in set( \([\d.]+ sec\))?|selected\.)"
_MARKED = re.compile(
    rf"""(?i)[\s"]*(\#|```|//|%|--|\*|©|{_COUNT}|((grand\s|sub)?totals?|summary)\b|[^\W\d]+(\s\w+){{0,3}}:\s)"""
    rf"|{RULER}$"
)
_PROSE = re.compile(r'[\s"]*[^\W\d]+ [^\W\d]+ ')


def are_all_data(columns: list[Any], text: bytes, dialect: Dialect) -> bool:
    """Whether the columns that Arrow made of a text show that `only_data` would leave it as it is."""
    if dialect.quoted and b'"' in text:  # A stray quote joins lines, or is still open in the last one.
        lines = text[:-1]
        if text.count(b'"', whole_lines(lines)) % 2 or len(columns[0]) <= count_lines(lines):
            return False
    starts = rf'(?is)[\s"]*({_odd_start(dialect)}.*|[(\[]\d+)', r"(?is)(\d+ )?(row|record|line)s?\b.*"
    for column, start in zip(columns, starts, strict=False):  # A delimiter can split "1,200 rows".
        if is_text(column) and matches(pc.unique(column), start).any():
            return False
    # Blank rows, remarks and the header leave a gap or a name in each later column that is not named by a number.
    names = ["", *dialect.missing, *map(clean_text, dialect.header)]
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
    kind_of = cache(partial(_kind_of, dialect))  # A spreadsheet can end in a million blank rows.
    pieces, done = [], 0
    try:
        for start, stop in zip(edges[:-1][suspects].tolist(), edges[1:][suspects].tolist(), strict=True):
            summary = NFDUMP_SUMMARY.match(text, start)
            if start >= done and (kind := _FOOTER if summary else kind_of(text[start:stop])):
                row = summary[0] if summary else text[start:stop]
                skipped[kind] += len(row.split()) if summary else 1
                pieces += [text[done:start], re.sub(rb"[^\r\n]+", b"", row)]
                done = start + len(row)
        if (start := edges[-1]) < len(text):
            raise InputError(_STRAY_QUOTE)
    except InputError as error:
        raise InputError(f"Line {first_line + count_lines(text[:start]):,} {error}") from None
    return b"".join([*pieces, text[done:]])


def _odd_start(dialect: Dialect) -> str:
    """Make a pattern for the starts of totals, comments and counts of rows."""
    return rf"(#( |$)|{_COUNT}|({'|'.join(dialect.totals or ['total'])})\b)"


def _look_odd(rows: Any, dialect: Dialect) -> np.ndarray:
    """Find the few rows that `_kind_of` has to look at, without a step of Python for each row."""
    mark = rf"\x{ord(dialect.delimiter):02x}"
    one_cell, two_lines = rf'("[^"]*"|[^{mark}]*)[\s"\x00\xc2\xa0{mark}]*', r".*[\r\n][^\r\n].*"
    found = matches(rows, rf'(?is)[\s"]*({_odd_start(dialect)}.*|{one_cell}|{two_lines})')
    name = max(re.findall(r"[^\W\d]+", " ".join(dialect.header)), key=len, default="")
    return found | to_mask(pc.match_substring(rows, name)) if dialect.header else found


def _kind_of(dialect: Dialect, row: bytes) -> str | None:
    """Tell what a row is. None if it is data."""
    line, mark = row.decode().lstrip("\ufeff").rstrip("\r\n"), re.escape(dialect.delimiter)
    written = re.findall(rf"{mark}((?:{_QUOTED * dialect.quoted})?[^{mark}]*)", dialect.delimiter + line)
    if _swallows_rows(line, written, dialect):
        raise InputError(_STRAY_QUOTE)
    cells, header = list(map(clean_text, written)), list(map(clean_text, dialect.header))
    fits = len(cells) == len(dialect.names)
    if sorted(cells) == sorted(header):
        if cells != header:  # The rows after it would go to the wrong columns.
            raise InputError(
                "repeats the header in another order. Give the files that were joined one by one, and their "
                "columns are matched by name."
            )
        return "repeated header"
    if fits and dialect.keeps_rows:
        return None
    if not any(cell.strip("\x1a") for cell in cells):
        return "blank row"
    if fits:
        return _kind_of_full_row(line, cells, dialect) if dialect.is_guessed else None
    if dialect.is_guessed and _is_remark(line, cells, dialect):
        return _FOOTER
    raise InputError(f"has {len(cells)} fields, but the table has {len(dialect.names)}: {line[:60]!r}")


def _swallows_rows(line: str, written: list[str], dialect: Dialect) -> bool:
    """Whether a row spans lines only because of a stray quote: it ends within a word, or the lines would be rows."""
    if len(lines := re.split(r"\r?\n|\r", line)) == 1:
        return False
    numeric = [place for place, name in enumerate(dialect.names) if name not in dialect.texts]
    rows = sum(
        len(cells := each.split(dialect.delimiter)) == len(dialect.names)
        and (not numeric or any(is_numeral(cells[place].strip()) for place in numeric))
        for each in lines
    )
    ends_in_word = any(re.match(rf"(?=.*[\r\n]){_QUOTED}[^\W_]", cell) for cell in written)
    return ends_in_word or rows > max(0.75 * len(lines), 1 if numeric else 3)


def _kind_of_full_row(line: str, cells: list[str], dialect: Dialect) -> str | None:
    is_gap = [  # Among words, NA is a word.
        not cell or (cell in dialect.missing and name not in dialect.texts)
        for name, cell in zip(dialect.names, cells, strict=True)
    ]
    if as_head(cells[0]) in dialect.totals and all(is_gap[place] for place in dialect.unsummed):
        return "total row"
    starts = rf'(?i)"?# |{_COUNT}\D*$' if dialect.delimiter == " " else '"?# '
    is_remark = (
        (not any(cells[1:]) and " " in cells[0] and _is_remark(cells[0], cells[:1], dialect))
        or (re.match(starts, line) and not _suit_columns(cells, dialect))
        or re.fullmatch(_TOOLS_COUNT, line)
    )
    return _FOOTER if is_remark else None


def _is_remark(line: str, cells: list[str], dialect: Dialect) -> bool:
    """Whether a line that does not fill the columns is a remark, rather than a damaged row."""
    is_spaced, is_alone = dialect.delimiter == " ", len(cells) == 1
    if re.fullmatch(_TOOLS_COUNT, line):
        return True
    if is_spaced and re.match(rf"(?i){_COUNT}.*\d", line) and _suit_columns(cells, dialect):
        return False  # It is a row that was cut short.
    if not dialect.starts_with_words:
        return bool(_MARKED.match(line) or _PROSE.match(line) or (is_alone and cells[0][:1].isalpha()))
    if dialect.keeps_rows:
        return bool(_MARKED.match(line)) and (is_alone or is_spaced) and not cells[0][:1].isalpha()
    if is_spaced:
        has_numbers = len(dialect.texts) < len(dialect.names)
        return bool(
            _MARKED.match(line) or (_PROSE.match(line) and has_numbers and not re.search(r"\d", line))
        )
    if len(cells) > len(dialect.names) and cells[0][:1].isalpha() and any(map(is_numeral, cells)):
        return False  # It is a row with a stray delimiter, as in "Mission: Impossible, II,2000".
    return bool(_MARKED.match(line) or (_PROSE.match(line) and is_alone))


def _suit_columns(cells: list[str], dialect: Dialect) -> bool:
    """Whether these cells could be data: none is a word or a comment's mark in a column that holds no words."""
    return not any(
        WORD.match(cell) and not (cell in MISSING or cell in dialect.missing or is_numeral(cell))
        for name, cell in zip(dialect.names, cells, strict=False)
        if name not in dialect.texts
    )
