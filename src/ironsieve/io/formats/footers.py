"""Recognise what tools and people write among the rows of a table: blank rows, headers, comments and totals.

Each line is judged by itself, so rows that follow a footer are read, and it does not matter where a block ends.
"""

import re

from ironsieve.errors import InputError
from ironsieve.io.chunk import MISSING
from ironsieve.io.cleaning import clean_text
from ironsieve.io.formats.dialect import RULER, WORD, Dialect, as_head
from ironsieve.io.formats.headers import is_numeral

FOOTER = "comment or footer line"
STRAY_QUOTE = "opens a quote that is not closed in that row."
_QUOTED = r'"(?:[^"]++|"")*+"'
COUNT = r"\W?\d[\d,]*\s(?:rows?|records?|lines?)\b"
_TOOLS_COUNT = rf"(?i)(?=[(\[]){COUNT}( x \d+ columns)?[)\]]|{COUNT} (in set( \([\d.]+ sec\))?|selected\.)"
_MARKED = re.compile(
    rf"""(?i)[\s"]*(\#|```|//|%|--|\*|©|{COUNT}|((grand\s|sub)?totals?|summary)\b|[^\W\d]+(\s\w+){{0,3}}:\s)"""
    rf"|{RULER}$"
)
_PROSE = re.compile(r'[\s"]*[^\W\d]+ [^\W\d]+ ')


def kind_of_row(dialect: Dialect, row: bytes) -> str | None:
    """Tell what a row is. None if it is data."""
    line, mark = row.decode().lstrip("\ufeff").rstrip("\r\n"), re.escape(dialect.delimiter)
    written = re.findall(rf"{mark}((?:{_QUOTED * dialect.quoted})?[^{mark}]*)", dialect.delimiter + line)
    if _swallows_rows(line, written, dialect):
        raise InputError(STRAY_QUOTE)
    cells = list(map(clean_text, written))
    fits = len(cells) == len(dialect.names)
    if sorted(cells) == sorted(dialect.header):
        if cells != dialect.header:  # The rows after it would go to the wrong columns.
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
        return FOOTER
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
    starts = rf'(?i)"?# |{COUNT}\D*$' if dialect.delimiter == " " else '"?# '
    is_remark = (
        (not any(cells[1:]) and " " in cells[0] and _is_remark(cells[0], cells[:1], dialect))
        or (re.match(starts, line) and not _suit_columns(cells, dialect))
        or re.fullmatch(_TOOLS_COUNT, line)
    )
    return FOOTER if is_remark else None


def _is_remark(line: str, cells: list[str], dialect: Dialect) -> bool:
    """Whether a line that does not fill the columns is a remark, rather than a damaged row."""
    is_spaced, is_alone = dialect.delimiter == " ", len(cells) == 1
    if re.fullmatch(_TOOLS_COUNT, line):
        return True
    if is_spaced and re.match(rf"(?i){COUNT}.*\d", line) and _suit_columns(cells, dialect):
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
