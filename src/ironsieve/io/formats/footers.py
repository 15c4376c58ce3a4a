"""Recognise what tools and people write among the rows of a table: blank rows, headers, comments and totals.

Each line is judged by itself, so rows that follow a footer are read, and it does not matter where a block ends.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ironsieve.errors import InputError
from ironsieve.io.arrow import from_numbers, is_among, is_text, matches, to_codes, to_mask
from ironsieve.io.chunk import MISSING
from ironsieve.io.cleaning import clean_text, clean_texts
from ironsieve.io.formats.dialect import RULER, TOTAL, WORD, Dialect
from ironsieve.io.formats.headers import is_numeral

BLANK_ROW = "blank row"
FOOTER = "comment or footer line"
NFDUMP_SUMMARY = re.compile(rb"Summary(?<![^\r\n]Summary)[\r\n]+(?:flows,bytes,.*?[\r\n]+(?:[\d,.]+|\Z)|\Z)")
_COUNT = r"\W?\d[\d,]*\s(?:rows?|records?|lines?)\b"
_TOOLS_COUNT = rf"(?i)(?=[(\[]){_COUNT}( x \d+ columns)?[)\]]|{_COUNT} (in set( \([\d.]+ sec\))?|selected\.)"
_MARKED = re.compile(
    rf"""(?i)[\s"]*(\#|```|//|%|--|\*|©|{_COUNT}|((grand\s|sub)?totals?|summary)\b|[^\W\d]+(\s\w+){{0,3}}:\s)"""
    rf"|{RULER}$"
)
_PROSE = re.compile(r'[\s"]*[^\W\d]+ [^\W\d]+ ')


def kind_of_misfit(line: str, cells: list[str], dialect: Dialect) -> str:
    """Tell what a line is that has too few or too many cells. A damaged row is an error."""
    if not any(cell.strip("\x1a") for cell in cells):
        return BLANK_ROW
    if dialect.is_guessed and _is_remark(line, cells, dialect):
        return FOOTER
    raise InputError(f"has {len(cells)} fields, but the table has {len(dialect.names)}: {line[:60]!r}")


def kind_of_filler(line: str, cells: list[str], dialect: Dialect) -> str | None:
    """Tell what a line is that fills the columns. None if it is data."""
    header = list(map(clean_text, dialect.header or ()))
    if _named(dialect) and sorted(cells) == sorted(header):
        if cells != header:  # The rows after it would go to the wrong columns.
            raise InputError(
                "repeats the header in another order. Give the files that were joined one by one, and their "
                "columns are matched by name."
            )
        return "repeated header"
    if dialect.keeps_rows:
        return None
    if not any(cells):
        return BLANK_ROW
    if not dialect.is_guessed:
        return None
    is_gap = [  # Among words, NA is a word.
        not cell or (cell in dialect.missing and name not in dialect.texts)
        for name, cell in zip(dialect.names, cells, strict=False)
    ]
    if re.fullmatch(TOTAL, cells[0]) and _is_total(cells[0], is_gap, dialect):
        return "total row"
    is_remark = (
        (all(is_gap[1:]) and " " in cells[0] and _is_remark(cells[0], cells[:1], dialect))
        or (re.match(rf'(?i)"?# |{_COUNT}\D*$', line) and not _suit_columns(cells, dialect))
        or re.fullmatch(_TOOLS_COUNT, line)
    )
    return FOOTER if is_remark else None


def suspect_rows(columns: Sequence[Any], dialect: Dialect) -> np.ndarray:
    """Find the few rows that `kind_of_filler` has to look at, without a step of Python for each row."""
    first, *others = columns
    found = np.zeros(len(first), bool)
    named = [columns[place] for place in _named(dialect)]
    if any(map(is_text, named)) and all(map(_may_be_blank, named)):
        names = [mark + clean_text(name) for name in dialect.header or () for mark in ("", "\ufeff")]
        found |= _holds(next(filter(is_text, reversed(named))), names)
    if dialect.keeps_rows:
        return found
    alone = _blank_in(others, np.arange(len(first)), dialect)
    starts = first.take(from_numbers(alone))
    found[alone] |= _is_like(starts, r'(?s)[\s"\x00]*|.* .*') | to_mask(starts.is_null())
    if dialect.is_guessed:
        marked = np.flatnonzero(_is_like(first, f"{TOTAL}|#( .*)?"))
        is_total = _is_like(first.take(from_numbers(marked)), TOTAL)
        found[marked[~is_total]] = True
        found[_blank_in([columns[place] for place in dialect.unsummed], marked[is_total], dialect)] = True
        found |= dialect.delimiter == " " and _is_like(others[0], "(?i:row|record|line).*")
    return found


def _may_be_blank(column: Any) -> bool:
    return is_text(column) or column.null_count > 0


def _holds(column: Any, values: list[str]) -> np.ndarray:
    codes, texts = to_codes(column)
    return is_among(clean_texts(texts), values)[codes]


def _is_like(column: Any, pattern: str) -> np.ndarray:
    if not is_text(column):
        return np.zeros(len(column), bool)
    codes, texts = to_codes(column)
    found = matches(texts, pattern)
    return found[codes] if found.any() else np.zeros(len(column), bool)


def _blank_in(columns: Sequence[Any], rows: np.ndarray, dialect: Dialect) -> np.ndarray:
    """Keep those of the rows that have no value in any of these columns."""
    rows = rows if all(map(_may_be_blank, columns)) else rows[:0]
    for column in reversed(columns):
        if not len(rows):
            break
        cells = column.take(from_numbers(rows))
        rows = rows[_holds(cells, dialect.missing) if is_text(cells) else to_mask(cells.is_null())]
    return rows


def _named(dialect: Dialect) -> list[int]:
    """List the columns whose names could not be numbers in a row."""
    return [place for place, name in enumerate(dialect.header or ()) if name and not is_numeral(name)]


def _is_total(start: str, is_gap: list[bool], dialect: Dialect) -> bool:
    """Whether a row that starts with a word such as "Total" or "Average" sums the others, or is of that category."""
    if not dialect.starts_with_words:
        return True
    # One missing number is too little to go by.
    is_telling = "total" in start.lower() or any(
        dialect.names[each] in dialect.texts for each in dialect.unsummed
    )
    is_blank = all(is_gap[place] for place in dialect.unsummed or range(1, len(is_gap)))
    return is_telling and is_blank and start not in dialect.categories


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
