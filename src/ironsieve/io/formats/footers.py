"""Recognise what tools and people write around the rows of a table: comments, counts, summaries and totals.

Each line is judged by itself, so rows that follow a footer are read, and it does not matter where a block ends.
"""

import re

import numpy as np
import pyarrow.compute as pc

from ironsieve.io.arrow import from_numbers, is_among, is_text, to_mask
from ironsieve.io.chunk import Chunk
from ironsieve.io.cleaning import drop_rows
from ironsieve.io.formats.dialect import RULER, Dialect

FOOTER = "comment or footer line"
NFDUMP_SUMMARY = re.compile(rb"Summary(?<![^\r\n]Summary)[\r\n]+(?:flows,bytes,.*?[\r\n]+(?:[\d,.]+|\Z)|\Z)")
_TOTAL = r"(?i)\s*(grand |sub)?totals?:?\s*"
_MARKED = re.compile(
    rf"""(?i)[\s"]*(\#|```|//|%|--|\*|\W?\d[\d,]*\s(rows?|records?|lines?)\b|((grand\s|sub)?totals?|summary)\b"""
    rf"|[^\W\d]+(\s\w+){{0,3}}:\s)|{RULER}$"
)
_PROSE = re.compile(r'[\s"]*[^\W\d]+ [^\W\d]+ ')


def is_footer(line: str, fields: int, dialect: Dialect) -> bool:
    """Whether a line that does not fill the columns is a remark, rather than a damaged row."""
    if not dialect.is_guessed:
        return False
    if _MARKED.match(line):
        return True
    if fields == 1:
        return bool(_PROSE.match(line)) or (line.strip()[:1].isalpha() and not dialect.starts_with_words)
    return bool(_PROSE.match(line)) and len(dialect.texts) < len(dialect.names) and not re.search(r"\d", line)


def drop_footer_rows(chunk: Chunk, dialect: Dialect) -> None:
    """Take out the totals and remarks that have as many fields as the table."""
    first, *others = chunk.columns
    if not (dialect.is_guessed and is_text(first)):
        return
    # "Total" can also be a category, so a row of totals must lack what cannot be added up.
    unsummed = [
        column for name, column in zip(dialect.names[1:], others, strict=True) if name in dialect.texts
    ]
    unsummed = unsummed or (others[-1:] if dialect.starts_with_words else [])
    rows = _blank_in(unsummed, np.arange(chunk.rows))
    totals = rows[to_mask(pc.match_substring_regex(first.take(from_numbers(rows)), f"^{_TOTAL}$"))]
    rows = np.setdiff1d(_blank_in(others, rows), totals)
    alone = first.take(from_numbers(rows)).to_pylist()
    remarks = rows[np.array([" " in cell.strip() and is_footer(cell, 1, dialect) for cell in alone], bool)]
    if not dialect.starts_with_words:
        remarks = np.union1d(remarks, np.flatnonzero(to_mask(pc.starts_with(first, "# "))))
        remarks = np.union1d(remarks, np.flatnonzero(is_among(first, ["#"] * (dialect.delimiter == " "))))
    drop_rows(chunk, {"total row": totals, FOOTER: remarks})


def _blank_in(columns: list, rows: np.ndarray) -> np.ndarray:
    """Keep those of the rows that are blank in all of these columns."""
    for column in columns:
        if len(rows):
            blank = is_among(column, ["", " "]) if is_text(column) else to_mask(column.is_null())
            rows = rows[blank[rows]]
    return rows
