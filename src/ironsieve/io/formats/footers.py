"""Recognise what tools and people write around the rows of a table: comments, counts, summaries and totals.

Each line is judged by itself, so rows that follow a footer are read, and it does not matter where a block ends.
"""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ironsieve.io.arrow import from_numbers, is_among, is_text, matches, to_mask
from ironsieve.io.chunk import MISSING, Chunk
from ironsieve.io.cleaning import cells_by_row, drop_rows
from ironsieve.io.formats.dialect import RULER, TOTAL, WORD, Dialect
from ironsieve.io.formats.headers import is_numeral

FOOTER = "comment or footer line"
NFDUMP_SUMMARY = re.compile(rb"Summary(?<![^\r\n]Summary)[\r\n]+(?:flows,bytes,.*?[\r\n]+(?:[\d,.]+|\Z)|\Z)")
_COUNT = r"\W?\d[\d,]*\s(?:rows?|records?|lines?)\b"
_TOOLS_COUNT = rf"(?=[(\[]){_COUNT}( x \d+ columns)?[)\]]|{_COUNT} (in set( \([\d.]+ sec\))?|selected\.)"
_SPACED_REMARK = re.compile(
    rf"(?im)^(?:(?P<sure>{_TOOLS_COUNT})|# [^\r\n]*|{_COUNT}[^\d\r\n]*)(?![^\r\n])".encode()
)
_MARKED = re.compile(
    rf"""(?i)[\s"]*(\#|```|//|%|--|\*|©|{_COUNT}|((grand\s|sub)?totals?|summary)\b|[^\W\d]+(\s\w+){{0,3}}:\s)"""
    rf"|{RULER}$"
)
_PROSE = re.compile(r'[\s"]*[^\W\d]+ [^\W\d]+ ')


def is_footer(line: str, fields: int, dialect: Dialect) -> bool:
    """Whether a line that does not fill the columns is a remark, rather than a damaged row."""
    if not dialect.is_guessed:
        return False
    if dialect.delimiter == " " and re.match(_COUNT, line, re.I) and _suit_columns(line.split(" "), dialect):
        return False  # It is a row that was cut short, since the counts that tools write are gone by now.
    if dialect.delimiter != " " and dialect.starts_with_words and fields > len(dialect.names):
        start, *cells = map(str.strip, line.split(dialect.delimiter))
        if start[:1].isalpha() and any(map(is_numeral, cells)):
            return False  # It is a row with a stray delimiter, as in "Mission: Impossible, II,2000".
    if _MARKED.match(line) or (fields == 1 and line.strip()[:1].isalpha() and not dialect.starts_with_words):
        return True
    if dialect.delimiter == " " and dialect.starts_with_words:
        return (
            bool(_PROSE.match(line))
            and len(dialect.texts) < len(dialect.names)
            and not re.search(r"\d", line)
        )
    return bool(_PROSE.match(line)) and (fields == 1 or not dialect.starts_with_words)


def without_spaced_remarks(text: bytes, dialect: Dialect) -> tuple[bytes, int]:
    """Blank and count the comments and counts of rows, whose words can fill columns that spaces split."""
    if dialect.delimiter != " " or not (b"#" in text or re.search(rb" (?i:row|record|line)", text)):
        return text, 0
    kept, end = [], 0
    for remark in _SPACED_REMARK.finditer(text):
        cells = remark[0].decode().split(" ")
        if remark["sure"] or len(cells) != len(dialect.names) or not _suit_columns(cells, dialect):
            kept.append(text[end : remark.start()])
            end = remark.end()
    return b"".join([*kept, text[end:]]), len(kept)


def _suit_columns(cells: Iterable[object], dialect: Dialect) -> bool:
    """Whether these cells could be data: none is a word or a comment's mark in a column that holds no words."""
    written = (
        str(cell).strip()
        for name, cell in zip(dialect.names, cells, strict=False)
        if name not in dialect.texts
    )
    return not any(
        WORD.match(cell) and not (cell in MISSING or cell in dialect.missing or is_numeral(cell))
        for cell in written
    )


def drop_footer_rows(chunk: Chunk, dialect: Dialect) -> None:
    """Take out the totals and remarks that have as many fields as the table."""
    first, others = chunk.columns[0], range(1, len(chunk.columns))
    if not (dialect.is_guessed and is_text(first)):
        return
    rows = np.arange(chunk.rows)
    if dialect.starts_with_words:
        rows = _blank_in(dialect.unsummed or others, rows, chunk, dialect)
    else:
        rows = rows[to_mask(pc.match_substring_regex(first, r'^[\s"]*[\pL#(\[*©/%`]'))]
    cells = first.take(from_numbers(rows))
    totals = rows[_are_totals(cells, dialect)]
    alone = np.setdiff1d(_blank_in(others, rows, chunk, dialect), totals)
    remarks = [
        row
        for row, cell in zip(alone, first.take(from_numbers(alone)).to_pylist(), strict=True)
        if " " in cell.strip() and is_footer(cell, 1, dialect)
    ]
    if len(marked := rows[matches(cells, "# .*")]):
        remarks += [row for row, line in cells_by_row(chunk, marked) if not _suit_columns(line, dialect)]
    drop_rows(chunk, {"total row": totals, FOOTER: np.unique(np.array(remarks, int))})


def _are_totals(cells: Any, dialect: Dialect) -> np.ndarray:
    """Tell which first cells head a row of totals. Among words, "Total" and "Average" can also be categories."""
    found = matches(cells, TOTAL)
    if dialect.starts_with_words and found.any():
        found &= ~is_among(pc.utf8_trim_whitespace(cells), list(dialect.categories))
        if dialect.texts.isdisjoint(dialect.names[each] for each in dialect.unsummed):
            found &= matches(cells, "(?i).*total.*")  # One missing number is too little to go by.
    return found


def _blank_in(places: Iterable[int], rows: np.ndarray, chunk: Chunk, dialect: Dialect) -> np.ndarray:
    """Keep those of the rows that are blank in all of these columns."""
    for place in places:
        if len(rows):
            column = chunk.columns[place]
            # One word keeps a column of numbers text, and must not turn NA in its other rows into a value.
            gaps = [""] if dialect.names[place] in dialect.texts else dialect.missing
            rows = rows[(is_among(column, gaps) if is_text(column) else to_mask(column.is_null()))[rows]]
    return rows
