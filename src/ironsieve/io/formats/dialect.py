"""Work out from its first lines how a delimited file is laid out."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from ironsieve.errors import InputError
from ironsieve.io.chunk import LABEL_NAMES, MISSING, ReadOptions
from ironsieve.io.cleaning import unique_names
from ironsieve.io.formats.known_headers import known_names
from ironsieve.io.limits import MOST_LINE_BYTES, line_too_long

SAMPLE_LINES = 100
_DELIMITERS = "\t;,| "  # By preference: where tabs or semicolons fit, commas are decimal ones.
_NUMBER = re.compile(r"[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|inf|infinity)", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"-?\d+,(\d\d?|\d{4,})")


@dataclass(frozen=True)
class Dialect:
    """How a delimited file is laid out."""

    delimiter: str
    names: list[str]
    missing: list[str]
    """The words that the parser takes for no value among numbers. Others only take a slower path."""
    texts: frozenset[str] = frozenset()
    """The columns that are not worth trying as numbers."""
    header: list[str] | None = None
    """As it is written, since joined files repeat it."""
    skipped_lines: int = 0
    """Titles and the like, above the header."""
    start: int = 0
    """The offset in bytes of the first row of data."""
    quoted: bool = True
    decimal_comma: bool | None = False
    """None if a comma in a number could mark decimals or thousands."""
    is_short: bool = False

    @property
    def has_index(self) -> bool:
        """Whether the first column has no name and the second has one, as pandas and R save an index."""
        return bool(self.header and not self.header[0] and self.header[1])


def find_dialect(text: bytes, options: ReadOptions, delimiter: str | None = None) -> Dialect:
    """Work out a file's layout from its first lines, so that rows appended later cannot change it."""
    lines = _first_lines(text)
    if not any(line.strip() for line in lines):
        raise InputError("The file is empty.")
    if "\0" in lines[0]:
        raise InputError(
            "This is not a text file. If it is UTF-16 without a byte-order mark, give --encoding."
        )
    delimiter = delimiter or max(
        _DELIMITERS, key=lambda candidate: _fit(_rows(lines[:40], candidate), candidate)
    )
    rows = _rows(lines, delimiter)
    width = _usual_width(rows)
    if width < 2:
        raise InputError("Found only one column. Columns must be split by commas, semicolons, tabs or bars.")
    filled = [sum(map(bool, cells)) for cells, _ in rows]
    usual = sorted(filled)[len(filled) // 2]
    top = next(
        i
        for i, (cells, _) in enumerate(rows)
        if (len(cells) == width and 2 * filled[i] > usual) or i == len(rows) - 1
    )
    body = [cells for cells, _ in rows[top + 1 :] if len(cells) == width]
    has_header = options.header
    if has_header is None:
        has_header = len(rows[top][0]) == width and _is_header(rows[top][0], body, options.label)
    # With no header to end them, titles cannot be told from data.
    header, consumed = rows[top] if has_header else (None, 0)
    body = body if has_header else [cells for cells, _ in rows if len(cells) == width]
    names = unique_names(header or known_names(body, width), width)
    cells = {cell for row in body for cell in row}
    shows_comma = delimiter == ";" and any(map(_DECIMAL_COMMA.fullmatch, cells))
    missing = ["", *options.missing, *cells.intersection(MISSING)]
    words = {cell for cell in cells if cell[:1].isalpha() and cell not in missing and not _is_number(cell)}
    return Dialect(
        delimiter,
        names,
        missing,
        frozenset(name for name, *own in zip(names, *body, strict=True) if not words.isdisjoint(own)),
        header,
        top if has_header else 0,
        sum(len(line.encode()) for line in lines[:consumed]),
        decimal_comma=shows_comma or (False if delimiter == "," else None),
        is_short=len(lines) < SAMPLE_LINES and sum(map(len, lines)) <= 2**18,
    )


def _first_lines(text: bytes) -> list[str]:
    stream = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    size = 0
    lines: list[str] = []
    for line in islice(iter(lambda: stream.readline(MOST_LINE_BYTES), ""), SAMPLE_LINES):
        if len(line) == MOST_LINE_BYTES:
            raise line_too_long(len(lines) + 1)
        lines.append(line)
        if (size := size + len(line)) > 2**18 and len(lines) >= 12:
            break
    return lines


def _rows(lines: list[str], delimiter: str) -> list[tuple[list[str], int]]:
    """Each row that is not blank, and the number of lines up to its end."""
    reader, rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " "), []
    try:
        for cells in reader:
            if any(trimmed := [cell.strip() for cell in cells]):
                rows.append((trimmed, reader.line_num))
    except csv.Error:
        pass  # The wrong delimiter makes a whole line one overlong field.
    return rows


def _usual_width(rows: list[tuple[list[str], int]]) -> int:
    widths = Counter(len(cells) for cells, _ in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _fit(rows: list[tuple[list[str], int]], delimiter: str) -> tuple[bool, bool, int]:
    width = _usual_width(rows)
    return width > 1, delimiter != " ", sum(len(cells) == width for cells, _ in rows)


def _is_header(first: list[str], body: list[list[str]], label: object) -> bool:
    asked = str(label).strip().lower() if isinstance(label, str) and not label.isdecimal() else None
    if any(cell.lower() in (*LABEL_NAMES, asked) for cell in first):
        return True
    if first == [f"x{index}" for index in range(len(first))]:
        return True
    if not body:
        return not any(map(_is_number, first))
    body = [cells for cells in body if cells != first]
    has_numbers = False
    for top, *below in zip(first, *body, strict=True):
        present = [cell for cell in below if cell not in MISSING]
        if present and sum(map(_is_number, present)) > 0.8 * len(present):
            if top not in MISSING and not _is_number(top) and top not in below:
                return True
            has_numbers = True
    numbers = [cell for cell in first if _is_number(cell)]
    if len(numbers) > 2 and any(numbers == [str(n + base) for n in range(len(numbers))] for base in (0, 1)):
        return True  # Columns that were only numbered, as pandas saves them.
    recurring = sum(top in below for top, *below in zip(first, *body, strict=True))
    return not has_numbers and 2 * recurring < len(first)


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))
